// One GPU's memory and launches, through either driver. Every failure becomes one clear line.
#ifndef STARSIFT_GPU_DEVICE_H
#define STARSIFT_GPU_DEVICE_H

#include "base/pacer.h"
#include "gpu/gpu.h"
#include "gpu/kernels.h"

#define IMAGE_ENUMERATOR(NAME, name, needs_doubles) IMAGE_##NAME,
enum image { IMAGES(IMAGE_ENUMERATOR) IMAGE_COUNT };
#define KERNEL_ENUMERATOR(NAME, name, IMAGE, launch, buffers) KERNEL_##NAME,
enum kernel { KERNELS(KERNEL_ENUMERATOR) KERNEL_COUNT };

enum { MAX_QUEUED_LAUNCHES = 64, MAX_KERNEL_BUFFERS = 12 };

// Device memory that only grows. It starts zeroed.
struct buffer {
    void *memory; // the driver's handle, which is no address to count from
    size_t capacity;
};

// A driver's own struct starts with this.
struct device {
    const struct driver *driver;
    int number;
    char name[128];
    bool is_gpu;      // any other gets just the memory asked for, so a simulator sees every overrun
    bool has_doubles; // without them, only the kernels that need none may run
    size_t block_threads[KERNEL_COUNT]; // in a block of each kernel
    size_t block_warps;                 // in one that sums slices or stars, or steps climbs
    double longest_launch_seconds;
    double alert_seconds; // as in struct gpu; a driver may ignore it

    // The launches since the last wait. Each one's time goes to its pacer.
    int queued;
    double sizes[MAX_QUEUED_LAUNCHES];
    struct pacer *pacers[MAX_QUEUED_LAUNCHES];
};

// Devices are numbered from 0, and the GPUs come first.
struct census {
    int devices, gpus;
    int integrated_gpus; // among those; the last
};

// Fails if there is no driver, or no device.
bool device_census(enum gpu_api api, struct census *census, struct starsift_error *error);

// NULL on failure. The single grid's kernels are loaded only for that `precision`.
struct device *device_open(enum gpu_api api, int number, enum precision precision,
                           struct starsift_error *error);
void device_close(struct device *device, struct buffer *buffers, size_t buffer_count);

// Makes this the calling thread's GPU, which the functions below take for granted.
bool device_select(struct device *device, struct starsift_error *error);

// Few runs need the kernels for mosaics or for climbs, so those are not loaded before this asks.
bool device_load(struct device *device, enum image image, struct starsift_error *error);

// What the buffer held is lost if it has to grow. An upload has read `data` when it returns.
bool device_reserve(struct device *device, struct buffer *buffer, size_t size,
                    struct starsift_error *error);
bool device_upload(struct device *device, struct buffer *buffer, const void *data, size_t size,
                   struct starsift_error *error);

// A kernel's arguments, as its line in KERNELS describes them. All the buffers are reserved.
struct arguments {
    void *launch;
    const struct buffer *buffers[MAX_KERNEL_BUFFERS];
};

// A launch is one or more kernels, timed together. Size it after it has begun; `size` is in the
// pacer's unit. A kernel runs in `columns` by `rows` blocks.
bool device_begin_launch(struct device *device, struct starsift_error *error);
bool device_run(struct device *device, enum kernel kernel, size_t columns, size_t rows,
                const struct arguments *arguments, struct starsift_error *error);
bool device_end_launch(struct device *device, struct pacer *pacer, double size,
                       struct starsift_error *error);

// Queues a copy, one at most, which is in `data` once device_finish has slept until all work is
// over.
bool device_download(struct device *device, void *data, const struct buffer *buffer, size_t size,
                     struct starsift_error *error);
bool device_finish(struct device *device, struct starsift_error *error);

#endif

// One GPU's stream, memory and launches, through NVIDIA's driver, which is loaded only when needed.
// Every failure becomes one clear line.
#ifndef STARSIFT_CUDA_DEVICE_H
#define STARSIFT_CUDA_DEVICE_H

#include "base/error.h"
#include "base/pacer.h"
#include "cuda/kernels.h"

enum { MAX_QUEUED_LAUNCHES = 32 };

// Device memory that only grows.
struct buffer {
    void *memory;
    size_t capacity;
};

struct device {
    int number;
    char name[128];
    void *context, *stream, *modules[IMAGE_COUNT], *kernels[KERNEL_COUNT];
    double longest_launch_seconds;

    // Launch i runs between marks i and i + 1, and its time goes to its pacer.
    int queued;
    void *marks[MAX_QUEUED_LAUNCHES + 1], *done;
    double sizes[MAX_QUEUED_LAUNCHES];
    struct pacer *pacers[MAX_QUEUED_LAUNCHES];

    struct buffer pinned; // host memory, which the GPU fills while the host sleeps
    void *destination;    // of what is on its way there
    size_t download_size;
};

// Fails if there is no driver, or no GPU.
bool device_count(int *count, struct starsift_error *error);

// The status for one of the driver's error codes.
enum starsift_status device_status(int result);

// `device` starts zeroed. Close it even if this fails.
bool device_open(struct device *device, int number, struct starsift_error *error);
void device_close(struct device *device, struct buffer *buffers, size_t buffer_count);

// Makes this the calling thread's GPU, which the functions below take for granted.
bool device_select(const struct device *device, struct starsift_error *error);

// What the buffer held is lost if it has to grow.
bool device_reserve(struct device *device, struct buffer *buffer, size_t size,
                    struct starsift_error *error);
bool device_upload(struct device *device, struct buffer *buffer, const void *data, size_t size,
                   struct starsift_error *error);

// A launch is one or more kernels, timed together. Size it after it has begun; `size` is in the
// pacer's unit. A kernel runs in `columns` by `rows` blocks.
bool device_begin_launch(struct device *device, struct starsift_error *error);
bool device_run(const struct device *device, enum kernel kernel, size_t columns, size_t rows,
                void *argument, struct starsift_error *error);
bool device_end_launch(struct device *device, struct pacer *pacer, double size,
                       struct starsift_error *error);

// Queues a copy, which is in `data` once device_finish has slept until all work is over.
bool device_download(struct device *device, void *data, const struct buffer *buffer, size_t size,
                     struct starsift_error *error);
bool device_finish(struct device *device, struct starsift_error *error);

#endif

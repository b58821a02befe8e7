// A GPU's stream, memory and launches, with every CUDA failure turned into one clear line.
#ifndef STARSIFT_CUDA_DEVICE_H
#define STARSIFT_CUDA_DEVICE_H

#include <cuda_runtime_api.h>

#include "base/error.h"
#include "base/pacer.h"

enum { MAX_QUEUED_LAUNCHES = 32 };

struct device {
    int number;
    cudaStream_t stream;
    double longest_launch_seconds;

    // Launch i runs between marks i and i + 1, and its time goes to its pacer.
    int queued;
    cudaEvent_t marks[MAX_QUEUED_LAUNCHES + 1];
    double sizes[MAX_QUEUED_LAUNCHES];
    struct pacer *pacers[MAX_QUEUED_LAUNCHES];
};

// Device memory that only grows.
struct buffer {
    void *memory;
    size_t capacity;
};

// True for cudaSuccess. Otherwise the error says what the GPU could not do: "cannot <action>".
bool device_check(const struct device *device, cudaError_t result, const char *action,
                  struct starsift_error *error);

// `device` starts zeroed. Close it even if this fails.
bool device_open(struct device *device, int number, char *name, size_t name_size,
                 struct starsift_error *error);
void device_close(struct device *device);

// Makes this the calling thread's GPU, in case its caller uses another.
bool device_select(const struct device *device, struct starsift_error *error);

// What the buffer held is lost if it has to grow.
bool device_reserve(const struct device *device, struct buffer *buffer, size_t size,
                    struct starsift_error *error);
void buffer_free(struct buffer *buffer);

bool device_upload(const struct device *device, struct buffer *buffer, const void *data,
                   size_t size, struct starsift_error *error);

// Sleeps until all launches are over, then copies.
bool device_download(struct device *device, void *data, const struct buffer *buffer, size_t size,
                     struct starsift_error *error);

// These two go round the sizing and queueing of each launch. `size` is in the pacer's unit.
bool device_begin_launch(struct device *device, struct starsift_error *error);
bool device_end_launch(struct device *device, cudaError_t launched, struct pacer *pacer,
                       double size, struct starsift_error *error);

#endif

#include "cuda/device.h"

#include <stdio.h>

#include "cuda/gpu.h"

// These pass: the card is full or taken, the desktop's watchdog ended a launch, the system is still
// starting, or a new driver awaits a reboot.
static enum starsift_status status_of(cudaError_t result)
{
    bool passes = result == cudaErrorMemoryAllocation || result == cudaErrorDevicesUnavailable ||
                  result == cudaErrorLaunchTimeout || result == cudaErrorSystemNotReady ||
                  result == cudaErrorSystemDriverMismatch;
    return passes ? STARSIFT_GPU_BUSY : STARSIFT_GPU_FAILED;
}

bool device_check(const struct device *device, cudaError_t result, const char *action,
                  struct starsift_error *error)
{
    if (result == cudaSuccess)
        return true;
    return fail(error, status_of(result), "GPU %d: cannot %s: %s", device->number, action,
                cudaGetErrorString(result));
}

bool gpu_is_present(void)
{
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

static bool check_number(int number, struct starsift_error *error)
{
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorInsufficientDriver)
        return fail(error, STARSIFT_GPU_FAILED,
                    "no usable GPU: there is no NVIDIA driver for CUDA %d or later",
                    CUDART_VERSION / 1000);
    if (result != cudaSuccess)
        return fail(error, status_of(result), "no usable GPU: %s", cudaGetErrorString(result));
    if (number >= count)
        return fail(error, STARSIFT_GPU_FAILED, "there is no GPU %d: this machine has %d, from 0",
                    number, count);
    return true;
}

bool device_select(const struct device *device, struct starsift_error *error)
{
    return device_check(device, cudaSetDevice(device->number), "start", error);
}

bool device_open(struct device *device, int number, char *name, size_t name_size,
                 struct starsift_error *error)
{
    device->number = number;
    struct cudaDeviceProp properties;
    if (!check_number(number, error) || !device_select(device, error) ||
        !device_check(device, cudaGetDeviceProperties(&properties, number), "start", error) ||
        !device_check(device, cudaStreamCreateWithFlags(&device->stream, cudaStreamNonBlocking),
                      "start", error))
        return false;
    snprintf(name, name_size, "%s", properties.name);
    // Waiting on a blocking event puts the thread to sleep, where CUDA's default is to spin.
    for (int i = 0; i <= MAX_QUEUED_LAUNCHES; i++)
        if (!device_check(device,
                          cudaEventCreateWithFlags(&device->marks[i], cudaEventBlockingSync),
                          "start", error))
            return false;
    return true;
}

// Here and in buffer_free, a failure could only repeat one that has been reported.
void device_close(struct device *device)
{
    for (int i = 0; i <= MAX_QUEUED_LAUNCHES && device->marks[i]; i++)
        (void)cudaEventDestroy(device->marks[i]);
    if (device->stream)
        (void)cudaStreamDestroy(device->stream);
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->memory)
        (void)cudaFree(buffer->memory);
    *buffer = (struct buffer){0};
}

bool device_reserve(const struct device *device, struct buffer *buffer, size_t size,
                    struct starsift_error *error)
{
    if (buffer->memory && size <= buffer->capacity)
        return true;
    const size_t slack = 1 << 18; // bytes; allocating is slow, so small buffers should not grow
    buffer_free(buffer);
    buffer->capacity = size + size / 2 + slack;
    return device_check(device, cudaMalloc(&buffer->memory, buffer->capacity), "allocate memory",
                        error);
}

bool device_upload(const struct device *device, struct buffer *buffer, const void *data,
                   size_t size, struct starsift_error *error)
{
    return device_reserve(device, buffer, size, error) &&
           device_check(
               device,
               cudaMemcpyAsync(buffer->memory, data, size, cudaMemcpyHostToDevice, device->stream),
               "take its input", error);
}

static bool wait_for_launches(struct device *device, struct starsift_error *error)
{
    int count = device->queued;
    device->queued = 0;
    if (!device_check(device, cudaEventSynchronize(device->marks[count]), "finish a kernel", error))
        return false;
    for (int i = 0; i < count; i++) {
        float milliseconds = 0;
        if (!device_check(
                device, cudaEventElapsedTime(&milliseconds, device->marks[i], device->marks[i + 1]),
                "time a kernel", error))
            return false;
        double seconds = 1e-3 * milliseconds;
        pacer_observe(device->pacers[i], device->sizes[i], seconds);
        if (seconds > device->longest_launch_seconds)
            device->longest_launch_seconds = seconds;
    }
    return true;
}

bool device_download(struct device *device, void *data, const struct buffer *buffer, size_t size,
                     struct starsift_error *error)
{
    const char *action = "return its sums";
    return wait_for_launches(device, error) &&
           device_check(
               device,
               cudaMemcpyAsync(data, buffer->memory, size, cudaMemcpyDeviceToHost, device->stream),
               action, error) &&
           device_check(device, cudaStreamSynchronize(device->stream), action, error);
}

static bool mark(struct device *device, struct starsift_error *error)
{
    return device_check(device, cudaEventRecord(device->marks[device->queued], device->stream),
                        "time a kernel", error);
}

bool device_begin_launch(struct device *device, struct starsift_error *error)
{
    // While launches are still growing, each is timed before the next is sized.
    bool growing = device->queued > 0 && !device->pacers[device->queued - 1]->settled;
    if ((growing || device->queued == MAX_QUEUED_LAUNCHES) && !wait_for_launches(device, error))
        return false;
    return device->queued > 0 || mark(device, error);
}

bool device_end_launch(struct device *device, cudaError_t launched, struct pacer *pacer,
                       double size, struct starsift_error *error)
{
    device->pacers[device->queued] = pacer;
    device->sizes[device->queued++] = size;
    return device_check(device, launched, "launch a kernel", error) && mark(device, error);
}

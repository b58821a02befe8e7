#include "gpu/driver.h"

#include <stdlib.h>
#include <string.h>

#include "base/system.h"

#define DESCRIBE_KERNEL(NAME, name, IMAGE, launch, buffers)                                        \
    {#name, sizeof(struct launch), IMAGE_##IMAGE, buffers},
const struct kernel_form kernel_forms[] = {KERNELS(DESCRIBE_KERNEL)};
#define NEEDS_DOUBLES(NAME, name, needs_doubles) needs_doubles,
const bool image_needs_doubles[] = {IMAGES(NEEDS_DOUBLES)};

static const struct driver *const drivers[] = {
    [GPU_CUDA] = &cuda_driver, [GPU_OPENCL] = &opencl_driver};

static int after_driver(int result)
{
    system_leave_driver();
    return result;
}

// Makes a call, during which a crash is the driver's.
#define IN_DRIVER(call) (system_enter_driver(), after_driver(call))

bool device_check(const struct device *device, int code, const char *action,
                  struct starsift_error *error)
{
    return code == 0 || fail(error, device->driver->status(code), "GPU %d: cannot %s: %s",
                             device->number, action, device->driver->cause(code));
}

bool device_census(enum gpu_api api, struct census *census, struct starsift_error *error)
{
    return IN_DRIVER(drivers[api]->census(census, error));
}

// Empty launches show at once whether this card can run our code, and keep its loading out of the
// first timings.
static bool load_kernels(struct device *device, enum precision precision, struct buffer *spare,
                         struct starsift_error *error)
{
#define LAUNCH_MEMBER(NAME, name, IMAGE, launch, buffers) struct launch of_##NAME;
    union {
        KERNELS(LAUNCH_MEMBER)
    } nothing;
    memset(&nothing, 0, sizeof nothing);
    struct arguments arguments = {.launch = &nothing};
    for (int i = 0; i < MAX_KERNEL_BUFFERS; i++)
        arguments.buffers[i] = spare;
    if (!device_reserve(device, spare, 0, error))
        return false;
    for (enum kernel k = 0; k < KERNEL_COUNT; k++) {
        enum image image = kernel_forms[k].image;
        if (image == IMAGE_MOSAIC || image == IMAGE_CLIMBS ||
            (image_needs_doubles[image] && !device->has_doubles) ||
            (image == IMAGE_SINGLE && precision != PRECISION_SINGLE))
            continue;
        if (!IN_DRIVER(device->driver->load(device, k, error)) ||
            !device_run(device, k, 1, 1, &arguments, error))
            return false;
    }
    return device_finish(device, error);
}

static void buffer_free(struct device *device, struct buffer *buffer)
{
    if (buffer->memory)
        (void)IN_DRIVER((device->driver->release(device, buffer->memory), 0));
    *buffer = (struct buffer){0};
}

// If not, the error lists those that there are.
static bool is_counted(enum gpu_api api, struct census census, int number,
                       struct starsift_error *error)
{
    if (number < census.devices)
        return true;
    error_set(error, STARSIFT_GPU_FAILED, "there is no GPU %d: this machine has", number);
    for (int i = 0; i < census.devices; i++) {
        char name[64];
        drivers[api]->name(i, name, sizeof name);
        error_set(error, error->status, "%s%s %d (%s)", error->message, i ? "," : "", i, name);
    }
    return false;
}

bool device_load(struct device *device, enum image image, struct starsift_error *error)
{
    for (enum kernel k = 0; k < KERNEL_COUNT; k++)
        if (kernel_forms[k].image == image && device->block_threads[k] == 0 &&
            !IN_DRIVER(device->driver->load(device, k, error)))
            return false;
    return true;
}

struct device *device_open(enum gpu_api api, int number, enum precision precision,
                           struct starsift_error *error)
{
    struct census census;
    if (!device_census(api, &census, error) || !is_counted(api, census, number, error))
        return NULL;
    struct device *device = allocate(1, drivers[api]->device_size, error);
    if (!device)
        return NULL;
    device->driver = drivers[api];
    device->number = number;
    device->is_gpu = number < census.gpus;
    device->driver->name(number, device->name, sizeof device->name);
    struct buffer spare = {0};
    if (!IN_DRIVER(device->driver->open(device, error)) ||
        !load_kernels(device, precision, &spare, error)) {
        device_close(device, &spare, 1);
        return NULL;
    }
    buffer_free(device, &spare);
    return device;
}

// A failure here could only repeat one that has been reported.
void device_close(struct device *device, struct buffer *buffers, size_t buffer_count)
{
    if (device && device->driver->select(device) == 0) {
        for (size_t i = 0; i < buffer_count; i++)
            buffer_free(device, &buffers[i]);
        (void)IN_DRIVER((device->driver->close(device), 0));
    }
    free(device);
}

bool device_select(struct device *device, struct starsift_error *error)
{
    return device_check(device, device->driver->select(device), "start", error);
}

bool device_reserve(struct device *device, struct buffer *buffer, size_t size,
                    struct starsift_error *error)
{
    if (buffer->memory && size <= buffer->capacity)
        return true;
    const size_t slack = 1 << 18; // bytes; allocating is slow, so small buffers should not grow
    buffer_free(device, buffer);
    buffer->capacity = device->is_gpu ? size + size / 2 + slack : size > 0 ? size : 1;
    return device_check(
        device, IN_DRIVER(device->driver->allocate(device, &buffer->memory, buffer->capacity)),
        "allocate memory", error);
}

bool device_upload(struct device *device, struct buffer *buffer, const void *data, size_t size,
                   struct starsift_error *error)
{
    return device_reserve(device, buffer, size, error) &&
           (size == 0 ||
            device_check(device,
                         IN_DRIVER(device->driver->upload(device, buffer->memory, data, size)),
                         "take its input", error));
}

bool device_download(struct device *device, void *data, const struct buffer *buffer, size_t size,
                     struct starsift_error *error)
{
    return device_check(device,
                        IN_DRIVER(device->driver->download(device, data, buffer->memory, size)),
                        "return its sums", error);
}

bool device_finish(struct device *device, struct starsift_error *error)
{
    int count = device->queued;
    device->queued = 0;
    if (!device_check(device, IN_DRIVER(device->driver->wait(device)), "finish a kernel", error))
        return false;
    for (int i = 0; i < count; i++) {
        double seconds = 0;
        if (!device_check(device, IN_DRIVER(device->driver->time(device, i, &seconds)),
                          "time a kernel", error))
            return false;
        pacer_observe(device->pacers[i], device->sizes[i], seconds);
        if (seconds > device->longest_launch_seconds)
            device->longest_launch_seconds = seconds;
    }
    return true;
}

static bool mark(struct device *device, struct starsift_error *error)
{
    return device_check(device, IN_DRIVER(device->driver->mark(device)), "time a kernel", error);
}

bool device_begin_launch(struct device *device, struct starsift_error *error)
{
    // While launches are still growing, each is timed before the next is sized.
    bool growing = device->queued > 0 && !device->pacers[device->queued - 1]->settled;
    if ((growing || device->queued == MAX_QUEUED_LAUNCHES) && !device_finish(device, error))
        return false;
    return device->queued > 0 || mark(device, error);
}

bool device_run(struct device *device, enum kernel kernel, size_t columns, size_t rows,
                const struct arguments *arguments, struct starsift_error *error)
{
    return device_check(device,
                        IN_DRIVER(device->driver->run(device, kernel, columns, rows, arguments)),
                        "launch a kernel", error);
}

bool device_end_launch(struct device *device, struct pacer *pacer, double size,
                       struct starsift_error *error)
{
    device->pacers[device->queued] = pacer;
    device->sizes[device->queued++] = size;
    return mark(device, error);
}

#include "cuda/device.h"

#include <pthread.h>
#include <string.h>

#include "base/system.h"

// What we use of the driver's interface, as in cuda.h. Handles and device addresses are pointers.
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit, unsigned flags)                                                                      \
    X(cuDriverGetVersion, int *version)                                                            \
    X(cuGetErrorString, int result, const char **text)                                             \
    X(cuDeviceGetCount, int *count)                                                                \
    X(cuDeviceGet, int *device, int number)                                                        \
    X(cuDeviceGetName, char *name, int size, int device)                                           \
    X(cuDevicePrimaryCtxRetain, void **context, int device)                                        \
    X(cuCtxSetCurrent, void *context)                                                              \
    X(cuModuleLoadData, void **module, const void *image)                                          \
    X(cuModuleGetFunction, void **kernel, void *module, const char *name)                          \
    X(cuModuleUnload, void *module)                                                                \
    X(cuStreamCreate, void **stream, unsigned flags)                                               \
    X(cuStreamDestroy_v2, void *stream)                                                            \
    X(cuEventCreate, void **event, unsigned flags)                                                 \
    X(cuEventRecord, void *event, void *stream)                                                    \
    X(cuEventSynchronize, void *event)                                                             \
    X(cuEventElapsedTime, float *milliseconds, void *start, void *end)                             \
    X(cuEventDestroy_v2, void *event)                                                              \
    X(cuMemAlloc_v2, void **memory, size_t size)                                                   \
    X(cuMemFree_v2, void *memory)                                                                  \
    X(cuMemAllocHost_v2, void **memory, size_t size)                                               \
    X(cuMemFreeHost, void *memory)                                                                 \
    X(cuMemcpyHtoDAsync_v2, void *to, const void *from, size_t size, void *stream)                 \
    X(cuMemcpyDtoHAsync_v2, void *to, const void *from, size_t size, void *stream)                 \
    X(cuLaunchKernel, void *kernel, unsigned columns, unsigned rows, unsigned layers,              \
      unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,           \
      void *stream, void **arguments, void **extra)

enum { STREAM_NON_BLOCKING = 1, EVENT_BLOCKING_SYNC = 1, EVENT_DISABLE_TIMING = 2 };
enum {
    OUT_OF_MEMORY = 2,
    DEVICE_UNAVAILABLE = 46,
    LAUNCH_TIMEOUT = 702,
    SYSTEM_NOT_READY = 802,
    SYSTEM_DRIVER_MISMATCH = 803,
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define DECLARE_FUNCTION(name, ...) int (*name)(__VA_ARGS__);
static struct {
    DRIVER_FUNCTIONS(DECLARE_FUNCTION)
    bool is_loaded;
} driver;

extern const unsigned char kernels_double_image[], kernels_single_image[], kernels_lattice_image[];

// These pass: the card is full or taken, the desktop's watchdog ended a launch, the system is still
// starting, or a new driver awaits a reboot.
enum starsift_status device_status(int result)
{
    bool passes = result == OUT_OF_MEMORY || result == DEVICE_UNAVAILABLE ||
                  result == LAUNCH_TIMEOUT || result == SYSTEM_NOT_READY ||
                  result == SYSTEM_DRIVER_MISMATCH;
    return passes ? STARSIFT_GPU_BUSY : STARSIFT_GPU_FAILED;
}

static const char *cause_of(int result)
{
    const char *text = NULL;
    return driver.cuGetErrorString(result, &text) == 0 ? text : "unknown error";
}

static bool check(const struct device *device, int result, const char *action,
                  struct starsift_error *error)
{
    return result == 0 || fail(error, device_status(result), "GPU %d: cannot %s: %s",
                               device->number, action, cause_of(result));
}

static void load_driver(void)
{
#define NAME_FUNCTION(name, ...) {#name, &driver.name},
    const struct symbol symbols[] = {DRIVER_FUNCTIONS(NAME_FUNCTION)};
    struct starsift_error error;
    int version = 0;
    driver.is_loaded =
        library_load((struct library){"cuda", 1, 1}, symbols, COUNT_OF(symbols), &error) &&
        driver.cuDriverGetVersion(&version) == 0 && version / 1000 >= CUDA_MAJOR;
}

bool device_count(int *count, struct starsift_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    if (!driver.is_loaded)
        return fail(error, STARSIFT_GPU_FAILED,
                    "no usable GPU: there is no NVIDIA driver for CUDA %d or later", CUDA_MAJOR);
    int result = driver.cuInit(0);
    result = result ? result : driver.cuDeviceGetCount(count);
    if (result)
        return fail(error, device_status(result), "no usable GPU: %s", cause_of(result));
    return *count > 0 || fail(error, STARSIFT_GPU_FAILED, "no usable GPU: the driver lists none");
}

bool device_select(const struct device *device, struct starsift_error *error)
{
    return check(device, driver.cuCtxSetCurrent(device->context), "start", error);
}

// Empty launches show at once whether this card can run our code, and keep its loading out of the
// first timings.
static bool load_kernels(struct device *device, struct starsift_error *error)
{
#define DESCRIBE_KERNEL(NAME, name, IMAGE) {#name, IMAGE_##IMAGE},
    static const struct {
        const char *name;
        int image;
    } kernels[] = {KERNELS(DESCRIBE_KERNEL)};
    const unsigned char *images[] = {[IMAGE_DOUBLE] = kernels_double_image,
                                     [IMAGE_SINGLE] = kernels_single_image,
                                     [IMAGE_LATTICE] = kernels_lattice_image};
    const char *action = "run this program's kernels";
    union any_launch nothing;
    memset(&nothing, 0, sizeof nothing);
    for (int i = 0; i < IMAGE_COUNT; i++)
        if (!check(device, driver.cuModuleLoadData(&device->modules[i], images[i]), action, error))
            return false;
    for (enum kernel k = 0; k < KERNEL_COUNT; k++)
        if (!check(device,
                   driver.cuModuleGetFunction(&device->kernels[k],
                                              device->modules[kernels[k].image], kernels[k].name),
                   action, error) ||
            !device_run(device, k, 1, 1, &nothing, error))
            return false;
    return device_finish(device, error);
}

// The context is never released: the process's next engine is spared a quarter of a second.
bool device_open(struct device *device, int number, struct starsift_error *error)
{
    const char *action = "start";
    int handle = 0;
    device->number = number;
    if (!check(device, driver.cuDeviceGet(&handle, number), action, error) ||
        !check(device, driver.cuDeviceGetName(device->name, sizeof device->name, handle), action,
               error) ||
        !check(device, driver.cuDevicePrimaryCtxRetain(&device->context, handle), action, error) ||
        !device_select(device, error) ||
        !check(device, driver.cuStreamCreate(&device->stream, STREAM_NON_BLOCKING), action, error))
        return false;
    for (int i = 0; i <= MAX_QUEUED_LAUNCHES; i++)
        if (!check(device, driver.cuEventCreate(&device->marks[i], 0), action, error))
            return false;
    // Waiting on a blocking event puts the thread to sleep, where CUDA's default is to spin.
    return check(device,
                 driver.cuEventCreate(&device->done, EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING),
                 action, error) &&
           load_kernels(device, error);
}

// Here and in buffer_free, a failure could only repeat one that has been reported.
static void buffer_free(const struct device *device, struct buffer *buffer)
{
    if (buffer->memory)
        (void)(buffer == &device->pinned ? driver.cuMemFreeHost
                                         : driver.cuMemFree_v2)(buffer->memory);
    *buffer = (struct buffer){0};
}

void device_close(struct device *device, struct buffer *buffers, size_t buffer_count)
{
    if (!device->stream || driver.cuCtxSetCurrent(device->context) != 0)
        return;
    for (size_t i = 0; i < buffer_count; i++)
        buffer_free(device, &buffers[i]);
    buffer_free(device, &device->pinned);
    for (int i = 0; i <= MAX_QUEUED_LAUNCHES && device->marks[i]; i++)
        (void)driver.cuEventDestroy_v2(device->marks[i]);
    if (device->done)
        (void)driver.cuEventDestroy_v2(device->done);
    for (int i = 0; i < IMAGE_COUNT && device->modules[i]; i++)
        (void)driver.cuModuleUnload(device->modules[i]);
    (void)driver.cuStreamDestroy_v2(device->stream);
}

bool device_reserve(struct device *device, struct buffer *buffer, size_t size,
                    struct starsift_error *error)
{
    if (buffer->memory && size <= buffer->capacity)
        return true;
    const size_t slack = 1 << 18; // bytes; allocating is slow, so small buffers should not grow
    buffer_free(device, buffer);
    buffer->capacity = size + size / 2 + slack;
    int result = (buffer == &device->pinned ? driver.cuMemAllocHost_v2 : driver.cuMemAlloc_v2)(
        &buffer->memory, buffer->capacity);
    return check(device, result, "allocate memory", error);
}

bool device_upload(struct device *device, struct buffer *buffer, const void *data, size_t size,
                   struct starsift_error *error)
{
    return device_reserve(device, buffer, size, error) &&
           check(device, driver.cuMemcpyHtoDAsync_v2(buffer->memory, data, size, device->stream),
                 "take its input", error);
}

bool device_download(struct device *device, void *data, const struct buffer *buffer, size_t size,
                     struct starsift_error *error)
{
    if (!device_reserve(device, &device->pinned, size, error))
        return false;
    device->destination = data;
    device->download_size = size;
    return check(
        device,
        driver.cuMemcpyDtoHAsync_v2(device->pinned.memory, buffer->memory, size, device->stream),
        "return its sums", error);
}

bool device_finish(struct device *device, struct starsift_error *error)
{
    const char *action = "finish a kernel";
    int count = device->queued;
    size_t size = device->download_size;
    device->queued = 0;
    device->download_size = 0;
    if (!check(device, driver.cuEventRecord(device->done, device->stream), action, error) ||
        !check(device, driver.cuEventSynchronize(device->done), action, error))
        return false;
    if (size > 0)
        memcpy(device->destination, device->pinned.memory, size);
    for (int i = 0; i < count; i++) {
        float milliseconds = 0;
        if (!check(device,
                   driver.cuEventElapsedTime(&milliseconds, device->marks[i], device->marks[i + 1]),
                   "time a kernel", error))
            return false;
        double seconds = 1e-3 * milliseconds;
        pacer_observe(device->pacers[i], device->sizes[i], seconds);
        if (seconds > device->longest_launch_seconds)
            device->longest_launch_seconds = seconds;
    }
    return true;
}

static bool mark(struct device *device, struct starsift_error *error)
{
    return check(device, driver.cuEventRecord(device->marks[device->queued], device->stream),
                 "time a kernel", error);
}

bool device_begin_launch(struct device *device, struct starsift_error *error)
{
    // While launches are still growing, each is timed before the next is sized.
    bool growing = device->queued > 0 && !device->pacers[device->queued - 1]->settled;
    if ((growing || device->queued == MAX_QUEUED_LAUNCHES) && !device_finish(device, error))
        return false;
    return device->queued > 0 || mark(device, error);
}

bool device_run(const struct device *device, enum kernel kernel, size_t columns, size_t rows,
                void *argument, struct starsift_error *error)
{
    return check(device,
                 driver.cuLaunchKernel(device->kernels[kernel], (unsigned)columns, (unsigned)rows,
                                       1, BLOCK_THREADS, 1, 1, 0, device->stream, &argument, NULL),
                 "launch a kernel", error);
}

bool device_end_launch(struct device *device, struct pacer *pacer, double size,
                       struct starsift_error *error)
{
    device->pacers[device->queued] = pacer;
    device->sizes[device->queued++] = size;
    return mark(device, error);
}

// NVIDIA's driver, and the kernels that the program carries for it.
#include "gpu/driver.h"

#include <pthread.h>
#include <string.h>

#include "base/system.h"
#include "cuda/block.h"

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
    X(cuEventQuery, void *event)                                                                   \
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
    NOT_READY = 600,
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

#define DECLARE_IMAGE(NAME, name, needs_doubles) extern const unsigned char cuda_##name##_image[];
IMAGES(DECLARE_IMAGE)

struct cuda_device {
    struct device device;
    void *context, *stream, *modules[IMAGE_COUNT], *kernels[KERNEL_COUNT];
    void *marks[MAX_QUEUED_LAUNCHES + 1], *done;

    struct buffer pinned; // host memory, which the GPU fills while the host sleeps
    void *destination;    // of what is on its way there
    size_t download_size;
};

static struct cuda_device *own(struct device *device)
{
    return (struct cuda_device *)device;
}

// These pass: the card is full or taken, the desktop's watchdog ended a launch, the system is still
// starting, or a new driver awaits a reboot.
static enum starsift_status status_of(int result)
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

static bool take_census(struct census *census, struct starsift_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    if (!driver.is_loaded)
        return fail(error, STARSIFT_GPU_FAILED,
                    "no usable GPU: there is no NVIDIA driver for CUDA %d or later", CUDA_MAJOR);
    int result = driver.cuInit(0);
    result = result ? result : driver.cuDeviceGetCount(&census->devices);
    if (result)
        return fail(error, status_of(result), "no usable GPU: %s", cause_of(result));
    census->gpus = census->devices;
    census->integrated_gpus = 0;
    return census->gpus > 0 ||
           fail(error, STARSIFT_GPU_FAILED, "no usable GPU: the driver lists none");
}

static void name_device(int number, char *name, size_t size)
{
    int handle = 0;
    if (driver.cuDeviceGet(&handle, number) || driver.cuDeviceGetName(name, (int)size, handle))
        (void)snprintf(name, size, "unnamed");
}

static int select_device(struct device *device)
{
    return driver.cuCtxSetCurrent(own(device)->context);
}

static int reserve_pinned(struct buffer *pinned, size_t size)
{
    if (pinned->memory && size <= pinned->capacity)
        return 0;
    int result = pinned->memory ? driver.cuMemFreeHost(pinned->memory) : 0;
    *pinned = (struct buffer){NULL, size + size / 2};
    return result ? result : driver.cuMemAllocHost_v2(&pinned->memory, pinned->capacity);
}

// The context is never released: the process's next engine is spared a quarter of a second.
static bool open_device(struct device *device, struct starsift_error *error)
{
    const size_t usual_download = 2 << 20; // bytes
    struct cuda_device *cuda = own(device);
    device->has_doubles = true;
    device->block_warps = BLOCK_WARPS;
    int handle = 0, result = driver.cuDeviceGet(&handle, device->number);
    result = result ? result : driver.cuDevicePrimaryCtxRetain(&cuda->context, handle);
    result = result ? result : select_device(device);
    result = result ? result : driver.cuStreamCreate(&cuda->stream, STREAM_NON_BLOCKING);
    for (int i = 0; !result && i <= MAX_QUEUED_LAUNCHES; i++)
        result = driver.cuEventCreate(&cuda->marks[i], 0);
    // Waiting on a blocking event puts the thread to sleep, where CUDA's default is to spin.
    result = result ? result
                    : driver.cuEventCreate(&cuda->done, EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING);
    result = result ? result : reserve_pinned(&cuda->pinned, usual_download);
    return device_check(device, result, "start", error);
}

static void close_device(struct device *device)
{
    struct cuda_device *cuda = own(device);
    if (cuda->pinned.memory)
        (void)driver.cuMemFreeHost(cuda->pinned.memory);
    for (int i = 0; i <= MAX_QUEUED_LAUNCHES && cuda->marks[i]; i++)
        (void)driver.cuEventDestroy_v2(cuda->marks[i]);
    if (cuda->done)
        (void)driver.cuEventDestroy_v2(cuda->done);
    for (int i = 0; i < IMAGE_COUNT; i++)
        if (cuda->modules[i])
            (void)driver.cuModuleUnload(cuda->modules[i]);
    if (cuda->stream)
        (void)driver.cuStreamDestroy_v2(cuda->stream);
}

static bool load_kernel(struct device *device, enum kernel kernel, struct starsift_error *error)
{
#define NAME_IMAGE(NAME, name, needs_doubles) cuda_##name##_image,
    const unsigned char *images[] = {IMAGES(NAME_IMAGE)};
    const struct kernel_form *form = &kernel_forms[kernel];
    void **module = &own(device)->modules[form->image];
    int result = *module ? 0 : driver.cuModuleLoadData(module, images[form->image]);
    if (!result)
        result = driver.cuModuleGetFunction(&own(device)->kernels[kernel], *module, form->name);
    device->block_threads[kernel] = BLOCK_THREADS;
    return device_check(device, result, "run this program's kernels", error);
}

static int allocate_memory(struct device *device, void **memory, size_t size)
{
    (void)device;
    return driver.cuMemAlloc_v2(memory, size);
}

static void release_memory(struct device *device, void *memory)
{
    (void)device;
    (void)driver.cuMemFree_v2(memory);
}

static int upload(struct device *device, void *memory, const void *data, size_t size)
{
    return driver.cuMemcpyHtoDAsync_v2(memory, data, size, own(device)->stream);
}

static int download(struct device *device, void *data, void *memory, size_t size)
{
    struct cuda_device *cuda = own(device);
    int result = reserve_pinned(&cuda->pinned, size);
    if (result)
        return result;
    cuda->destination = data;
    cuda->download_size = size;
    return driver.cuMemcpyDtoHAsync_v2(cuda->pinned.memory, memory, size, cuda->stream);
}

static int run_kernel(struct device *device, enum kernel kernel, size_t columns, size_t rows,
                      const struct arguments *arguments)
{
    void *memories[MAX_KERNEL_BUFFERS], *addresses[1 + MAX_KERNEL_BUFFERS] = {arguments->launch};
    for (int i = 0; i < kernel_forms[kernel].buffer_count; i++) {
        memories[i] = arguments->buffers[i]->memory;
        addresses[1 + i] = &memories[i];
    }
    return driver.cuLaunchKernel(own(device)->kernels[kernel], (unsigned)columns, (unsigned)rows, 1,
                                 BLOCK_THREADS, 1, 1, 0, own(device)->stream, addresses, NULL);
}

static int mark(struct device *device)
{
    return driver.cuEventRecord(own(device)->marks[device->queued], own(device)->stream);
}

static int await(const struct device *device, void *event)
{
    for (double started = system_seconds(); system_seconds() - started < device->alert_seconds;) {
        int result = driver.cuEventQuery(event);
        if (result != NOT_READY)
            return result;
    }
    return driver.cuEventSynchronize(event);
}

static int wait_for_work(struct device *device)
{
    struct cuda_device *cuda = own(device);
    size_t size = cuda->download_size;
    cuda->download_size = 0;
    int result = driver.cuEventRecord(cuda->done, cuda->stream);
    result = result ? result : await(device, cuda->done);
    if (!result && size > 0)
        memcpy(cuda->destination, cuda->pinned.memory, size);
    return result;
}

static int time_launch(struct device *device, int launch, double *seconds)
{
    void **marks = own(device)->marks;
    float milliseconds = 0;
    int result = driver.cuEventElapsedTime(&milliseconds, marks[launch], marks[launch + 1]);
    *seconds = 1e-3 * milliseconds;
    return result;
}

const struct driver cuda_driver = {.census = take_census,
                                   .name = name_device,
                                   .status = status_of,
                                   .cause = cause_of,
                                   .device_size = sizeof(struct cuda_device),
                                   .open = open_device,
                                   .close = close_device,
                                   .load = load_kernel,
                                   .select = select_device,
                                   .allocate = allocate_memory,
                                   .release = release_memory,
                                   .upload = upload,
                                   .download = download,
                                   .run = run_kernel,
                                   .mark = mark,
                                   .wait = wait_for_work,
                                   .time = time_launch};

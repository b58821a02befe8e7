// A libOpenCL that shows whichever devices a test wants, and fails where it is told to. The
// system's first real device does the work of them all. The environment has its orders:
//
// MOCK_DEVICES       VENDOR/NAME/TRAITS for each, with + between devices and | between platforms.
//                    Traits: broken, cpu, float only, integrated and old, by their first letters.
// MOCK_FAILURE       "FUNCTION N CODE": from its N-th call on it returns CODE; or crashes, for 1
// MOCK_BAD_COMPILER  no program compiles
// MOCK_WRONG_SUMS    all that is read back is wrong
//
// At the end it complains of any queue, kernel, buffer or event that was not released.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "opencl/api.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define DECLARE(type, name, ...) type name(__VA_ARGS__);
OPENCL_FUNCTIONS(DECLARE)

static struct opencl_api real;
static void *real_device;

static struct device {
    void *platform;
    const char *vendor, *name, *traits;
} all_devices[MAX_OPENCL_DEVICES];
static char platform_marks[MAX_OPENCL_DEVICES];
static unsigned device_count, platform_count;
static bool lacks_doubles;
static atomic_int unreleased;

static bool has(const struct device *device, char trait)
{
    return device->traits && strchr(device->traits, trait);
}

static uint64_t type_of(const struct device *device)
{
    return has(device, 'c') ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
}

static void read_devices(void)
{
    static char text[4096];
    const char *orders = getenv("MOCK_DEVICES");
    (void)snprintf(text, sizeof text, "%s", orders ? orders : "");
    for (char *rest = text, *platform; *text && (platform = strsep(&rest, "|")); platform_count++) {
        for (char *words; (words = strsep(&platform, "+"));) {
            struct device *device = &all_devices[device_count++];
            device->platform = &platform_marks[platform_count];
            device->vendor = strsep(&words, "/");
            device->name = strsep(&words, "/");
            device->traits = words;
        }
    }
}

static void find_real_device(void)
{
    void *library = dlopen(REAL_LIBRARY, RTLD_NOW), *platform = NULL;
    if (!library)
        abort();
#define LOAD(type, name, ...) memcpy(&real.name, &(void *){dlsym(library, #name)}, sizeof(void *));
    OPENCL_FUNCTIONS(LOAD)
    if (real.clGetPlatformIDs(1, &platform, NULL) ||
        real.clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU, 1, &real_device,
                            NULL))
        abort();
}

__attribute__((destructor)) static void complain_of_leaks(void)
{
    if (unreleased != 0)
        fprintf(stderr, "mock driver: %d objects were not released\n", unreleased);
}

static bool fails(const char *function, int *code)
{
    static atomic_long calls;
    if (!real_device) { // the first call is made by one thread alone
        read_devices();
        find_real_device();
    }
    const char *orders = getenv("MOCK_FAILURE");
    size_t length = strlen(function);
    if (!orders || strncmp(orders, function, length) != 0 || orders[length] != ' ')
        return false;
    char *end = NULL;
    if (++calls < strtol(orders + length, &end, 10))
        return false;
    *code = (int)strtol(end, NULL, 10);
    if (*code == 1)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    return true;
}

#define MAY_FAIL(result)                                                                           \
    int failure = 0;                                                                               \
    if (fails(__func__, &failure))                                                                 \
    return result

int clGetPlatformIDs(unsigned most, void **platforms, unsigned *count)
{
    MAY_FAIL(failure);
    for (*count = 0; *count < platform_count && *count < most; ++*count)
        platforms[*count] = &platform_marks[*count];
    return platform_count > 0 ? 0 : CL_PLATFORM_NOT_FOUND_KHR;
}

int clGetDeviceIDs(void *platform, uint64_t type, unsigned most, void **devices, unsigned *count)
{
    MAY_FAIL(failure);
    *count = 0;
    for (struct device *each = all_devices; each < all_devices + device_count; each++)
        if (each->platform == platform && (type & type_of(each)) && *count < most)
            devices[(*count)++] = each;
    return *count > 0 ? 0 : CL_DEVICE_NOT_FOUND;
}

int clGetDeviceInfo(void *device, unsigned what, size_t size, void *value, size_t *used)
{
    MAY_FAIL(failure);
    const struct device *ours = device;
    if (used)
        *used = size;
    if (has(ours, 'b'))
        return CL_OUT_OF_RESOURCES;
    if (what == CL_DEVICE_NAME || what == CL_DEVICE_VENDOR)
        (void)snprintf(value, size, "%s", what == CL_DEVICE_NAME ? ours->name : ours->vendor);
    else if (what == CL_DEVICE_OPENCL_C_VERSION)
        (void)snprintf(value, size, "OpenCL C 1.%d ", has(ours, 'o') ? 1 : 2);
    else if (what == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(unsigned *)value = has(ours, 'i');
    else
        *(uint64_t *)value = what == CL_DEVICE_TYPE ? type_of(ours) : !has(ours, 'f');
    return 0;
}

void *clCreateContext(const intptr_t *properties, unsigned count, void *const *devices,
                      void *notify, void *data, int *code)
{
    MAY_FAIL((*code = failure, NULL));
    (void)properties;
    lacks_doubles |= has(devices[0], 'f');
    return real.clCreateContext(NULL, count, &real_device, notify, data, code);
}

void *clCreateCommandQueue(void *context, void *device, uint64_t properties, int *code)
{
    (void)device;
    MAY_FAIL((*code = failure, NULL));
    unreleased++;
    return real.clCreateCommandQueue(context, real_device, properties, code);
}

int clReleaseCommandQueue(void *queue)
{
    unreleased--;
    return real.clReleaseCommandQueue(queue);
}

void *clCreateProgramWithSource(void *context, unsigned count, const char **texts,
                                const size_t *lengths, int *code)
{
    MAY_FAIL((*code = failure, NULL));
    const char *refusal = "this card knows no doubles;";
    bool is_refused = getenv("MOCK_BAD_COMPILER") || (lacks_doubles && strstr(texts[0], "double"));
    return real.clCreateProgramWithSource(context, count, is_refused ? &refusal : texts, lengths,
                                          code);
}

int clBuildProgram(void *program, unsigned count, void *const *devices, const char *options,
                   void *notify, void *data)
{
    (void)devices;
    MAY_FAIL(failure);
    // PoCL would take minutes over the crews of the GPU that it passes for.
    char own[256];
    (void)snprintf(own, sizeof own, "%s", options);
    char *crews = strstr(own, "HAS_CREWS=1");
    if (crews)
        crews[strlen("HAS_CREWS=")] = '0';
    return real.clBuildProgram(program, count, &real_device, own, notify, data);
}

int clGetProgramBuildInfo(void *program, void *device, unsigned what, size_t size, void *value,
                          size_t *used)
{
    (void)device;
    MAY_FAIL(failure);
    return real.clGetProgramBuildInfo(program, real_device, what, size, value, used);
}

int clReleaseProgram(void *program)
{
    return real.clReleaseProgram(program);
}

void *clCreateKernel(void *program, const char *name, int *code)
{
    MAY_FAIL((*code = failure, NULL));
    unreleased++;
    return real.clCreateKernel(program, name, code);
}

int clGetKernelWorkGroupInfo(void *kernel, void *device, unsigned what, size_t size, void *value,
                             size_t *used)
{
    (void)device;
    MAY_FAIL(failure);
    return real.clGetKernelWorkGroupInfo(kernel, real_device, what, size, value, used);
}

int clSetKernelArg(void *kernel, unsigned index, size_t size, const void *value)
{
    MAY_FAIL(failure);
    return real.clSetKernelArg(kernel, index, size, value);
}

int clReleaseKernel(void *kernel)
{
    unreleased--;
    return real.clReleaseKernel(kernel);
}

void *clCreateBuffer(void *context, uint64_t flags, size_t size, void *data, int *code)
{
    MAY_FAIL((*code = failure, NULL));
    unreleased++;
    return real.clCreateBuffer(context, flags, size, data, code);
}

int clReleaseMemObject(void *memory)
{
    unreleased--;
    return real.clReleaseMemObject(memory);
}

int clEnqueueWriteBuffer(void *queue, void *memory, unsigned blocks, size_t offset, size_t size,
                         const void *data, unsigned waits, void *const *events, void **event)
{
    MAY_FAIL(failure);
    return real.clEnqueueWriteBuffer(queue, memory, blocks, offset, size, data, waits, events,
                                     event);
}

int clEnqueueReadBuffer(void *queue, void *memory, unsigned blocks, size_t offset, size_t size,
                        void *data, unsigned waits, void *const *events, void **event)
{
    MAY_FAIL(failure);
    int code =
        real.clEnqueueReadBuffer(queue, memory, blocks, offset, size, data, waits, events, event);
    for (size_t i = 0; getenv("MOCK_WRONG_SUMS") && i < size / sizeof(double); i++)
        ((double *)data)[i] *= 1.5;
    return code;
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned dimensions, const size_t *offset,
                           const size_t *items, const size_t *group, unsigned waits,
                           void *const *events, void **event)
{
    MAY_FAIL(failure);
    int code = real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, waits,
                                           events, event);
    unreleased += code == 0 && event;
    return code;
}

int clFlush(void *queue)
{
    MAY_FAIL(failure);
    return real.clFlush(queue);
}

int clGetEventInfo(void *event, unsigned what, size_t size, void *value, size_t *used)
{
    MAY_FAIL(failure);
    return real.clGetEventInfo(event, what, size, value, used);
}

int clGetEventProfilingInfo(void *event, unsigned what, size_t size, void *value, size_t *used)
{
    MAY_FAIL(failure);
    return real.clGetEventProfilingInfo(event, what, size, value, used);
}

int clReleaseEvent(void *event)
{
    unreleased--;
    return real.clReleaseEvent(event);
}

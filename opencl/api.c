#include "opencl/api.h"

#include <stdlib.h>
#include <string.h>

#include "base/system.h"

enum { MAX_PLATFORMS = 16 };

struct opencl_api opencl;

static struct opencl_devices found;
static struct starsift_error none_found;

const char *opencl_cause(int code)
{
    static _Thread_local char text[80];
    const char *words = "the driver failed";
    if (code == CL_DEVICE_NOT_AVAILABLE)
        words = "the device is not available";
    if (code == CL_COMPILER_NOT_AVAILABLE || code == CL_BUILD_PROGRAM_FAILURE)
        words = "the driver's compiler failed";
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY)
        words = "out of memory";
    if (code == CL_OUT_OF_RESOURCES)
        words = "out of resources";
    if (code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_BUFFER_SIZE)
        words = "the device is too small";
    (void)snprintf(text, sizeof text, "%s (OpenCL error %d)", words, code);
    return text;
}

void opencl_make_plain(char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

// A driver refuses to cut a text short.
static int read_text(void *device, unsigned what, char *text, size_t size)
{
    char whole[1024] = "";
    int code = opencl.clGetDeviceInfo(device, what, sizeof whole - 1, whole, NULL);
    (void)snprintf(text, size, "%.*s", (int)size - 1, whole);
    opencl_make_plain(text);
    return code;
}

// From "OpenCL C 1.2 ...". An older device may know none of the last three questions.
static int describe(struct opencl_listing *listing)
{
    uint64_t type = 0, doubles = 0;
    unsigned is_integrated = 0;
    char version[64] = "";
    void *device = listing->handle;
    int code = opencl.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    code = code ? code : read_text(device, CL_DEVICE_NAME, listing->name, sizeof listing->name);
    code =
        code ? code : read_text(device, CL_DEVICE_VENDOR, listing->vendor, sizeof listing->vendor);
    if (code)
        return code;
    (void)read_text(device, CL_DEVICE_OPENCL_C_VERSION, version, sizeof version);
    (void)opencl.clGetDeviceInfo(device, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles,
                                 NULL);
    (void)opencl.clGetDeviceInfo(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_integrated,
                                 &is_integrated, NULL);
    listing->has_doubles = doubles != 0;
    listing->has_version = strcmp(version + strcspn(version, "0123456789"), "1.2") >= 0;
    bool is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    listing->kind = !is_gpu                 ? NO_GPU
                    : !listing->has_version ? OUTDATED_GPU
                    : is_integrated         ? INTEGRATED_GPU
                                            : DISCRETE_GPU;
    return 0;
}

// After those of its kind.
static void insert(const struct opencl_listing *listing)
{
    int at = found.count++;
    for (; at > 0 && found.listings[at - 1].kind > listing->kind; at--)
        found.listings[at] = found.listings[at - 1];
    found.listings[at] = *listing;
}

static bool is_listed(const void *handle)
{
    for (int i = 0; i < found.count; i++)
        if (found.listings[i].handle == handle)
            return true;
    return false;
}

// One broken driver or device hides no other. Returns the last failure.
static int list_devices(void *platform, uint64_t type)
{
    void *handles[MAX_OPENCL_DEVICES] = {0};
    unsigned count = 0;
    int failure = opencl.clGetDeviceIDs(platform, type, MAX_OPENCL_DEVICES, handles, &count);
    if (failure)
        return failure == CL_DEVICE_NOT_FOUND ? 0 : failure;
    bool is_cpu = type == CL_DEVICE_TYPE_CPU;
    for (unsigned i = 0; i < count && i < MAX_OPENCL_DEVICES; i++) {
        if (!handles[i] || is_listed(handles[i]) || found.count == MAX_OPENCL_DEVICES)
            continue;
        struct opencl_listing listing = {platform, handles[i], .place = is_cpu ? -1 : found.count,
                                         .platform_place = is_cpu ? -1 : (int)i};
        int code = describe(&listing);
        if (code)
            failure = code;
        else
            insert(&listing);
    }
    return failure;
}

static void find_devices(void)
{
#define NAME_FUNCTION(type, name, ...) {#name, &opencl.name},
    const struct symbol symbols[] = {OPENCL_FUNCTIONS(NAME_FUNCTION)};
    struct starsift_error cause;
    if (!library_load((struct library){"OpenCL", 1, 1}, symbols, COUNT_OF(symbols), &cause)) {
        error_set(&none_found, STARSIFT_GPU_FAILED, "no usable GPU: OpenCL does not load: %s",
                  cause.message);
        return;
    }
    void *platforms[MAX_PLATFORMS] = {0};
    unsigned count = 0;
    int failure = opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    count = failure ? 0 : count;
    // The first is BOINC's question, so that `platform_place` is its gpu_opencl_dev_index.
    const uint64_t types[] = {CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        for (unsigned i = 0; i < count && i < MAX_PLATFORMS; i++) {
            int code = platforms[i] ? list_devices(platforms[i], types[t]) : 0;
            failure = code ? code : failure;
        }
    }
    if (failure && failure != CL_PLATFORM_NOT_FOUND_KHR)
        error_set(&none_found, STARSIFT_GPU_FAILED, "no usable GPU: cannot list the devices: %s",
                  opencl_cause(failure));
    else
        error_set(&none_found, STARSIFT_GPU_FAILED, "no usable GPU: no OpenCL driver lists one");
}

const struct opencl_devices *opencl_devices(struct starsift_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_devices);
    if (found.count > 0)
        return &found;
    *error = none_found;
    return NULL;
}

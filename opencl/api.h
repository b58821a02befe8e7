// What we use of OpenCL 1.2, as in Khronos's cl.h, and the devices that its drivers list. Handles
// are pointers.
#ifndef STARSIFT_OPENCL_API_H
#define STARSIFT_OPENCL_API_H

#include <stdint.h>

#include "base/error.h"

#define OPENCL_FUNCTIONS(X)                                                                        \
    X(int, clGetPlatformIDs, unsigned most, void **platforms, unsigned *count)                     \
    X(int, clGetDeviceIDs, void *platform, uint64_t type, unsigned most, void **devices,           \
      unsigned *count)                                                                             \
    X(int, clGetDeviceInfo, void *device, unsigned what, size_t size, void *value, size_t *used)   \
    X(void *, clCreateContext, const intptr_t *properties, unsigned count, void *const *devices,   \
      void *notify, void *data, int *code)                                                         \
    X(void *, clCreateCommandQueue, void *context, void *device, uint64_t properties, int *code)   \
    X(int, clReleaseCommandQueue, void *queue)                                                     \
    X(void *, clCreateProgramWithSource, void *context, unsigned count, const char **texts,        \
      const size_t *lengths, int *code)                                                            \
    X(int, clBuildProgram, void *program, unsigned count, void *const *devices,                    \
      const char *options, void *notify, void *data)                                               \
    X(int, clGetProgramBuildInfo, void *program, void *device, unsigned what, size_t size,         \
      void *value, size_t *used)                                                                   \
    X(int, clReleaseProgram, void *program)                                                        \
    X(void *, clCreateKernel, void *program, const char *name, int *code)                          \
    X(int, clGetKernelWorkGroupInfo, void *kernel, void *device, unsigned what, size_t size,       \
      void *value, size_t *used)                                                                   \
    X(int, clSetKernelArg, void *kernel, unsigned index, size_t size, const void *value)           \
    X(int, clReleaseKernel, void *kernel)                                                          \
    X(void *, clCreateBuffer, void *context, uint64_t flags, size_t size, void *data, int *code)   \
    X(int, clReleaseMemObject, void *memory)                                                       \
    X(int, clEnqueueWriteBuffer, void *queue, void *memory, unsigned blocks, size_t offset,        \
      size_t size, const void *data, unsigned waits, void *const *events, void **event)            \
    X(int, clEnqueueReadBuffer, void *queue, void *memory, unsigned blocks, size_t offset,         \
      size_t size, void *data, unsigned waits, void *const *events, void **event)                  \
    X(int, clEnqueueNDRangeKernel, void *queue, void *kernel, unsigned dimensions,                 \
      const size_t *offset, const size_t *items, const size_t *group, unsigned waits,              \
      void *const *events, void **event)                                                           \
    X(int, clFlush, void *queue)                                                                   \
    X(int, clGetEventInfo, void *event, unsigned what, size_t size, void *value, size_t *used)     \
    X(int, clGetEventProfilingInfo, void *event, unsigned what, size_t size, void *value,          \
      size_t *used)                                                                                \
    X(int, clReleaseEvent, void *event)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define OPENCL_MEMBER(type, name, ...) type (*name)(__VA_ARGS__);
extern struct opencl_api {
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
} opencl;

enum {
    CL_DEVICE_NOT_FOUND = -1,
    CL_DEVICE_NOT_AVAILABLE = -2,
    CL_COMPILER_NOT_AVAILABLE = -3,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_RESOURCES = -5,
    CL_OUT_OF_HOST_MEMORY = -6,
    CL_BUILD_PROGRAM_FAILURE = -11,
    CL_INVALID_WORK_GROUP_SIZE = -54,
    CL_INVALID_BUFFER_SIZE = -61,
    CL_PLATFORM_NOT_FOUND_KHR = -1001,

    CL_COMPLETE = 0,
    CL_MEM_READ_WRITE = 1,
    CL_QUEUE_PROFILING_ENABLE = 2,
    CL_DEVICE_TYPE_CPU = 2,
    CL_DEVICE_TYPE_GPU = 4,
    CL_DEVICE_TYPE_ACCELERATOR = 8,

    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_NAME = 0x102b,
    CL_DEVICE_VENDOR = 0x102c,
    CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
    CL_DEVICE_OPENCL_C_VERSION = 0x103d,
    CL_CONTEXT_PLATFORM = 0x1084,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11b1,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11d3,
    CL_PROFILING_COMMAND_START = 0x1282,
    CL_PROFILING_COMMAND_END = 0x1283,
};

enum { MAX_OPENCL_DEVICES = 64 };

// In the order of their numbers.
enum opencl_kind { DISCRETE_GPU, INTEGRATED_GPU, OUTDATED_GPU, NO_GPU };

struct opencl_listing {
    void *platform, *handle;
    char name[128], vendor[128];
    enum opencl_kind kind;
    bool has_doubles, has_version; // that is, OpenCL C 1.2
    // Among the GPUs and accelerators, as the drivers list them: of all platforms, and of its own.
    // Negative for any other device.
    int place, platform_place;
};

struct opencl_devices {
    int count;
    struct opencl_listing listings[MAX_OPENCL_DEVICES]; // by number
};

// The first call loads the library and fills `opencl`. NULL if there is no device.
const struct opencl_devices *opencl_devices(struct starsift_error *error);

// The words for an error code. They last until the thread's next call.
const char *opencl_cause(int code);

// Leaves a driver's text one line of plain ASCII.
void opencl_make_plain(char *text);

#endif

// An OpenCL device, and the kernels' source that the program carries for its compiler.
#include "gpu/driver.h"

#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "opencl/api.h"

#define DECLARE_SOURCE(NAME, name, needs_doubles) extern const char opencl_##name##_source[];
IMAGES(DECLARE_SOURCE)

// These are never released: the process's next engine is spared the compiler's seconds.
static pthread_mutex_t lasting_lock = PTHREAD_MUTEX_INITIALIZER;
static struct lasting {
    void *context, *programs[IMAGE_COUNT];
} lasting[MAX_OPENCL_DEVICES];

struct opencl_device {
    struct device device;
    const struct opencl_listing *listing;
    struct lasting *lasting;
    void *queue, *kernels[KERNEL_COUNT];

    // Of each launch's first kernel, and its last if that is another.
    struct events {
        void *first, *last;
    } events[MAX_QUEUED_LAUNCHES + 1];
    void *awaited; // the one of them that ends last

    struct {
        void *data, *memory;
        size_t size;
    } download; // that is to follow the wait
};

static struct opencl_device *own(struct device *device)
{
    return (struct opencl_device *)device;
}

// These pass: the card is full or taken, or the desktop's watchdog ended a launch.
static enum starsift_status status_of(int code)
{
    bool passes = code == CL_DEVICE_NOT_AVAILABLE || code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                  code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY;
    return passes ? STARSIFT_GPU_BUSY : STARSIFT_GPU_FAILED;
}

static bool take_census(struct census *census, struct starsift_error *error)
{
    const struct opencl_devices *devices = opencl_devices(error);
    if (!devices)
        return false;
    *census = (struct census){.devices = devices->count};
    for (int i = 0; i < devices->count; i++) {
        census->gpus += devices->listings[i].kind <= INTEGRATED_GPU;
        census->integrated_gpus += devices->listings[i].kind == INTEGRATED_GPU;
    }
    return true;
}

static void name_device(int number, char *name, size_t size)
{
    struct starsift_error error;
    (void)snprintf(name, size, "%s", opencl_devices(&error)->listings[number].name);
}

// A broken driver may make nothing, and yet report success.
static int code_of(const void *made, int code)
{
    return made || code ? code : CL_OUT_OF_HOST_MEMORY;
}

static bool open_device(struct device *device, struct starsift_error *error)
{
    struct opencl_device *cl = own(device);
    const struct opencl_listing *listing = &opencl_devices(error)->listings[device->number];
    cl->listing = listing;
    cl->lasting = &lasting[device->number];
    device->has_doubles = listing->has_doubles;
    device->block_warps = 1;
    if (!listing->has_version)
        return fail(error, STARSIFT_GPU_FAILED, "GPU %d: the driver of %s lacks OpenCL 1.2",
                    device->number, listing->name);
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)listing->platform, 0};
    int code = 0;
    pthread_mutex_lock(&lasting_lock);
    if (!cl->lasting->context)
        cl->lasting->context =
            opencl.clCreateContext(properties, 1, &listing->handle, NULL, NULL, &code);
    void *context = cl->lasting->context;
    pthread_mutex_unlock(&lasting_lock);
    if (context)
        cl->queue =
            opencl.clCreateCommandQueue(context, listing->handle, CL_QUEUE_PROFILING_ENABLE, &code);
    return device_check(device, code_of(cl->queue, code), "start", error);
}

static void release_event(void **event)
{
    if (*event)
        (void)opencl.clReleaseEvent(*event);
    *event = NULL;
}

static void forget(struct events *events)
{
    release_event(&events->first);
    release_event(&events->last);
}

static void close_device(struct device *device)
{
    struct opencl_device *cl = own(device);
    for (int i = 0; i <= MAX_QUEUED_LAUNCHES; i++)
        forget(&cl->events[i]);
    for (int k = 0; k < KERNEL_COUNT; k++)
        if (cl->kernels[k])
            (void)opencl.clReleaseKernel(cl->kernels[k]);
    if (cl->queue)
        (void)opencl.clReleaseCommandQueue(cl->queue);
}

// Adds to the error the compiler's first complaint, if it has any.
static void quote_log(const struct opencl_device *cl, void *program, struct starsift_error *error)
{
    const size_t most_bytes = 1 << 20;
    struct starsift_error ignored;
    char *log = allocate(most_bytes + 1, 1, &ignored);
    if (log && opencl.clGetProgramBuildInfo(program, cl->listing->handle, CL_PROGRAM_BUILD_LOG,
                                            most_bytes, log, NULL) == 0) {
        char *line = strstr(log, "error");
        line = line ? line : log + strspn(log, " \r\n");
        line[strcspn(line, "\r\n")] = '\0';
        opencl_make_plain(line);
        if (*line)
            error_set(error, error->status, "%s: %.200s", error->message, line);
    }
    free(log);
}

// NULL on failure.
static void *build(const struct opencl_device *cl, enum image image, struct starsift_error *error)
{
#define NAME_SOURCE(NAME, name, needs_doubles) opencl_##name##_source,
    const char *sources[] = {IMAGES(NAME_SOURCE)};
    // A CPU gains nothing by crews, and PoCL takes minutes to compile their barriers.
    char options[128];
    (void)snprintf(
        options, sizeof options, "-cl-std=CL1.2 -w -DHAS_CREWS=%d %s", cl->device.is_gpu,
        image_needs_doubles[image] ? "" : "-cl-single-precision-constant -cl-denorms-are-zero");
    int code = 0;
    void *program =
        opencl.clCreateProgramWithSource(cl->lasting->context, 1, &sources[image], NULL, &code);
    code = program ? opencl.clBuildProgram(program, 1, &cl->listing->handle, options, NULL, NULL)
                   : code_of(program, code);
    if (device_check(&cl->device, code, "compile this program's kernels", error))
        return program;
    if (program) {
        quote_log(cl, program, error);
        (void)opencl.clReleaseProgram(program);
    }
    return NULL;
}

static bool load_kernel(struct device *device, enum kernel kernel, struct starsift_error *error)
{
    struct opencl_device *cl = own(device);
    const struct kernel_form *form = &kernel_forms[kernel];
    void **programs = cl->lasting->programs;
    pthread_mutex_lock(&lasting_lock);
    if (!programs[form->image])
        programs[form->image] = build(cl, form->image, error);
    void *program = programs[form->image];
    pthread_mutex_unlock(&lasting_lock);
    if (!program)
        return false;
    int code = 0;
    size_t group[3] = {0};
    cl->kernels[kernel] = opencl.clCreateKernel(program, form->name, &code);
    code = code_of(cl->kernels[kernel], code);
    if (!code)
        code = opencl.clGetKernelWorkGroupInfo(cl->kernels[kernel], cl->listing->handle,
                                               CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group,
                                               group, NULL);
    device->block_threads[kernel] = group[0];
    return device_check(device, code || group[0] > 0 ? code : CL_INVALID_WORK_GROUP_SIZE,
                        "run this program's kernels", error);
}

// Every call names its queue.
static int select_device(struct device *device)
{
    (void)device;
    return 0;
}

static int upload(struct device *device, void *memory, const void *data, size_t size)
{
    return opencl.clEnqueueWriteBuffer(own(device)->queue, memory, true, 0, size, data, 0, NULL,
                                       NULL);
}

// Drivers find the memory only at its first use.
static int allocate_memory(struct device *device, void **memory, size_t size)
{
    const char zero = 0;
    int code = 0;
    *memory =
        opencl.clCreateBuffer(own(device)->lasting->context, CL_MEM_READ_WRITE, size, NULL, &code);
    return *memory ? upload(device, *memory, &zero, sizeof zero) : code_of(NULL, code);
}

static void release_memory(struct device *device, void *memory)
{
    (void)device;
    (void)opencl.clReleaseMemObject(memory);
}

// Queued now, a copy to ordinary memory would make some drivers spin until the kernels end.
static int download(struct device *device, void *data, void *memory, size_t size)
{
    struct opencl_device *cl = own(device);
    cl->download.data = data;
    cl->download.memory = memory;
    cl->download.size = size;
    return 0;
}

static int run_kernel(struct device *device, enum kernel kernel, size_t columns, size_t rows,
                      const struct arguments *arguments)
{
    struct opencl_device *cl = own(device);
    const struct kernel_form *form = &kernel_forms[kernel];
    void *handle = cl->kernels[kernel], *event = NULL;
    int code = opencl.clSetKernelArg(handle, 0, form->launch_size, arguments->launch);
    for (int i = 0; !code && i < form->buffer_count; i++)
        code = opencl.clSetKernelArg(handle, (unsigned)i + 1, sizeof(void *),
                                     &arguments->buffers[i]->memory);
    const size_t group[] = {device->block_threads[kernel], 1}, items[] = {columns * group[0], rows};
    if (!code)
        code = opencl.clEnqueueNDRangeKernel(cl->queue, handle, 2, NULL, items, group, 0, NULL,
                                             &event);
    if (code || !event)
        return code_of(NULL, code);
    struct events *events = &cl->events[device->queued];
    release_event(&events->last);
    cl->awaited = *(events->first ? &events->last : &events->first) = event;
    return 0;
}

// Each launch goes to the card on its own, so that the desktop may come between two.
static int mark(struct device *device)
{
    forget(&own(device)->events[device->queued]);
    return device->queued > 0 ? opencl.clFlush(own(device)->queue) : 0;
}

// OpenCL's own waits spin in some drivers. These naps add a sixteenth to the wait at most, as far
// as the system's clock allows.
static int await(void *event)
{
    const double least_nap = 1e-5, most_nap = 1e-3; // seconds
    for (double started = system_seconds();;) {
        int state = 0;
        int code = opencl.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                         &state, NULL);
        if (code || state <= CL_COMPLETE) // a negative one is an error code
            return code ? code : state;
        system_sleep(fmin(fmax((system_seconds() - started) / 16, least_nap), most_nap));
    }
}

static int wait_for_work(struct device *device)
{
    struct opencl_device *cl = own(device);
    void *awaited = cl->awaited;
    size_t size = cl->download.size;
    cl->awaited = NULL;
    cl->download.size = 0;
    int code = awaited ? opencl.clFlush(cl->queue) : 0;
    code = code || !awaited ? code : await(awaited);
    return code || size == 0 ? code
                             : opencl.clEnqueueReadBuffer(cl->queue, cl->download.memory, true, 0,
                                                          size, cl->download.data, 0, NULL, NULL);
}

static int time_launch(struct device *device, int launch, double *seconds)
{
    const struct events *events = &own(device)->events[launch];
    uint64_t start = 0, end = 0; // ns
    int code = opencl.clGetEventProfilingInfo(events->first, CL_PROFILING_COMMAND_START,
                                              sizeof start, &start, NULL);
    if (!code)
        code = opencl.clGetEventProfilingInfo(events->last ? events->last : events->first,
                                              CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    *seconds = end > start ? 1e-9 * (double)(end - start) : 0;
    return code;
}

const struct driver opencl_driver = {.census = take_census,
                                     .name = name_device,
                                     .status = status_of,
                                     .cause = opencl_cause,
                                     .device_size = sizeof(struct opencl_device),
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

// What device.c needs of CUDA or OpenCL. Each loads its library only when it is first asked.
#ifndef STARSIFT_GPU_DRIVER_H
#define STARSIFT_GPU_DRIVER_H

#include "gpu/device.h"

extern const struct kernel_form {
    const char *name;
    size_t launch_size;
    enum image image;
    int buffer_count;
} kernel_forms[KERNEL_COUNT];
extern const bool image_needs_doubles[IMAGE_COUNT];

// Those that return an int give 0, or a code of the driver's.
struct driver {
    bool (*census)(struct census *census, struct starsift_error *error);
    void (*name)(int number, char *name, size_t size); // of a device that was counted
    // The status for a code, and the words for it.
    enum starsift_status (*status)(int code);
    const char *(*cause)(int code);

    size_t device_size; // of its own struct, which starts zeroed but for what device.c knows
    // Fills in has_doubles and block_warps. `close` follows even a failure.
    bool (*open)(struct device *device, struct starsift_error *error);
    void (*close)(struct device *device);
    // Fills in the kernel's block_threads.
    bool (*load)(struct device *device, enum kernel kernel, struct starsift_error *error);
    int (*select)(struct device *device);

    int (*allocate)(struct device *device, void **memory, size_t size);
    void (*release)(struct device *device, void *memory);
    int (*upload)(struct device *device, void *memory, const void *data, size_t size);
    int (*download)(struct device *device, void *data, void *memory, size_t size);

    int (*run)(struct device *device, enum kernel kernel, size_t columns, size_t rows,
               const struct arguments *arguments);
    // Launch i runs between marks i and i + 1. This sets the one that `queued` names.
    int (*mark)(struct device *device);
    int (*wait)(struct device *device);
    int (*time)(struct device *device, int launch, double *seconds);
};

extern const struct driver cuda_driver, opencl_driver;

// Unless `code` is 0, fails with a line that says what the device could not do, and why.
bool device_check(const struct device *device, int code, const char *action,
                  struct starsift_error *error);

#endif

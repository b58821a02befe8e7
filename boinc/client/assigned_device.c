// The client names a GPU by its maker and two numbers (client/gpu_opencl.cpp in BOINC's source).
// For the makers that it knows, gpu_opencl_dev_index is the place within an OpenCL platform, which
// it does not name. A maker may have several, as Intel has for old and new GPUs, and then only
// gpu_device_num tells them apart: it counts on through all of them. For any other maker, the first
// number counts that way.
#include "boinc/client/client.h"

#include <ctype.h>
#include <string.h>

#include "gpu/device.h"
#include "opencl/api.h"

// The client's type for a device, by the first of these that its vendor's name holds.
static const struct {
    const char *word, *type;
} makers[] = {{"NVIDIA", "NVIDIA"},   {"ATI", "ATI"},
              {"AMD", "ATI"},         {"Advanced Micro Devices", "ATI"},
              {"intel", "intel_gpu"}, {"apple", "apple_gpu"}};

// A word in lower case matches any case.
static const char *type_of(const struct opencl_listing *listing)
{
    char lowered[sizeof listing->vendor];
    for (size_t i = 0; i < sizeof lowered; i++)
        lowered[i] = (char)tolower((unsigned char)listing->vendor[i]);
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (strstr(listing->vendor, makers[i].word) || strstr(lowered, makers[i].word))
            return makers[i].type;
    return listing->vendor;
}

static bool is_of_type(const struct opencl_listing *listing, const char *type)
{
    return listing->place >= 0 && strcmp(type_of(listing), type) == 0;
}

static int place_among_type(const struct opencl_devices *devices,
                            const struct opencl_listing *listing)
{
    int place = 0;
    for (int i = 0; i < devices->count; i++)
        place += is_of_type(&devices->listings[i], type_of(listing)) &&
                 devices->listings[i].place < listing->place;
    return place;
}

bool find_assigned_device(const struct init_data *data, int *number, struct starsift_error *error)
{
    struct census census;
    if (!device_census(GPU_OPENCL, &census, error))
        return false;
    const struct opencl_devices *devices = opencl_devices(error);
    int found = -1, found_place = 0;
    for (int i = 0; i < devices->count; i++) {
        const struct opencl_listing *listing = &devices->listings[i];
        if (!is_of_type(listing, data->gpu_type))
            continue;
        int place = place_among_type(devices, listing);
        bool is_known_maker = type_of(listing) != listing->vendor;
        bool fits = data->opencl_index < 0 ? place == data->device // from a client before 7.0.12
                    : is_known_maker       ? listing->platform_place == data->opencl_index
                                           : place == data->opencl_index;
        if (fits && (found < 0 || place == data->device ||
                     (found_place != data->device && place < found_place))) {
            found = i;
            found_place = place;
        }
    }
    *number = found;
    return found >= 0 ||
           fail(error, STARSIFT_GPU_FAILED,
                "the client assigned GPU %d of type %s, with OpenCL's index %d, but no OpenCL "
                "driver lists it",
                data->device, data->gpu_type, data->opencl_index);
}

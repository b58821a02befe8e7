// The API offers these values only in a C++ class, so we read them from its file.
#include "boinc/client/client.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { MAX_INIT_DATA_BYTES = 1 << 20 }; // real ones have about 5,000

static const double max_launch_frequency = 1e6; // a second; as for --gpu-target-frequency

static char *find_tag(const char *xml, const char *opening, const char *name, const char *closing)
{
    char tag[64];
    snprintf(tag, sizeof tag, "%s%s%s", opening, name, closing);
    return strstr(xml, tag);
}

// What follows the start tag, less blanks; empty if there is no such element.
static const char *content(const char *xml, const char *name)
{
    const char *tag = find_tag(xml, "<", name, ">");
    const char *start = tag ? strchr(tag, '>') + 1 : "";
    return start + strspn(start, " \t\r\n");
}

// NaN if it is missing or no number, which fails every comparison.
static double number(const char *xml, const char *name)
{
    const char *start = content(xml, name);
    char *end = NULL;
    double value = strtod(start, &end);
    return end == start ? NAN : value;
}

// As <name/>, <name /> or <name>1</name>.
static bool is_on(const char *xml, const char *name)
{
    return find_tag(xml, "<", name, "/>") || find_tag(xml, "<", name, " />") ||
           number(xml, name) > 0;
}

static void blank_comments(char *xml)
{
    for (char *start, *end; (start = strstr(xml, "<!--")) && (end = strstr(start, "-->"));) {
        xml = end + strlen("-->");
        memset(start, ' ', (size_t)(xml - start));
    }
}

// A project may call its preferences anything, so they are blanked once read.
static void take_preferences(struct init_data *data, char *xml)
{
    char *start = find_tag(xml, "<", "project_preferences", ">");
    char *end = start ? find_tag(start, "</", "project_preferences", ">") : NULL;
    if (!end)
        return;
    *end = '\0';
    double frequency = number(start, "gpu_target_frequency");
    data->launch_frequency = frequency > 0 ? fmin(frequency, max_launch_frequency) : 0;
    data->long_launches = is_on(start, "gpu_non_responsive");
    data->no_gpu_checkpoints = is_on(start, "no_gpu_checkpoint");
    memset(start, ' ', (size_t)(end - start) + 1);
}

static void read_text(const char *xml, const char *name, char *text, size_t size)
{
    const char *start = content(xml, name);
    snprintf(text, size, "%.*s", (int)strcspn(start, "<"), start);
}

static int read_index(const char *xml, const char *name)
{
    double index = number(xml, name);
    return index >= 0 ? (int)fmin(index, INT_MAX) : -1;
}

static void read_gpu(struct init_data *data, const char *xml)
{
    char plan_class[256];
    read_text(xml, "plan_class", plan_class, sizeof plan_class);
    read_text(xml, "gpu_type", data->gpu_type, sizeof data->gpu_type);
    data->device = read_index(xml, "gpu_device_num");
    data->opencl_index = read_index(xml, "gpu_opencl_dev_index");
    data->has_gpu = data->device >= 0 || *data->gpu_type;
    data->is_for_opencl = strstr(plan_class, "opencl") != NULL;
    if (data->has_gpu && !*data->gpu_type)
        snprintf(data->gpu_type, sizeof data->gpu_type, "NVIDIA");
}

static bool is_cpu_limit(double percent)
{
    return percent > 0 && percent < 100;
}

static bool parse(struct init_data *data, char *xml, struct starsift_error *error)
{
    if (!find_tag(xml, "</", "app_init_data", ">"))
        return fail(error, STARSIFT_BAD_INPUT, "%s: is cut short or is not BOINC's file",
                    INIT_DATA_PATH);
    blank_comments(xml);
    take_preferences(data, xml);
    read_text(xml, "result_name", data->result_name, sizeof data->result_name);
    double cpus = number(xml, "ncpus");
    data->threads = cpus >= 1 ? (int)fmin(cpus, MAX_THREADS) : 1; // a GPU task gets a fraction
    data->throttled = is_cpu_limit(number(xml, "cpu_usage_limit")) ||
                      is_cpu_limit(number(xml, "niu_cpu_usage_limit")); // while not in use
    read_gpu(data, xml);
    return true;
}

bool init_data_read(struct init_data *data, struct starsift_error *error)
{
    *data = (struct init_data){0};
    struct file_content file;
    if (!file_read(INIT_DATA_PATH, MAX_INIT_DATA_BYTES, &file, error))
        return false;
    bool parsed = parse(data, file.bytes, error);
    free(file.bytes);
    return parsed;
}

bool init_data_apply(const struct init_data *data, struct settings *settings,
                     struct starsift_error *error)
{
    bool is_for_cuda = strncmp(data->gpu_type, "NVIDIA", strlen("NVIDIA")) == 0 &&
                       !data->is_for_opencl && settings->backend != BACKEND_OPENCL;
    settings->backend = !data->has_gpu ? BACKEND_CPU : is_for_cuda ? BACKEND_CUDA : BACKEND_OPENCL;
    if (data->device >= 0)
        settings->devices = (struct gpu_list){.count = 1, .numbers = {data->device}};
    if (settings->threads == 0)
        settings->threads = data->threads;
    if (settings->launch_frequency == 0 && !settings->long_launches) {
        settings->launch_frequency = data->launch_frequency;
        settings->long_launches = data->long_launches;
    }
    settings->never_spins = data->has_gpu;
    settings->no_gpu_checkpoints |= data->no_gpu_checkpoints;
    if (settings->backend != BACKEND_OPENCL)
        return true;
    settings->devices = (struct gpu_list){.count = 1};
    return find_assigned_device(data, &settings->devices.numbers[0], error);
}

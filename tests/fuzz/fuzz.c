#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const struct {
    const char *name;
    fuzz_target *target;
} targets[] = {
    {"text_parameters", fuzz_parameters},
    {"lua_parameters", fuzz_parameters},
    {"stars", fuzz_stars},
    {"sets", fuzz_sets},
    {"search_file", fuzz_search_file},
    {"result_file", fuzz_result},
    {"result_log", fuzz_result},
    {"run_checkpoint", fuzz_run_checkpoint},
    {"fit_checkpoint", fuzz_fit_checkpoint},
    {"init_data", fuzz_init_data},
    {"command_line", fuzz_command_line},
    {"server_command_line", fuzz_server_command_line},
    {"sweep_request", fuzz_sweep_request},
    {"survey", fuzz_survey},
    {"sky_map", fuzz_sky_map},
};

fuzz_target *fuzz_begin(void)
{
    const char *name = getenv("FUZZ_TARGET"), *folder = getenv("FUZZ_FOLDER");
    for (size_t i = 0; name && folder && i < COUNT_OF(targets); i++)
        if (strcmp(name, targets[i].name) == 0 && chdir(folder) == 0)
            return targets[i].target;
    fputs("FUZZ_TARGET must name a target, and FUZZ_FOLDER a scratch folder\n", stderr);
    exit(STARSIFT_BAD_CALL);
}

void broken(const char *file, int line, const char *promise)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, promise);
    abort();
}

const char *put_file(const char *path, struct span content)
{
    (void)unlink(path); // ext4 would take a truncated file to the disk at once
    FILE *stream = fopen(path, "wb");
    require(stream);
    require(fwrite(content.start, 1, span_length(content), stream) == span_length(content));
    require(fclose(stream) == 0);
    return path;
}

char *copy_of(struct span input)
{
    char *copy = calloc(span_length(input) + 1, 1);
    require(copy);
    return memcpy(copy, input.start, span_length(input));
}

uint64_t checksum_of(struct span content)
{
    XXH64_state_t checksum;
    XXH64_reset(&checksum, 0);
    XXH64_update(&checksum, content.start, span_length(content));
    return XXH64_digest(&checksum);
}

void require_one_line(const char *message)
{
    require(*message);
    for (; *message; message++)
        require((unsigned char)*message >= ' ');
}

void require_finite(const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        require(isfinite(numbers[i]));
}

void require_refusal(const struct starsift_error *error, const char *path)
{
    struct span message = span_of(error->message);
    require_one_line(error->message);
    if (error->status != STARSIFT_BAD_INPUT || !span_take(&message, path) ||
        !span_take(&message, ":"))
        broken(__FILE__, __LINE__, error->message);
}

static void check_warning(void *count, const char *message)
{
    require_one_line(message);
    ++*(int *)count;
}

struct warnings checked_warnings(int *count)
{
    *count = 0;
    return (struct warnings){check_warning, count};
}

const char *plain_parameter_path(void)
{
    static const char text[] =
        "wedge = 19\n"
        "background = {epsilon = 0.99, q = 0.56}\n"
        "streams = {{epsilon = -1.5, mu = 180, r = 20, theta = 1.25, phi = -2, sigma = 3}}\n"
        "area = {{r_min = 16, r_max = 22.5, r_steps = 7, mu_min = 135, mu_max = 230,\n"
        "         mu_steps = 9, nu_min = -1.25, nu_max = 1.25, nu_steps = 4}}\n";
    static const char *path;
    if (!path)
        path = put_file("plain.lua", span_of(text));
    return path;
}

const struct workunit *plain_workunit(void)
{
    static struct workunit workunit;
    struct starsift_error error;
    if (!workunit.bundle.sets)
        require(workunit_load(&workunit,
                              &(struct workunit_source){.parameter_path = plain_parameter_path()},
                              &(struct warnings){0}, &error));
    return &workunit;
}

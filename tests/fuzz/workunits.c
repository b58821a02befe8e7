// The files that make up a workunit: parameters, stars, sets and searches.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "input/readers.h"
#include "model/fingerprint.h"
#include "model/parameters.h"
#include "report/report.h"
#include "tests/fuzz/fuzz.h"

static const char input_path[] = "input";

static void require_axis(const struct axis *axis, double lowest, double highest)
{
    require(axis->min >= lowest && axis->min < axis->max && axis->max <= highest);
    require(axis->steps >= 1 && axis->steps <= MAX_STEPS);
}

static void require_parameters(const struct workunit *workunit)
{
    const struct model *model = &workunit->problem.model;
    require(model->wedge >= 0 && model->wedge <= MAX_WEDGE);
    require(model->convolve >= 1 && model->convolve <= MAX_CONVOLVE);
    require(model->stream_count >= 0 && model->stream_count <= MAX_STREAMS);
    require_finite(workunit->bundle.start.values, MAX_PARAMETERS);
    for (int i = 0; i < MAX_PARAMETERS; i++)
        require(!isinf(workunit->bundle.min.values[i]) && !isinf(workunit->bundle.max.values[i]));
    for (int i = 0; i < workunit->bundle.free_count; i++)
        require(workunit->bundle.free_index[i] > (i ? workunit->bundle.free_index[i - 1] : -1) &&
                workunit->bundle.free_index[i] < stream_index(model->stream_count));

    require(workunit->problem.area_count >= 1 && workunit->problem.area_count <= MAX_AREAS);
    for (int i = 0; i < workunit->problem.area_count; i++) {
        require_axis(&workunit->problem.areas[i].magnitude, 0, MAX_MAGNITUDE);
        require_axis(&workunit->problem.areas[i].mu, -MAX_LONGITUDE, MAX_LONGITUDE);
        require_axis(&workunit->problem.areas[i].nu, -MAX_LATITUDE, MAX_LATITUDE);
    }
}

static void require_sets_and_stars(const struct workunit *workunit)
{
    require(workunit->bundle.set_count >= 1 && workunit->bundle.set_count <= MAX_SETS);
    require_finite(workunit->bundle.sets,
                   workunit->bundle.set_count * (size_t)workunit->bundle.free_count);
    for (size_t i = 0; i < workunit->problem.star_count; i++) {
        struct star star = workunit->problem.stars[i];
        require(fabs(star.l) <= MAX_LONGITUDE && fabs(star.b) <= MAX_LATITUDE);
        require(star.r > 0 && isfinite(star.r));
    }
}

static bool load(struct workunit *workunit, struct workunit_source source,
                 struct starsift_error *error)
{
    int count = 0;
    struct warnings warnings = checked_warnings(&count);
    source.skips_stars = !source.star_path; // a script may name any file
    if (!workunit_load(workunit, &source, &warnings, error))
        return false;
    require_parameters(workunit);
    require_sets_and_stars(workunit);
    return true;
}

static bool load_input(struct workunit *workunit, struct workunit_source source)
{
    struct starsift_error error = {0};
    if (load(workunit, source, &error))
        return true;
    if (source.values && error.status == STARSIFT_BAD_CALL) // they do not fit the file
        require_one_line(error.message);
    else
        require_refusal(&error, input_path);
    return false;
}

static bool same_or_absent(double one, double other)
{
    return one == other || (isnan(one) && isnan(other));
}

// The fingerprint covers all but the bounds.
static void require_same(const struct workunit *copy, const struct workunit *original)
{
    require(strcmp(fingerprint_of(&copy->problem, &copy->bundle).hex,
                   fingerprint_of(&original->problem, &original->bundle).hex) == 0);
    for (int i = 0; i < original->bundle.free_count; i++) {
        int index = original->bundle.free_index[i];
        require(same_or_absent(copy->bundle.min.values[index], original->bundle.min.values[index]));
        require(same_or_absent(copy->bundle.max.values[index], original->bundle.max.values[index]));
    }
}

// What `fit --write-params` and a campaign make of a workunit must read back as the same one.
static void require_round_trip(const struct workunit *workunit)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    require(stream);
    report_lua_workunit(stream, workunit, &workunit->bundle.start, NULL);
    require(fclose(stream) == 0);
    struct workunit_source source = {.parameter_path = put_file("written.lua", span_of(text))};
    free(text);

    struct workunit copy;
    struct starsift_error error;
    if (!load(&copy, source, &error))
        broken(__FILE__, __LINE__, error.message);
    require_same(&copy, workunit);
    workunit_free(&copy);
}

static void describe(const struct workunit *workunit)
{
    FILE *nowhere = fopen("/dev/null", "w");
    require(nowhere);
    report_workunit(nowhere, workunit);
    static const struct warning_log none;
    report_workunit_json(nowhere, workunit, &none);
    fclose(nowhere);
}

bool fuzz_parameters(struct span input)
{
    static const double values[] = {0.6, 12, -1.5, 180, 20, 1.25, -2, 3};
    struct workunit_source source = {.parameter_path = put_file(input_path, input)};
    if (memmem(input.start, span_length(input), "...", strlen("..."))) {
        source.values = values;
        source.value_count = COUNT_OF(values);
    }
    struct workunit workunit;
    if (!load_input(&workunit, source))
        return false;
    describe(&workunit);
    if (!source.values) // or they would be its sets, which are not written
        require_round_trip(&workunit);
    workunit_free(&workunit);
    return true;
}

bool fuzz_stars(struct span input)
{
    struct workunit workunit;
    if (!load_input(&workunit, (struct workunit_source){.parameter_path = plain_parameter_path(),
                                                        .star_path = put_file(input_path, input)}))
        return false;
    require(workunit.problem.star_count >= 1);
    workunit_free(&workunit);
    return true;
}

bool fuzz_sets(struct span input)
{
    struct workunit workunit;
    if (!load_input(&workunit, (struct workunit_source){.parameter_path = plain_parameter_path(),
                                                        .sets_path = put_file(input_path, input)}))
        return false;
    workunit_free(&workunit);
    return true;
}

bool fuzz_search_file(struct span input)
{
    struct workunit workunit;
    if (!load_input(&workunit,
                    (struct workunit_source){.parameter_path = plain_parameter_path(),
                                             .search_path = put_file(input_path, input)}))
        return false;
    // Each becomes one line of the answer.
    require(workunit.bundle.set_count == 1 && workunit.search.name[0]);
    require(!strpbrk(workunit.search.name, "\r\n") && !strpbrk(workunit.search.metadata, "\r\n"));
    workunit_free(&workunit);
    return true;
}

// A refusal may name a map or a track instead of the script.
static bool load_survey(const char *path)
{
    struct workunit workunit;
    struct starsift_error error = {0};
    int count = 0;
    struct warnings warnings = checked_warnings(&count);
    struct workunit_source source = {
        .parameter_path = path, .takes_survey = true, .skips_stars = true};
    if (!workunit_load(&workunit, &source, &warnings, &error)) {
        require_one_line(error.message);
        return false;
    }
    workunit_free(&workunit);
    return true;
}

bool fuzz_survey(struct span input)
{
    return load_survey(put_file(input_path, input));
}

bool fuzz_sky_map(struct span input)
{
    static const char script[] =
        "tracer = {magnitude = 0.6, spread = 0.15}\n"
        "fields = {{map = {file = 'input', nside = 1, order = 'ring', frame = 'galactic'},\n"
        "           distances = {10, 80}}}\n"
        "halo = {powers = {3}}\n";
    (void)put_file(input_path, input);
    return load_survey(put_file("mapped.lua", span_of(script)));
}

// A survey with one of everything, and a thousand stars of its own.
#ifndef STARSIFT_TESTS_SMALL_SURVEY_H
#define STARSIFT_TESTS_SMALL_SURVEY_H

#include "input/workunit.h"
#include "survey/landscape.h"
#include "survey/mock.h"
#include "tests/support/testing.h"

static const char small_survey_text[] =
    "fields = {{footprint = {ra = {170, 178}, dec = {10, 15}}, holes = {ra = 174, dec = 12, radius "
    "= 1},\n"
    "           magnitudes = {18, 22}, tracer = 'sdss-turnoff'},\n"
    "          {footprint = {ra = 180, dec = 14, radius = 3}, distances = {8, 40},\n"
    "           tracer = {distance_error = 0.08}}}\n"
    "halo = {powers = {2, 3, 4.5}, breaks = {14, 27}, p = 0.8, q = 0.6, yaw = -25, pitch = 20}\n"
    "disk = {density = 500, scale_length = 3, scale_height = 1.5}\n"
    "streams = {{width = {0.9, 1.4}, density = {1, 3, 2}, track = {{ra = 172, dec = 11, distance = "
    "18},\n"
    "            {ra = 176, dec = 14, distance = 21}, {ra = 180, dec = 13, distance = 22}}}}\n"
    "clouds = {{ra = 176, dec = 12, distance = 12, size = {1, 2, 3}, shear = {0.2, -0.4, 0.3},\n"
    "           density = 4}}\n";

// It points into itself.
struct small_survey {
    struct workunit workunit;
    struct survey *survey;
    struct warning_log log;
    struct host host;
    struct surveyor surveyor;
    struct landscape landscape;
    double point[MAX_SURVEY_PARAMETERS];
};

static inline struct small_survey *small_survey_create(enum backend_choice backend, enum simd simd)
{
    enum { STARS = 500 };
    struct starsift_error error;
    struct small_survey *small = allocate(1, sizeof *small, &error);
    assert_non_null(small);
    struct workunit_source source = {"small.lua", .takes_survey = true,
                                     .parameter_bytes = span_of(small_survey_text)};
    if (!workunit_load(&small->workunit, &source, &(struct warnings){0}, &error))
        fail_msg("%s", error.message);
    struct survey *survey = small->survey = &small->workunit.survey->survey;
    small->host.warnings = (struct warnings){warning_log_add, &small->log};
    if (!surveyor_open(&small->surveyor, survey,
                       &(struct settings){.backend = backend, .simd = simd, .threads = 2},
                       &small->host, false, &error))
        fail_msg("%s", error.message);
    for (int i = 0; i < survey->population_count; i++) {
        struct star stars[STARS];
        assert_true(
            survey_mock(&small->surveyor, &survey->galaxy, i, 1, STARS, stars, NULL, &error));
        assert_true(survey_add_stars(survey, i, ALL_FIELDS, stars, STARS, &error));
    }
    milky_way_point(&survey->galaxy, small->point);
    assert_true(landscape_init(&small->landscape, &small->surveyor, &error) &&
                landscape_choose(&small->landscape, &survey->galaxy, &error) &&
                landscape_lay(&small->landscape, small->point, 1, &error));
    return small;
}

static inline void small_survey_free(struct small_survey *small)
{
    landscape_free(&small->landscape);
    surveyor_close(&small->surveyor);
    workunit_free(&small->workunit);
    free(small);
}

#endif

// A survey as its files give it. docs/surveys.md describes them.
#ifndef STARSIFT_INPUT_SURVEY_INPUT_H
#define STARSIFT_INPUT_SURVEY_INPUT_H

#include "input/catalogue.h"
#include "sky/survey.h"

struct star_list {
    struct star *stars;
    size_t count;
};

struct survey_input {
    struct survey survey;
    int file_count; // 0 without stars
    struct star_file {
        char *path;
        int population, field; // as for survey_judge
        struct star_list list; // all that it holds
        struct catalogue catalogue;
    } files[MAX_FIELDS];
    char *track_paths[MAX_TUBES]; // NULL where a stream has no file
    struct file_content pack;
    size_t set_count; // at least one: without any, the file's own values are the set
    double *sets;
};

// The Galaxy of one of the sets.
static inline void survey_input_galaxy(const struct survey_input *input, size_t set,
                                       struct milky_way *galaxy)
{
    *galaxy = input->survey.galaxy;
    milky_way_take_set(galaxy, input->sets + set * (size_t)galaxy->dimension);
}

// Whether the survey names that file, or has stars from it.
bool survey_input_has_file(const struct survey_input *input, const char *path);

extern const char *const sky_frame_names[], *const pixel_order_names[]; // of maps; then NULL

#endif

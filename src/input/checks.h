// What makes sense in a workunit, whichever format it comes in. `name` is the file's own word.
#ifndef STARSIFT_INPUT_CHECKS_H
#define STARSIFT_INPUT_CHECKS_H

#include "input/text.h"
#include "input/workunit.h"

enum {
    MAX_LONGITUDE = 720, // degrees either way; southern stripes run past 360
    MAX_LATITUDE = 90,
    MAX_MAGNITUDE = 40,
};

enum area_axis { AREA_MAGNITUDE, AREA_MU, AREA_NU, AREA_AXIS_COUNT };

bool check_whole(double value, const char *name, int min, int max, struct place place, int *whole,
                 struct starsift_error *error);

// Sets one axis of the area from its minimum, maximum and steps.
bool check_axis(const double values[3], enum area_axis kind, const char *name, struct place place,
                struct area *area, struct starsift_error *error);

// Whether the background's epsilon means anything in this model.
bool epsilon_is_valid(enum model_variant variant, double epsilon);
bool check_epsilon(const struct workunit *workunit, const char *name, struct place place,
                   struct starsift_error *error);

bool check_grid_size(const struct workunit *workunit, struct place place,
                     struct starsift_error *error);

#endif

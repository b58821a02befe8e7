// Draws a survey's stars from a Galaxy, exactly, by rejection under a ceiling.
#ifndef STARSIFT_SURVEY_MOCK_H
#define STARSIFT_SURVEY_MOCK_H

#include "survey/surveyor.h"

// Fills in `count` stars of a population, and the component of each unless that is NULL.
bool survey_mock(struct surveyor *surveyor, const struct milky_way *galaxy, int population,
                 uint64_t seed, size_t count, struct star *stars, int *components,
                 struct starsift_error *error);

#endif

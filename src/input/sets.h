// Parameter sets, from each of their sources. The workunit owns what is read, even after a failure.
#ifndef STARSIFT_INPUT_SETS_H
#define STARSIFT_INPUT_SETS_H

#include "input/entry.h"
#include "input/workunit.h"

// A search file's one set, which is read before the parameter file, as a script may want it.
struct search_set {
    struct entry entry;
    struct place place;
};

bool search_file_read(const char *path, struct search_set *set, struct search_labels *labels,
                      struct starsift_error *error);

// These need the workunit's free indices.
bool sets_from_start(struct workunit *workunit, struct starsift_error *error);
bool sets_from_values(struct workunit *workunit, const double *values, size_t count,
                      struct starsift_error *error);
bool sets_from_search(struct workunit *workunit, const struct search_set *set,
                      struct starsift_error *error);
bool sets_from_file(struct workunit *workunit, const char *path, struct span bytes,
                    const struct warnings *warnings, struct starsift_error *error);

#endif

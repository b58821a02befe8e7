// What the checks of a result's three kinds share. They compute on one core.
#ifndef STARSIFT_RESULT_CHECKER_H
#define STARSIFT_RESULT_CHECKER_H

#include "engine/soundness.h"
#include "result/verification.h"

struct checker {
    const struct result *result;
    const struct workunit *workunit;
    double tolerance; // of a set's fitness
    struct space space;
    struct engine *engine; // these two are made when they are first needed
    struct soundness *soundness;
    struct starsift_error *error;
};

void checker_free(struct checker *checker);

#define refuse(checker, format, ...)                                                               \
    fail((checker)->error, STARSIFT_REFUSED, "%s: " format, (checker)->result->path, __VA_ARGS__)

bool checker_open_engine(struct checker *checker);

// It computes as a fit does, and so gives FAILED_FITNESS for a set that only the whole grid could
// settle, which may take a minute.
bool checker_evaluate(struct checker *checker, const double *set, struct set_result *truth,
                      union parameters *gradient);

// Gives a set that has been evaluated its flaw.
bool checker_judge(struct checker *checker, const double *set, struct set_result *truth);

// The truth is FAILED_FITNESS where we have no figure to hold against the result's.
bool check_set(struct checker *checker, size_t index, const double *set, struct set_result *truth);

// For a result of each of those kinds. `best` begins zeroed, but for its FAILED_FITNESS.
bool check_search(struct checker *checker, struct checked_set *best);
bool check_sample(struct checker *checker, struct checked_set *best);

#endif

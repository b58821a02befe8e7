// What a host says it computed, from a result file or from a log with result tags.
// docs/validation.md describes both. They come from strangers, so nothing in them is trusted.
#ifndef STARSIFT_RESULT_CLAIM_H
#define STARSIFT_RESULT_CLAIM_H

#include "result/work.h"

enum { MAX_RESULT_BYTES = 100000000 }; // as max_nbytes in boinc/templates/starsift_out

#define DEFAULT_FITNESS_TOLERANCE 1e-7 // absolute; MilkyWay@home's
#define MAX_FITNESS_TOLERANCE 1.0      // so FAILED_FITNESS can match only itself

struct claim {
    const char *path; // the caller's
    bool is_for_audit;
    size_t set_count;
    double *fitnesses; // one for each set; each is possible

    bool is_log;      // then it does not say what work it is for
    struct work work; // otherwise these do, and the claim owns the sets
    struct order order;
    double *found; // the set that a search's one fitness belongs to; otherwise NULL
};

// Succeeds only for a whole, well-formed result. On failure nothing is left to free, and the status
// is STARSIFT_BAD_INPUT unless memory ran out.
bool claim_read(struct claim *claim, const char *path, struct starsift_error *error);

// The same, for a caller who knows the job and will recompute it. The file has at most `max_size`
// bytes, and a fitness in a result file need only be finite: a thin stream can truly score above 0.
bool claim_read_for_audit(struct claim *claim, const char *path, size_t max_size,
                          struct starsift_error *error);

void claim_free(struct claim *claim);

// Whether both are for the same work, as far as they say, and every fitness agrees. Otherwise it
// fails with STARSIFT_REFUSED.
bool claims_match(const struct claim *first, const struct claim *second, double tolerance,
                  double *largest_difference, struct starsift_error *error);

// Raises `largest_difference` to theirs, if that is larger.
bool fitnesses_agree(double one, double other, double tolerance, double *largest_difference);

#endif

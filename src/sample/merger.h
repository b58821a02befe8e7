// Makes one sample of independent parts, as if their chains had run together.
#ifndef STARSIFT_SAMPLE_MERGER_H
#define STARSIFT_SAMPLE_MERGER_H

#include "sample/sample.h"

enum merger_fault {
    MERGER_SOUND,
    MERGER_TOO_FEW_PARTS,
    MERGER_DRAWS_DISAGREE,
    MERGER_EVIDENCES_DISAGREE,
    MERGER_TOO_FEW_DRAWS,
};

struct merger {
    struct sample_result result; // converged only without a fault. The caller frees its draws.
    enum merger_fault fault;
    size_t odd_part; // of a disagreement, the one that is furthest off
};

// Works on the CPU. The priors must outlive the merger.
bool merge_parts(struct merger *merger, const struct priors *priors,
                 const struct sample_part *parts, size_t count, int wanted_draws,
                 struct starsift_error *error);

#endif

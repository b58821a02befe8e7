// One of many independent samples of a posterior, such as a volunteer's.
#ifndef STARSIFT_SAMPLE_PART_H
#define STARSIFT_SAMPLE_PART_H

#include "model/bundle.h"

// All parts have chains of one length, so that any may be compared. A long run is cut into more.
enum { PART_CHAIN_LENGTH = 256, PART_CHAINS = 8, PART_DRAWS = 2000 };

// So many chains for each PART_DRAWS effective draws that are wanted.
static inline size_t part_chain_count(int wanted_draws)
{
    return PART_CHAINS * (((size_t)wanted_draws + PART_DRAWS - 1) / PART_DRAWS);
}

struct sample_part {
    double best[MAX_PARAMETERS], best_fitness; // the set that its streams are matched to
    double log_evidence, log_evidence_error;
    double evaluations;
    size_t chain_count;
    double *draws; // chain after chain. A row is a set, then its ln L.
};

#endif

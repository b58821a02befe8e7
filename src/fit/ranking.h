// Tells the optima that many climbs reached apart, and orders them.
#ifndef STARSIFT_FIT_RANKING_H
#define STARSIFT_FIT_RANKING_H

#include "fit/climb.h"

enum { MAX_RANKED = 16 };

struct ranking {
    int count;
    const struct climb *best[MAX_RANKED]; // the best climb to each optimum, highest first
};

// Whether two climbs ended at one optimum, in whatever order they hold its streams.
bool climbs_agree(const struct model *model, const struct climb *a, const struct climb *b);

// Whether it has reached any point with a finite fitness.
bool climb_has_result(const struct climb *climb);

size_t climbs_finished(const struct climb *climbs, size_t count);

// Of the climbs that have a result.
struct ranking climbs_ranked(const struct model *model, const struct climb *climbs, size_t count);

#endif

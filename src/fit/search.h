// The search for the highest optimum. Starts come in rounds, and climb in step on a coarse lattice.
// Those that end somewhere new and promising go on to a fine lattice, and then to the exact
// likelihood. docs/search.md gives the rules.
//
// What becomes of a start follows from the seed and from earlier starts alone. So a search holds
// all the work of any shorter one, and does not depend on threads or interruptions.
#ifndef STARSIFT_FIT_SEARCH_H
#define STARSIFT_FIT_SEARCH_H

#include "fit/climbs.h"
#include "fit/optima.h"
#include "fit/trail.h"

// Where a search starts, by whether that is at random; then NULL.
extern const char *const start_names[];

// The caller fills in what comes before `starts`, and zeroes the rest.
struct search {
    struct space space;
    uint64_t seed;
    bool uses_start;        // the workunit's own values are the first start
    union parameters start; // within bounds
    bool has_rounds;        // or else it only climbs what it is given
    int wanted_starts;      // 0: until the best is confirmed

    int starts, fresh_starts; // of the rounds that are past their first stage
    int last_gain;            // how many there were when the best last rose
    double evaluations[STAGE_COUNT];
    bool is_closing; // no more rounds: the best are being made exact
    bool pauses;     // short of its wanted starts, where a search by itself would end
    struct optima optima;
    struct trail trail;

    // The climbs in hand, all at one stage. Past the first, each belongs to an optimum.
    int stage, climb_count, climb_capacity;
    struct climb *climbs;
    int owners[MAX_CLIMBS];
};

void search_free(struct search *search);

static inline bool search_ends_by_itself(const struct search *search)
{
    return !search->wanted_starts || search->pauses;
}

// For a checkpoint.
void search_clear(struct search *search);
double search_evaluations(const struct search *search);
bool search_reserve_climbs(struct search *search, int count, struct starsift_error *error);

// Adds a start that is to be climbed from this stage on, to the exact one whatever it promises. Any
// climbs in hand must be at that stage, and fewer than MAX_OPTIMA.
bool search_adopt(struct search *search, const union parameters *parameters, enum stage stage,
                  struct starsift_error *error);

// Works until it is finished or the objective is stopped.
bool search_perform(struct search *search, struct objective *objective,
                    struct starsift_error *error);

// Cuts the round short and begins no other, so that search_perform only makes its best exact.
void search_close(struct search *search);

double search_fraction_done(const struct search *search);

// These two are all that decides a climb, so a validator can repeat one.
union parameters search_draw_start(const struct search *search, int number,
                                   const union parameters *parents, int parent_count);
struct climb_rules search_rules(const struct search *search, const struct objective *objective,
                                enum stage stage, double target);

// The most starts that a search of this model makes by itself.
int search_start_limit(int stream_count);

struct search_tally {
    size_t starts, starts_at_best;
    size_t fresh_starts, fresh_starts_at_best;
    size_t evaluations;
    bool is_confirmed;
};

struct search_tally search_tally(const struct search *search);

#endif

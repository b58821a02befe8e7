// It computes as a fit does, and so gives up on a set that only the whole grid could settle. Such a
// set may take a minute, and its fitness may be mere rounding, on which honest hosts disagree.
#include "boinc/server/audit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "boinc/server/project.h"
#include "fit/space.h"
#include "report/number.h"
#include "result/verification.h"
#include "run/objective.h"

enum {
    SAMPLED_SETS = 20,    // a host that skips a fifth of its sets passes once in 87 tries
    MOST_CANDIDATES = 20, // for a bundle's best
};

struct audit {
    const struct claim *claim;
    const struct workunit *workunit;
    struct objective *objective;
    struct starsift_error *error;
};

// The truth is FAILED_FITNESS where the server has no figure to hold against the claim.
static bool check_set(const struct audit *audit, size_t index, const double *set, double *truth)
{
    double claimed = audit->claim->fitnesses[index], difference = 0;
    return objective_evaluate(audit->objective, set, truth, NULL, audit->error) &&
           (*truth == FAILED_FITNESS ||
            fitnesses_agree(claimed, *truth, DEFAULT_FITNESS_TOLERANCE, &difference) ||
            fail(audit->error, STARSIFT_REFUSED,
                 "%s: the fitness of set %zu is given as %s, but is %s", audit->claim->path,
                 index + 1, number_short(claimed).text, number_short(*truth).text));
}

static bool check_search(const struct audit *audit, struct proven_fit *best)
{
    return admit_found_set(audit->claim, audit->workunit, best->set, audit->error) &&
           check_set(audit, 0, best->set, &best->fitness) &&
           (best->fitness != FAILED_FITNESS ||
            fail(audit->error, STARSIFT_REFUSED,
                 "%s: no search ends there, as the reduced method gives that set no fitness",
                 audit->claim->path));
}

static bool check_sample(const struct audit *audit)
{
    uint64_t seed = 0;
    if (getentropy(&seed, sizeof seed) != 0)
        return fail(audit->error, SERVER_FAULT, "the system gives no random seed: %s",
                    strerror(errno));
    size_t sample[SAMPLED_SETS], set_count = audit->workunit->set_count;
    size_t count = set_count < SAMPLED_SETS ? set_count : SAMPLED_SETS;
    draw_sample(sample, count, set_count, seed);
    double truth = 0;
    for (size_t i = 0; i < count; i++)
        if (!check_set(audit, sample[i], workunit_set(audit->workunit, sample[i]), &truth))
            return false;
    return true;
}

// The set with the highest claim among those that are within bounds and not `tried`, or SIZE_MAX.
static size_t next_candidate(const struct audit *audit, const struct space *space,
                             const bool *tried)
{
    size_t candidate = SIZE_MAX;
    double highest = FAILED_FITNESS;
    for (size_t i = 0; i < audit->workunit->set_count; i++) {
        if (tried[i] || audit->claim->fitnesses[i] <= highest)
            continue;
        union parameters parameters =
            workunit_parameters(audit->workunit, workunit_set(audit->workunit, i));
        if (space_admit(space, &parameters) < 0) {
            candidate = i;
            highest = audit->claim->fitnesses[i];
        }
    }
    return candidate;
}

static bool check_best_set(const struct audit *audit, struct proven_fit *best)
{
    const struct workunit *workunit = audit->workunit;
    struct space space;
    bool *tried = allocate(workunit->set_count, sizeof *tried, audit->error);
    bool holds = tried && space_init(&space, workunit, NULL, audit->error);
    for (int i = 0; holds && i < MOST_CANDIDATES && best->fitness == FAILED_FITNESS; i++) {
        size_t candidate = next_candidate(audit, &space, tried);
        if (candidate == SIZE_MAX)
            break;
        tried[candidate] = true;
        memcpy(best->set, workunit_set(workunit, candidate),
               (size_t)workunit->free_count * sizeof *best->set);
        holds = check_set(audit, candidate, best->set, &best->fitness);
    }
    free(tried);
    return holds;
}

bool audit_claim(const struct claim *claim, const struct workunit *workunit,
                 struct proven_fit *best, struct starsift_error *error)
{
    const struct settings one_core = {.backend = BACKEND_CPU, .threads = 1};
    const struct warnings unheard = {0};
    struct audit audit = {claim, workunit, objective_create(workunit, &one_core, &unheard, error),
                          error};
    *best = (struct proven_fit){.fitness = FAILED_FITNESS};
    bool holds = audit.objective && (claim->order.kind == KIND_SEARCH
                                         ? check_search(&audit, best)
                                         : check_best_set(&audit, best) && check_sample(&audit));
    objective_free(audit.objective);
    return holds;
}

#include "model/problem.h"

#include "model/parameters.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_TO_JUDGE = 5, SAMPLE_SIZE = 512 }; // stars
enum { LAST_NORTHERN_WEDGE = 46, LAST_SDSS_WEDGE = 86, SGR_WEDGES = 72 };

static const double stripe_half_width = 1.25; // degrees
static const double modfit_reach = 86.4334; // kpc; where its polynomial for the colour cut is zero

static bool add_cut(struct area_list *list, const struct area *cut, int number,
                    const struct warnings *warnings, struct starsift_error *error)
{
    const struct area *stripe = &list->areas[0];
    if (!areas_overlap(cut, stripe))
        return fail(error, STARSIFT_BAD_INPUT,
                    "cut %d lies outside the stripe, which has r %g to %g, mu %g to %g and nu %g "
                    "to %g; move it or remove it",
                    number, stripe->magnitude.min, stripe->magnitude.max, stripe->mu.min,
                    stripe->mu.max, stripe->nu.min, stripe->nu.max);
    bool is_whole = false;
    if (!cut_add(list, cut, &is_whole, error))
        return false;
    if (!is_whole)
        warn(warnings,
             "cut %d sticks out of the stripe or overlaps an earlier cut, so only the rest of it "
             "is subtracted; MilkyWay@home would subtract it whole",
             number);
    return true;
}

bool problem_init(struct problem *problem, struct model model, const struct area *areas,
                  int area_count, const struct warnings *warnings, struct starsift_error *error)
{
    if (!model_check(&model, error))
        return false;
    if (model.modfit && distance_of_magnitude(areas[0].magnitude.max) > modfit_reach)
        return fail(error, STARSIFT_BAD_INPUT,
                    "the stripe ends at magnitude %g, but the modified fit makes the density "
                    "negative past 86.4 kpc; end it by magnitude 23.88",
                    areas[0].magnitude.max);
    struct area_list list = {.count = 1, .areas = {areas[0]}};
    for (int i = 1; i < area_count; i++)
        if (!add_cut(&list, &areas[i], i, warnings, error))
            return false;

    *problem = (struct problem){.model = model, .area_count = list.count};
    double open_share = 0;
    for (int i = 0; i < list.count; i++) {
        problem->areas[i] = list.areas[i];
        open_share += (i == 0 ? 1 : -1) * area_size(&list.areas[i]) / area_size(&list.areas[0]);
    }
    return open_share > 1e-6 || fail(error, STARSIFT_BAD_INPUT, "the cuts cover the whole stripe");
}

void problem_free(struct problem *problem)
{
    free(problem->stars);
    *problem = (struct problem){0};
}

// Stars spread evenly over the list: enough to tell which survey it is of.
struct sample {
    int count;
    struct vector directions[SAMPLE_SIZE];
    double distances[SAMPLE_SIZE];
};

static void sample_stars(struct sample *sample, const struct problem *problem)
{
    size_t count = problem->star_count < SAMPLE_SIZE ? problem->star_count : SAMPLE_SIZE;
    sample->count = (int)count;
    for (size_t i = 0; i < count; i++) {
        const struct star *star = &problem->stars[i * problem->star_count / count];
        sample->directions[i] = galactic_direction(star->l, star->b);
        sample->distances[i] = star->r;
    }
}

// SDSS stripes w and w + 72 are the halves of one great circle; the northern has mu 95 to 275.
static double share_in_stripe(const struct sample *sample, const struct model *model)
{
    struct stripe_frame frame = stripe_frame(model);
    int inside = 0;
    for (int i = 0; i < sample->count; i++) {
        struct stripe_angles angles = stripe_angles(&frame, sample->directions[i]);
        bool is_northern = angles.mu >= 95 && angles.mu <= 275;
        inside += fabs(angles.nu) <= stripe_half_width &&
                  (model->sgr_coordinates || is_northern == (model->wedge <= LAST_NORTHERN_WEDGE));
    }
    return (double)inside / sample->count;
}

// Fails if some other stripe holds nearly all of the sample.
static bool check_stripe(const struct sample *sample, const struct model *own,
                         struct starsift_error *error)
{
    struct model best = *own;
    double best_share = share_in_stripe(sample, own);
    for (int i = 0; i < LAST_SDSS_WEDGE + SGR_WEDGES; i++) {
        struct model other = {.wedge = 1 + i % LAST_SDSS_WEDGE,
                              .sgr_coordinates = i >= LAST_SDSS_WEDGE};
        double share = share_in_stripe(sample, &other);
        if (share > best_share && share >= 1 - TOLERATED_OUTSIDE_SHARE) {
            best = other;
            best_share = share;
        }
    }
    bool is_same_frame = best.sgr_coordinates == own->sgr_coordinates;
    if (is_same_frame && best.wedge == own->wedge)
        return true;
    return fail(error, STARSIFT_BAD_INPUT,
                "the stars are those of %s stripe %d, but the workunit has wedge %d; set wedge = "
                "%d%s, or give the right stars",
                best.sgr_coordinates ? "Sagittarius" : "SDSS", best.wedge, own->wedge, best.wedge,
                is_same_frame          ? ""
                : best.sgr_coordinates ? " and sgr_coordinates = true"
                                       : " and sgr_coordinates = false");
}

static bool check_locations(const struct problem *problem, const struct locator *locator,
                            bool is_chosen, const struct warnings *warnings,
                            struct starsift_error *error)
{
    static const char *const places[IN_AREA] = {
        [BEYOND_NU] = "beyond its limits in nu",
        [BEYOND_MU] = "beyond its limits in mu",
        [BEYOND_MAGNITUDE] = "beyond its limits in magnitude (are the distances in kpc?)",
        [IN_CUT] = "inside its cuts",
    };
    struct sample sample;
    sample_stars(&sample, problem);
    int counts[IN_AREA + 1] = {0}, commonest = 0;
    for (int i = 0; i < sample.count; i++) {
        double r = sample.distances[i];
        counts[locate(locator, vector_scaled(sample.directions[i], r), r)]++;
    }
    for (int place = 1; place < IN_AREA; place++)
        commonest = counts[place] > counts[commonest] ? place : commonest;
    double share = 1 - (double)counts[IN_AREA] / sample.count;
    if (share <= TOLERATED_OUTSIDE_SHARE)
        return true;
    if (commonest <= BEYOND_MU && !check_stripe(&sample, &problem->model, error))
        return false;

    error_set(error, STARSIFT_BAD_INPUT,
              "about %.0f%% of the stars lie outside the workunit's area, mostly %s", 100 * share,
              places[commonest]);
    if (!is_chosen && share > 0.5)
        return fail(error, error->status,
                    "%s; mend the area, or give --inside-only to leave them out or --all-stars to "
                    "count them",
                    error->message);
    warn(warnings, "%s; they %s", error->message,
         problem->star_choice == STARS_INSIDE ? "are left out" : "count all the same");
    return true;
}

static void leave_out_strays(struct problem *problem, const struct locator *locator)
{
    size_t kept = 0;
    for (size_t i = 0; i < problem->star_count; i++)
        if (locate_star(locator, problem->stars[i]) == IN_AREA)
            problem->stars[kept++] = problem->stars[i];
    problem->stars_left_out = problem->star_count - kept;
    problem->star_count = kept;
}

// Such a star has no positive probability under any parameters.
static void warn_of_unseen_star(const struct problem *problem, const struct warnings *warnings)
{
    for (size_t i = 0; problem->model.modfit && i < problem->star_count; i++) {
        struct star star = problem->stars[i];
        if (star.r <= modfit_reach)
            continue;
        warn(warnings,
             "star %zu (l %g, b %g) lies at %g kpc, and the modified fit allows none past 86.4 "
             "kpc, so no set has a likelihood; remove it, or give --inside-only",
             i + 1, star.l, star.b, star.r);
        return;
    }
}

bool problem_take_stars(struct problem *problem, struct star *stars, size_t count,
                        enum star_choice choice, const struct warnings *warnings,
                        struct starsift_error *error)
{
    problem->stars = stars;
    problem->star_count = count;
    problem->star_choice = choice == STARS_FOR_FIT ? STARS_INSIDE : choice;
    struct locator locator;
    locator_init(&locator, &problem->model, problem->areas, problem->area_count);
    if (choice != STARS_ALL && count >= FEWEST_TO_JUDGE &&
        !check_locations(problem, &locator, choice == STARS_INSIDE, warnings, error))
        return false;
    if (problem->star_choice == STARS_INSIDE)
        leave_out_strays(problem, &locator);
    warn_of_unseen_star(problem, warnings);
    return problem->star_count > 0 ||
           fail(error, STARSIFT_BAD_INPUT, "no star lies inside the workunit's area");
}

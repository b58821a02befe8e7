// Draws are exact, by rejection. Space is divided into cells, each with a ceiling on the stars it
// can yield. A trial picks a cell, a true position in it and a node of the convolution, and keeps
// the star with the chance that the model's value bears to the ceiling. Cells are split until
// enough trials succeed, which changes the speed and never the distribution.
#include "simulate/simulator.h"

#include <stdlib.h>

#include "simulate/ceiling.h"

enum {
    MAX_ROUNDS = 2000, // of splitting
    MAX_CELLS = 50000, // no further round starts beyond this
    PILOT_TRIALS = 400,
    AMPLE_SUCCESSES = 100, // of a pilot run: splitting stops
    FEWEST_SUCCESSES = 4,  // if splitting ends with fewer, drawing would take too long
};

static const uint64_t pilot_seed = 0x70696c6f74; // fixed, so the cells depend on the model alone
static const double faintest_mass = 1e-290;      // below it, densities lose digits to underflow
static const double worthwhile_split = 0.9;      // the most of a cell's mass that its halves keep
static const char is_negative[] = "has a negative density in part of the stripe";

struct node_range {
    int first, end;
};

struct cell {
    struct sector sector;     // of true positions
    struct interval observed; // the distances at which its stars count
    struct node_range nodes;
    double ceiling; // on density * scale
    double mass;    // a bound on the stars it yields
};

// Of one component.
struct sampler {
    const struct visibility *visibility;
    const struct galaxy *galaxy;
    int component;

    struct cell *cells;
    double *mass_sums; // running sums of the cells' masses, from zero
    size_t cell_count, cell_capacity, sum_capacity;
};

struct simulator {
    struct random random;
    struct visibility visibility;
    struct galaxy galaxy;
    double weight_sums[MAX_COMPONENTS + 1]; // running sums, from zero
    struct sampler samplers[MAX_COMPONENTS];
};

enum trial { TRIAL_REJECTED, TRIAL_ACCEPTED, TRIAL_NEGATIVE };

static bool refuse(const struct sampler *sampler, const char *cause, struct starsift_error *error)
{
    if (sampler->component == 0)
        return fail(error, STARSIFT_BAD_INPUT, "the background %s", cause);
    return fail(error, STARSIFT_BAD_INPUT, "stream %d %s", sampler->component, cause);
}

// An index from `first` up to `end`, each with a chance in proportion to sums[i + 1] - sums[i].
static size_t pick_by_weight(const double *sums, size_t first, size_t end, struct random *random)
{
    double target = random_between(random, sums[first], sums[end]);
    while (end - first > 1) {
        size_t middle = first + (end - first) / 2;
        if (target < sums[middle])
            end = middle;
        else
            first = middle;
    }
    return first;
}

// The nodes through which a star at a true distance in `actual` can be seen in `observed`.
static struct node_range visibility_nodes(const struct visibility *visibility,
                                          struct interval actual, struct interval observed)
{
    const struct sight_node *nodes = visibility->selection.nodes;
    struct node_range range = {0, visibility->selection.node_count};
    while (range.first < range.end && nodes[range.first].ratio * observed.low >= actual.high)
        range.first++;
    while (range.first < range.end && nodes[range.end - 1].ratio * observed.high <= actual.low)
        range.end--;
    return range;
}

static struct cell cell_of(const struct sampler *sampler, struct sector sector,
                           struct interval observed)
{
    const struct visibility *visibility = sampler->visibility;
    struct interval actual = sector.sides[SIDE_DISTANCE];
    struct cell cell = {sector, observed, visibility_nodes(visibility, actual, observed), 0, 0};
    if (cell.nodes.first == cell.nodes.end)
        return cell;

    const struct sight_node *nodes = visibility->selection.nodes;
    struct interval magnitudes = {
        magnitude_of_distance(interval_clamp(observed, actual.low / nodes[cell.nodes.first].ratio)),
        magnitude_of_distance(
            interval_clamp(observed, actual.high / nodes[cell.nodes.end - 1].ratio)),
    };
    double density =
        density_ceiling(sampler->galaxy, sampler->component, &sector, &visibility->frame);
    if (sampler->component == 0) {
        double reach = fabs(nodes[0].offset);
        density += aux_ceiling(&sampler->galaxy->background,
                               (struct interval){magnitudes.low - reach, magnitudes.high + reach});
    }
    cell.ceiling = density * visibility_scale_ceiling(visibility, magnitudes);
    cell.mass = cell.ceiling * sector_volume(&sector) *
                (visibility->node_sums[cell.nodes.end] - visibility->node_sums[cell.nodes.first]);
    return cell;
}

// Uniform in volume. Returns the distance.
static double random_position(const struct sector *sector, const struct stripe_frame *frame,
                              struct random *random, struct vector *direction)
{
    struct interval s = sector->sides[SIDE_DISTANCE], nu = sector->sides[SIDE_NU];
    double mu = random_between(random, sector->sides[SIDE_MU].low, sector->sides[SIDE_MU].high);
    double sine =
        random_between(random, sin(nu.low * RADIANS_PER_DEGREE), sin(nu.high * RADIANS_PER_DEGREE));
    *direction = stripe_direction(frame, mu, asin(sine) / RADIANS_PER_DEGREE);
    return cbrt(random_between(random, s.low * s.low * s.low, s.high * s.high * s.high));
}

static enum trial sampler_try(const struct sampler *sampler, struct random *random,
                              struct star *star)
{
    const struct visibility *visibility = sampler->visibility;
    const struct cell *cell =
        &sampler->cells[pick_by_weight(sampler->mass_sums, 0, sampler->cell_count, random)];
    struct vector direction;
    double distance = random_position(&cell->sector, &visibility->frame, random, &direction);
    const struct sight_node *node = &visibility->selection.nodes[pick_by_weight(
        visibility->node_sums, (size_t)cell->nodes.first, (size_t)cell->nodes.end, random)];
    double r = distance / node->ratio;
    if (r < cell->observed.low || r > cell->observed.high)
        return TRIAL_REJECTED;

    struct sight sight = selection_sight(&visibility->selection, r);
    double density =
        cored_density(sampler->galaxy, sampler->component, point_from_sun(direction, distance));
    if (sampler->component == 0)
        density += aux_density(&sampler->galaxy->background,
                               selection_aux_magnitude(&visibility->selection, &sight, node));
    if (density < 0)
        return TRIAL_NEGATIVE;

    double node_share =
        sight_node_weight(&sight, node) / sight_node_weight(&visibility->widest, node);
    if (random_between(random, 0, cell->ceiling) < density * sight.scale * node_share) {
        *star = star_at(direction, r);
        return TRIAL_ACCEPTED;
    }
    return TRIAL_REJECTED;
}

static bool append_cell(struct sampler *sampler, struct cell cell, struct starsift_error *error)
{
    if (!RESERVE(sampler->cells, sampler->cell_capacity, sampler->cell_count + 1, error))
        return false;
    sampler->cells[sampler->cell_count++] = cell;
    return true;
}

struct halves {
    struct cell lower, upper;
};

static struct halves halve(const struct sampler *sampler, const struct cell *cell, enum side side)
{
    struct sector lower = cell->sector, upper = cell->sector;
    lower.sides[side].high = upper.sides[side].low = interval_middle(cell->sector.sides[side]);
    return (struct halves){cell_of(sampler, lower, cell->observed),
                           cell_of(sampler, upper, cell->observed)};
}

// The split that sheds most mass, or, if none sheds much, the one across the longest side.
static struct halves best_halves(const struct sampler *sampler, const struct cell *cell)
{
    struct halves options[SIDE_COUNT];
    enum side best = sector_longest_side(&cell->sector);
    double least = worthwhile_split * cell->mass;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        options[side] = halve(sampler, cell, side);
        double mass = options[side].lower.mass + options[side].upper.mass;
        if (mass < least) {
            least = mass;
            best = side;
        }
    }
    return options[best];
}

static bool split_heavy_cells(struct sampler *sampler, struct starsift_error *error)
{
    size_t count = sampler->cell_count;
    double heavy = sampler->mass_sums[count] / (double)(count + 1); // just under the mean
    for (size_t i = 0; i < count; i++) {
        if (sampler->cells[i].mass < heavy)
            continue;
        struct halves halves = best_halves(sampler, &sampler->cells[i]);
        sampler->cells[i] = halves.lower;
        if (!append_cell(sampler, halves.upper, error))
            return false;
    }
    return true;
}

// Drops the empty cells on the way.
static bool sum_masses(struct sampler *sampler, struct starsift_error *error)
{
    if (!RESERVE(sampler->mass_sums, sampler->sum_capacity, sampler->cell_count + 1, error))
        return false;
    double *sums = sampler->mass_sums;
    size_t kept = 0;
    sums[0] = 0;
    for (size_t i = 0; i < sampler->cell_count; i++) {
        if (sampler->cells[i].mass == 0)
            continue;
        sums[kept + 1] = sums[kept] + sampler->cells[i].mass;
        sampler->cells[kept++] = sampler->cells[i];
    }
    sampler->cell_count = kept;
    if (!isfinite(sums[kept]))
        return refuse(sampler, "has a density that is not finite", error);
    if (sums[kept] < faintest_mass)
        return refuse(sampler, "lies wholly outside the stripe or inside its cuts", error);
    return true;
}

static bool refine(struct sampler *sampler, struct starsift_error *error)
{
    struct random random = {pilot_seed};
    for (int round = 0;; round++) {
        if (!sum_masses(sampler, error))
            return false;
        int successes = 0;
        for (int i = 0; i < PILOT_TRIALS; i++) {
            enum trial trial = sampler_try(sampler, &random, &(struct star){0});
            if (trial == TRIAL_NEGATIVE)
                return refuse(sampler, is_negative, error);
            successes += trial == TRIAL_ACCEPTED;
        }
        if (successes >= AMPLE_SUCCESSES)
            return true;
        if (round == MAX_ROUNDS || sampler->cell_count > MAX_CELLS)
            return successes >= FEWEST_SUCCESSES ||
                   refuse(sampler, "is too thin or too steep to draw stars from", error);
        if (!split_heavy_cells(sampler, error))
            return false;
    }
}

static bool sampler_init(struct sampler *sampler, const struct visibility *visibility,
                         const struct galaxy *galaxy, int component, struct starsift_error *error)
{
    *sampler = (struct sampler){.visibility = visibility, .galaxy = galaxy, .component = component};
    if (galaxy->faults[component])
        return refuse(sampler, galaxy->faults[component], error);
    const struct selection *selection = &visibility->selection;
    for (size_t i = 0; i < visibility->footprint.count; i++) {
        struct sector sector = visibility->footprint.sectors[i];
        struct interval observed = sector.sides[SIDE_DISTANCE];
        sector.sides[SIDE_DISTANCE].low *= selection->nodes[selection->node_count - 1].ratio;
        sector.sides[SIDE_DISTANCE].high *= selection->nodes[0].ratio;
        if (!append_cell(sampler, cell_of(sampler, sector, observed), error))
            return false;
    }
    return refine(sampler, error);
}

static bool simulator_init(struct simulator *simulator, const struct problem *problem,
                           const union parameters *parameters, struct starsift_error *error)
{
    struct galaxy *galaxy = &simulator->galaxy;
    galaxy_init(galaxy, &problem->model, parameters);
    if (!isnormal(galaxy->total_weight))
        return fail(error, STARSIFT_BAD_INPUT, "the components' weights are out of range");
    if (!visibility_init(&simulator->visibility, problem, error))
        return false;
    for (int k = 0; k <= galaxy->stream_count; k++) {
        simulator->weight_sums[k + 1] = simulator->weight_sums[k] + galaxy->weights[k];
        if (!sampler_init(&simulator->samplers[k], &simulator->visibility, galaxy, k, error))
            return false;
    }
    return true;
}

struct simulator *simulator_create(const struct problem *problem,
                                   const union parameters *parameters, uint64_t seed,
                                   struct starsift_error *error)
{
    struct simulator *simulator = allocate(1, sizeof *simulator, error);
    if (!simulator)
        return NULL;
    simulator->random.state = seed;
    if (simulator_init(simulator, problem, parameters, error))
        return simulator;
    simulator_free(simulator);
    return NULL;
}

void simulator_free(struct simulator *simulator)
{
    if (!simulator)
        return;
    for (int k = 0; k < MAX_COMPONENTS; k++) {
        free(simulator->samplers[k].cells);
        free(simulator->samplers[k].mass_sums);
    }
    free(simulator->visibility.footprint.sectors);
    free(simulator);
}

bool simulator_draw(struct simulator *simulator, struct simulated_star *drawn,
                    struct starsift_error *error)
{
    size_t k = pick_by_weight(simulator->weight_sums, 0, 1 + (size_t)simulator->galaxy.stream_count,
                              &simulator->random);
    drawn->component = (int)k;
    enum trial trial = TRIAL_REJECTED;
    while (trial == TRIAL_REJECTED)
        trial = sampler_try(&simulator->samplers[k], &simulator->random, &drawn->star);
    return trial == TRIAL_ACCEPTED || refuse(&simulator->samplers[k], is_negative, error);
}

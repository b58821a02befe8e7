#include "sample/ladder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/matrix.h"
#include "base/statistics.h"

static const double wanted_acceptance = 0.65;
static const double longest_flight = 1.6; // radians; a quarter turn forgets where it began

// One walker's move: Hamiltonian, within one cloud at one of its scales. That cloud's own part of
// the motion is a rotation, and exact; the excess gives the kicks (Shahbaba et al. 2014).
struct flight {
    struct walker walker, trial;
    const struct ladder *ladder;
    const struct cloud *cloud;
    struct random random;
    double beta, scale, angle, energy, acceptance;
    double white[MAX_PARAMETERS], momentum[MAX_PARAMETERS];
    int leap;
};

bool ladder_init(struct ladder *ladder, struct posterior *posterior,
                 const struct reference *reference, struct starsift_error *error)
{
    ladder->posterior = posterior;
    ladder->reference = reference;
    ladder->flights = allocate((size_t)CHAINS * (MAX_RUNGS + 1), sizeof *ladder->flights, error);
    return ladder->flights != NULL;
}

void ladder_free(struct ladder *ladder)
{
    free(ladder->flights);
}

void ladder_begin(struct ladder *ladder, enum stage stage)
{
    const struct reference *reference = ladder->reference;
    int peaks = MAX(reference->count - 1, 1), next = 0; // the last cloud is the prior
    ladder->stage = (int)stage;
    ladder->rung_count = MIN(2 + peaks, MAX_RUNGS);
    ladder->leaps = 4;
    for (int rung = 0; rung < ladder->rung_count; rung++) {
        ladder->betas[rung] = rung > 0;
        ladder->angles[rung] = 0.3;
    }
    for (int rung = 0; rung <= ladder->rung_count; rung++)
        for (int chain = 0; chain < CHAINS; chain++)
            memcpy(ladder->walkers[chain][rung].probe.point, reference->clouds[next++ % peaks].mean,
                   (size_t)reference->dimension * sizeof(double));
}

void ladder_spread(struct ladder *ladder)
{
    for (int rung = 0; rung < ladder->rung_count; rung++)
        ladder->betas[rung] = pow((double)rung / (ladder->rung_count - 1), 2);
    ladder->is_evaluated = false;
}

// A sweep works on these copies, rung by rung.
static struct flight *flight_at(const struct ladder *ladder, int chain, int rung)
{
    return &ladder->flights[rung * CHAINS + chain];
}

static void compare(const struct reference *reference, struct walker *walker)
{
    double shares[MAX_CLOUDS];
    const struct probe *probe = &walker->probe;
    double log_density = reference_log_density(reference, probe->point, shares, walker->pull);
    walker->excess = probe->is_in_order ? probe->log_density - log_density : -INFINITY;
    for (int i = 0; i < reference->dimension; i++)
        walker->pull[i] = probe->gradient[i] - walker->pull[i];
}

// Evaluates the trials of the rungs from `first` up to `end`.
static bool probe_trials(struct ladder *ladder, int first, int end, enum stage stage,
                         enum probing probing, struct starsift_error *error)
{
    struct probe *probes[CHAINS * (MAX_RUNGS + 1)];
    size_t count = 0;
    for (struct flight *at = flight_at(ladder, 0, first); at < flight_at(ladder, 0, end); at++)
        probes[count++] = &at->trial.probe;
    return posterior_probe(ladder->posterior, stage, probing, probes, count, error);
}

static void run_flights(struct ladder *ladder, void (*task)(void *, size_t), int first, int end)
{
    posterior_run(ladder->posterior, task, flight_at(ladder, 0, first),
                  (size_t)(end - first) * CHAINS, WALKER_GRAIN);
}

static void kick(struct flight *flight, double angle)
{
    int n = flight->ladder->reference->dimension;
    double force[MAX_PARAMETERS];
    memcpy(force, flight->trial.pull, (size_t)n * sizeof *force);
    upper_multiply(flight->cloud->factor, n, force);
    add_multiple(flight->momentum, angle * flight->beta * pow(flight->scale, 2), force, n);
}

// `normal` is whitened, and has `count` numbers before its zeros.
static void reflect(struct flight *flight, const double *normal, int count)
{
    add_multiple(flight->momentum,
                 -2 * dot_product(flight->momentum, normal, count) /
                     dot_product(normal, normal, count),
                 normal, count);
}

static void rotate(struct flight *flight, double angle)
{
    int n = flight->ladder->reference->dimension;
    double cosine = cos(angle), sine = sin(angle);
    for (int i = 0; i < n; i++) {
        double white = flight->white[i];
        flight->white[i] = cosine * white + sine * flight->momentum[i];
        flight->momentum[i] = cosine * flight->momentum[i] - sine * white;
    }
    cloud_colour(flight->cloud, n, flight->white, flight->trial.probe.point);
}

// The first wall that a rotation by *angle would leave by, and then the angle to it; or -1.
static int find_wall(const struct flight *flight, double *angle)
{
    const struct chart *chart = &flight->ladder->posterior->chart;
    const double *mean = flight->cloud->mean;
    double speeds[MAX_PARAMETERS];
    memcpy(speeds, flight->momentum, (size_t)chart->dimension * sizeof *speeds);
    lower_multiply(flight->cloud->factor, chart->dimension, speeds);
    int found = -1;
    for (int i = 0; i < chart->dimension; i++)
        for (int side = -1; chart->kinds[i] == COORDINATE_SHARE && side <= 1; side += 2) {
            double place = side * (flight->trial.probe.point[i] - mean[i]),
                   speed = side * speeds[i];
            double wall = WALL - side * mean[i], reach_squared = place * place + speed * speed;
            if (reach_squared <= wall * wall)
                continue;
            double meeting = atan2(speed, place) - acos(wall / sqrt(reach_squared));
            meeting += meeting < 0 && speed < 0 ? 2 * M_PI : 0; // it swings back
            if (meeting >= 0 && meeting < *angle) {
                *angle = meeting;
                found = i;
            }
        }
    return found;
}

// It bounces off the walls (Pakman and Paninski 2014).
static void turn(struct flight *flight)
{
    const int most_bounces = 100; // past a wall the move fails, either way round
    int n = flight->ladder->reference->dimension;
    double rest = flight->angle;
    for (int bounces = 0, wall = 0; wall >= 0; bounces++) {
        double angle = rest;
        wall = bounces < most_bounces ? find_wall(flight, &angle) : -1;
        rotate(flight, angle);
        rest -= angle;
        if (wall >= 0)
            reflect(flight, flight->cloud->factor + (ptrdiff_t)wall * n, wall + 1);
    }
}

// A centre's walls are curved, so it is turned back only once it is past them (Skilling 2012).
static void steer(struct flight *flight)
{
    const struct chart *chart = &flight->ladder->posterior->chart;
    double normal[MAX_PARAMETERS];
    if (!chart_overshoot(chart, flight->trial.probe.point, normal)) {
        kick(flight, flight->angle);
        return;
    }
    upper_multiply(flight->cloud->factor, chart->dimension, normal);
    reflect(flight, normal, chart->dimension);
}

static double energy_of(const struct flight *flight)
{
    int n = flight->ladder->reference->dimension;
    return (dot_product(flight->white, flight->white, n) +
            dot_product(flight->momentum, flight->momentum, n)) /
               (2 * pow(flight->scale, 2)) -
           flight->beta * flight->trial.excess;
}

// The first rung draws afresh, as if it had but one leap to go.
static void take_off(void *flights, size_t index)
{
    struct flight *flight = (struct flight *)flights + index;
    const struct reference *reference = flight->ladder->reference;
    int n = reference->dimension;
    double shares[MAX_CLOUDS];
    bool is_fresh = flight->beta == 0;
    flight->trial = flight->walker;
    flight->leap = is_fresh ? flight->ladder->leaps - 1 : 0;
    if (!is_fresh)
        (void)reference_log_density(reference, flight->walker.probe.point, shares, NULL);
    flight->cloud = reference_pick(reference, is_fresh ? NULL : shares, &flight->random);
    cloud_whiten(flight->cloud, n, flight->walker.probe.point, flight->white);
    flight->scale = cloud_scale(flight->white, is_fresh ? 0 : n, &flight->random);
    for (int i = 0; i < n; i++)
        flight->momentum[i] = flight->scale * random_normal(&flight->random);
    if (is_fresh) {
        cloud_colour(flight->cloud, n, flight->momentum, flight->trial.probe.point);
        return;
    }
    flight->angle *= random_between(&flight->random, 0, 1.6); // places differ in what suits
    flight->energy = energy_of(flight);
    kick(flight, flight->angle / 2);
    turn(flight);
}

static void leap(void *flights, size_t index)
{
    struct flight *flight = (struct flight *)flights + index;
    compare(flight->ladder->reference, &flight->trial);
    if (++flight->leap < flight->ladder->leaps) {
        steer(flight);
        turn(flight);
        return;
    }
    flight->acceptance = 1;
    if (flight->beta > 0) {
        kick(flight, flight->angle / 2);
        double gain = flight->energy - energy_of(flight);
        flight->acceptance = isnan(gain) ? 0 : exp(fmin(gain, 0));
    }
    if (random_between(&flight->random, 0, 1) < flight->acceptance)
        flight->walker = flight->trial;
}

static bool fly(struct ladder *ladder, double *angles, bool tunes, struct starsift_error *error)
{
    int rungs = ladder->rung_count;
    for (int i = 0; i < CHAINS * rungs; i++)
        ladder->flights[i].angle = angles[i / CHAINS];
    run_flights(ladder, take_off, 0, rungs);
    for (int left = ladder->leaps; left > 0; left--) {
        int first = left > 1;
        if (!probe_trials(ladder, first, rungs, (enum stage)ladder->stage,
                          left > 1 ? PROBE_GRADIENT : PROBE_SOUND, error))
            return false;
        if (ladder->posterior->objective.is_stopped)
            return true;
        run_flights(ladder, leap, first, rungs);
    }
    for (int i = CHAINS; tunes && i < CHAINS * rungs; i++) {
        double *angle = &angles[i / CHAINS];
        *angle *= exp(0.02 * (ladder->flights[i].acceptance - wanted_acceptance));
        *angle = fmin(fmax(*angle, 1e-4), longest_flight / ladder->leaps);
    }
    return true;
}

static void offer_swap(struct flight *lower, struct flight *upper, double gain)
{
    if (log(random_between(&lower->random, 0, 1)) < gain) {
        lower->trial = lower->walker;
        lower->walker = upper->walker;
        upper->walker = lower->trial;
    }
}

static void swap_neighbours(struct ladder *ladder, int parity)
{
    for (int rung = parity; rung + 1 < ladder->rung_count; rung += 2)
        for (int chain = 0; chain < CHAINS; chain++) {
            struct flight *lower = flight_at(ladder, chain, rung), *upper = lower + CHAINS;
            offer_swap(lower, upper,
                       (upper->beta - lower->beta) * (lower->walker.excess - upper->walker.excess));
        }
}

static double correction_of(const struct walker *walker)
{
    return walker->exact_log_likelihood == -INFINITY
               ? -INFINITY
               : walker->exact_log_likelihood - walker->probe.log_likelihood;
}

static bool evaluate_exactly(struct ladder *ladder, int rung, struct starsift_error *error)
{
    for (struct flight *at = flight_at(ladder, 0, rung); at < flight_at(ladder, 0, rung + 1); at++)
        at->trial = at->walker;
    if (ladder->stage != STAGE_EXACT &&
        !probe_trials(ladder, rung, rung + 1, STAGE_EXACT, PROBE_SOUND_VALUE, error))
        return false;
    for (struct flight *at = flight_at(ladder, 0, rung); at < flight_at(ladder, 0, rung + 1); at++)
        at->walker.exact_log_likelihood = at->trial.probe.log_likelihood;
    return true;
}

static bool evaluate_walkers(struct ladder *ladder, struct starsift_error *error)
{
    int end = ladder->rung_count + 1;
    for (int i = 0; i < CHAINS * end; i++)
        ladder->flights[i].trial = ladder->flights[i].walker;
    if (!probe_trials(ladder, 0, end, (enum stage)ladder->stage, PROBE_SOUND, error))
        return false;
    for (int i = 0; i < CHAINS * end; i++) {
        ladder->flights[i].walker = ladder->flights[i].trial;
        compare(ladder->reference, &ladder->flights[i].walker);
    }
    return evaluate_exactly(ladder, ladder->rung_count, error);
}

static void sight(struct ladder *ladder, int chain, struct sighting *sighting)
{
    struct flight *last = flight_at(ladder, chain, ladder->rung_count - 1), *exact = last + CHAINS;
    offer_swap(last, exact, correction_of(&last->walker) - correction_of(&exact->walker));
    *sighting = (struct sighting){
        .corrections = {correction_of(&last->walker), correction_of(&exact->walker)},
        .log_likelihood = exact->walker.exact_log_likelihood};
    for (int rung = 0; rung <= ladder->rung_count; rung++) {
        ladder->walkers[chain][rung] = flight_at(ladder, chain, rung)->walker;
        if (rung < ladder->rung_count)
            sighting->excesses[rung] = ladder->walkers[chain][rung].excess;
    }
}

bool ladder_sweep(struct ladder *ladder, struct random random, enum sweep_manner manner,
                  struct sighting sightings[CHAINS], struct starsift_error *error)
{
    const struct objective *objective = &ladder->posterior->objective;
    double angles[MAX_RUNGS];
    memcpy(angles, ladder->angles, sizeof angles);
    for (int rung = 0; rung <= ladder->rung_count; rung++)
        for (int chain = 0; chain < CHAINS; chain++) {
            struct flight *flight = flight_at(ladder, chain, rung);
            flight->walker = ladder->walkers[chain][rung];
            flight->ladder = ladder;
            flight->beta = rung < ladder->rung_count ? ladder->betas[rung] : 1;
            flight->random = (struct random){random_bits(&random)};
        }
    if (!ladder->is_evaluated && !evaluate_walkers(ladder, error))
        return false;
    // A long ladder takes more passes to bring a new draw up.
    int passes = manner == SWEEP_APART ? 2 : MIN(ladder->rung_count / 2 * 2, 6);
    for (int pass = 0; pass < passes && !objective->is_stopped; pass++) {
        if (!fly(ladder, angles, manner != SWEEP_STEADY, error))
            return false;
        if (manner != SWEEP_APART)
            swap_neighbours(ladder, pass % 2);
    }
    if (!evaluate_exactly(ladder, ladder->rung_count - 1, error))
        return false;
    if (objective->is_stopped)
        return true;
    for (int chain = 0; chain < CHAINS; chain++)
        sight(ladder, chain, &sightings[chain]);
    memcpy(ladder->angles, angles, sizeof angles);
    ladder->is_evaluated = true;
    return true;
}

// Between a rung and the next. Walkers of different chains are paired, as a swap has just sorted
// those of one. A draw that has no density says nothing of where rungs are needed.
static double failure_rate(const struct ladder *ladder, const struct sighting *sightings,
                           size_t count, int rung)
{
    double sum = 0, pairs = 1;
    for (size_t i = 1; i < count; i++) {
        double gap = sightings[i].excesses[rung] - sightings[i - 1].excesses[rung + 1];
        if (isfinite(gap)) {
            sum -= expm1(fmin((ladder->betas[rung + 1] - ladder->betas[rung]) * gap, 0));
            pairs++;
        }
    }
    return sum / pairs + 1e-3;
}

double ladder_tune(struct ladder *ladder, const struct sighting *sightings, size_t count)
{
    const double wanted_rate = 0.4;
    int old_count = ladder->rung_count, sources[MAX_RUNGS + 1];
    double sums[MAX_RUNGS] = {0}, betas[MAX_RUNGS], angles[MAX_RUNGS];
    memcpy(betas, ladder->betas, sizeof betas);
    memcpy(angles, ladder->angles, sizeof angles);
    for (int rung = 1; rung < old_count; rung++)
        sums[rung] = sums[rung - 1] + failure_rate(ladder, sightings, count, rung - 1);
    double barrier = sums[old_count - 1];
    ladder->rung_count = MIN(2 + (int)(barrier / wanted_rate), MAX_RUNGS);
    sources[0] = 0;
    sources[ladder->rung_count] = old_count;
    for (int rung = 1, above = 1; rung < ladder->rung_count; rung++) {
        double sum = barrier * rung / (ladder->rung_count - 1);
        while (above + 1 < old_count && sums[above] < sum)
            above++;
        double rest = (sums[above] - sum) / (sums[above] - sums[above - 1]);
        ladder->betas[rung] = betas[above] - rest * (betas[above] - betas[above - 1]);
        ladder->angles[rung] = angles[above];
        sources[rung] = above;
    }
    ladder->betas[ladder->rung_count - 1] = 1;
    double leaps = ceil(0.75 * longest_flight / angles[old_count - 1] - 0.3);
    ladder->leaps = (int)fmin(fmax(leaps, 1), MAX_LEAPS);
    for (int chain = 0; chain < CHAINS; chain++) {
        for (int rung = 0; rung <= ladder->rung_count; rung++)
            flight_at(ladder, chain, rung)->walker = ladder->walkers[chain][sources[rung]];
        for (int rung = 0; rung <= ladder->rung_count; rung++)
            ladder->walkers[chain][rung] = flight_at(ladder, chain, rung)->walker;
    }
    ladder->is_evaluated = false;
    return barrier;
}

// Each ratio of masses is bridged from both sides, halfway (Meng and Wong 1996).
double ladder_log_mass(const struct ladder *ladder, const struct sighting *sightings, size_t count,
                       int left_out)
{
    double log_mass = 0;
    for (int rung = 0; rung < ladder->rung_count; rung++) {
        bool is_last = rung + 1 == ladder->rung_count;
        double half = is_last ? 0.5 : (ladder->betas[rung + 1] - ladder->betas[rung]) / 2;
        double up = -INFINITY, down = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            const double *pair = is_last ? sightings[i].corrections : sightings[i].excesses + rung;
            if ((int)(i % CHAINS) == left_out)
                continue;
            up = log_sum(up, half * pair[0]);
            down = log_sum(down, -half * pair[1]);
        }
        log_mass += up - down;
    }
    return log_mass;
}

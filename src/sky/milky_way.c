#include "sky/milky_way.h"

#include <stdio.h>
#include <string.h>

#include "base/matrix.h"

const char *const part_names[PART_KIND_COUNT] = {"halo", "disk", "streams", "clouds"};

// The priors are weak. They keep what the stars say nothing of, such as a knot outside the
// footprint, finite and near its neighbours. docs/surveys.md lists them.
const struct key part_keys[PART_KIND_COUNT][MAX_KEYS + 1] = {
    [PART_HALO] = {{"powers", NULL, true, false, NAN, 1, 3, 2, 0, 0},
                   {"breaks", "kpc", true, true, NAN, 0.3, 3.2, 1, 0, 0},
                   {"p", NULL, false, true, 1, 0.3, 0, 0.5, 0, 0},
                   {"q", NULL, false, true, 1, 0.3, 0, 0.5, 0, 0},
                   {"yaw", "deg", false, false, 0, 20, 0, 45, 0, 0},
                   {"pitch", "deg", false, false, 0, 20, 0, 30, 0, 0}},
    [PART_DISK] = {{"density", NULL, false, true, NAN, 1, 4, 4, 0, 0},
                   {"scale_length", "kpc", false, true, NAN, 0.3, 1.1, 0.5, 0, 0},
                   {"scale_height", "kpc", false, true, NAN, 0.3, -0.4, 0.7, 0, 0}},
    [PART_STREAM] = {{"offset", "deg", true, false, NAN, 2, 0, 20, 2, 10},
                     {"distance", "kpc", true, true, NAN, 0.2, 3.2, 1, 2, 0.5},
                     {"width", "kpc", true, true, NAN, 0.4, 0, 1.5, 1, 0.5},
                     {"density", NULL, true, true, NAN, 1, 0, 3, 1, 1.5}},
    [PART_CLOUD] = {{"ra", "deg", false, false, NAN, 5, NAN, 20, 0, 0},
                    {"dec", "deg", false, false, NAN, 5, NAN, 20, 0, 0},
                    {"distance", "kpc", false, true, NAN, 0.2, 3, 1, 0, 0},
                    {"size", "kpc", true, true, NAN, 0.4, 1.4, 1, 0, 0},
                    {"shear", NULL, true, false, 0, 0.4, 0, 1, 0, 0},
                    {"density", NULL, false, true, NAN, 1, 0, 3, 0, 0}},
};

// A spline of one value has two knots.
static void place_tube(struct galactic_plan *plan, struct part *part)
{
    static const int keys[TUBE_SPLINE_COUNT] = {KEY_OFFSET, KEY_OFFSET, KEY_OFFSET, KEY_WIDTH,
                                                KEY_DENSITY};
    part->first_constant = plan->constant_count;
    for (int i = 0; i < TUBE_SPLINE_COUNT; i++) {
        part->tube.firsts[i] = plan->constant_count;
        part->tube.knot_counts[i] = part->counts[keys[i]] > 1 ? part->counts[keys[i]] : 2;
        plan->constant_count += 2 * part->tube.knot_counts[i];
    }
    part->constant_count = plan->constant_count - part->first_constant;
    plan->tubes[plan->tube_count++] = part->tube;
}

static void place_constants(struct milky_way *galaxy)
{
    struct galactic_plan *plan = &galaxy->plan;
    plan->constant_count = FIRST_CLOUD_CONSTANT;
    for (struct part *part = galaxy->parts; part < galaxy->parts + galaxy->part_count; part++) {
        if (part->kind == PART_HALO) {
            plan->break_count = part->counts[KEY_BREAKS];
            part->constant_count = DISK_LOG2_DENSITY;
        } else if (part->kind == PART_DISK) {
            plan->has_disk = true;
            part->first_constant = DISK_LOG2_DENSITY;
            part->constant_count = FIRST_CLOUD_CONSTANT - DISK_LOG2_DENSITY;
        } else if (part->kind == PART_CLOUD) {
            plan->cloud_count++;
            part->first_constant = plan->constant_count;
            plan->constant_count += part->constant_count = QUADRIC_SIZE;
        }
    }
    for (struct part *part = galaxy->parts; part < galaxy->parts + galaxy->part_count; part++)
        if (part->kind == PART_STREAM)
            place_tube(plan, part);
}

void milky_way_finish(struct milky_way *galaxy)
{
    double rise = galaxy->sun_height / galaxy->sun_distance;
    galaxy->plan = (struct galactic_plan){.centre = {galaxy->sun_distance, 0, 0},
                                          .north = {-rise, 0, sqrt(1 - rise * rise)},
                                          .softness = galaxy->softness};
    place_constants(galaxy);
    galaxy->dimension = 0;
    for (int i = 0; i < galaxy->part_count; i++)
        for (int key = 0; key < MAX_KEYS; key++)
            for (int j = 0; !galaxy->parts[i].is_fixed[key] && j < galaxy->parts[i].counts[key];
                 j++)
                galaxy->slots[galaxy->dimension++] =
                    (struct slot){(unsigned char)i, (unsigned char)key, (unsigned char)j};
}

void milky_way_add_stream(struct milky_way *galaxy, const struct part *stream)
{
    int place = galaxy->part_count++;
    for (; galaxy->parts[place - 1].kind == PART_CLOUD; place--)
        galaxy->parts[place] = galaxy->parts[place - 1];
    galaxy->parts[place] = *stream;
    milky_way_finish(galaxy);
}

struct slot_name slot_name(const struct milky_way *galaxy, int slot)
{
    struct slot at = galaxy->slots[slot];
    const struct part *part = &galaxy->parts[at.part];
    int number = 0;
    for (int i = 0; i <= at.part; i++)
        number += galaxy->parts[i].kind == part->kind;
    char which[8] = "", index[8] = "";
    if (part->kind >= PART_STREAM)
        (void)snprintf(which, sizeof which, "[%d]", number % 100);
    if (part->counts[at.key] > 1)
        (void)snprintf(index, sizeof index, "[%d]", at.index + 1);
    struct slot_name name;
    (void)snprintf(name.text, sizeof name.text, "%s%s.%s%s", part_names[part->kind], which,
                   slot_key(galaxy, slot)->name, index);
    return name;
}

void milky_way_set(const struct milky_way *galaxy, double *set)
{
    for (const struct slot *at = galaxy->slots; at < galaxy->slots + galaxy->dimension; at++)
        *set++ = galaxy->parts[at->part].values[at->key][at->index];
}

void milky_way_take_set(struct milky_way *galaxy, const double *set)
{
    for (const struct slot *at = galaxy->slots; at < galaxy->slots + galaxy->dimension; at++)
        galaxy->parts[at->part].values[at->key][at->index] = *set++;
}

void milky_way_point(const struct milky_way *galaxy, double *point)
{
    milky_way_set(galaxy, point);
    for (int i = 0; i < galaxy->dimension; i++)
        if (slot_key(galaxy, i)->is_positive)
            point[i] = log(point[i]);
}

void milky_way_move(struct milky_way *galaxy, const double *point)
{
    for (int i = 0; i < galaxy->dimension; i++) {
        struct slot at = galaxy->slots[i];
        galaxy->parts[at.part].values[at.key][at.index] =
            slot_key(galaxy, i)->is_positive ? exp(point[i]) : point[i];
    }
}

bool milky_way_is_valid(const struct milky_way *galaxy)
{
    for (int i = 0; i < galaxy->dimension; i++) {
        struct slot at = galaxy->slots[i];
        double value = galaxy->parts[at.part].values[at.key][at.index];
        if (!isfinite(value) || (slot_key(galaxy, i)->is_positive && value <= 0))
            return false;
    }
    return true;
}

void milky_way_constants(const struct milky_way *galaxy, double *constants)
{
    memset(constants, 0, (size_t)galaxy->plan.constant_count * sizeof *constants);
    for (int i = 0; i < galaxy->part_count; i++)
        part_constants(galaxy, &galaxy->parts[i], constants);
}

// The constants are smooth and quick to make, so central differences give ten digits at little
// cost, and a new parameter needs no derivative of its own.
void milky_way_chain_rule(const struct milky_way *galaxy, const double *by_constant,
                          double *gradient)
{
    double above[MAX_GALACTIC_CONSTANTS], below[MAX_GALACTIC_CONSTANTS];
    milky_way_constants(galaxy, above);
    milky_way_constants(galaxy, below);
    for (int i = 0; i < galaxy->dimension; i++) {
        struct slot at = galaxy->slots[i];
        const struct key *key = slot_key(galaxy, i);
        struct part part = galaxy->parts[at.part];
        double *value = &part.values[at.key][at.index], middle = *value, step = 1e-5 * key->stride;
        *value = key->is_positive ? middle * exp(step) : middle + step;
        part_constants(galaxy, &part, above);
        *value = key->is_positive ? middle * exp(-step) : middle - step;
        part_constants(galaxy, &part, below);
        int first = part.first_constant;
        add_multiple(above + first, -1, below + first, part.constant_count);
        gradient[i] =
            dot_product(above + first, by_constant + first, part.constant_count) / (2 * step);
    }
}

// From each part's parameters to the constants that its formula takes.
#include "sky/milky_way.h"
#include "sky/track.h"

// The sum of the squares of three rows' products with the position from a centre.
static void fill_quadric(double *q, const struct vector rows[3], struct vector centre)
{
    for (int i = 0; i < QUADRIC_SIZE; i++)
        q[i] = 0;
    for (int i = 0; i < 3; i++) {
        struct vector a = rows[i];
        double c = -vector_dot(a, centre);
        const double terms[QUADRIC_SIZE] = {
            a.x * a.x,     a.y * a.y,   a.z * a.z,   2 * a.x * a.y, 2 * a.x * a.z,
            2 * a.y * a.z, 2 * c * a.x, 2 * c * a.y, 2 * c * a.z,   c * c};
        for (int j = 0; j < QUADRIC_SIZE; j++)
            q[j] += terms[j];
    }
}

// Turns two axes within their plane, the first towards the second.
static void turn(struct vector *first, struct vector *second, double degrees)
{
    double c = cos(degrees * RADIANS_PER_DEGREE), s = sin(degrees * RADIANS_PER_DEGREE);
    struct vector turned = vector_step(vector_scaled(*first, c), s, *second);
    *second = vector_step(vector_scaled(*second, c), -s, *first);
    *first = turned;
}

static void halo_constants(const struct galactic_plan *plan, const struct part *halo,
                           double *constants)
{
    struct vector y = {0, 1, 0}, axes[3] = {vector_cross(y, plan->north), y, plan->north};
    turn(&axes[0], &axes[1], *halo->values[KEY_YAW]);
    turn(&axes[2], &axes[0], *halo->values[KEY_PITCH]);
    axes[1] = vector_scaled(axes[1], 1 / *halo->values[KEY_P]);
    axes[2] = vector_scaled(axes[2], 1 / *halo->values[KEY_Q]);
    fill_quadric(constants + HALO_QUADRIC, axes, plan->centre);

    const double *powers = halo->values[KEY_POWERS];
    constants[HALO_POWER] = powers[0];
    constants[HALO_LOG2_DENSITY] = powers[0] * log2(HALO_PIVOT);
    for (int i = 0; i < plan->break_count; i++) {
        double radius = halo->values[KEY_BREAKS][i], added = powers[i + 1] - powers[i];
        constants[HALO_BREAKS + 2 * i] = log2(radius);
        constants[HALO_BREAKS + 2 * i + 1] = added;
        constants[HALO_LOG2_DENSITY] +=
            added * plan->softness * log2(1 + pow(HALO_PIVOT / radius, 1 / plan->softness));
    }
}

// Its density is that in the plane, as far from the centre as the Sun.
static void disk_constants(const struct galactic_plan *plan, const struct part *disk,
                           double *constants)
{
    constants[DISK_RADIAL_FALL] = LOG2_E / *disk->values[KEY_SCALE_LENGTH];
    constants[DISK_VERTICAL_FALL] = LOG2_E / *disk->values[KEY_SCALE_HEIGHT];
    constants[DISK_LOG2_DENSITY] = log2(*disk->values[KEY_DISK_DENSITY]) +
                                   plan->centre.x * plan->north.z * constants[DISK_RADIAL_FALL];
}

static void cloud_constants(const struct part *cloud, double *constants)
{
    double ra = *cloud->values[KEY_RA], dec = *cloud->values[KEY_DEC];
    const double *size = cloud->values[KEY_SIZE], *shear = cloud->values[KEY_SHEAR];
    struct vector away = equatorial_direction(ra, dec), east = equatorial_direction(ra + 90, 0);
    struct vector north = vector_cross(away, east);
    const struct vector rows[3] = {
        vector_scaled(east, 1 / size[0]),
        vector_scaled(vector_step(north, -shear[0], east), 1 / size[1]),
        vector_scaled(vector_step(vector_step(away, -shear[1], east), -shear[2], north),
                      1 / size[2])};
    double *q = constants + cloud->first_constant;
    fill_quadric(q, rows, vector_scaled(away, *cloud->values[KEY_CLOUD_DISTANCE]));
    for (int i = 0; i < QUADRIC_SIZE; i++)
        q[i] *= -0.5;
    q[QUADRIC_CONSTANT] += log(*cloud->values[KEY_CLOUD_DENSITY]);
}

// Given each knot's value, fills in its bend: a sixth of the second derivative, by the knots'
// count.
static void bend_spline(double *knots, ptrdiff_t count)
{
    double pivots[MAX_KNOTS] = {0};
    knots[1] = knots[2 * count - 1] = 0;
    for (ptrdiff_t i = 1; i < count - 1; i++) {
        pivots[i] = 1 / (4 - pivots[i - 1]);
        knots[2 * i + 1] =
            (knots[2 * i - 2] - 2 * knots[2 * i] + knots[2 * i + 2] - knots[2 * i - 1]) * pivots[i];
    }
    for (ptrdiff_t i = count - 2; i > 0; i--)
        knots[2 * i + 1] -= pivots[i] * knots[2 * i + 3];
}

static void stream_constants(const struct part *stream, double *constants)
{
    const struct tube_plan *tube = &stream->tube;
    for (int i = 0; i < stream->counts[KEY_OFFSET]; i++) {
        struct vector knot = stream_knot(stream, i);
        constants[tube->firsts[TUBE_X] + 2 * i] = knot.x;
        constants[tube->firsts[TUBE_Y] + 2 * i] = knot.y;
        constants[tube->firsts[TUBE_Z] + 2 * i] = knot.z;
    }
    for (int key = KEY_WIDTH, which = TUBE_LOG_WIDTH; key <= KEY_DENSITY; key++, which++)
        for (int i = 0; i < tube->knot_counts[which]; i++)
            constants[tube->firsts[which] + 2 * i] =
                log(stream->values[key][i % stream->counts[key]]);
    for (int which = 0; which < TUBE_SPLINE_COUNT; which++)
        bend_spline(constants + tube->firsts[which], tube->knot_counts[which]);
}

void part_constants(const struct milky_way *galaxy, const struct part *part, double *constants)
{
    if (part->kind == PART_HALO)
        halo_constants(&galaxy->plan, part, constants);
    else if (part->kind == PART_DISK)
        disk_constants(&galaxy->plan, part, constants);
    else if (part->kind == PART_CLOUD)
        cloud_constants(part, constants);
    else
        stream_constants(part, constants);
}

#include "sample/chart.h"

#include "base/statistics.h"

// Unit vectors along which theta and phi grow.
static struct vector southward(const struct stream_parameters *stream)
{
    return polar_direction(stream->theta + PI / 2, stream->phi);
}

static struct vector eastward(const struct stream_parameters *stream)
{
    return polar_direction(PI / 2, stream->phi + PI / 2);
}

static bool turns_freely(const struct priors *priors, int stream)
{
    const struct space *space = &priors->space;
    int theta = STREAM_INDEX(stream, theta), phi = STREAM_INDEX(stream, phi);
    return space->wraps[theta] && space->wraps[phi] && space_can_move(space, theta) &&
           space_can_move(space, phi) && priors->of[theta].kind == PRIOR_ISOTROPIC &&
           priors->of[phi].kind == PRIOR_UNIFORM;
}

static bool slides_freely(const struct space *space, int stream)
{
    int mu = STREAM_INDEX(stream, mu), r = STREAM_INDEX(stream, r);
    return space_can_move(space, mu) && space_can_move(space, r) && space->bounds[r].low > 0 &&
           space->bounds[mu].high - space->bounds[mu].low <= 360;
}

static int index_at(const struct chart *chart, int coordinate)
{
    return chart->priors->space.coordinates[coordinate].index;
}

static int stream_at(const struct chart *chart, int coordinate)
{
    return component_of_index(index_at(chart, coordinate)) - 1;
}

static int next_after(const struct chart *chart, int coordinate)
{
    return coordinate + (chart->kinds[coordinate] == COORDINATE_SHARE ? 1 : 2);
}

void chart_init(struct chart *chart, const struct priors *priors, const union parameters *pattern)
{
    *chart = (struct chart){priors, priors->space.dimension, .pattern = *pattern};
    for (int i = 0; i < chart->dimension; i = next_after(chart, i)) {
        int index = index_at(chart, i), k = stream_at(chart, i);
        if (k >= 0 && index == STREAM_INDEX(k, mu) && slides_freely(&priors->space, k))
            chart->kinds[i] = chart->kinds[i + 1] = COORDINATE_CENTRE;
        if (k >= 0 && index == STREAM_INDEX(k, theta) && turns_freely(priors, k)) {
            const struct stream_parameters *stream = &pattern->streams[k];
            chart->kinds[i] = chart->kinds[i + 1] = COORDINATE_AXIS;
            chart->axes[k] = (struct axis_chart){true,
                                                 polar_direction(stream->theta, stream->phi),
                                                 {southward(stream), eastward(stream)}};
        }
    }
}

// A centre's first coordinate points to the middle of its bounds of mu.
struct centre {
    const struct interval *bounds; // of mu, then r
    double unit;                   // kpc
    double radius, angle;          // in those units, and radians from that middle
};

static struct centre centre_at(const struct chart *chart, const double *point, int i)
{
    const struct interval *bounds = &chart->priors->space.bounds[index_at(chart, i)];
    return (struct centre){bounds, bounds[1].high / 4, hypot(point[i], point[i + 1]),
                           atan2(point[i + 1], point[i])};
}

static double sideways_room(const struct centre *centre)
{
    double half = (centre->bounds->high - centre->bounds->low) / 2 * RADIANS_PER_DEGREE;
    return centre->radius * (half - fabs(centre->angle));
}

static double radial_room(const struct centre *centre)
{
    return fmin(centre->radius - centre->bounds[1].low / centre->unit,
                centre->bounds[1].high / centre->unit - centre->radius);
}

double chart_room(const struct chart *chart, const double *point, int coordinate)
{
    if (chart->kinds[coordinate] != COORDINATE_CENTRE)
        return chart->kinds[coordinate] == COORDINATE_SHARE ? WALL - fabs(point[coordinate])
                                                            : INFINITY;
    bool is_second = index_at(chart, coordinate) == STREAM_INDEX(stream_at(chart, coordinate), r);
    struct centre centre = centre_at(chart, point, coordinate - is_second);
    return fmin(sideways_room(&centre), radial_room(&centre));
}

bool chart_overshoot(const struct chart *chart, const double *point, double *normal)
{
    for (int i = 0; i < chart->dimension; i++)
        normal[i] = 0;
    for (int i = 0; i < chart->dimension; i = next_after(chart, i)) {
        if (chart->kinds[i] != COORDINATE_CENTRE || chart_room(chart, point, i) >= 0)
            continue;
        struct centre centre = centre_at(chart, point, i);
        double angle = centre.angle + (sideways_room(&centre) < radial_room(&centre) ? PI / 2 : 0);
        normal[i] = cos(angle);
        normal[i + 1] = sin(angle);
        return true;
    }
    return false;
}

// At a squared distance s from the origin, the cosine of the angle from the centre is exp(-s / 2),
// which is uniform as it should be.
struct tilt {
    double s, cosine, stretch; // the sine, over that distance
    struct vector sideways;
};

static struct tilt tilt_at(const struct axis_chart *axis, const double *point)
{
    double s = fmax(point[0] * point[0] + point[1] * point[1], 1e-12);
    return (struct tilt){
        s, exp(-s / 2), sqrt(-expm1(-s) / s),
        vector_step(vector_scaled(axis->across[0], point[0]), point[1], axis->across[1])};
}

static struct vector direction_of(const struct axis_chart *axis, struct tilt tilt)
{
    return vector_step(vector_scaled(axis->centre, tilt.cosine), tilt.stretch, tilt.sideways);
}

static double share_at(double coordinate)
{
    return interval_clamp((struct interval){0, 1}, 0.5 + coordinate / (2 * WALL));
}

union parameters chart_parameters(const struct chart *chart, const double *point)
{
    union parameters parameters = chart->pattern;
    for (int i = 0; i < chart->dimension; i = next_after(chart, i)) {
        int index = index_at(chart, i), k = stream_at(chart, i);
        if (chart->kinds[i] == COORDINATE_SHARE) {
            parameters.values[index] = prior_value(chart->priors, index, share_at(point[i]));
        } else if (chart->kinds[i] == COORDINATE_CENTRE) {
            struct centre centre = centre_at(chart, point, i);
            parameters.streams[k].mu =
                interval_clamp(*centre.bounds,
                               interval_middle(*centre.bounds) + centre.angle / RADIANS_PER_DEGREE);
            parameters.streams[k].r = interval_clamp(centre.bounds[1], centre.unit * centre.radius);
        } else {
            stream_point_along(&parameters.streams[k],
                               direction_of(&chart->axes[k], tilt_at(&chart->axes[k], &point[i])));
        }
    }
    return parameters;
}

static double inner_share(const struct chart *chart, const union parameters *parameters, int index)
{
    const struct interval shares = {1e-3, 1 - 1e-4};
    return interval_clamp(shares, prior_share(chart->priors, index, parameters->values[index]));
}

static void axis_point(const struct axis_chart *own, const struct stream_parameters *stream,
                       double *point)
{
    const double reach = 2.5;
    struct vector axis = polar_direction(stream->theta, stream->phi);
    double cosine = vector_dot(axis, own->centre);
    double angle = atan2(vector_dot(axis, own->across[1]), vector_dot(axis, own->across[0]));
    double radius = copysign(fmin(sqrt(fmax(-2 * log(fabs(cosine)), 0)), reach), cosine);
    point[0] = radius * cos(angle);
    point[1] = radius * sin(angle);
}

void chart_point(const struct chart *chart, const union parameters *parameters, double *point)
{
    for (int i = 0; i < chart->dimension; i++)
        point[i] = 2 * WALL * (inner_share(chart, parameters, index_at(chart, i)) - 0.5);
    for (int i = 0; i < chart->dimension; i = next_after(chart, i)) {
        int index = index_at(chart, i), k = stream_at(chart, i);
        if (chart->kinds[i] == COORDINATE_AXIS)
            axis_point(&chart->axes[k], &parameters->streams[k], &point[i]);
        if (chart->kinds[i] != COORDINATE_CENTRE)
            continue;
        struct centre centre = centre_at(chart, point, i);
        double mu = prior_value(chart->priors, index, share_at(point[i]));
        double radius = prior_value(chart->priors, index + 1, share_at(point[i + 1])) / centre.unit;
        double angle = (mu - interval_middle(*centre.bounds)) * RADIANS_PER_DEGREE;
        point[i] = radius * cos(angle);
        point[i + 1] = radius * sin(angle);
    }
}

static double axis_prior(const struct axis_chart *axis, const double *point,
                         const struct stream_parameters *stream,
                         const struct stream_parameters *slopes, double *gradient)
{
    struct tilt tilt = tilt_at(axis, point);
    struct vector pull = vector_step(vector_scaled(southward(stream), slopes->theta),
                                     slopes->phi / sin(stream->theta), eastward(stream));
    double sense =
        vector_dot(direction_of(axis, tilt), polar_direction(stream->theta, stream->phi));
    pull = vector_scaled(pull, sense);
    double stretch_slope = (pow(tilt.cosine, 2) - pow(tilt.stretch, 2)) / (tilt.s * tilt.stretch);
    double outward = stretch_slope * vector_dot(pull, tilt.sideways) -
                     tilt.cosine * vector_dot(pull, axis->centre) - 1;
    for (int i = 0; i < 2; i++)
        gradient[i] = point[i] * outward + tilt.stretch * vector_dot(pull, axis->across[i]);
    return -tilt.s / 2 - 2 * LOG_ROOT_2PI;
}

// `slopes` are by mu and r.
static double centre_prior(const struct chart *chart, const double *point, int i,
                           const union parameters *parameters, const double *slopes,
                           double *gradient)
{
    const double step = 1e-6; // degrees or kpc
    struct centre centre = centre_at(chart, point, i);
    double sum = log(centre.unit / (centre.radius * RADIANS_PER_DEGREE)), pulls[2];
    for (int j = 0, index = index_at(chart, i); j < 2; j++, index++) {
        double own = log(prior_density(chart->priors, index, parameters->values[index]));
        pulls[j] =
            slopes[j] +
            (log(prior_density(chart->priors, index, parameters->values[index] + step)) - own) /
                step;
        sum += own;
    }
    double sideways = pulls[0] / (centre.radius * RADIANS_PER_DEGREE);
    double outward = pulls[1] * centre.unit - 1 / centre.radius;
    gradient[0] = outward * cos(centre.angle) - sideways * sin(centre.angle);
    gradient[1] = outward * sin(centre.angle) + sideways * cos(centre.angle);
    return sum;
}

double chart_log_prior(const struct chart *chart, const double *point,
                       const union parameters *parameters, double repulsion,
                       const union parameters *slopes, double *gradient)
{
    const struct priors *priors = chart->priors;
    double sum = 0, pulls[MAX_PARAMETERS];
    for (int i = 0; i < chart->dimension; i++) {
        int index = index_at(chart, i);
        pulls[i] = slopes->values[index];
        sum += prior_log_weight(priors, index, parameters->values[index], &pulls[i]);
        if (repulsion > 0 && chart->kinds[i] != COORDINATE_AXIS) {
            double value = parameters->values[index], u = prior_share(priors, index, value);
            sum += repulsion * log(u * (1 - u));
            pulls[i] += repulsion * (1 / u - 1 / (1 - u)) * prior_density(priors, index, value);
        }
    }
    for (int i = 0; i < chart->dimension; i = next_after(chart, i)) {
        int index = index_at(chart, i), k = stream_at(chart, i);
        if (chart->kinds[i] == COORDINATE_SHARE) {
            sum -= log(2 * WALL);
            gradient[i] =
                pulls[i] / (2 * WALL * prior_density(priors, index, parameters->values[index]));
        } else if (chart->kinds[i] == COORDINATE_CENTRE) {
            sum += centre_prior(chart, point, i, parameters, &pulls[i], &gradient[i]);
        } else {
            sum += axis_prior(&chart->axes[k], &point[i], &parameters->streams[k],
                              &slopes->streams[k], &gradient[i]);
        }
        sum = chart_room(chart, point, i) >= 0 ? sum : -INFINITY;
    }
    for (int i = 0; i < chart->dimension; i++) // on a pole, or on a bound to the last bit
        gradient[i] = isfinite(gradient[i]) ? gradient[i] : 0;
    return isnan(sum) ? -INFINITY : sum;
}

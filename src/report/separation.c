// The separation output: each star with a randomly drawn component, in the stripe's own plane.
#include "base/random.h"
#include "model/coordinates.h"
#include "report/number.h"
#include "report/report.h"

enum { DECIMALS = 6 };

// Stars are placed at their magnitude less this, as MilkyWay@home's application places them.
static const double magnitude_origin = 11;

// Probabilities that are NaN leave the star in the background.
static int draw_component(const double *probabilities, int count, struct random *random)
{
    double left = random_between(random, 0, 1);
    for (int k = 1; k < count; k++) {
        left -= probabilities[k];
        if (left < 0)
            return k;
    }
    return 0;
}

static struct vector stripe_normal(const struct model *model)
{
    struct stripe_frame frame = stripe_frame(model);
    return stripe_direction(&frame, 0, model->sgr_coordinates ? -90 : 90);
}

// Rodrigues' formula for the shortest rotation that takes `normal` to the z axis. No stripe's
// normal is near -z, where there would be no such rotation.
static struct vector turned_upright(struct vector point, struct vector normal)
{
    struct vector axis = vector_cross(normal, (struct vector){0, 0, 1});
    struct vector sideways = vector_cross(axis, point);
    return vector_step(vector_step(point, 1, sideways), 1 / (1 + normal.z),
                       vector_cross(axis, sideways));
}

void report_separation(FILE *stream, const struct report *report)
{
    const struct workunit *workunit = report->workunit;
    int component_count = model_component_count(&workunit->model);
    struct vector normal = stripe_normal(&workunit->model);
    struct random random = {report->seed};
    for (size_t i = 0; i < workunit->star_count; i++) {
        const struct star *star = &workunit->stars[i];
        const double *probabilities = report->memberships + i * (size_t)component_count;
        struct vector point =
            vector_scaled(turned_upright(galactic_direction(star->l, star->b), normal),
                          magnitude_of_distance(star->r) - magnitude_origin);
        fprintf(stream, "%d %s %s %s\n", draw_component(probabilities, component_count, &random),
                number_fixed(point.x, DECIMALS).text, number_fixed(point.y, DECIMALS).text,
                number_fixed(point.z, DECIMALS).text);
    }
}

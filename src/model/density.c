#include "model/density.h"

#include "model/assembly.h"
#include "model/bundle.h"
#include "model/formulas.h"

#define HALO_DECLARATION(NAME, name, word) extern const struct density name##_density;
#define HALO_DESCRIPTOR(NAME, name, word) &name##_density,
#define HALO_WORD(NAME, name, word) word,
NAMED_HALOS(HALO_DECLARATION)
static const struct density *const halos[] = {NAMED_HALOS(HALO_DESCRIPTOR)};
const char *const halo_names[] = {NAMED_HALOS(HALO_WORD) NULL};

const struct density *model_density(const struct model *model, int component)
{
    if (component > 0)
        return &stream_density;
    return model->broken_power_law && model->halo == 0 ? &broken_density : halos[model->halo];
}

struct parameter halo_parameter(const struct model *model, const struct parameter *table, int place)
{
    if (place == BACKGROUND_INDEX(q))
        return (struct parameter){"q",
                                  .usual = NAN,
                                  .is_free = true,
                                  .bounds = {0.1, 2},
                                  .likely = {0.5, 0.8},
                                  .scale = {.knee = 0.01, .unit = 2}};
    if (place != BACKGROUND_INDEX(epsilon))
        return table[place];
    if (model->variant == MODEL_CLASSIC)
        return (struct parameter){"epsilon", .is_ignored = model->stream_count == 0,
                                  .bounds = {-20, 20}, .scale = {.unit = 4}, .reach = 1};
    // The disk matters once its share reaches about a thousandth.
    return (struct parameter){"epsilon",
                              .role = PARAMETER_SHARE,
                              .usual = NAN,
                              .is_free = true,
                              .bounds = {0, 1},
                              .likely = {0.995, 0.999},
                              .scale = {.origin = 1, .knee = 1e-3, .unit = 6},
                              .reach = 0.003};
}

void galaxy_init(struct galaxy *galaxy, const struct model *model,
                 const union parameters *parameters)
{
    galaxy->frame = stripe_frame(model);
    galaxy_prepare(galaxy, model, parameters);
}

void galaxy_allow_gradient(struct galaxy *galaxy, const struct model *model,
                           const struct bundle *bundle)
{
    for (int i = 0; i < bundle->free_count; i++)
        galaxy_allow_derivative(galaxy, model, bundle->free_index[i]);
}

union parameters fitness_gradient(const struct model *model, const union parameters *parameters,
                                  const struct galaxy *galaxy, const struct moments *integrals,
                                  const struct moments *stars, size_t star_count)
{
    struct moments net = *stars;
    union parameters gradient = {0};
    find_gradient(model, parameters, galaxy, integrals, &net, (double)star_count, &gradient);
    return gradient;
}

double core_distance(const struct galaxy *galaxy, int component, struct vector point)
{
    if (component == 0)
        return vector_length((struct vector){point.x, point.y, point.z / galaxy->background.q});
    const struct stream *stream = &galaxy->streams[component - 1];
    struct vector from_sun = {point.x + SUN_DISTANCE, point.y, point.z};
    double along = vector_dot(from_sun, stream->towards) - stream->distance;
    double aside = vector_dot(from_sun, stream->across);
    return sqrt(along * along + aside * aside);
}

FORMULA double formula_at(int formula, const struct component *component, double x, double height)
{
    double sums[MOMENT_COUNT] = {0};
    add_node(formula, sums, component, (struct path){.offset = x, .climb = height},
             (struct node){.s = 1, .weight = 1, .shaded_weight = 1});
    return sums[SUM_VALUE];
}

double profile_at(const struct galaxy *galaxy, int component, double distance)
{
    const struct component *own = &galaxy->components[component];
    if (own->formula != FORMULA_STREAM)
        return own->halo.whole_share * formula_at(own->formula, own, distance * own->halo.scale, 0);
    double x = distance * sqrt(LOG2_E / 2) / galaxy->streams[component - 1].sigma;
    return galaxy->faults[component] ? 0 : formula_at(FORMULA_STREAM, own, x, 0);
}

double disk_profile(double cylindrical_radius, double height)
{
    return formula_at(FORMULA_DISK, NULL, DISK_RADIAL_SCALE * cylindrical_radius,
                      DISK_VERTICAL_SCALE * fabs(height));
}

double galaxy_density(const struct galaxy *galaxy, int component, struct vector point)
{
    double profile = profile_at(galaxy, component, core_distance(galaxy, component, point));
    if (component > 0)
        return profile;
    double share = galaxy->background.halo_share;
    return share * profile + (1 - share) * disk_profile(hypot(point.x, point.y), point.z);
}

double aux_density(const struct background *background, double aux_magnitude)
{
    return (background->aux_a * aux_magnitude + background->aux_b) * aux_magnitude +
           background->aux_c;
}

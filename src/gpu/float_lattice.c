#include "gpu/float_lattice.h"

#include <string.h>

// Returns the end of the copy.
static float *narrow(float *to, const double *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *to++ = (float)from[i];
    return to;
}

static void set_weight(struct float_band *bands, int row, int column, double weight)
{
    struct float_band *band = &bands[row / BLUR_ROWS];
    int first = band->span.count > 0 && band->span.first < column ? band->span.first : column;
    int end = band->span.first + band->span.count;
    band->weights[column][row % BLUR_ROWS] = (float)weight;
    band->span = (struct node_span){first, (end > column ? end : column + 1) - first};
}

static void narrow_aux(float *to, struct aux_moments aux)
{
    narrow(to, (double[]){aux.of_1, aux.of_g, aux.of_g2}, AUX_MOMENT_COUNT);
}

struct float_lattice *float_lattice_create(const struct lattice *lattice, size_t *size,
                                           struct starsift_error *error)
{
    size_t rays = (size_t)lattice->ray_count, depths = (size_t)lattice->depth_count;
    size_t rows = (size_t)lattice->magnitude_count;
    *size = sizeof(struct float_lattice) + rays * (3 + depths + 2 * rows) * sizeof(float);
    struct float_lattice *copy = allocate(1, *size, error);
    if (!copy)
        return NULL;
    for (int row = 0; row < lattice->magnitude_count; row++) {
        const struct blur_block *blur = &lattice->blur[row / BLUR_ROWS];
        for (int t = blur->first; t < blur->end; t++) {
            set_weight(copy->blur, row, t, blur->weights[t][row % BLUR_ROWS]);
            set_weight(copy->transposed, t, row, blur->weights[t][row % BLUR_ROWS]);
        }
        narrow_aux(copy->aux[row], lattice->aux[row]);
    }
    narrow(copy->depths, lattice->depths, depths);
    narrow_aux(copy->aux_integrals, lattice->aux_integrals);
    copy->disk_integral = (float)lattice->disk_integral;
    copy->total_volume = (float)lattice->total_volume;
    float *end = (float *)(copy + 1);
    end = narrow(narrow(narrow(end, lattice->x, rays), lattice->y, rays), lattice->z, rays);
    end = narrow(end, lattice->volume, rays * depths);
    narrow(narrow(end, lattice->stars, rays * rows), lattice->disk, rays * rows);
    return copy;
}

double lattice_star_count(const struct lattice *lattice)
{
    double count = 0;
    for (int i = 0; i < lattice->ray_count * lattice->magnitude_count; i++)
        count += lattice->stars[i];
    return count;
}

static void narrow_vector(float *to, struct vector vector)
{
    narrow(to, (double[]){vector.x, vector.y, vector.z}, 3);
}

static void narrow_halo(struct float_component *to, const struct halo *halo,
                        const struct mixture *mixture)
{
    to->has_disk = halo->has_disk;
    to->scale = (float)halo->scale;
    to->vertical_scale = (float)halo->vertical_scale;
    to->share = (float)halo->share;
    to->whole_share = (float)halo->whole_share;
    to->disk_share = (float)halo->disk_share;
    narrow(to->constants, halo->constants, MAX_CONSTANTS);
    narrow_aux(to->aux, (struct aux_moments){mixture->aux_c, mixture->aux_b, mixture->aux_a});
}

void narrow_sets(const struct lattice_batch *batch, struct float_component *components)
{
    const struct component *from = batch->components;
    for (size_t set = 0; set < batch->set_count; set++) {
        for (int k = 0; k < batch->width; k++, from++) {
            struct float_component *to = components++;
            *to = (struct float_component){.formula = from->formula,
                                           .weight = (float)batch->mixtures[set].weights[k],
                                           .distance = (float)from->distance};
            if (from->formula != FORMULA_STREAM) {
                narrow_halo(to, &from->halo, &batch->mixtures[set]);
                continue;
            }
            narrow_vector(to->towards, from->stream.towards);
            narrow_vector(to->across, from->stream.across);
            narrow_vector(to->axis, from->stream.axis);
        }
    }
}

static void widen_row(double *row, int width, const struct mixture *mixture, double volume,
                      double star_count)
{
    _Static_assert(sizeof(struct float_pair) == sizeof *row, "a pair stands in a double's place");
    for (size_t i = 0; i < lattice_row(width); i++) {
        struct float_pair pair;
        memcpy(&pair, &row[i], sizeof pair);
        row[i] = isfinite(pair.sum) ? (double)pair.sum + pair.lost : pair.sum;
    }
    // The components' stars would add up to all of them, had the kernels' factors not been rounded.
    // To first order, the excess is what that rounding took from the log-likelihood.
    double excess = -star_count;
    double *integrals = row + LATTICE_MOMENTS, *stars = integrals + (size_t)width * MOMENT_COUNT;
    for (int k = 0; k < width; k++, integrals += MOMENT_COUNT, stars += MOMENT_COUNT) {
        double factor = mixture->weights[k] / integrals[MOMENT_VALUE] * volume;
        for (int m = 0; m < MOMENT_COUNT; m++)
            stars[m] *= factor;
        for (int a = 0; k == 0 && a < AUX_MOMENT_COUNT; a++)
            row[LATTICE_AUX + a] *= factor;
        excess += stars[MOMENT_VALUE];
    }
    row[LATTICE_LOG2] += excess * LOG2_E - star_count * log2(volume);
}

void widen_sums(const struct lattice_batch *batch, double star_count)
{
    for (size_t set = 0; set < batch->set_count; set++)
        widen_row(batch->sums + set * lattice_row(batch->width), batch->width,
                  &batch->mixtures[set], batch->lattice->total_volume, star_count);
}

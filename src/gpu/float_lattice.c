#include "gpu/float_lattice.h"

#include "gpu/float_set.h"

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

void narrow_sets(const struct lattice_batch *batch, struct float_component *components)
{
    for (size_t set = 0, first = 0; set < batch->set_count; set++, first += (size_t)batch->width)
        narrow_set(components + first, batch->components + first, &batch->mixtures[set],
                   batch->width);
}

void widen_sums(const struct lattice_batch *batch, double star_count)
{
    _Static_assert(sizeof(struct float_pair) == sizeof(double), "a pair takes a double's place");
    for (size_t set = 0; set < batch->set_count; set++)
        widen_row(batch->sums + set * lattice_row(batch->width), batch->width,
                  &batch->mixtures[set], batch->lattice->total_volume, star_count);
}

// Every density's formula, for whichever arithmetic was defined before: see ray.h.
#ifndef STARSIFT_MODEL_FORMULAS_H
#define STARSIFT_MODEL_FORMULAS_H

#ifndef FORMULA // then that of plain doubles
#include <math.h>
#include <stdbool.h>
#define FORMULA static inline __attribute__((always_inline))
typedef double real, wide;
#define real_of(number) ((double)(number))
#define real_fma(a, b, c) ((a) * (b) + (c)) // also of wide numbers; fused where that is fast
#define real_fma_exact real_fma             // `a` is a double, and counts with all its digits
#define real_if_below(a, b, then, otherwise) ((a) < (b) ? (then) : (otherwise))
#define real_inverse(x) (1 / (x))
#define real_sqrt sqrt
#define real_log2 log2
#define real_exp2 exp2
#define real_exp2_biased exp2 // of x + EXPONENT_BIAS, where 2^x cannot overflow
#define EXPONENT_BIAS (-0.0)
#define narrowed(x) (x) // a real from a wide
#define wide_of real_of
#define wide_abs fabs
#define wide_root sqrt
#define wide_over_root(number, x) ((number) / sqrt(x))
#endif

#include "model/disk.h"
#include "model/doubly_broken.h"
#include "model/hernquist.h"
#include "model/stream.h"

// The choices of halo_profile. Each has NAME_add and NAME_moments in its header, and NAME_density
// in its source. Fingerprints hold their places, so a new one goes last.
#define NAMED_HALOS(X)                                                                             \
    X(HERNQUIST, hernquist, "hernquist")                                                           \
    X(DOUBLY_BROKEN, doubly_broken, "doubly-broken")

#define HALOS(X) NAMED_HALOS(X) X(GENERAL, general, "") X(BROKEN, broken, "")
#define HALO_ENUMERATOR(NAME, name, word) FORMULA_##NAME,
enum { BEFORE_HALO_FORMULAS = FIRST_HALO_FORMULA - 1, HALOS(HALO_ENUMERATOR) };

// In a kernel `formula` is a constant, so that these choices fold away.
FORMULA void add_node(int formula, real *sums, const struct component *component, struct path path,
                      struct node node)
{
    if (formula == FORMULA_STREAM)
        stream_add(sums, path, node);
    if (formula == FORMULA_DISK)
        disk_add(sums, path, node);
#define HALO_ADD(NAME, name, word)                                                                 \
    if (formula == FORMULA_##NAME)                                                                 \
        name##_add(sums, component->halo.constants, path, node);
    HALOS(HALO_ADD)
}

// Adds what the sums along some rays give to their moments: the value, and if `deep` the others.
FORMULA void add_moments(int formula, bool deep, wide *moments, const struct component *component,
                         struct rays rays, const wide *sums)
{
    const struct halo *halo = &component->halo;
    if (formula == FORMULA_DISK)
        disk_moments(moments, halo, sums[SUM_VALUE]);
    else
        moments[MOMENT_VALUE] += (formula == FORMULA_STREAM ? 1 : halo->share) * sums[SUM_VALUE];
    if (deep && formula == FORMULA_STREAM)
        stream_moments(moments, component, rays, sums);
    if (!deep || formula < FIRST_HALO_FORMULA)
        return;
    wide height = rays.z * halo->vertical_scale;
    moments[MOMENT_BY_SHARE] += halo->whole_share * sums[SUM_VALUE];
    moments[MOMENT_BY_LOG_Q] += halo->share * height * height * sums[SUM_FALL];
#define HALO_MOMENTS(NAME, name, word)                                                             \
    if (formula == FORMULA_##NAME)                                                                 \
        name##_moments(moments, halo, sums);
    HALOS(HALO_MOMENTS)
}

#endif

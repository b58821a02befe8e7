// Every list in the digest follows its own length, so two workunits never give the same numbers.
#include "model/fingerprint.h"

#include "base/digest.h"
#include "model/parameters.h"

enum { ENCODING_VERSION = 1 };

static void add_axis(struct digest *digest, const struct axis *axis)
{
    digest_add(digest, axis->min);
    digest_add(digest, axis->max);
    digest_add(digest, axis->steps);
}

struct fingerprint fingerprint_of(const struct problem *problem, const struct bundle *bundle)
{
    struct digest digest;
    digest_begin(&digest);
    digest_add(&digest, ENCODING_VERSION);
    const struct model *model = &problem->model;
    for (int which = 0; which < FIRST_OPTIONAL_SWITCH; which++)
        digest_add(&digest, switch_value(model, which));
    digest_add_all(&digest, bundle->start.values, (size_t)model_parameter_count(model));

    digest_add(&digest, problem->area_count);
    for (int i = 0; i < problem->area_count; i++) {
        add_axis(&digest, &problem->areas[i].magnitude);
        add_axis(&digest, &problem->areas[i].mu);
        add_axis(&digest, &problem->areas[i].nu);
    }

    digest_add(&digest, bundle->free_count);
    for (int i = 0; i < bundle->free_count; i++)
        digest_add(&digest, bundle->free_index[i]);
    digest_add(&digest, (double)bundle->set_count);
    digest_add_all(&digest, bundle->sets, bundle->set_count * (size_t)bundle->free_count);

    digest_add(&digest, (double)problem->star_count);
    for (size_t i = 0; i < problem->star_count; i++) {
        digest_add(&digest, problem->stars[i].l);
        digest_add(&digest, problem->stars[i].b);
        digest_add(&digest, problem->stars[i].r);
    }
    for (int which = FIRST_OPTIONAL_SWITCH; which < SWITCH_COUNT; which++)
        if (switch_value(model, which) != 0)
            digest_add_all(&digest, (double[]){which, switch_value(model, which)}, 2);

    struct fingerprint fingerprint;
    digest_finish(&digest, fingerprint.hex);
    return fingerprint;
}

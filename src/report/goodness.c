// The goodness of a fit, for a person or as JSON.
#include "fit/goodness.h"

#include "base/number.h"
#include "report/report.h"

void warn_of_best_fit(const struct warnings *warnings, struct flaw flaw,
                      const struct goodness *goodness)
{
    const double poor_p_value = 0.001;
    warn_of_flaw(warnings, flaw);
    if (goodness->scale_count > 0 && goodness->p_value < poor_p_value)
        warn(warnings,
             "the model does not describe these stars (p = %s), which no error allows for; plot "
             "shows where",
             number_rounded(goodness->p_value, 2).text);
}

void describe_goodness(FILE *stream, const struct goodness *goodness, const char *cell_unit)
{
    if (goodness->scale_count == 0)
        return;
    const struct scale_test *worst = &goodness->scales[goodness->worst];
    fprintf(stream, "Goodness: p = %s; worst in cells of %s %s, with chi-square %s in %d\n",
            number_rounded(goodness->p_value, 2).text, number_rounded(worst->cell_size, 2).text,
            cell_unit, number_fixed(worst->chi_square, 0).text, worst->degrees);
}

void describe_goodness_json(struct json *json, const struct goodness *goodness)
{
    json_begin_object(json, "goodness");
    json_number(json, "p_value", goodness->scale_count ? goodness->p_value : NAN);
    json_number(json, "worst_cell_size",
                goodness->scale_count ? goodness->scales[goodness->worst].cell_size : NAN);
    json_begin_array(json, "scales");
    for (int i = 0; i < goodness->scale_count; i++) {
        json_begin_object(json, NULL);
        json_number(json, "cell_size", goodness->scales[i].cell_size);
        json_number(json, "chi_square", goodness->scales[i].chi_square);
        json_integer(json, "degrees", goodness->scales[i].degrees);
        json_number(json, "p_value", goodness->scales[i].p_value);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

#include "sample/prior.h"

#include <stdio.h>

#include "base/number.h"
#include "base/statistics.h"
#include "input/parameter_names.h"

const char *const prior_names[] = {"uniform",  "log-uniform", "normal",
                                   "logistic", "isotropic",   NULL};

// These three know no bounds, and need not be normalised. They take a normal prior for level, as
// its shares would run out of digits eight deviations from its mean.
static double cumulative(const struct prior *prior, double x)
{
    switch (prior->kind) {
    case PRIOR_LOG_UNIFORM:
        return log(x);
    case PRIOR_LOGISTIC:
        return 1 / (1 + exp(-x));
    case PRIOR_ISOTROPIC:
        return 2 * floor(x / M_PI) + 1 - cos(x - M_PI * floor(x / M_PI));
    default:
        return x;
    }
}

static double quantile(const struct prior *prior, double sum)
{
    switch (prior->kind) {
    case PRIOR_LOG_UNIFORM:
        return exp(sum);
    case PRIOR_LOGISTIC:
        return log(sum) - log1p(-sum);
    case PRIOR_ISOTROPIC:
        return M_PI * floor(sum / 2) + acos(1 - sum + 2 * floor(sum / 2));
    default:
        return sum;
    }
}

static double density(const struct prior *prior, double x)
{
    switch (prior->kind) {
    case PRIOR_LOG_UNIFORM:
        return 1 / x;
    case PRIOR_LOGISTIC:
        return 1 / (2 + 2 * cosh(x));
    case PRIOR_ISOTROPIC:
        return fabs(sin(x));
    default:
        return 1;
    }
}

static struct interval sums_of(const struct priors *priors, int index)
{
    struct interval bounds = priors->space.bounds[index];
    return (struct interval){cumulative(&priors->of[index], bounds.low),
                             cumulative(&priors->of[index], bounds.high)};
}

double prior_value(const struct priors *priors, int index, double share)
{
    struct interval sums = sums_of(priors, index);
    return interval_clamp(priors->space.bounds[index],
                          quantile(&priors->of[index], sums.low + share * (sums.high - sums.low)));
}

double prior_share(const struct priors *priors, int index, double value)
{
    struct interval sums = sums_of(priors, index);
    value = interval_clamp(priors->space.bounds[index], value);
    return (cumulative(&priors->of[index], value) - sums.low) / (sums.high - sums.low);
}

double prior_density(const struct priors *priors, int index, double value)
{
    struct interval sums = sums_of(priors, index);
    return density(&priors->of[index], value) / (sums.high - sums.low);
}

static double normal_mass(const struct prior *prior, struct interval bounds)
{
    return normal_probability((bounds.high - prior->mean) / prior->deviation) -
           normal_probability((bounds.low - prior->mean) / prior->deviation);
}

double prior_log_weight(const struct priors *priors, int index, double value, double *slope)
{
    const struct prior *prior = &priors->of[index];
    struct interval bounds = priors->space.bounds[index];
    if (prior->kind != PRIOR_NORMAL)
        return 0;
    double deviate = (value - prior->mean) / prior->deviation;
    *slope -= deviate / prior->deviation;
    return log((bounds.high - bounds.low) / (prior->deviation * normal_mass(prior, bounds))) -
           deviate * deviate / 2 - LOG_ROOT_2PI;
}

struct prior_text prior_text(const struct priors *priors, int index)
{
    const struct prior *prior = &priors->of[index];
    struct interval bounds = priors->space.bounds[index];
    struct prior_text text = {"fixed"};
    char shape[64] = "";
    if (prior->kind == PRIOR_NORMAL)
        (void)snprintf(shape, sizeof shape, " (%.20s +/- %.20s)",
                       number_rounded(prior->mean, 7).text,
                       number_rounded(prior->deviation, 7).text);
    if (space_can_move(&priors->space, index))
        (void)snprintf(text.text, sizeof text.text, "%.12s%s from %.20s to %.20s",
                       prior_names[prior->kind], shape, number_rounded(bounds.low, 7).text,
                       number_rounded(bounds.high, 7).text);
    return text;
}

// KIND[:A:B]. The numbers are bounds, or a normal one's mean and deviation.
static bool read_prior(struct priors *priors, int index, struct span text)
{
    struct span word = {text.start, span_find(text, ':')};
    int kind = 0;
    while (prior_names[kind] && !span_is(word, prior_names[kind]))
        kind++;
    priors->of[index] = (struct prior){.kind = (enum prior_kind)kind};
    if (!prior_names[kind] || word.end == text.end)
        return prior_names[kind] && kind != PRIOR_NORMAL;
    struct span rest = {word.end + 1, text.end}, first = {rest.start, span_find(rest, ':')};
    double a = 0, b = 0;
    if (first.end == text.end || !span_number(first, '.', &a) ||
        !span_number((struct span){first.end + 1, text.end}, '.', &b))
        return false;
    if (kind == PRIOR_NORMAL) {
        priors->of[index] = (struct prior){PRIOR_NORMAL, a, b};
        return b > 0;
    }
    priors->bundle.min.values[index] = a;
    priors->bundle.max.values[index] = b;
    return a <= b;
}

static bool is_free(const struct bundle *bundle, int index)
{
    for (int i = 0; i < bundle->free_count; i++)
        if (bundle->free_index[i] == index)
            return true;
    return false;
}

// NAME=PRIOR, where streams.sigma names that of every stream.
static bool read_change(struct priors *priors, const struct model *model, struct span change,
                        struct starsift_error *error)
{
    struct span name = span_trimmed((struct span){change.start, span_find(change, '=')});
    struct span text = {span_find(change, '='), change.end}, key = name;
    bool is_of_all = span_take(&key, "streams.") && !is_digit(*key.start);
    for (int k = 1; k <= (is_of_all ? model->stream_count : 1); k++) {
        char own[80];
        int index = 0;
        (void)snprintf(own, sizeof own, "s%d.%.*s", k, QUOTED(key));
        if (!parameter_named(model, is_of_all ? span_of(own) : name, &index, error))
            return false;
        if (!is_free(&priors->bundle, index))
            return fail(error, STARSIFT_BAD_CALL, "%s is not free, so it takes no prior",
                        parameter_name(model, index).text);
        if (span_is_empty(text) ||
            !read_prior(priors, index, span_trimmed((struct span){text.start + 1, text.end})))
            return fail(error, STARSIFT_BAD_CALL,
                        "the prior \"%.*s\" must be NAME=normal:MEAN:SD with SD above 0, or "
                        "NAME=KIND[:LOW:HIGH] with uniform, log-uniform, logistic or isotropic",
                        QUOTED(change));
    }
    return true;
}

static bool check_prior(const struct priors *priors, int index, struct starsift_error *error)
{
    const double least_mass = 1e-9; // of a prior that levels off, or rounding would show
    struct interval sums = sums_of(priors, index);
    double mass = priors->of[index].kind == PRIOR_NORMAL
                      ? normal_mass(&priors->of[index], priors->space.bounds[index])
                      : sums.high - sums.low;
    return (isfinite(mass) && (mass > least_mass || priors->of[index].kind == PRIOR_UNIFORM)) ||
           fail(error, STARSIFT_BAD_CALL, "%s cannot be %s; give it other bounds",
                parameter_name(&priors->space.problem->model, index).text,
                prior_text(priors, index).text);
}

static bool are_alike(const struct priors *priors, int stream, int other)
{
    const struct space *space = &priors->space;
    for (int place = 0; place < STREAM_PARAMETER_COUNT; place++) {
        int i = stream_index(stream) + place, j = stream_index(other) + place;
        const struct prior *a = &priors->of[i], *b = &priors->of[j];
        if (space_can_move(space, i) &&
            (a->kind != b->kind || a->mean != b->mean || a->deviation != b->deviation ||
             space->bounds[i].low != space->bounds[j].low ||
             space->bounds[i].high != space->bounds[j].high))
            return false;
    }
    return space->kinds[stream] == space->kinds[other];
}

bool priors_init(struct priors *priors, const struct problem *problem, const struct bundle *bundle,
                 const char *changes, struct starsift_error *error)
{
    const struct model *model = &problem->model;
    *priors = (struct priors){.bundle = *bundle};
    for (int k = 0; k < model->stream_count; k++) {
        priors->of[STREAM_INDEX(k, epsilon)].kind = PRIOR_LOGISTIC;
        priors->of[STREAM_INDEX(k, theta)].kind = PRIOR_ISOTROPIC;
    }
    for (struct span rest = span_of(changes ? changes : ""); !span_is_empty(rest);) {
        struct span change = {rest.start, span_find(rest, ',')};
        if (!read_change(priors, model, change, error))
            return false;
        rest.start = change.end + (change.end < rest.end);
    }
    union parameters start = bundle_parameters(bundle, 0);
    if (!space_init(&priors->space, problem, &priors->bundle, &start, error))
        return false;
    for (int i = 0; i < priors->space.dimension; i++)
        if (!check_prior(priors, priors->space.coordinates[i].index, error))
            return false;
    for (int k = 0; k < model->stream_count; k++)
        while (priors->kinds[k] < k && !are_alike(priors, k, priors->kinds[k]))
            priors->kinds[k]++;
    return true;
}

double priors_log_symmetries(const struct priors *priors)
{
    int counts[MAX_STREAMS] = {0};
    double sum = 0;
    for (int k = 0; k < priors->space.problem->model.stream_count; k++)
        sum += log(++counts[priors->kinds[k]]);
    return sum;
}

#include "result/survey_result.h"

#include <inttypes.h>

#include "base/number.h"

struct heading {
    char text[160];
};

static struct heading heading_of(bool is_random, int start_count, uint64_t seed, int dimension)
{
    struct heading heading;
    (void)snprintf(heading.text, sizeof heading.text,
                   "starsift survey result 1\nstart %s\nstarts %d\nseed %" PRIu64 "\nvalues %d\n",
                   start_names[is_random], start_count, seed, dimension);
    return heading;
}

void survey_result_write(FILE *stream, const struct survey_fit *fit)
{
    const struct survey_request *request = &fit->request;
    double set[MAX_SURVEY_PARAMETERS];
    milky_way_set(&fit->galaxy, set);
    fputs(heading_of(request->random_start, request->start_count, request->seed,
                     fit->galaxy.dimension)
              .text,
          stream);
    for (int i = 0; i < fit->galaxy.dimension; i++)
        fprintf(stream, "%s\n", number_exact(set[i]).text);
    fprintf(stream, "fitness %s\nend\n", number_exact(fit->evaluation.fitness).text);
}

static bool read_numbers(struct text *text, const struct heading *heading, int dimension,
                         double *set, double *fitness, struct starsift_error *error)
{
    struct span line, due = span_of(heading->text);
    bool is_whole = true;
    while (!span_is_empty(due)) {
        struct span wanted = {due.start, span_find(due, '\n')};
        due.start = wanted.end + 1;
        if (!text_next_line(text, &line) || !spans_match(line, wanted))
            return fail(error, STARSIFT_REFUSED,
                        "%s: is for another job, as it lacks the line %.*s", text->place.path,
                        QUOTED(wanted));
    }
    for (int i = 0; i < dimension; i++)
        is_whole = is_whole && text_next_line(text, &line) && span_number(line, '.', &set[i]);
    return (is_whole && text_next_line(text, &line) && span_take(&line, "fitness ") &&
            span_number(line, '.', fitness) && text_next_line(text, &line) &&
            span_is(line, "end") && !text_next_content(text, &line)) ||
           fail(error, STARSIFT_REFUSED, "%s:%zu: is malformed or cut short", text->place.path,
                text->place.line);
}

// A set far outside the prior is no climb's end, and could make its evaluation long.
static bool is_plausible(const struct milky_way *galaxy)
{
    const double most_deviations = 30;
    double point[MAX_SURVEY_PARAMETERS];
    milky_way_point(galaxy, point);
    for (int i = 0; i < galaxy->dimension; i++) {
        const struct key *key = slot_key(galaxy, i);
        if (!(fabs(point[i] - (isnan(key->mean) ? 0 : key->mean)) <
              most_deviations * key->deviation + (isnan(key->mean) ? 720 : 0)))
            return false;
    }
    return true;
}

static bool recompute(const struct survey *survey, const struct milky_way *galaxy,
                      struct survey_evaluation *evaluation, struct starsift_error *error)
{
    const struct host host = {0};
    struct surveyor surveyor;
    bool done =
        surveyor_open(&surveyor, survey, &(struct settings){.backend = BACKEND_CPU, .threads = 1},
                      &host, false, error) &&
        survey_evaluate(&surveyor, galaxy, evaluation, NULL, error);
    surveyor_close(&surveyor);
    return done;
}

bool survey_result_audit(const char *path, const struct survey_input *input,
                         const struct order *order, struct checked_set *best,
                         struct starsift_error *error)
{
    struct milky_way galaxy = input->survey.galaxy;
    struct heading heading =
        heading_of(order->random_start, order->start_count, order->seed, galaxy.dimension);
    struct file_content content;
    struct text text;
    double claimed = 0;
    *best = (struct checked_set){FAILED_FITNESS, .inner_count = galaxy.dimension};
    if (!result_bytes_read(path, MAX_SURVEY_RESULT_BYTES, &content, error))
        return false;
    if (!text_take(&text, path, content, error))
        return fail(error, error->status == STARSIFT_BAD_INPUT ? STARSIFT_REFUSED : error->status,
                    "%s", error->message);
    bool read = read_numbers(&text, &heading, galaxy.dimension, best->values, &claimed, error);
    text_free(&text);
    if (!read)
        return false;
    milky_way_take_set(&galaxy, best->values);
    if (!is_plausible(&galaxy))
        return fail(error, STARSIFT_REFUSED, "%s: its set lies far outside the priors", path);
    struct survey_evaluation evaluation;
    if (!recompute(&input->survey, &galaxy, &evaluation, error))
        return false;
    // Rounding may put a star on an edge to either side of it, or refine another tile.
    double allowed = SURVEY_TOLERANCE + 3 / (double)survey_star_count(&input->survey);
    if (!evaluation.fault && !(fabs(claimed - evaluation.fitness) <= allowed))
        return fail(error, STARSIFT_REFUSED, "%s: claims the fitness %s, but its set has %s", path,
                    number_fixed(claimed, 9).text, number_fixed(evaluation.fitness, 9).text);
    best->fitness = evaluation.fault ? FAILED_FITNESS : evaluation.fitness;
    best->is_at_start = !order->random_start;
    for (int i = 0; i < galaxy.dimension; i++)
        best->is_at_start &= fabs(best->values[i] - input->sets[i]) <= 1e-12 * fabs(input->sets[i]);
    return true;
}

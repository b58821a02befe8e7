// A sample of a survey's posterior.
#include "base/number.h"
#include "report/survey.h"

void report_survey_sample(FILE *stream, const struct survey_sample *sample)
{
    const struct survey_fit *fit = sample->fit;
    bool has_converged = sample->ending == SAMPLE_CONVERGED;
    if (has_converged)
        fprintf(stream, "%-26s %11s %11s %11s\n", "", "median", "16%", "84%");
    for (int i = 0; has_converged && i < fit->galaxy.dimension; i++) {
        const struct summary *summary = &sample->summaries[i];
        const char *unit = slot_key(&fit->galaxy, i)->unit;
        fprintf(stream, "%-26s %11s %11s %11s%s%s\n", slot_name(&fit->galaxy, i).text,
                number_rounded(summary->median, 5).text, number_rounded(summary->lower, 5).text,
                number_rounded(summary->upper, 5).text, unit ? " " : "", unit ? unit : "");
    }
    fputs(has_converged ? "\n" : "", stream);
    describe_survey_stars(stream, fit->surveyor.survey);
    if (has_converged)
        fprintf(stream, "Evidence: ln Z = %s +/- %s\n", number_fixed(sample->log_evidence, 2).text,
                number_fixed(sample->log_evidence_error, 2).text);
    describe_goodness(stream, &fit->goodness, "degrees");
    fprintf(stream, "Draws:    %zu in %d chains; at worst %s effective, and R-hat %s\n",
            survey_sample_length(sample) * SURVEY_CHAINS, SURVEY_CHAINS,
            number_fixed(sample->fewest_draws, 0).text, number_fixed(sample->worst_r_hat, 3).text);
}

void report_survey_sample_json(FILE *stream, const struct survey_sample *sample,
                               const struct warning_log *warnings)
{
    static const struct {
        const char *key;
        size_t offset;
    } lists[] = {{"r_hat", offsetof(struct summary, r_hat)},
                 {"effective_draws", offsetof(struct summary, effective_draws)},
                 {"median", offsetof(struct summary, median)},
                 {"lower", offsetof(struct summary, lower)},
                 {"upper", offsetof(struct summary, upper)},
                 {"lower_95", offsetof(struct summary, wide_lower)},
                 {"upper_95", offsetof(struct summary, wide_upper)}};
    const struct survey_fit *fit = sample->fit;
    bool has_converged = sample->ending == SAMPLE_CONVERGED;
    struct json json = {.stream = stream};
    json_begin_object(&json, NULL);
    json_bool(&json, "converged", has_converged);
    json_string(&json, "ending", sample_ending_names[sample->ending]);
    describe_survey_json(&json, fit->surveyor.survey, &fit->galaxy);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        double values[MAX_SURVEY_PARAMETERS];
        for (int i = 0; i < fit->galaxy.dimension; i++) {
            memcpy(&values[i], (const char *)&sample->summaries[i] + lists[list].offset,
                   sizeof(double));
            values[i] = has_converged || list < 2 ? values[i] : NAN;
        }
        json_numbers(&json, lists[list].key, values, fit->galaxy.dimension);
    }
    json_number(&json, "log_evidence", sample->log_evidence);
    json_number(&json, "log_evidence_error", sample->log_evidence_error);
    describe_goodness_json(&json, &fit->goodness);
    json_integer(&json, "chains", SURVEY_CHAINS);
    json_integer(&json, "draw_count", (int64_t)(survey_sample_length(sample) * SURVEY_CHAINS));
    json_integer(&json, "evaluations", (int64_t)fit->landscape.evaluations);
    json_string(&json, "backend", backend_names[fit->surveyor.backends.settings.backend]);
    json_warnings(&json, warnings);
    json_end_object(&json);
}

void report_survey_draws(FILE *stream, const struct survey_sample *sample)
{
    const struct milky_way *galaxy = &sample->fit->galaxy;
    for (int i = 0; i < galaxy->dimension; i++)
        fprintf(stream, "%s,", slot_name(galaxy, i).text);
    fputs("log_likelihood,chain\n", stream);
    for (size_t chain = 0; chain < SURVEY_CHAINS; chain++)
        for (size_t index = 0; index < survey_sample_length(sample) && !ferror(stream); index++) {
            double row[MAX_SURVEY_PARAMETERS + 1];
            survey_sample_draw(sample, chain, index, row);
            for (int i = 0; i <= galaxy->dimension; i++)
                fprintf(stream, "%s,", number_rounded(row[i], 12).text);
            fprintf(stream, "%zu\n", chain + 1);
        }
}

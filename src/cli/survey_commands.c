// starsift info, run, simulate, separate and plot, for a survey.
#include <stdlib.h>

#include "cli/commands.h"
#include "plot/sky_picture.h"
#include "report/survey.h"
#include "survey/coverage.h"
#include "survey/mock.h"
#include "survey/survey_run.h"

bool survey_command_info(struct invocation *call, struct starsift_error *error)
{
    (void)error;
    struct milky_way galaxy;
    survey_input_galaxy(call->workunit.survey, 0, &galaxy);
    if (call->options->json)
        report_survey_json(stdout, &call->workunit.survey->survey, &galaxy, &warned);
    else
        report_survey(stdout, &call->workunit.survey->survey, &galaxy);
    return true;
}

// None of these has gradients enough for a GPU.
static bool with_surveyor(struct invocation *call,
                          bool (*work)(struct invocation *call, struct surveyor *surveyor,
                                       struct milky_way *galaxy, struct starsift_error *error),
                          struct starsift_error *error)
{
    struct surveyor surveyor;
    struct milky_way galaxy;
    survey_input_galaxy(call->workunit.survey, 0, &galaxy);
    bool done = surveyor_open(&surveyor, &call->workunit.survey->survey, &call->options->settings,
                              invocation_host(call), false, error) &&
                work(call, &surveyor, &galaxy, error);
    surveyor_close(&surveyor);
    return done;
}

static bool run(struct invocation *call, struct surveyor *surveyor, struct milky_way *galaxy,
                struct starsift_error *error)
{
    const struct survey_input *input = call->workunit.survey;
    if (call->options->verbose)
        report_survey(stderr, &input->survey, galaxy);
    struct survey_run work;
    bool done = survey_run_begin(&work, surveyor, input->sets, input->set_count, error);
    console_note_resumption(surveyor->fraction);
    done = done && survey_run_perform(&work, error);
    standalone_end(&call->standalone);
    for (size_t set = 0; done && set < input->set_count; set++)
        if (work.evaluations[set].fault)
            warn(&printed_warnings, "the fitness of set %zu is no likelihood, as %s", set + 1,
                 survey_fault_text(galaxy, &work.evaluations[set]).text);
    for (size_t set = 0; done && set < input->set_count; set++) {
        survey_input_galaxy(input, set, galaxy);
        if (call->options->json)
            report_survey_run_json(stdout, &input->survey, galaxy, &work.evaluations[set], &warned);
        else
            report_survey_run(stdout, &input->survey, galaxy, &work.evaluations[set]);
    }
    if (done)
        surveyor_settle(surveyor, &work.checkpoint, done = console_flush(error));
    free(work.evaluations);
    return done;
}

bool survey_command_run(struct invocation *call, struct starsift_error *error)
{
    const struct options *options = call->options;
    const char *flag = options->result_path    ? "--result"
                       : options->output_path  ? "-o"
                       : options->fitness_path ? "-t"
                                               : NULL;
    return invocation_refuse_flag(call, flag, error) && with_surveyor(call, run, error);
}

// With several tracers, the file's name gets each one's number before its ending.
static bool write_stars(struct invocation *call, int population, const struct star *stars,
                        struct starsift_error *error)
{
    const char *path = call->options->output_path,
               *dot = strrchr(path + path_directory_length(path), '.');
    char numbered[PATH_SIZE];
    if (call->workunit.survey->survey.population_count > 1) {
        int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
        if (snprintf(numbered, sizeof numbered, "%.*s-%d%s", stem, path, population + 1,
                     path + stem) >= PATH_SIZE)
            return fail(error, STARSIFT_CANNOT_WRITE, "%s: the name is too long", path);
        path = numbered;
    }
    call->destination_count = 0;
    struct destination *output = invocation_destination(call, path, error);
    FILE *stream = output ? destination_open(output, error) : NULL;
    if (!stream)
        return false;
    fputs("l,b,r_kpc\n", stream);
    for (int i = 0; i < call->options->count && !ferror(stream); i++)
        fprintf(stream, "%.11g,%.11g,%.11g\n", stars[i].l, stars[i].b, stars[i].r);
    return destination_commit(output, error);
}

static bool simulate(struct invocation *call, struct surveyor *surveyor, struct milky_way *galaxy,
                     struct starsift_error *error)
{
    const struct options *options = call->options;
    struct star *stars = allocate((size_t)options->count, sizeof *stars, error);
    bool done = stars != NULL;
    for (int i = 0; done && i < surveyor->survey->population_count; i++)
        done = (survey_mock(surveyor, galaxy, i, options->seed, (size_t)options->count, stars, NULL,
                            error) ||
                fail(error, error->status, "%s: cannot draw stars: %s",
                     options->source.parameter_path, error->message)) &&
               write_stars(call, i, stars, error);
    free(stars);
    return done;
}

bool survey_command_simulate(struct invocation *call, struct starsift_error *error)
{
    return with_surveyor(call, simulate, error);
}

static bool check_galaxy(const struct invocation *call, const struct milky_way *galaxy,
                         struct starsift_error *error)
{
    return milky_way_is_valid(galaxy) ||
           fail(error, STARSIFT_BAD_INPUT, "%s: a length or a density is not positive",
                call->options->source.parameter_path);
}

static bool check_same_columns(const struct survey_input *input, struct starsift_error *error)
{
    for (const struct star_file *at = input->files; at < input->files + input->file_count; at++) {
        const char *own = at->catalogue.cells, *first = input->files->catalogue.cells;
        bool are_same = at->catalogue.column_count == input->files->catalogue.column_count &&
                        !memcmp(at->catalogue.has_own, input->files->catalogue.has_own,
                                sizeof at->catalogue.has_own);
        for (int i = 0; are_same && i < at->catalogue.column_count; i++) {
            are_same = !strcmp(own, first);
            own = catalogue_next_cell(own);
            first = catalogue_next_cell(first);
        }
        if (!are_same)
            return fail(error, STARSIFT_BAD_INPUT,
                        "%s: has other columns than %s, so one table cannot hold both", at->path,
                        input->files->path);
    }
    return true;
}

static bool separate(struct invocation *call, struct surveyor *surveyor, struct milky_way *galaxy,
                     struct starsift_error *error)
{
    const struct survey_input *input = call->workunit.survey;
    struct destination *table = invocation_destination(call, call->options->table_path, error);
    bool done = table && check_galaxy(call, galaxy, error) && check_same_columns(input, error) &&
                destination_open(table, error);
    for (int i = 0; done && i < input->file_count; i++) {
        const struct star_file *file = &input->files[i];
        double *rows = allocate(file->list.count,
                                (size_t)milky_way_component_count(galaxy) * sizeof(double), error);
        done = rows && survey_memberships(surveyor, galaxy, file->population, file->field,
                                          file->list.stars, file->list.count, rows, error);
        if (done)
            csv_survey_memberships(destination_open(table, error), input, i, galaxy, rows);
        free(rows);
    }
    return done && destination_commit(table, error);
}

bool survey_command_separate(struct invocation *call, struct starsift_error *error)
{
    return with_surveyor(call, separate, error);
}

// What a fit refuses, a picture helps to look into.
static bool warn_of_empty_part(struct surveyor *surveyor, const struct mosaic *mosaic,
                               struct starsift_error *error)
{
    if (survey_check_coverage(surveyor, mosaic, error))
        return true;
    if (error->status == STARSIFT_BAD_INPUT)
        warn(&printed_warnings, "%s", error->message);
    return error->status == STARSIFT_BAD_INPUT;
}

static bool plot(struct invocation *call, struct surveyor *surveyor, struct milky_way *galaxy,
                 struct starsift_error *error)
{
    const struct options *options = call->options;
    struct mosaic mosaics[MAX_TRACERS] = {0};
    struct atlas atlases[MAX_TRACERS] = {0};
    bool done = invocation_destination(call, options->table_path, error) &&
                invocation_destination(call, options->picture_path, error) &&
                check_galaxy(call, galaxy, error);
    for (int i = 0; done && i < surveyor->survey->population_count; i++)
        done = mosaic_init(&mosaics[i], surveyor, i, error) &&
               warn_of_empty_part(surveyor, &mosaics[i], error) &&
               atlas_init(&atlases[i], surveyor, &mosaics[i], galaxy, error);
    for (struct destination *at = call->destinations; done && at < call->destinations + 2; at++) {
        FILE *stream = at->path ? destination_open(at, error) : NULL;
        if (stream && at == call->destinations)
            sky_table(stream, atlases, false);
        else if (stream)
            sky_picture(stream, atlases, galaxy, options->title);
        done = !at->path || (stream && destination_commit(at, error));
    }
    for (int i = 0; i < MAX_TRACERS; i++) {
        atlas_free(&atlases[i]);
        mosaic_free(&mosaics[i]);
    }
    return done;
}

bool survey_command_plot(struct invocation *call, struct starsift_error *error)
{
    return invocation_refuse_flag(call, call->options->cell_size > 0 ? "--cell-size" : NULL,
                                  error) &&
           with_surveyor(call, plot, error);
}

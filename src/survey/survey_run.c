#include "survey/survey_run.h"

enum { CHECKPOINT_VERSION = 1 };

static bool transfer(struct archive *archive, struct survey_evaluation *evaluation, int components)
{
    archive_transfer(archive, &evaluation->log_likelihood, 1);
    archive_transfer(archive, &evaluation->integral_error, 1);
    archive_transfer(archive, evaluation->stars, components);
    return archive_transfer_finite(archive, &evaluation->fitness, 1) &&
           archive_transfer_count(archive, &evaluation->fault, SURVEY_TOO_THIN + components - 2);
}

static void write_state(struct archive *archive, const void *state)
{
    const struct survey_run *run = state;
    archive_write_field(archive, "survey_run", CHECKPOINT_VERSION);
    archive_write_field(archive, "finished_sets", (long)run->done);
    for (size_t i = 0; i < run->done; i++)
        (void)transfer(archive, &run->evaluations[i],
                       milky_way_component_count(&run->surveyor->survey->galaxy));
}

static const char *read_state(struct archive *archive, void *state)
{
    struct survey_run *run = state;
    if (archive_read_field(archive, "survey_run") != CHECKPOINT_VERSION)
        return "it is of another version";
    long done = archive_read_field(archive, "finished_sets");
    bool is_sound = done >= 0 && (size_t)done <= run->count;
    for (long i = 0; is_sound && i < done; i++)
        is_sound = transfer(archive, &run->evaluations[i],
                            milky_way_component_count(&run->surveyor->survey->galaxy));
    if (!is_sound || !archive_is_at_end(archive))
        return "its numbers do not fit its header";
    run->done = (size_t)done;
    return NULL;
}

bool survey_run_begin(struct survey_run *run, struct surveyor *surveyor, const double *sets,
                      size_t count, struct starsift_error *error)
{
    const struct milky_way *galaxy = &surveyor->survey->galaxy;
    *run = (struct survey_run){surveyor,
                               {.writer = write_state, read_state, run},
                               sets,
                               count,
                               .evaluations = allocate(count, sizeof *run->evaluations, error)};
    if (!run->evaluations)
        return false;
    (void)surveyor_resume(surveyor, &run->checkpoint, "run", sets,
                          count * (size_t)galaxy->dimension);
    surveyor->fraction = (double)run->done / (double)count;
    return true;
}

bool survey_run_perform(struct survey_run *run, struct starsift_error *error)
{
    struct milky_way galaxy = run->surveyor->survey->galaxy;
    for (; run->done < run->count; run->done++) {
        run->surveyor->fraction = (double)run->done / (double)run->count;
        milky_way_take_set(&galaxy, run->sets + run->done * (size_t)galaxy.dimension);
        if (!survey_evaluate(run->surveyor, &galaxy, &run->evaluations[run->done], NULL, error))
            return false;
    }
    return true;
}

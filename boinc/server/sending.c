#include "boinc/server/sending.h"

#include <inttypes.h>
#include <string.h>

#include "boinc/server/stored_file.h"
#include "boinc/server/task.h"
#include "report/number.h"
#include "result/result_file.h"

// BOINC's unit: 200 credits for a day at 1e9 operations a second.
static const double credit_per_flop = 200 / (86400 * 1e9);

// The client aborts a task after the bound divided by its processor's speed. That of a GPU is the
// card's peak, which can be hundreds of times what it reaches in double precision.
static const double flops_bound_factor = 1000;

// With room for the CUDA runtime, and for a table of the stars in each of four threads.
static const double base_memory_bytes = 256e6, memory_bytes_per_star = 600;
static const double base_disk_bytes = 50e6; // the program's libraries, and a search's checkpoints

struct shipment {
    const struct campaign *campaign;
    const struct workunit *workunit;
    struct staged_file parameters, stars; // which all its jobs share
};

struct command_line {
    char text[160];
};

// By the logical names of templates/starsift_in.
static struct command_line command_line(const struct task *task)
{
    struct order order = task_order(task);
    struct command_line line = {"-s stars.txt --sets sets.txt --gpu-likelihood"};
    if (order.kind == KIND_SEARCH)
        snprintf(line.text, sizeof line.text,
                 "fit -s stars.txt --sets sets.txt --start %s --starts %d --seed %" PRIu64,
                 start_names[order.random_start], order.start_count, order.seed);
    return line;
}

static double result_bytes(const struct shipment *shipment, const struct task *task)
{
    return (double)result_file_max_bytes(shipment->workunit, (size_t)task->size);
}

static double memory_bytes(const struct shipment *shipment, const struct task *task)
{
    return base_memory_bytes + memory_bytes_per_star * (double)shipment->workunit->star_count +
           2 * result_bytes(shipment, task);
}

// A bundle's sets, three checkpoints and two copies of its result file are each under that size.
static double disk_bytes(const struct shipment *shipment, const struct task *task)
{
    return base_disk_bytes + (double)shipment->stars.size + 6 * result_bytes(shipment, task);
}

static bool create_job(const struct shipment *shipment, const struct task *task, const char *name,
                       const struct staged_file *sets, struct starsift_error *error)
{
    struct command_line line = command_line(task);
    struct number_text flops = number_rounded(task->flops, 4),
                       flops_bound = number_rounded(flops_bound_factor * task->flops, 4),
                       credit = number_rounded(credit_per_flop * task->flops, 4),
                       memory = number_fixed(memory_bytes(shipment, task), 0),
                       disk = number_fixed(disk_bytes(shipment, task), 0);
    // clang-format off
    const char *words[] = {
        "create_work",
        "--appname", task->application,
        "--wu_name", name,
        "--wu_template", "templates/starsift_in",
        "--result_template", "templates/starsift_out",
        "--command_line", line.text,
        "--min_quorum", "1",
        "--target_nresults", "1",
        "--max_error_results", "6",
        "--max_total_results", "12",
        "--max_success_results", "6",
        "--delay_bound", "259200", // three days
        "--rsc_fpops_est", flops.text,
        "--rsc_fpops_bound", flops_bound.text,
        "--rsc_memory_bound", memory.text,
        "--rsc_disk_bound", disk.text,
        "--credit", credit.text,
        shipment->parameters.name, shipment->stars.name, sets->name,
        NULL,
    };
    // clang-format on

    // If we were killed just after making the job, MariaDB refuses a second of that name.
    struct program_output output;
    return project_run(&shipment->campaign->database->project, words, &output, error) ||
           strstr(output.text, "Duplicate entry");
}

// BOINC deletes a job's sets when it is over, so each job has a copy of its own.
static bool send_task(const struct shipment *shipment, int64_t id, struct starsift_error *error)
{
    struct database *database = shipment->campaign->database;
    struct task task;
    if (!task_numbered(database, id, &task, error))
        return false;
    struct job_name name = job_name(&task);
    struct staged_file sets;
    return stored_file_stage(database, task.set_file, name.text, "_sets.txt", &sets, error) &&
           create_job(shipment, &task, name.text, &sets, error) &&
           EXECUTE(database, error,
                   "UPDATE task SET state = 'out' WHERE id = ? AND state = 'unsent'", integer(id));
}

// A star file's name follows from its content, so hosts keep one copy for all campaigns.
static bool stage_shared_files(struct shipment *shipment, struct starsift_error *error)
{
    const struct campaign *campaign = shipment->campaign;
    return stored_file_stage(campaign->database, campaign->workunit_file, NULL, "_workunit.lua",
                             &shipment->parameters, error) &&
           stored_file_stage(campaign->database, campaign->star_file, NULL, "_stars.txt",
                             &shipment->stars, error);
}

// The first after `id`, or else 0. The + has SQLite walk on from there, and not sort them all.
static bool next_unsent(const struct campaign *campaign, int64_t *id, struct starsift_error *error)
{
    struct query query =
        QUERY(campaign->database,
              "SELECT id FROM task WHERE id > ?2 AND +campaign = ?1 AND state = 'unsent'"
              " AND NOT (SELECT stopped FROM campaign WHERE id = ?1) ORDER BY id LIMIT 1",
              integer(campaign->id), integer(*id));
    *id = 0;
    return query_run(query, id, error);
}

bool send_tasks(const struct campaign *campaign, const struct workunit *workunit,
                int64_t *sent_count, struct starsift_error *error)
{
    struct shipment shipment = {.campaign = campaign, .workunit = workunit};
    int64_t id = 0;
    bool going = query_run(QUERY(campaign->database,
                                 "SELECT min(id) FROM task WHERE campaign = ? AND state = 'unsent'",
                                 integer(campaign->id)),
                           &id, error) &&
                 (!id || stage_shared_files(&shipment, error));
    for (*sent_count = 0; going && id; ++*sent_count)
        going = send_task(&shipment, id, error) && next_unsent(campaign, &id, error);
    return going || fail(error, error->status,
                         "%s; submit --searches 0 sends the tasks that are left", error->message);
}

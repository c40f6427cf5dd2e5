#include "app/driver.h"
#include "app/announce.h"
#include "app/balance.h"
#include "app/run.h"
#include "base/clock.h"
#include <string.h>

/* The input's name less its folder and ending, or else the workload's. */
static Status find_stem(Task *task, const char **stem) {
    *stem = task->workload->name;
    if (!task->job.path) return OK;
    const char *slash = strrchr(task->job.path, '/'), *name = slash ? slash + 1 : task->job.path,
               *dot = strrchr(name, '.');
    return pool_print(&task->job.pool, stem, "%.*s",
                      (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name)), name);
}

static Status save_input(const Options *options, const Task *task, Comm *world) {
    if (world->rank == 0) TRY(folder_check_file(options->save_input, options->overwrite, &task->job));
    TRY(comm_agree(world, OK));
    TRY(task_save_input(task, world, options->save_input));
    job_print_warnings(&task->job);
    log_info("Saved the job as %s.", options->save_input);
    return OK;
}

static Status check(const Task *task, Comm *world) {
    TRY(comm_agree(world, task_validate(task, world)));
    job_print_warnings(&task->job);
    log_info("The parameters and arrays are valid.");
    return OK;
}

/* The ranks with a share run the job, and the first of them speaks. The others wait in the last agreement. */
static Status run_on_working_ranks(Run *run, const Options *options) {
    Roster *roster = run->roster;
    double *shares = NULL;
    TRY(POOL_ALLOCATE(&roster->pool, shares, roster->world->size));
    for (int r = 0, working = 0; r < roster->world->size; ++r)
        if (roster->members[r].share > 0) shares[working++] = roster->members[r].share;
    Comm working;
    TRY(comm_open_part(roster->world, roster->members[roster->world->rank].share > 0, &working));
    if (!working.size) return OK;
    log_configure(working.rank == 0 ? options->log_level : LOG_SILENT);
    Status status = team_open(&run->team, &working, &roster->device, shares, run->linked);
    run->team.adapts = !options->even && working.size > 1;
    for (int r = 0; r < roster->world->size; ++r)
        run->team.adapts &= roster->members[r].share == 0 || !roster->members[r].on_gpu;
    if (status == OK) status = run_job(run);
    status = comm_agree(&working, status);
    team_close(&run->team);
    comm_close(&working);
    return status;
}

static Status drive(const Options *options, Comm *world, Run *run) {
    Task *task = run->task;
    TRY(task_open(task, options));
    TRY(find_stem(task, &run->choice.stem));
    TRY(roster_open(run->roster, options, world));
    TRY(task_resolve(task, &run->roster->device));
    task->plan.disk = folder_free_bytes(&run->choice);
    double start = clock_now();
    TRY(task_plan(task, run->roster));
    run->timing.seconds[PHASE_FILES] = clock_now() - start; /* planning is mostly passes over the input */
    if (options->action == ACTION_SAVE_INPUT) return save_input(options, task, world);

    if (world->rank == 0) TRY(folder_check(&run->choice, &task->job));
    TRY(balance_ranks(run->roster, options, task->workload, task->self, &task->plan));
    TRY(roster_choose_link(run->roster, options->transport, &run->linked));
    TRY(announce_plan(run->roster, task->workload, &task->plan, run->linked));
    TRY(plan_check_disk(&task->plan));
    return options->action == ACTION_CHECK ? check(task, world) : run_on_working_ranks(run, options);
}

Status driver_run(const Options *options, Comm *world, double start) {
    Task task = {0};
    Roster roster = {0};
    Run run = {.task = &task,
               .roster = &roster,
               .choice = {.given = options->output, .overwrite = options->overwrite},
               .timing = {.start = start}};
    Status status = drive(options, world, &run);
    roster_close(&roster);
    job_close(&task.job);
    return status;
}

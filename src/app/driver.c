#include "app/driver.h"
#include "app/announce.h"
#include "app/balance.h"
#include "app/cleanup.h"
#include "app/resume.h"
#include "app/watchdog.h"
#include "base/clock.h"
#include "io/folder/earlier.h"
#include <omp.h>
#include <string.h>

/* The input's name less its folder and ending, or else the workload's. */
static Status find_stem(Task *task, const char *input, const char **stem) {
    *stem = task->workload->name;
    if (!input) return OK;
    const char *slash = strrchr(input, '/'), *name = slash ? slash + 1 : input, *dot = strrchr(name, '.');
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
static Status run_on_working_ranks(Run *run) {
    const Options *options = run->options;
    Roster *roster = run->roster;
    double *shares = NULL;
    TRY(POOL_ALLOCATE(&roster->pool, shares, roster->world->size));
    for (int r = 0, working = 0; r < roster->world->size; ++r)
        if (roster->members[r].share > 0) shares[working++] = roster->members[r].share;
    Comm working;
    TRY(comm_open_part(roster->world, roster->members[roster->world->rank].share > 0, &working));
    if (!working.size) return OK;
    log_configure(working.rank == 0 ? options->log_level : LOG_SILENT);
    Status status = team_open(&run->team, &working, &roster->device, shares);
    if (status == OK && run->linked) status = roster_join_link(&run->team, options->transport, &run->linked);
    run->team.adapts = !options->even && working.size > 1;
    for (int r = 0; r < roster->world->size; ++r)
        run->team.adapts &= roster->members[r].share == 0 || !roster->members[r].on_gpu;
    if (status == OK) status = run_job(run);
    status = comm_agree(&working, status);
    bool watched = status == FAILED && run->linked && options->owns_process;
    if (watched) watchdog_set(status_message());
    team_close(&run->team);
    if (watched) watchdog_set(NULL);
    comm_close(&working);
    log_configure(roster->world->rank == 0 ? options->log_level : LOG_SILENT);
    return status;
}

static Status plan(Run *run, Comm *world, const char *gpu_fault) {
    Task *task = run->task;
    TRY(task_open(task, run->options));
    TRY(find_stem(task, run->options->input, &run->folder->stem));
    TRY(roster_open(run->roster, run->options, world, gpu_fault));
    omp_set_num_threads(run->roster->device.threads);
    TRY(task_resolve(task, &run->roster->device));
    if (world->rank == 0) task->plan.disk = folder_free_bytes(run->folder);
    TRY(comm_broadcast(world, &task->plan.disk, sizeof task->plan.disk, 0));
    double start = clock_now();
    TRY(task_plan(task, run->roster));
    run->timing.seconds[PHASE_FILES] = clock_now() - start; /* planning is mostly passes over the input */
    return identity_begin(&run->identity, task->workload, &task->plan);
}

static Status divide(Run *run) {
    const Task *task = run->task;
    TRY(balance_ranks(run->roster, run->options, task->workload, task->self, &task->plan));
    TRY(roster_choose_link(run->roster, run->options->transport, &run->linked));
    TRY(announce_plan(run->roster, task, run->linked));
    return plan_check_disk(&task->plan);
}

static Status check_folder(Run *run, Comm *world) {
    if (run->options->resume) TRY(run_identify(run, world));
    return comm_agree(world, world->rank == 0 ? cleanup_check(run) : OK);
}

static Status attempt(Run *run, Comm *world, const char *gpu_fault) {
    const Options *options = run->options;
    Folder *folder = run->folder;
    bool first = !folder->claimed, finished = false;
    TRY(plan(run, world, gpu_fault));
    if (options->action == ACTION_SAVE_INPUT) return save_input(options, run->task, world);
    if (world->rank == 0 && first) TRY(folder_check(folder, &run->task->job));
    if (options->action == ACTION_CHECK) {
        TRY(check_folder(run, world));
        TRY(divide(run));
        return check(run->task, world);
    }
    if (first) TRY(folder_claim(folder, world));
    if (first && world->rank == 0) TRY(earlier_mend(folder));
    if (options->resume || folder->ours) TRY(resume_find(run, &finished));
    if (first) TRY(check_folder(run, world));
    if (run->resumes) TRY(resume_take_up(run, &finished));
    if (finished) {
        log_info("The job has finished already.");
        return world->rank == 0 ? cleanup_finish(folder) : OK;
    }
    TRY(divide(run));
    return run_on_working_ranks(run);
}

/* What lasts from one attempt to the next. */
typedef struct {
    Options options;
    Folder folder;
    double start;
    Outcome *outcome;
    char gpu_fault[MESSAGE_LIMIT]; /* why this rank gave its GPU up, or empty */
} Campaign;

/* Each attempt has communicators of its own, since a failure's verdict sticks. Another is worth making if a
 * GPU failed that its rank can do without. */
static Status attempt_afresh(Campaign *campaign, Comm *world, bool *again) {
    Comm comm;
    Task task = {0};
    Roster roster = {0};
    Run run = {&campaign->options, &task, &roster, &campaign->folder, .timing = {.start = campaign->start}};
    comm_open(&comm, world->data);
    Status status = comm_agree(&comm, attempt(&run, &comm, campaign->gpu_fault));
    const char *fault = status == FAILED ? device_fault(&roster.device) : NULL;
    if (roster.device.backend) campaign->outcome->backend = roster.device.backend->name;
    campaign->outcome->seconds = run.timing.seconds[PHASE_COMPUTE];
    if (fault) snprintf(campaign->gpu_fault, sizeof campaign->gpu_fault, "%s", fault);
    enum { FAULT, INSISTS, OURS, FLAGS };
    bool flags[FLAGS] = {fault, fault && campaign->options.choice == BACKEND_CUDA, campaign->folder.ours};
    identity_close(&run.identity);
    job_close(&run.origin);
    job_close(&task.job);
    roster_close(&roster);
    comm_close(&comm);
    TRY(comm_reduce(world, flags, FLAGS, MPI_C_BOOL, MPI_LOR));
    campaign->folder.ours = flags[OURS];
    *again = flags[FAULT] && !flags[INSISTS];
    return status;
}

/* A job that has not finished says where the output is that it was to replace. */
static Status leave(Folder *folder, Comm *world, Status status) {
    char message[MESSAGE_LIMIT];
    snprintf(message, sizeof message, "%s", status_message());
    Path earlier = folder->locked && folder->ours && status != OK ? earlier_list(folder) : (Path){""};
    if (*earlier.path)
        text_append(message, sizeof message, ". The earlier output is kept in %s", earlier.path);
    folder_release(folder);
    TRY(comm_broadcast(world, message, sizeof message, 0));
    return status == OK ? OK : FAIL(status, "%s", message);
}

Status driver_run(const Options *options, Comm *world, double start, Outcome *outcome) {
    Campaign campaign = {*options,
                         {options->output, .overwrite = options->overwrite, .resume = options->resume},
                         start,
                         outcome};
    bool again = false;
    Status status = attempt_afresh(&campaign, world, &again);
    while (again) {
        char cause[MESSAGE_LIMIT];
        snprintf(cause, sizeof cause, "%s", status_message());
        if (options->transport == TRANSPORT_NCCL) campaign.options.transport = TRANSPORT_AUTO;
        status = attempt_afresh(&campaign, world, &again);
        if (status == BAD_INPUT)
            status = FAIL(FAILED, "%s; and without that GPU, %s", cause, status_message());
    }
    if (campaign.folder.claimed && (status == OK || status == STOPPED))
        outcome->folder = campaign.folder.path;
    return leave(&campaign.folder, world, status);
}

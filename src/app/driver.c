#include "app/driver.h"
#include "app/run.h"
#include "base/clock.h"
#include "io/folder/earlier.h"
#include "simulation/report.h"
#include "simulation/setup.h"
#include <math.h>
#include <string.h>

/* Of a slow disk, in bytes a second, for a guess at the first checkpoint's cost. */
static const double disk_rate = 5e8;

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

/* A long job's input may be gone by its first checkpoint. A short one's checksum is taken as it is read. */
static Status note_arrays(Run *run) {
    Task *task = run->task;
    if (task->workload->stepping || task->workload->streaming->solve || isfinite(run->options->max_walltime))
        return identity_finish(run, run_comm(run));
    for (int k = 0; !run->identified && task->workload->fields[k].name; ++k)
        TRY(POOL_ALLOCATE(&task->job.pool, task->arrays[k].digest, 1));
    return OK;
}

static Status run_on_team(Simulation *simulation, void *context) {
    Run *run = context;
    const FieldSet *state = run->task->plan.state;
    double before = simulation->timing.seconds[PHASE_FILES];
    Span span = span_begin(simulation, "checksums");
    TRY(span_end(simulation, span, PHASE_FILES, note_arrays(run)));
    TRY(simulation_load(simulation));
    double state_bytes = state ? (double)state->total * state->record_bytes : 0, now = clock_now();
    double guess = fmax(simulation->timing.seconds[PHASE_FILES] - before, state_bytes / disk_rate);
    run->watch = (Watch){
        .last_checkpoint = now, .last_point = now, .last_look = -INFINITY, .checkpoint_seconds = guess};
    TRY(state ? run_steps(run) : run_batches(run));
    if (run_comm(run)->rank == 0) TRY(cleanup_finish(run->folder));
    return report_table(simulation);
}

static Status plan(Run *run, Comm *world) {
    Simulation *simulation = run->simulation;
    TRY(simulation_open_job(simulation, &run->options->job));
    TRY(find_stem(run->task, run->options->job.input, &run->folder->stem));
    if (world->rank == 0) simulation->resources.disk = folder_free_bytes(run->folder);
    TRY(comm_broadcast(world, &simulation->resources.disk, sizeof simulation->resources.disk, 0));
    TRY(simulation_plan(simulation));
    return identity_begin(run);
}

static Status check_folder(Run *run, Comm *world) {
    if (run->options->resume) TRY(identity_finish(run, world));
    return comm_agree(world, world->rank == 0 ? cleanup_check(run) : OK);
}

static Status check(Run *run, Comm *world) {
    TRY(check_folder(run, world));
    TRY(simulation_divide(run->simulation));
    TRY(comm_agree(world, task_validate(run->task, world)));
    job_print_warnings(&run->task->job);
    log_info("The parameters and arrays are valid.");
    return OK;
}

static Status act(Run *run, Comm *world) {
    const Options *options = run->options;
    Folder *folder = run->folder;
    bool first = !folder->claimed, finished = false;
    /* Only the ranks that worked in an earlier attempt know. */
    TRY(comm_reduce(world, &folder->ours, 1, MPI_C_BOOL, MPI_LOR));
    TRY(plan(run, world));
    if (options->action == ACTION_SAVE_INPUT) return save_input(options, run->task, world);
    if (world->rank == 0 && first) TRY(folder_check(folder, &run->task->job));
    if (options->action == ACTION_CHECK) return check(run, world);
    if (first) TRY(folder_claim(folder, world));
    if (first && world->rank == 0) TRY(earlier_mend(folder));
    if (options->resume || folder->ours) TRY(resume_find(run, &finished));
    if (first) TRY(check_folder(run, world));
    if (run->resumes) TRY(resume_take_up(run, &finished));
    if (finished) {
        log_info("The job has finished already.");
        return world->rank == 0 ? cleanup_finish(folder) : OK;
    }
    TRY(simulation_divide(run->simulation));
    return simulation_on_team(run->simulation, run_on_team, run);
}

/* Each attempt looks for a checkpoint, so that recovering from a failed GPU and --resume are one path. */
static Status attempt(Simulation *simulation, void *given) {
    Run run = *(const Run *)given;
    Status status = act(&run, simulation->world);
    pool_clear(&run.pool);
    job_close(&run.origin);
    return status;
}

/* A job that has not finished says where the output is that it was to replace. */
static Status leave(Folder *folder, Comm *world, Status status) {
    char message[MESSAGE_LIMIT];
    snprintf(message, sizeof message, "%s", status_message());
    TRY(comm_reduce(world, &folder->ours, 1, MPI_C_BOOL, MPI_LOR));
    Path earlier = folder->locked && folder->ours && status != OK ? earlier_list(folder) : (Path){""};
    if (*earlier.path)
        text_append(message, sizeof message, ". The earlier output is kept in %s", earlier.path);
    folder_release(folder);
    TRY(comm_broadcast(world, message, sizeof message, 0));
    return status == OK ? OK : FAIL(status, "%s", message);
}

static Status run_on(Machine *machine, const Options *options, double start, const Monitor *caller,
                     Outcome *outcome) {
    Folder folder = {.given = options->output, .overwrite = options->overwrite, .resume = options->resume};
    Simulation simulation = {
        .placement = {.machine = machine, .settings = options->settings, .start = start}};
    Run run = {.options = options,
               .simulation = &simulation,
               .task = &simulation.task,
               .folder = &folder,
               .caller = caller};
    Status status = simulation_attempt(&simulation, attempt, &run);
    outcome->backend = simulation.device.backend->name;
    outcome->seconds = simulation.timing.seconds[PHASE_COMPUTE];
    simulation_close(&simulation);
    if (folder.claimed && (status == OK || status == STOPPED)) outcome->folder = folder.path;
    return leave(&folder, &machine->world, status);
}

Status driver_run(const Options *options, MPI_Comm ranks, double start, const Monitor *caller,
                  Outcome *outcome) {
    Machine machine;
    *outcome = (Outcome){0};
    Status status = machine_open(&machine, &options->settings, ranks);
    if (status == OK) status = run_on(&machine, options, start, caller, outcome);
    machine_close(&machine);
    return status;
}

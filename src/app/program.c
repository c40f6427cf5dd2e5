#include "app/program.h"
#include "app/driver.h"
#include "app/help.h"
#include "app/launcher.h"
#include "app/watch.h"
#include "base/clock.h"
#include "io/hdf5/hdf5.h"
#include "simulation/setup.h"
#include <signal.h>
#include <stdlib.h>

static Status show_info(Simulation *simulation, UNUSED void *options) {
    TRY(simulation_survey(simulation, true));
    if (simulation->world->rank == 0) help_info(simulation);
    return OK;
}

/* An agent model adds rows to the tables, so with assignments the job is opened as far as that. */
static Status show_help(Simulation *simulation, void *options) {
    const JobSource *source = &((const Options *)options)->job;
    Task *task = &simulation->task;
    TRY(job_open(&task->job, NULL, source->assignments, source->assignment_count));
    task->job.only_help = true;
    const Entry *named = job_find(&task->job, "workload");
    if (source->input || named)
        TRY(workload_find(source->input ? source->input : named->text, &task->workload));
    if (task->workload && source->assignment_count) TRY(task_extend(task, &simulation->device));
    if (simulation->world->rank == 0) task->workload ? help_workload(task->workload) : help_general();
    return OK;
}

/* Only a model's help needs a GPU. */
static Status show(Options options, Comm *world) {
    Machine machine;
    if (options.action == ACTION_HELP && !options.job.assignment_count)
        options.settings.backend = BACKEND_CPU;
    Simulation simulation = {.placement = {.machine = &machine, .settings = options.settings}};
    Status status = machine_open(&machine, &options.settings, world->data);
    if (status == OK)
        status =
            simulation_attempt(&simulation, options.action == ACTION_HELP ? show_help : show_info, &options);
    simulation_close(&simulation);
    machine_close(&machine);
    return status;
}

static Status run_job(const Options *options, Comm *world, double start) {
    Outcome outcome;
    Status status = driver_run(options, world->data, start, NULL, &outcome);
    if (world->rank == 0 && *outcome.folder.path) puts(outcome.folder.path);
    return status == STOPPED
               ? FAIL(STOPPED, "%s. Go on with -o %s --resume", status_message(), outcome.folder.path)
               : status;
}

static Status act(const Options *options, Comm *world, double start) {
    if (options->action != ACTION_RUN) watch_release_signals();
    if (options->action < ACTION_HELP) TRY(launcher_check(world));
    switch (options->action) {
    case ACTION_VERSION:
        return world->rank == 0 && puts("simgpu-mpi " SIMGPU_VERSION) < 0 ? FAIL(FAILED, "cannot print") : OK;
    case ACTION_HELP:
    case ACTION_INFO: return show(*options, world);
    default: return run_job(options, world, start);
    }
}

int simgpu_main(int argc, char **argv) {
    double start = clock_now();
    watch_catch_signals();
    /* Started without mpirun, Open MPI would otherwise launch a daemon that we never use. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
    /* A limit on file size should be an error that we can explain. */
    signal(SIGXFSZ, SIG_IGN);
    hdf5_start();
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    comm_allow_abort();
    Comm world;
    comm_open(&world, MPI_COMM_WORLD);

    Options options;
    Status status = comm_agree(&world, options_parse(&options, argc, argv));
    options.settings.owns_process = true;
    log_configure(options.log_level);
    log_speak(world.rank == 0);
    if (status == OK) status = act(&options, &world, start);
    status = comm_agree(&world, status);
    if (status == STOPPED)
        log_info("%s", status_message());
    else if (status != OK && world.rank == 0)
        log_error("%s", status_message());
    fflush(stdout);

    /* mpirun ends every rank once one exits with a failure, so none may leave before the message is out. */
    MPI_Barrier(MPI_COMM_WORLD);
    comm_close(&world);
    MPI_Finalize();
    return (int)status;
}

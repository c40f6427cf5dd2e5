#include "app/program.h"
#include "app/driver.h"
#include "app/help.h"
#include "app/launcher.h"
#include "app/task.h"
#include "app/watch.h"
#include "base/clock.h"
#include "io/hdf5/hdf5.h"
#include <signal.h>
#include <stdlib.h>

static Status show_info(const Options *options, Comm *world) {
    Roster roster;
    Status status = roster_open(&roster, options, world, "");
    if (status == OK && world->rank == 0) help_info(&roster);
    roster_close(&roster);
    return status;
}

/* An agent model adds rows to the tables, so with assignments the job is opened as far as that. */
static Status describe_job(const Options *options, Comm *world, Task *task, Roster *roster) {
    TRY(job_open(&task->job, NULL, options->assignments, options->assignment_count));
    task->job.only_help = true;
    const Entry *named = job_find(&task->job, "workload");
    if (!options->input && !named) {
        if (world->rank == 0) help_general();
        return OK;
    }
    TRY(workload_find(options->input ? options->input : named->text, &task->workload));
    if (task->workload->describe && options->assignment_count) {
        TRY(roster_open(roster, options, world, ""));
        TRY(task_extend(task, &roster->device));
    }
    if (world->rank == 0) help_workload(task->workload);
    return OK;
}

static Status show_help(const Options *options, Comm *world) {
    Task task = {0};
    Roster roster = {0};
    Status status = describe_job(options, world, &task, &roster);
    job_close(&task.job);
    roster_close(&roster);
    return status;
}

static Status run_job(const Options *options, Comm *world, double start) {
    Outcome outcome = {0};
    Status status = driver_run(options, world, start, &outcome);
    if (world->rank == 0 && *outcome.folder.path) puts(outcome.folder.path);
    return status == STOPPED
               ? FAIL(STOPPED, "%s. Go on with -o %s --resume", status_message(), outcome.folder.path)
               : status;
}

static Status act(const Options *options, Comm *world, double start) {
    if (options->action != ACTION_RUN) watch_release_signals();
    if (options->action < ACTION_HELP) TRY(launcher_check(world));
    switch (options->action) {
    case ACTION_HELP: return show_help(options, world);
    case ACTION_VERSION:
        return world->rank == 0 && puts("simgpu-mpi " SIMGPU_VERSION) < 0 ? FAIL(FAILED, "cannot print") : OK;
    case ACTION_INFO: return show_info(options, world);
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
    options.owns_process = true;
    log_configure(world.rank == 0 ? options.log_level : LOG_SILENT);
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

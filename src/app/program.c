#include "app/program.h"
#include "app/crash.h"
#include "app/driver.h"
#include "app/run.h"
#include "base/clock.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first that is set decides, since mpirun's processes may inherit srun's. An allocation's SLURM_NTASKS
 * says nothing about this process. */
static const struct {
    const char *size, *rank;
} launchers[] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                 {"PMI_SIZE", "PMI_RANK"},
                 {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"},
                 {"PALS_LOCAL_SIZE", "PALS_RANKID"},
                 {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

/* Under another library's launcher, each process takes itself for a whole job. This refuses that. */
static Status check_launcher(const Comm *world) {
    size_t k = 0, count = sizeof launchers / sizeof *launchers;
    while (k < count && !getenv(launchers[k].size)) ++k;
    bool in_a_shell = k + 1 == count && getenv("SLURM_PTY_PORT"); /* of srun --pty or salloc */
    if (world->size > 1 || k == count || in_a_shell || number_in(launchers[k].size) < 2) return OK;
    /* The launcher ends all when one fails, so the others let the first speak. */
    if (number_in(launchers[k].rank) > 0) {
        sleep(2);
        exit(BAD_INPUT);
    }
    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    MPI_Get_library_version(library, &(int){0});
    return FAIL(BAD_INPUT,
                "the launcher started %ld processes (%s), but MPI sees only this one, so each would run the "
                "whole job; use the mpirun of %.*s, or srun with an --mpi that it supports. If they are "
                "meant to be separate jobs, unset that variable",
                number_in(launchers[k].size), launchers[k].size, (int)strcspn(library, ",\n"), library);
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
    if (options->action < ACTION_HELP) TRY(check_launcher(world));
    switch (options->action) {
    case ACTION_VERSION:
        return world->rank == 0 && puts("simgpu-mpi " SIMGPU_VERSION) < 0 ? FAIL(FAILED, "cannot print") : OK;
    case ACTION_HELP:
    case ACTION_INFO: return help_show(*options, world);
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
    crash_catch();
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

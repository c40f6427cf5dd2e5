#include "app/launcher.h"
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

Status launcher_check(const Comm *world) {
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

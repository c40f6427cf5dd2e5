#include "library/live/start.h"
#include "comm/comm.h"
#include <stdlib.h>

/* A rank that fails alone must not wait for the others; the launcher then ends them. */
static void finish_mpi(int status, UNUSED void *unused) {
    int ended = 0;
    MPI_Finalized(&ended);
    if (!ended && !status) MPI_Finalize();
}

bool library_start_mpi(void) {
    int started = 0, ended = 0, provided = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started || ended) return !ended;
    /* Started without mpirun, Open MPI would otherwise launch a daemon that we never use. */
    static const char isolated[] = "OMPI_MCA_ess_singleton_isolated";
    bool own = !getenv(isolated);
    if (own) setenv(isolated, "1", false);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    if (own) unsetenv(isolated);
    on_exit(finish_mpi, NULL);
    return true;
}

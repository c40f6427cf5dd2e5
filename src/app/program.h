#pragma once

/* The whole of simgpu-mpi, from MPI_Init to MPI_Finalize. Returns the exit status. */
__attribute__((visibility("default"))) int simgpu_main(int argc, char **argv);

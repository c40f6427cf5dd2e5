/* Starting MPI for a program that has not. */
#pragma once
#include <stdbool.h>

/* False once MPI has been finalised. */
bool library_start_mpi(void);

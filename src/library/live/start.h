/* Starting MPI for a program that has not. */
#pragma once
#include "base/status.h"
#include <stdbool.h>

/* False once MPI has been finalised. */
COLLECTIVE bool library_start_mpi(void);

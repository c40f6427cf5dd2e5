/* Exact sums over all ranks. */
#pragma once
#include "comm/comm.h"
#include "math/exact.h"

/* Adds up `count` sums in host memory over the ranks, and rounds each once. Collective. */
static inline Status exact_totals(Comm *comm, ExactSum *sums, int count, double *totals) {
    TRY(comm_reduce(comm, sums, count * (int)(sizeof *sums / sizeof(int64_t)), MPI_INT64_T, MPI_SUM));
    for (int k = 0; k < count; ++k) totals[k] = exact_value(&sums[k]);
    return OK;
}

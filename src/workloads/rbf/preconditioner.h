/* An approximate inverse of a system that is in the tree's order. The true one is a sum over the points of u
 * uᵀ, where u is a point's cardinal function among those before it, over the root of its own weight. Here the
 * first few hundred terms are an exact solve, and each later u is taken on the nearest earlier points alone.
 */
#pragma once
#include "workloads/rbf/dense.h"
#include "workloads/rbf/local.h"

typedef struct {
    const System *system;
    int pitch;
    Slice rows;    /* this rank's later points */
    int32_t *sets; /* [rows.count, pitch], on the host like the weights */
    double *weights;
    int32_t *coarse_rows;
    System coarse;
    Dense coarse_solver;
    double *coarse_vectors;
} Preconditioner;

/* The memory of a rank with this share, where `scratch_bytes` may go to the local solves' scratch. */
double preconditioner_bytes(const Centres *centres, int columns, double share, double scratch_bytes);
/* The team owns the memory. */
Status preconditioner_create(Preconditioner *self, const System *system, const Tree *tree,
                             const RbfConfig *config, double scratch_bytes);
/* Collective. */
Status preconditioner_apply(const Preconditioner *self, const double *residual, double *out);

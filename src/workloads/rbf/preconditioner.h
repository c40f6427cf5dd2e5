/* An approximate inverse of a system that is in the tree's order. The true one is a sum over the points of u
 * uᵀ, where u is a point's cardinal function among those before it, over the root of its own weight. Here the
 * first few hundred terms are an exact solve, and each later u is taken on the nearest earlier points alone.
 */
#pragma once
#include "workloads/rbf/dense.h"
#include "workloads/rbf/local.h"

typedef struct {
    const System *system;
    LocalSizes sizes;
    RadialLocal local;
    Slice rows;    /* this rank's later points */
    int32_t *sets; /* [rows.count, pitch], on the host like the weights */
    double *weights;
    int32_t *coarse_rows;
    System coarse;
    Dense coarse_solver;
    double *coarse_vectors;
} Preconditioner;

/* `scratch_bytes` may go to the local solves. The team owns the memory. */
LOCAL Status preconditioner_allocate(Preconditioner *self, const System *system, double scratch_bytes);
LOCAL Status preconditioner_build(Preconditioner *self, const Tree *tree, const RbfConfig *config);
COLLECTIVE Status preconditioner_apply(const Preconditioner *self, const double *residual, double *out);

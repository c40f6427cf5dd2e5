/* An approximate inverse of a system in the tree's order (Faul, Goodsell and Powell 2005). The true one is
 * Σ u uᵀ, where u is a point's cardinal function among the points before it, over the root of its own weight.
 * Here the first few hundred terms are an exact solve, and each later u uses only the nearest such points. */
#pragma once
#include "workloads/rbf/dense.h"
#include "workloads/rbf/local.h"

typedef struct {
    const System *system;
    LocalSizes sizes;
    RadialLocal local;
    int64_t first_later; /* the points before it are solved exactly */
    Slice rows;          /* this rank's later points */
    int32_t *sets;       /* [rows.count, pitch], on the host like the weights */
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

/* The preconditioner: an approximate inverse among the weights with Pᵀ w = 0 (Faul, Goodsell and Powell
 * 2005). The true one is Σ u uᵀ, where u is a point's cardinal function among the points before it, over the
 * root of its own weight. Here the points go from coarse to fine. The first few hundred terms are an exact
 * solve, and each later u uses only the nearest such points. */
#pragma once
#include "workloads/rbf/split/coarse.h"
#include "workloads/rbf/split/neighbours.h"

/* The team owns its memory, and it must stay where it is. */
typedef struct {
    Neighbours neighbours;
    Coarse coarse;
    SparseRows rows;
    int64_t *limbs; /* of this rank's places */
    Halo halo;
    Buffer vector, limbs_at_hand;
} Cardinals;

LOCAL Status cardinals_allocate(Cardinals *self, const Cloud *cloud, const RbfConfig *config,
                                double scratch_bytes);
COLLECTIVE Status cardinals_find(Cardinals *self, Cloud *cloud, const RbfConfig *config);
COLLECTIVE Status cardinals_apply(Cardinals *self, Cloud *cloud, const double *vector, double *out);

/* A k-d tree that is also an order of the points from coarse to fine: each node holds the point nearest the
 * middle of its cell, and nodes are numbered level by level. See TreePlane. */
#pragma once
#include "workloads/rbf/samples.h"

typedef struct {
    int32_t *rows; /* [count]: the sample in each node */
    TreePlane *planes;
} Tree;

/* All of it is host memory, which the pool owns. */
Status tree_build(Tree *tree, Pool *pool, const Samples *samples, int threads);

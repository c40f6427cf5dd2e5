/* A k-d tree (Bentley 1975) that also orders the points from coarse to fine: each node holds the point
 * nearest the middle of its cell, and nodes are numbered level by level. See TreePlane. */
#pragma once
#include "workloads/rbf/samples.h"

typedef struct {
    int32_t *rows; /* [count]: the sample in each node */
    TreePlane *planes;
    int32_t *unplaced; /* [count], while it is built */
} Tree;

/* All of it is host memory. */
LOCAL Status tree_allocate(Tree *tree, Device *device, int64_t count);
LOCAL void tree_build(const Tree *tree, const Samples *samples, int threads);

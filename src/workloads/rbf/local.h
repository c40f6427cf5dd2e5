/* A k-d tree (Bentley 1975) that also orders the points from coarse to fine: each node holds the point
 * nearest the middle of its cell, and nodes are numbered level by level. See TreePlane.
 *
 * With it, each query's neighbours are found and solved on. The system must then be in the tree's order. */
#pragma once
#include "workloads/rbf/system.h"

typedef struct {
    int32_t *rows; /* [count]: the sample in each node */
    TreePlane *planes;
    int32_t *unplaced; /* [count], while it is built */
} Tree;

/* All of it is host memory. */
LOCAL Status tree_allocate(Tree *tree, Device *device, int64_t count);
LOCAL void tree_build(const Tree *tree, const Samples *samples, int threads);

/* Set the search's size and pitch first, and the columns of values, or 0 for cardinal functions. It has room
 * for `capacity` queries, and as many work slots as the device can use, or as fit in `scratch_bytes`. The
 * team owns the memory. */
LOCAL Status local_allocate(RadialLocal *work, const System *system, int64_t capacity, double scratch_bytes);
LOCAL Status local_load(RadialLocal *work, const System *system, const Tree *tree);
LOCAL void local_run(RadialLocal *work, const System *system, Queries queries, int64_t first);

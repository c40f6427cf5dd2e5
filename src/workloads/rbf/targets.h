/* Where a job estimates: at its queries, on its grid, or nowhere. */
#pragma once
#include "workloads/rbf/samples.h"

typedef struct {
    Array places; /* [m, d] */
    int rank;     /* of a result for one column */
    int64_t shape[ARRAY_RANK_LIMIT];
    const RbfConfig *grid; /* or NULL */
} Targets;

/* Finds their number. A grid's nodes can be read only after targets_bound. */
LOCAL Status targets_open(Targets *targets, RbfConfig *config, Job *job, Inputs *inputs);
LOCAL void targets_bound(RbfConfig *config, const Samples *samples);

LOCAL double grid_node(const RbfConfig *config, int axis, int64_t node);

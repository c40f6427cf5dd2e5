/* Where a job's points, values and queries come from, and which way round they lie. */
#pragma once
#include "workloads/rbf/config.h"

typedef struct {
    Array *arrays;               /* the job's; an earlier fit adds its weights and polynomial */
    Field specs[RBF_ARRAYS + 1]; /* with their true columns */
    int dimensions, columns;
    double earlier_residual;
    Array targets; /* [m, d], where to estimate: the queries, the nodes of a grid, or nowhere */
} Inputs;

/* With `fit`, this also takes over the earlier job's kernel. Reads no values. */
COLLECTIVE Status inputs_open(Inputs *inputs, RbfConfig *config, Job *job, Array *arrays);
/* A grid's nodes can be read only once the config has its bounds. */
LOCAL Status inputs_find_targets(Inputs *inputs, RbfConfig *config, Job *job);
LOCAL double grid_node(const RbfConfig *config, int axis, int64_t node);

/* Whether an earlier fit's weights serve as they are. */
static inline bool inputs_have_weights(const Inputs *inputs, const RbfConfig *config) {
    return array_given(&inputs->arrays[RBF_WEIGHTS]) && !config->with_variance;
}

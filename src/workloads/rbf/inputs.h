/* Where a job's points, values and queries come from, and which way round they lie. */
#pragma once
#include "workloads/rbf/config.h"

typedef struct {
    Array *arrays;           /* the job's; an earlier fit adds its weights and polynomial */
    Field specs[RBF_ARRAYS]; /* with their true columns */
    int dimensions, columns;
    double earlier_residual;
} Inputs;

/* With `fit`, this also takes over the earlier job's kernel. Reads no values. */
LOCAL Status inputs_open(Inputs *inputs, RbfConfig *config, Job *job, Array *arrays);

/* Whether an earlier fit's weights serve as they are. */
static inline bool inputs_have_weights(const Inputs *inputs, const RbfConfig *config) {
    return array_given(&inputs->arrays[RBF_WEIGHTS]) && !config->with_variance;
}

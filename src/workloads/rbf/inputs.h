/* Where a job's points, values and queries come from, and which way round they lie. */
#pragma once
#include "workloads/rbf/config.h"

typedef struct {
    Array *arrays;               /* the job's; an earlier fit adds its weights and polynomial */
    Field specs[RBF_ARRAYS + 1]; /* with their true columns */
    int dimensions, columns, drifts;
    Array targets; /* [m, d], where to estimate: the queries, the nodes of a grid, or nowhere */
} Inputs;

/* With `fit`, this also takes over the earlier job's kernel. Reads no values. */
COLLECTIVE Status inputs_open(Inputs *inputs, RbfConfig *config, Job *job, Array *arrays);

/* grid.c. The first comes before the points are read, and the second once their `bounds` are known. */
LOCAL Status grid_check(Inputs *inputs, RbfConfig *config, Job *job);
LOCAL Status grid_lay(Inputs *inputs, RbfConfig *config, const double *bounds);
LOCAL double grid_node(const RbfConfig *config, int axis, int64_t node);

/* kriging/model.c. The second settles the smoothing of any job, and the third follows once the sill, range
 * and nugget are known. */
LOCAL Status geometry_settle(RbfConfig *config, const Inputs *inputs);
LOCAL Status kriging_settle(RbfConfig *config, Job *job, const Inputs *inputs);
LOCAL void kriging_apply(RbfConfig *config);
LOCAL Status kriging_tabulate_matern(RbfConfig *config, Pool *pool);
/* The error for a latitude beyond a pole. */
LOCAL Status geometry_refuse(const char *origin, int64_t row);

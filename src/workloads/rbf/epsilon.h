/* Choosing epsilon by Rippa's rule: leaving a point out misses it by its weight over its cardinal function's
 * own. */
#pragma once
#include "workloads/rbf/dense.h"

enum { PATCH_COUNT = 8 };

typedef struct {
    double tolerance; /* of a candidate's residual */
    bool iterative;   /* the fit will be, and so cannot take a kernel that is much wider than the points'
                         spacing */
} EpsilonRule;

/* Finds the best for some systems together, each with its solver. The ranks share the candidates.
 */
COLLECTIVE Status epsilon_choose(System *systems, Dense *solvers, int count, EpsilonRule rule,
                                 double *epsilon);

/* Where a dense fit of all is not made, patches stand for the samples: the nearest to each of
 * PATCH_COUNT points, as many as the patch has room for. */
LOCAL Status epsilon_patch(Samples *patch, Pool *pool, const Samples *samples, int which);

/* Choosing epsilon by leave-one-out error. At a point, that error is the point's weight over its weight in
 * its own cardinal function (Rippa 1999). */
#pragma once
#include "workloads/rbf/dense.h"

enum { PATCH_COUNT = 8 };

/* Finds the best for some systems together, each with its solver. The ranks share the candidates. A fit that
 * will be `iterative` cannot take a kernel that is much wider than the points' spacing. */
COLLECTIVE Status epsilon_choose(System *systems, Dense *solvers, int count, double tolerance, bool iterative,
                                 double *epsilon);

/* Where a dense fit of all is not made, patches stand for the samples: the nearest to each of
 * PATCH_COUNT points, as many as the patch has room for. */
LOCAL Status epsilon_patch(Samples *patch, Pool *pool, const Samples *samples, int which);

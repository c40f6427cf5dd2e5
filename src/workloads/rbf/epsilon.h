/* Choosing epsilon by Rippa's rule: leaving a point out misses it by its weight over its cardinal function's
 * own. */
#pragma once
#include "workloads/rbf/dense.h"

/* Sets the system's epsilon to the best of those that fit within `tolerance`. The ranks share the candidates.
 * Collective. */
Status epsilon_choose(System *system, Dense *dense, double tolerance);

/* The `count` samples nearest a middling one, which stand for all where a dense fit of all is not made. */
Status epsilon_patch(Samples *patch, Pool *pool, const Samples *samples, int64_t count);

/* Choosing which way a job is fitted, and how a rank spends its memory on that. */
#pragma once
#include "workloads/rbf/estimator.h"

/* Settles `solver`. */
COLLECTIVE Status method_choose(Method *method, RbfConfig *config, const Inputs *inputs,
                                const Samples *samples, int64_t queries);

/* Allocates a fit and its estimator within the budget. The team owns the memory. */
LOCAL Status method_allocate(const Method *method, Fit *fit, Estimator *estimator, Team *team);

/* For a caller that keeps a fitted job open, and brings its own queries. */
#pragma once
#include "workloads/rbf/estimator.h"

/* The estimator in the workload's `self`. */
LOCAL Estimator *rbf_estimator(void *state);

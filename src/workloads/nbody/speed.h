/* A trial of a device's speed at gravity, for balancing. */
#pragma once
#include "workloads/workload.h"

/* As a workload's `measure`, in interactions of the direct sum. */
LOCAL Status nbody_measure(const void *state, const Plan *plan, Team *alone, double *speed);

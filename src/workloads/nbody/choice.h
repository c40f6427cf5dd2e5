/* Settling how a job's bodies are stepped. */
#pragma once
#include "workloads/nbody/system.h"

/* Chooses the system's forces and integrator, and with those its fields and the defaults that depend on them.
 * The system must have its masses. A job that takes no steps and names no integrator is left with none. */
LOCAL Status choice_settle(BodySystem *system, Job *job, const Array *arrays, Plan *plan);

/* Unless the job gives a method. It adds that to `chosen`, as an integrator's `settle` does. */
LOCAL void choice_prefer_tree(NbodyConfig *config, const Job *job, Label *chosen);

/* Inputs of which each rank gives only some rows. They go to the ranks that are about to read them, so that
 * none holds the whole. */
#pragma once
#include "library/live/live.h"
#include "library/numbers.h"

/* Makes an array whose numbers are this rank's rows one of the simulation's parts. */
COLLECTIVE Status parts_add(simgpu_simulation *self, Array *array);
/* These precede the plan, and the load. The rows lie in the call's scratch. */
COLLECTIVE Status parts_for_plan(simgpu_simulation *self);
COLLECTIVE Status parts_for_load(simgpu_simulation *self);

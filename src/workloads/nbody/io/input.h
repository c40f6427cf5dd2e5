/* Where the bodies come from. */
#pragma once
#include "workloads/nbody/config.h"

/* Leaves each input array of every job given and equally long, and sets the plan's items. */
COLLECTIVE Status input_open(NbodyConfig *config, Job *job, Array *arrays, const Resources *given,
                             Plan *plan);

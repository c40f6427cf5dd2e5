/* Ewald's sum, for method=direct in a periodic box and as the reference of the tree there. */
#pragma once
#include "workloads/nbody/system.h"

extern const Force ewald_force;

/* It leaves out terms of about exp(−depth²), for a depth of up to 5.2. The team owns the memory. */
LOCAL Status waves_allocate(Waves *waves, const BodySystem *system, double depth);
LOCAL int64_t waves_words(const Waves *waves);
/* Gives every rank the sums over all bodies. */
COLLECTIVE Status waves_sum(Waves *waves, const BodySystem *system);

#pragma once
#include "workloads/nbody/integrators/hermite/group.h"

/* Moves a pair along its orbit, of any eccentricity, for a time of 0 or more. */
LOCAL void kepler_advance(Group *pair, double G, double time);

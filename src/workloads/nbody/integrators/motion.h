/* Kicks and drifts for the leapfrogs, in open space, in a box and in one that expands. There, a step turns
 * the stored velocities √a dx/dt into a² dx/dt and back. Parts of a step are given as fractions of it. */
#pragma once
#include "workloads/nbody/system.h"

/* NaN unless the run is comoving. */
LOCAL double motion_scale(const BodySystem *system, Steps step, double at);
/* What multiplies the acceleration in a kick. */
LOCAL double motion_kick(const BodySystem *system, Steps step, double start, double length);

/* Also gives the law the softening of its end. Set the system's `keeps_order` first. */
LOCAL void motion_drift(BodySystem *system, Steps step, double start, double length);
LOCAL void motion_begin(const BodySystem *system, Steps step);
LOCAL void motion_end(const BodySystem *system, Steps step);

/* Puts every body inside the box, if there is one. */
LOCAL void motion_wrap(const BodySystem *system);

/* A group's inner motion under the tides of its neighbours, and what it does to them in return. */
#pragma once
#include "workloads/nbody/integrators/hermite/group.h"

/* What a body gains in place and velocity, because the group is no point. */
typedef struct {
    double x[3], v[3];
} Nudge;

/* Bodies are as they are at the end of the time, and follow their Taylor series back from there. */
typedef struct {
    const GravityLaw *law;
    const Neighbour *centre;
    int count;
    Neighbour perturbers[NEIGHBOUR_LIMIT];
    double time;      /* above 0 */
    double slow_down; /* 1 or more: the orbits take so many times as long, under the same tides */
    Nudge nudges[NEIGHBOUR_LIMIT + 1]; /* the perturbers', and then the centre's */
} Tides;

/* Returns false if the steps did not converge. */
LOCAL bool regularised_advance(Group *group, Tides *tides);

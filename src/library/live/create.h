/* Making a live simulation from its job. */
#pragma once
#include "library/live/live.h"

/* As work for live_call, whose context is the simulation: plans and loads it. */
COLLECTIVE Status live_build(Simulation *simulation, void *given);

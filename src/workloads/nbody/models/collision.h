/* Two disc galaxies of mass ½ on a parabolic orbit. Each has a halo (type 1), a disc (2) and a bulge (3). */
#pragma once
#include "math/philox.h"
#include "workloads/nbody/models/models.h"

/* The fewest bodies that give every part one. */
enum { COLLISION_LEAST = 16 };

LOCAL void collision_body(int64_t count, int64_t index, Draws *draws, bool with_velocity, ModelBody *body);

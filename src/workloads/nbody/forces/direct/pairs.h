/* Direct summation across ranks. Sources are all-gathered, the ranks share the triangle of their pairs, and
 * the exact sums go back to the owners. A tracer never leaves its owner. */
#pragma once
#include "workloads/nbody/forces/direct/tile_shares.h"
#include "workloads/nbody/system.h"

typedef struct {
    GravityProblem problem;
    Slice *sources, *words; /* for each rank: its sources, and their sums */
    TileShares shares;
    bool adapts;
} Pairs;

/* As a Force's hooks. */
COLLECTIVE Status pairs_allocate(Pairs *self, BodySystem *system);
COLLECTIVE Status pairs_load(Pairs *self, BodySystem *system);
COLLECTIVE Status pairs_add(Pairs *self, BodySystem *system, unsigned wanted, bool adds);
/* Runs a sliver of an evaluation. */
COLLECTIVE Status pairs_warm_up(const Pairs *self, BodySystem *system);

/* Direct summation across ranks. Each rank gets the sources of its block of the triangle of pairs, and sends
 * the exact sums back to their owners. A tracer never leaves its owner, which gets all the sources. */
#pragma once
#include "workloads/nbody/forces/direct/tile_shares.h"
#include "workloads/nbody/system.h"

typedef struct {
    GravityProblem problem;
    TileShares shares;
    RowsSurvey masses;
    Slice *sources, *outlines;                  /* every rank's */
    Slice *to[BLOCK_SIDES], *from[BLOCK_SIDES]; /* of the trades that are under way */
    Buffer *inbox;                              /* for sums */
    bool sliver;                                /* only one tile of each kind is computed */
} Pairs;

/* As a Force's hooks. */
COLLECTIVE Status pairs_allocate(Pairs *self, BodySystem *system);
COLLECTIVE Status pairs_load(Pairs *self, BodySystem *system);
COLLECTIVE Status pairs_add(Pairs *self, BodySystem *system, unsigned wanted, bool adds);
/* Runs a sliver of an evaluation. */
COLLECTIVE Status pairs_warm_up(const Pairs *self, BodySystem *system);

/* Space cut into one box a rank by recursive bisection (Berger and Bokhari 1987), so that each has its share
 * of the cost. Boxes, unlike stretches of a curve, keep rows of cells and of grids whole. No bit depends on
 * them. */
#pragma once
#include "engine/fields.h"

typedef struct {
    Team *team;
    TileMap map;   /* its arrays are the device's */
    TileCut *cuts; /* [ranks], on the host like the next */
    CellBox *tiles;
    double place_cost; /* beside AGENT_COST */
    bool uploaded;

    int64_t age, next_review; /* in sorts */
    double tolerated;         /* the costliest rank over its share; NaN until it is known for these cuts */
    int64_t *load, *host_load;
    Buffer crowds;
} Tiling;

/* It starts cut by volume. The team owns the memory. */
LOCAL Status tiling_create(Tiling *self, Team *team, const CellGrid *lattice, int fine, double place_cost,
                           int64_t rows);
/* Starts again on another lattice, unless that is the same. */
LOCAL void tiling_follow(Tiling *self, const CellGrid *lattice);
/* Now and then, weighs the agents and cuts anew if they have become uneven. `neighbours` has their cells, or
 * no dimensions. Afterwards the map is ready for kernels. */
COLLECTIVE Status tiling_review(Tiling *self, const FieldSet *agents, const CellGrid *neighbours,
                                bool *changed);

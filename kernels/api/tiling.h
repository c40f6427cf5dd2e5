/* Space cut into one box a rank, by recursive bisection. */
#pragma once
#include "api/model.h"

/* Ranks first … end − 1 are parted by cuts[(first + end) / 2]: the lower ones have from `low` to `at` on that
 * axis, and the others from there to `high`. */
typedef struct {
    int axis, low, at, high;
} TileCut;

/* Tiles are made of places, of which a cell of the lattice has `fine` along each axis. An agent's neighbours
 * are within `reach` places of it. */
typedef struct {
    CellGrid lattice;
    int fine, reach[3], ranks;
    CellBox own;
    const TileCut *cuts;
    const CellBox *tiles;
} TileMap;

/* A place's depth is its distance from its tile's edge, in these parts of the reach; −1 outside. */
enum { DEPTH_A_REACH = 16, ANY_DEPTH = 1 << 20 };

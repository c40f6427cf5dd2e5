/* The triangle of pairs, cut into square tiles whose size follows from the number of bodies alone. Tiles are
 * numbered column by column, each column from the top down to the diagonal. */
#pragma once
#include "math/portable.h"

enum { TILE_SIDE_LIMIT = 2048 };

/* The first body of a tile's rows and of its columns; row ≤ column. */
typedef struct {
    int64_t row, column;
} Tile;

/* Large enough that adding a tile's sums costs little, and small enough to leave many tiles to share. */
FORMULA int tile_side(int64_t bodies) {
    return bodies <= 2048 ? 256 : bodies <= 16384 ? 512 : bodies <= 131072 ? 1024 : TILE_SIDE_LIMIT;
}

FORMULA int64_t tile_count(int64_t bodies) {
    int64_t columns = divide_up(bodies, tile_side(bodies));
    return columns * (columns + 1) / 2;
}

FORMULA Tile tile_at(int64_t index, int side) {
    int64_t column = (int64_t)((sqrtf(8 * (float)index + 1) - 1) / 2);
    while (column * (column + 1) / 2 > index) --column;
    while ((column + 1) * (column + 2) / 2 <= index) ++column;
    Tile tile = {(index - column * (column + 1) / 2) * side, column * side};
    return tile;
}

/* The triangle of pairs, cut into square tiles whose size follows from the number of bodies alone. Tiles are
 * numbered column by column, each column from the top down to the diagonal. */
#pragma once
#include "api/gravity.h"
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

FORMULA Tile tile_at(int64_t index, int side) {
    int64_t column = (int64_t)((sqrtf(8 * (float)index + 1) - 1) / 2);
    while (column * (column + 1) / 2 > index) --column;
    while ((column + 1) * (column + 2) / 2 <= index) ++column;
    Tile tile = {(index - column * (column + 1) / 2) * side, column * side};
    return tile;
}

FORMULA Tile tile_of(const Tiles *tiles, int64_t index, int side) {
    if (!tiles->runs) {
        Tile tile = tile_at(index, side),
             moved = {tile.row + tiles->corner * side, tile.column + tiles->corner * side};
        return moved;
    }
    const TileRun *run = tiles->runs;
    for (int64_t count = tiles->run_count; count > 1; count -= count / 2)
        if (run[count / 2].first <= index) run += count / 2;
    Tile tile = {(int64_t)run->row * side, (run->column + index - run->first) * side};
    return tile;
}

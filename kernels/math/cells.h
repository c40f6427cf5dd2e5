/* Where agents lie in memory and in the grid of cells. */
#pragma once
#include "api/model.h"
#include "math/portable.h"

FORMULA char *agent_column(RecordColumns columns, int64_t offset) {
    return columns.base + offset * columns.capacity;
}

/* Agents outside an open box share its edge spans. */
FORMULA int span_along(const CellGrid *grid, int axis, double position) {
    double place = position * grid->per_length[axis] + grid->first_span[axis];
    return place >= grid->spans[axis] ? grid->spans[axis] - 1 : place > 0 ? (int)place : 0;
}

FORMULA int cell_of_span(const CellGrid *grid, int axis, int span) {
    return span < grid->cells[axis] ? span : span % grid->cells[axis];
}

/* A cell's index among those that this rank holds on that axis; their number or more if it does not hold it.
 */
FORMULA int cell_held(const CellGrid *grid, int axis, int cell) {
    int index = cell - grid->held.low[axis];
    return index >= 0 ? index : index + grid->cells[axis];
}

FORMULA int64_t tile_volume(const CellBox *tile) {
    return (int64_t)tile->size[0] * tile->size[1] * tile->size[2];
}

/* The most cells of a search, so that they do not far outnumber the agents. */
FORMULA double most_cells(int64_t population) {
    return fmin(ldexp(4.0, ilogb((double)larger(population, 128))), 0x1p28);
}

FORMULA double most_cells_along(const double *spans, int dimensions, int64_t population) {
    double most = most_cells(population);
    for (double limit = most;; limit = floor(limit * 0.9)) {
        double total = 1;
        for (int d = 0; d < dimensions; ++d) total *= fmin(spans[d], limit);
        if (total <= most) return limit;
    }
}

/* A little over the radius, so that rounding cannot hide a neighbour two spans away. */
FORMULA double span_width(double radius, const double *box, int periodic, Precision precision) {
    double longest = fmax(box[0], fmax(box[1], box[2]));
    return radius * (1 + 0x1p-20) + (periodic ? longest * (precision == F32 ? 0x1p-23 : 0x1p-30) : 0);
}

/* A mark is a rough position: a byte an axis, which wraps round every three spans. So the bytes' differences
 * are small for all neighbours, and for few others within two spans. */
enum { MARKS_A_SPAN = 84 };
FORMULA uint32_t mark_along(double marks, int axis) {
    return (uint32_t)((int64_t)floor(marks) & 255) << 8 * axis;
}

/* The grid follows from the search and the population alone, so neighbours come in one order on any split. */
FORMULA CellGrid cells_for(int dimensions, double width, const double *box, int periodic,
                           int64_t population) {
    CellGrid grid = {dimensions, {1, 1, 1}, {1, 1, 1}};
    double spans[3] = {1, 1, 1};
    for (int d = 0; d < dimensions; ++d)
        spans[d] = fmax(periodic >> d & 1 ? floor(box[d] / width) : ceil(box[d] / width), 1.0);
    double limit = most_cells_along(spans, dimensions, population);
    for (int d = 0; d < dimensions; ++d) {
        /* A periodic axis is a whole number of folds. A folded open one goes on far beyond the box, both
         * ways. */
        double folds = ceil(spans[d] / limit);
        bool closed = periodic >> d & 1, endless = !closed && folds > 1;
        grid.wraps[d] = closed || endless;
        grid.cells[d] = (int)(endless ? limit : floor(spans[d] / folds));
        grid.spans[d] = endless ? INT32_MAX : grid.cells[d] * (int)folds;
        grid.per_length[d] = closed ? grid.spans[d] / box[d] : 1 / width;
        grid.first_span[d] = endless ? 0x1p30 : 0;
    }
    for (int d = 0; d < 3; ++d) grid.held.size[d] = grid.cells[d];
    grid.marks_a_length = MARKS_A_SPAN / width;
    return grid;
}

/* How far out agents can be, in lengths of a move or a radius. There, numbers are 1/256 of that length apart,
 * so that rounding is about 1e-3 of it. */
FORMULA double lengths_within_digits(Precision precision) {
    return precision == F32 ? 0x1p15 : 0x1p44;
}

/* Keys are often cell numbers or ids in a row, so their bits are mixed. */
FORMULA uint64_t key_hash(uint64_t key) {
    key = (key ^ key >> 31) * UINT64_C(0x9E3779B97F4A7C15);
    return (key ^ key >> 29) * UINT64_C(0xD2511F53CD9E8D57);
}

/* One of so many slots, which are fewer than 2³². */
FORMULA int64_t key_slot(uint64_t key, int64_t slots) {
    return (int64_t)((key_hash(key) >> 32) * (uint64_t)slots >> 32);
}

/* A key's rank says nothing of its slot there. */
FORMULA int key_rank(uint64_t key, int ranks) {
    return (int)key_slot(key ^ 0x5555, ranks);
}

/* Reals in a row of `packed`. */
FORMULA int packed_width(int dimensions) {
    return dimensions == 3 ? 4 : dimensions;
}

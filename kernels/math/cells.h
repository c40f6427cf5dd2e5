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

FORMULA int cell_layers(const CellGrid *grid) {
    return grid->cells[grid->dimensions - 1];
}

/* A layer's index among those that this rank holds; `layers` or more if it does not hold it. */
FORMULA int cell_local_layer(const CellGrid *grid, int layer) {
    return layer >= grid->first_layer ? layer - grid->first_layer
                                      : layer - grid->first_layer + cell_layers(grid);
}

FORMULA int cells_in_layer(const CellGrid *grid) {
    return (grid->dimensions > 1 ? grid->cells[0] : 1) * (grid->dimensions > 2 ? grid->cells[1] : 1);
}

/* Reals in a row of `packed`. */
FORMULA int packed_width(int dimensions) {
    return dimensions == 3 ? 4 : dimensions;
}

/* Cell lists over ranks (Hockney and Eastwood 1981). Each row goes to the rank that owns its layer of cells,
 * with a copy to the owners of the layers beside it, and every rank sorts what it then has by cell and id. */
#pragma once
#include "engine/fields.h"
#include "engine/route.h"

/* A search for neighbours among the rows of a set with ROWS_BY_ID. */
typedef struct {
    double radius;
    const double *box;
    bool periodic;
    /* How its layers are cut among the ranks: [ranks + 1], and how many there were, so many sorts ago. */
    int32_t *cuts, *device_cuts;
    int layers, age;
} Search;

typedef struct {
    Route route;
    int64_t *load, *host_load;
    Buffer cell, arrival, ids, packed, cell_count, cell_start, scratch;
} Cells;

/* The grid follows from the search and the number of rows alone, so neighbours come in one order on any
 * split. */
LOCAL CellGrid cells_grid(const RecordLayout *layout, const Search *search, int64_t total);

/* Call it for each search, with the rows that a rank is expected to own. It allows for rows that start on any
 * rank, and are spread evenly. Buffers grow later if they must. */
LOCAL Status cells_allocate(Cells *self, FieldSet *set, Search *search, int64_t rows);

/* Leaves the rows in `set->now`, and gives their grid and cells, and which of them are this rank's own. */
COLLECTIVE Status cells_sort(Cells *self, FieldSet *set, Search *search, AgentSort *sort, Slice *own);

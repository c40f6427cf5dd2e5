/* Cell lists over ranks (Hockney and Eastwood 1981). Each row goes to the rank whose tile it is in, with a
 * copy to those within the radius, and every rank sorts what it then has by cell and id. A rank that has a
 * large interior sorts that first, and can work on it while the copies travel. */
#pragma once
#include "engine/route.h"
#include "engine/tiling.h"

/* A search for neighbours among the rows of a set with ROWS_BY_ID. With no radius, rows only go to their
 * tiles. */
typedef struct {
    double radius, box[3];
    int periodic;   /* a bit for each axis */
    Tiling *tiling; /* that of a model's grids, or else NULL for one of its own */
} Search;

/* Some of a rank's own rows, with the cells that hold all their neighbours. */
typedef struct {
    int64_t count;
    const int32_t *rows; /* or NULL for the first */
    CellGrid grid;
    const int32_t *cell_start;
    const void *packed;
    const uint32_t *marks;
} CellPart;

typedef struct {
    Route route;
    int64_t *notes, *host_notes;
    Buffer cell, arrival, ids, packed, marks, cell_count, scratch, cell_start[2], rows[2];
    AgentSort sort;
    bool travelling; /* between cells_begin and cells_end */
    int deepest;     /* of the rows that are left for the second */
} Cells;

LOCAL CellGrid cells_grid(const RecordLayout *layout, const Search *search, int64_t total);

/* Call it for each search, with the rows that a rank is expected to own. It allows for rows that start on any
 * rank, and are spread evenly. Buffers grow later if they must. */
LOCAL Status cells_allocate(Cells *self, FieldSet *set, Search *search, int64_t rows);

/* tiling_review, for a search. */
COLLECTIVE Status cells_review(const FieldSet *set, const Search *search, bool *changed);

/* Gives all this rank's own rows of `set->now` or, if it may `overlap`, perhaps only the interior. The set's
 * count is then of all the rows that are in use or on their way, and until cells_end it must not grow. */
COLLECTIVE Status cells_begin(Cells *self, FieldSet *set, const Search *search, bool overlap, CellPart *part);
/* Gives the rest, if any. */
COLLECTIVE Status cells_end(Cells *self, FieldSet *set, CellPart *rest);

/* Who holds what of a grid that ranks transform together. They form a table of rows and columns; slabs have
 * one column.
 *
 *   In planes,  a rank has its row's planes of the first axis, its column's part of the second, and all of
 * the last. In columns, it has all of the first axis, its row's part of the second, and its column's part of
 * the last.
 *
 * A grid with no second axis has the rows share the last instead. The planes are dealt out in rounds, a
 * stretch to each row in turn. What a round sends then arrives in the order of the columns' layout, and takes
 * the room that it has left. */
#pragma once
#include "comm/slice.h"
#include "math/fft.h"

typedef enum { IN_PLANES, IN_COLUMNS } Layout;

typedef struct {
    Grid grid;
    int rows, columns, rank; /* a rank beyond the table has nothing */
    const double *shares;    /* of the rows, or NULL for equal ones */
    int rounds;              /* 1 on a rank that is alone */
    double chunk_bytes;      /* that are best transformed and sent at once */
} Pencils;

/* Takes the table that is expected to be fastest, with all ranks at work if that can be. `shares` may be
 * NULL. */
LOCAL Pencils pencils_choose(const Grid *grid, int ranks, int rank, const double *shares, double chunk_bytes);

static inline bool pencils_are_shared(const Pencils *pencils) {
    return pencils->rows * pencils->columns > 1;
}
static inline int pencils_row(const Pencils *pencils) {
    return pencils->rank / pencils->columns;
}
static inline int pencils_column(const Pencils *pencils) {
    return pencils->rank % pencils->columns;
}

/* A row's planes of one round, or of all, counted among its own. */
LOCAL Slice pencils_own_planes(const Pencils *pencils, int row, int round);
LOCAL int64_t pencils_plane_count(const Pencils *pencils, int row);
/* How many planes all rows have had before a round. */
LOCAL int64_t pencils_planes_before(const Pencils *pencils, int round);
/* A row's share of so many, and a column's. */
LOCAL Slice pencils_row_part(const Pencils *pencils, int row, int64_t total);
LOCAL Slice pencils_column_part(const Pencils *pencils, int column, int64_t total);

/* This rank's values lie in one box after another. Each has an `item_step` for all of them, and starts
 * `*place` values into an item. In planes, the last axis is as long as in space. */
static inline int pencils_box_count(const Pencils *pencils, Layout layout) {
    return layout == IN_PLANES ? pencils->rounds : 1;
}
LOCAL GridBox pencils_box(const Pencils *pencils, Layout layout, int box, int64_t *place);

/* How many values of an item this rank has, and how many reals make one. */
LOCAL int64_t pencils_values(const Pencils *pencils, Layout layout);
static inline int pencils_parts(const Pencils *pencils, Layout layout) {
    return layout == IN_PLANES && pencils->grid.real ? 1 : 2;
}
static inline int64_t pencils_bytes(const Pencils *pencils, Layout layout) {
    return pencils_values(pencils, layout) * pencils_parts(pencils, layout) *
           real_bytes(pencils->grid.precision);
}

/* The two layouts of so many items share one block of memory. That in columns starts it. */
typedef struct {
    double planes_at, bytes;
    double box_bytes; /* each of the `boxes` in the scratch, which hold a round's planes */
    int boxes;
    int64_t steps; /* in which a rank that is alone takes all its items' planes */
} PencilRoom;

/* With `apart`, real values never lie over their modes. */
LOCAL PencilRoom pencils_room(const Pencils *pencils, int64_t items, bool apart);

static inline double aligned_bytes(double bytes) {
    return ceil(bytes / 256) * 256;
}

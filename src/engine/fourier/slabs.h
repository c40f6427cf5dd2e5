/* A complex matrix of which each rank holds some rows, and a way to work on its columns. They come to their
 * ranks a chunk at a time: while one is worked on, the next is on its way and the last is going back. So the
 * matrix is never held twice. */
#pragma once
#include "comm/team.h"

typedef struct {
    Team *team;
    int value_bytes;
    int64_t height, width;
    int64_t chunks, rounds;               /* that each rank's columns are cut into at most, and in fact */
    Slice *rows, *columns;                /* [ranks] */
    Slice *in_box, *in_chunk;             /* [ranks], for one trade */
    char *slab, *stages, *outbox, *inbox; /* during a visit: the rows, and the parts of the scratch */
} Slabs;

/* The team owns the memory. */
LOCAL Status slabs_create(Slabs *slabs, Team *team, int value_bytes, int64_t height, int64_t width,
                          int64_t chunks);

/* The values of scratch that a rank with so many rows and columns needs. */
LOCAL double slabs_scratch(int64_t height, int64_t width, int64_t chunks, int ranks, int64_t rows,
                           int64_t columns);

/* `chunk` is [height, columns.count], on the device. */
typedef Status ColumnWork(void *context, void *chunk, Slice columns);

/* Hands `work` each chunk of this rank's columns. If it `returns`, the results replace them in the slabs. */
COLLECTIVE Status slabs_visit_columns(Slabs *slabs, void *slab, void *scratch, bool returns, ColumnWork *work,
                                      void *context);

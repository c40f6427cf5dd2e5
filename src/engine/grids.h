/* Grids of numbers over a box, of which each rank has a tile and a halo round it. Beyond an open edge the
 * halo is 0.
 */
#pragma once
#include "engine/tiling.h"

/* Which boxes of cells a rank sends to each other, and where those from each go. */
typedef struct {
    Slice *to, *from;
    Buffer pieces; /* those that leave, then those that arrive */
    int leaving, arriving;
} GridTrade;

/* Start it with the first group. It must stay where it is. */
typedef struct {
    const Field *fields;
    int count;
    GridWindow window; /* the lattice and the reach, at first */

    Team *team;
    RecordLayout layout;
    Field columns[MODEL_LIST_LIMIT]; /* the fields, as a FieldSet has them */
    int offsets[MODEL_LIST_LIMIT];
    Tiling tiling;
    CellBox *held, *slabs; /* every rank's: as the cells lie now, and as files have them */
    Buffer buffers[2], outbox, inbox, last;
    int current;
    GridTrade halo, other;
    bool whole; /* the halos are those of the present values */
} Grids;

/* `rows` are a rank's agents. */
LOCAL Status grids_allocate(Grids *self, Team *team, int record_bytes, int64_t rows);

/* Gives room for the grids as whole layers in order, with their values if it is to `keep` them. The second
 * ends that, and takes the values back if they were `written`. Nothing else may come between the two. */
COLLECTIVE Status grids_open_flat(Grids *self, bool keep, FieldSet *flat);
COLLECTIVE Status grids_close_flat(Grids *self, const FieldSet *flat, bool written);

/* After the tiling has changed, moves the cells to their new ranks. */
COLLECTIVE Status grids_follow(Grids *self);
/* Fills the halos, unless they are whole. */
COLLECTIVE Status grids_refresh(Grids *self);
/* After a pass from `from` to `to`. */
LOCAL void grids_swap(Grids *self);
/* Adds this rank's deposits. Call it on every rank if any has some. */
LOCAL Status grids_add(Grids *self, GridDeposit *deposits, int64_t count);

/* Kernels for the grids of agent models, and for flat pictures of those and the agents. */
#pragma once
#include "api/agents.h"

/* A box of cells that starts at item `at` of a window's columns, and at record `first` of a message. */
typedef struct {
    int64_t first, at;
    int size[3];
} GridPiece;

/* grids_pack and grids_unpack: copy `count` cells between the pieces of a window and the records. */
typedef struct {
    int64_t count, pitch[3];
    RecordLayout layout;
    RecordColumns columns;
    const GridPiece *pieces;
    int piece_count;
    char *records;
} GridCopy;

/* Each has an item for each deposit. `last` [grids, capacity] is −1 before and after the three.
 *
 *   deposits_link    adds a whole number at once, and chains any other to those on its cell
 *   deposits_gather  adds it to the digits of the last one
 *   deposits_apply   if it is the last, adds their sum to the cell with one rounding */
typedef struct {
    int64_t count;
    GridDeposit *deposits;
    int32_t *last;
    RecordLayout layout;
    uint64_t integers; /* a bit for each grid of whole numbers */
    RecordColumns columns;
} DepositWork;

/* A column of any of the types of a field. With no bytes, every value is 0. */
typedef struct {
    const void *values;
    int bytes;
    bool integer;
} NumberColumn;

/* The box from above. A pixel keeps the greatest value that covers it, as paint_key gives it.
 *
 *   paint_cells    has an item for each pixel, and takes this rank's cells under it
 *   paint_agents   has one for each agent, and fills a square of `side`: the one of a lattice that it is in
 * if it `snaps`, and else one round it paint_survey   sets pixels[0] if any agent is not at whole coordinates
 */
typedef struct {
    int64_t count;
    int width, height;
    double corner[2], pixel, box[2], side[2]; /* lengths */
    bool snaps;
    NumberColumn shown;
    GridWindow window;
    Precision precision;
    int dimensions;
    RecordColumns agents;
    int64_t *pixels;
} PaintWork;

#define GRID_KERNELS(K)             \
    K(grids_pack, GridCopy)         \
    K(grids_unpack, GridCopy)       \
    K(deposits_link, DepositWork)   \
    K(deposits_gather, DepositWork) \
    K(deposits_apply, DepositWork)  \
    K(paint_cells, PaintWork) K(paint_agents, PaintWork) K(paint_survey, PaintWork)

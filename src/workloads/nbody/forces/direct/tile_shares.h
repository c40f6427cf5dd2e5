/* Which tiles of the triangle of pairs each rank computes. The sums are exact, so this may change at any
 * step.
 *
 * A rank first has the triangle of its own sources, for which it needs nothing from others. The rest is cut
 * into bands of columns for 1, 2, 3 and more ranks, and each band by rows. So a rank's block is nearly
 * square, and touches about √(2 / P) of the sources. */
#pragma once
#include "comm/team.h"

/* The time of an evaluation, in interactions between sources. */
LOCAL double gravity_effort(int64_t sources, int64_t tracers);

enum { BLOCK_SIDES = 2 };

typedef struct {
    int64_t tracers;
    Slice triangle;           /* in tiles, along the diagonal */
    Slice sides[BLOCK_SIDES]; /* the sources of its block's rows, and of its columns; they do not overlap */
    double share;             /* of the whole effort; it starts as the team's */
    double until;             /* the weight of the blocks up to and with its own */
} TileShare;

typedef struct {
    Team *team;
    int64_t sources, columns; /* the second counts tiles */
    TileShare *ranks;
    Tiles block;      /* this rank's, with its runs on the device */
    TileRun *runs;    /* on the host */
    int64_t *outside; /* for each row, the first column that is in no rank's triangle */
} TileShares;

/* The team owns the memory. */
LOCAL Status tile_shares_create(TileShares *self, Team *team, int64_t sources);
/* Call it once the ranks' `tracers` are filled in, with each one's sources. */
LOCAL Status tile_shares_deal(TileShares *self, const Slice *sources);

/* Moves the shares toward the speeds that the ranks just showed, this one by taking `seconds`. */
COLLECTIVE Status tile_shares_follow(TileShares *self, double seconds);

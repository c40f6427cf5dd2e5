/* Which tiles of the triangle of pairs each rank computes. The sums are exact, so this may change at any
 * step. */
#pragma once
#include "comm/team.h"

/* The time of an evaluation, in interactions between sources. */
LOCAL double gravity_effort(int64_t sources, int64_t tracers);

/* The arrays have an entry for each rank. */
typedef struct {
    int64_t sources;
    int64_t *tracers;
    double *shares; /* of the whole effort; they start as the team's */
    double *scratch;
} TileShares;

/* The team owns the memory. The caller then fills in `tracers`. */
LOCAL Status tile_shares_create(TileShares *self, Team *team, int64_t sources);
LOCAL Slice tile_shares_own(const TileShares *self, const Team *team);

/* Moves the shares toward the speeds that the ranks just showed, this one by taking `seconds`. */
COLLECTIVE Status tile_shares_follow(TileShares *self, Team *team, double seconds);

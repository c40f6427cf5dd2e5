/* Items that pass through the devices in rounds. A round is a stretch of all the items, of which each rank
 * takes a batch, so the rounds that are done cover a prefix whatever the ranks. */
#pragma once
#include "comm/team.h"

typedef struct {
    Slice items;
    int64_t round_size, rounds;
    int64_t size; /* of this rank's largest batch; at least 1 */
    int ranks, rank;
    double *sizes; /* [ranks]; or NULL, if every rank takes all of each round */
} Batches;

/* This rank has room for so many items at once. The team owns the memory. */
COLLECTIVE Status batches_plan(Batches *batches, Team *team, Slice items, int64_t capacity);

/* Where the items of so many rounds end. */
LOCAL int64_t batches_end(const Batches *batches, int64_t rounds);
/* Leaves out the first so many items. */
LOCAL void batches_skip(Batches *batches, int64_t items);

/* This rank's batch, which may be empty. */
LOCAL Slice batches_own(const Batches *batches, int64_t round);

/* A rank's slice, cut into batches that fit its device. All ranks run equally many rounds, some of them
 * empty. */
#pragma once
#include "comm/team.h"

/* Smaller batches than this are not worth running, and larger ones gain nothing. */
enum { BATCH_LEAST_ITEMS = 64, BATCH_MOST_BYTES = 1 << 30 };

typedef struct {
    Slice rows;
    int64_t size, rounds;
} Batches;

/* How many of `items` go into a batch, with so many bytes to spare. */
int64_t batch_size(int64_t items, double item_bytes, double spare_bytes);

/* Takes what is left of the device's budget. Collective. */
Status batches_plan(Batches *batches, Team *team, int64_t total, double item_bytes);

static inline Slice batches_rows(const Batches *batches, int64_t round) {
    return slice_piece(batches->rows, round * batches->size, batches->size);
}

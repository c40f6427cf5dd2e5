#include "engine/batches.h"
#include "math/portable.h"

/* The rank with the least room for its share sets the size of a round. One with room for all of its share
 * sets no limit, and one whose share is under half an item would only hold the others up. */
Status batches_plan(Batches *batches, Team *team, Slice items, int64_t capacity) {
    Comm *comm = team->comm;
    double share = team->shares[comm->rank], own = (double)team_slice(team, items.count).count,
           round_size = (double)capacity >= own ? INFINITY : (double)capacity / share;
    *batches = (Batches){.items = items, .ranks = comm->size, .rank = comm->rank};
    TRY(POOL_ALLOCATE(&team->pool, batches->sizes, comm->size));
    TRY(comm_reduce(comm, &round_size, 1, MPI_DOUBLE, MPI_MIN));
    double size = isinf(round_size) ? own : fmin(round(round_size * share), (double)capacity);
    TRY(comm_gather(comm, &size, batches->sizes, sizeof size));
    for (int r = 0; r < comm->size; ++r) batches->round_size += (int64_t)batches->sizes[r];
    batches->size = larger((int64_t)size, 1);
    batches_skip(batches, 0);
    return OK;
}

int64_t batches_end(const Batches *batches, int64_t rounds) {
    return batches->items.first + smaller(rounds * batches->round_size, batches->items.count);
}

void batches_skip(Batches *batches, int64_t items) {
    batches->items = slice_piece(batches->items, items, INT64_MAX);
    batches->rounds = divide_up(batches->items.count, larger(batches->round_size, 1));
}

Slice batches_own(const Batches *batches, int64_t round) {
    Slice all = slice_piece(batches->items, round * batches->round_size, batches->round_size);
    if (!batches->sizes) return all;
    Slice own = slice_by_share(all.count, batches->sizes, batches->ranks, batches->rank);
    return (Slice){all.first + own.first, own.count};
}

#include "workloads/nbody/forces/direct/tile_shares.h"
#include "math/tiles.h"

/* The force on a tracer is one-sided, so it costs nearly as much as the two interactions of a pair. */
double gravity_effort(int64_t sources, int64_t tracers) {
    return (double)sources * ((double)sources + 1.6 * (double)tracers);
}

Status tile_shares_create(TileShares *self, Team *team, int64_t sources) {
    self->sources = sources;
    TRY(POOL_ALLOCATE(&team->pool, self->tracers, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, self->shares, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, self->scratch, team->comm->size));
    memcpy(self->shares, team->shares, team->comm->size * sizeof *self->shares);
    return OK;
}

/* The first tile that has at least so many interactions before it. */
static int64_t tile_after(int64_t sources, int64_t interactions) {
    int side = tile_side(sources);
    int64_t low = 0, high = tile_count(sources);
    while (low < high) {
        int64_t middle = (low + high) / 2;
        Tile tile = tile_at(middle, side);
        if (tile.column * tile.column + 2 * tile.row * smaller(side, sources - tile.column) < interactions)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A rank with many tracers takes fewer tiles. */
Slice tile_shares_own(const TileShares *self, const Team *team) {
    int64_t sources = self->sources, tracers = 0;
    double *spare = self->scratch;
    for (int r = 0; r < team->comm->size; ++r) tracers += self->tracers[r];
    for (int r = 0; r < team->comm->size; ++r) {
        double taken = gravity_effort(sources, self->tracers[r]) - gravity_effort(sources, 0);
        spare[r] = fmax(self->shares[r] * gravity_effort(sources, tracers) - taken, 0);
    }
    Slice mine = slice_by_share(sources * sources, spare, team->comm->size, team->comm->rank);
    int64_t first = tile_after(sources, mine.first);
    return (Slice){first, tile_after(sources, mine.first + mine.count) - first};
}

/* Half of the way, and by a bounded factor, since one step's time is noisy. */
Status tile_shares_follow(TileShares *self, Team *team, double seconds) {
    int ranks = team->comm->size;
    double *times = self->scratch, mean = 0, total = 0;
    memset(times, 0, ranks * sizeof *times);
    times[team->comm->rank] = seconds;
    TRY(team_reduce(team, times, ranks, MPI_DOUBLE, MPI_SUM));
    for (int r = 0; r < ranks; ++r) mean += times[r] / ranks;
    if (mean < 1e-3) return OK;
    for (int r = 0; r < ranks; ++r)
        total += self->shares[r] =
            fmax(self->shares[r] * sqrt(fmin(fmax(mean / times[r], 0.5), 2)), 0.01 / ranks);
    for (int r = 0; r < ranks; ++r) self->shares[r] /= total;
    return OK;
}

#include "workloads/nbody/forces/direct/tile_shares.h"
#include "math/tiles.h"

/* The force on a tracer is one-sided, so it costs nearly as much as the two interactions of a pair. */
double gravity_effort(int64_t sources, int64_t tracers) {
    return (double)sources * ((double)sources + 1.6 * (double)tracers);
}

Status tile_shares_create(TileShares *self, Team *team, int64_t sources) {
    *self = (TileShares){.team = team, .sources = sources, .columns = divide_up(sources, tile_side(sources))};
    TRY(POOL_ALLOCATE(&team->pool, self->ranks, team->comm->size));
    for (int r = 0; r < team->comm->size; ++r) self->ranks[r].share = team->shares[r];
    if (team->comm->size == 1) return OK;
    TRY(POOL_ALLOCATE(&team->pool, self->runs, self->columns));
    TRY(POOL_ALLOCATE(&team->pool, self->outside, self->columns));
    return DEVICE_ALLOCATE(team->device, self->block.runs, self->columns);
}

/* The sources of some rows or columns of tiles. */
static Slice sources_of(const TileShares *self, Slice tiles) {
    int side = tile_side(self->sources);
    return slice_common((Slice){tiles.first * side, tiles.count * side}, (Slice){0, self->sources});
}

/* In interactions. */
static double weight_of(const TileShares *self, int64_t row, int64_t column) {
    return (double)(sources_of(self, (Slice){row, 1}).count * sources_of(self, (Slice){column, 1}).count) *
           (row < column ? 2 : 1);
}

/* A rank with many tracers takes fewer tiles. */
static void weigh_blocks(TileShares *self, int ranks) {
    int64_t sources = self->sources, tracers = 0;
    double wanted = 0, left = gravity_effort(sources, 0);
    for (int r = 0; r < ranks; ++r) tracers += self->ranks[r].tracers;
    for (TileShare *rank = self->ranks; rank < self->ranks + ranks; ++rank) {
        double triangle = gravity_effort(sources_of(self, rank->triangle).count, 0),
               taken = triangle + gravity_effort(sources, rank->tracers) - gravity_effort(sources, 0);
        rank->until = wanted += fmax(rank->share * gravity_effort(sources, tracers) - taken, 1);
        left -= triangle;
    }
    for (int r = 0; r < ranks; ++r) self->ranks[r].until *= left / wanted;
    self->ranks[ranks - 1].until = INFINITY;
}

/* A tile, with the weight of those before it that are in no triangle, column by column. */
typedef struct {
    int64_t row, column;
    double weight;
} Place;

static Place advance_to(const TileShares *self, Place place, double weight) {
    for (; place.column < self->columns; ++place.column, place.row = 0)
        for (; place.row <= place.column && self->outside[place.row] <= place.column; ++place.row) {
            double next = weight_of(self, place.row, place.column);
            if (place.weight + next / 2 > weight) return place;
            place.weight += next;
        }
    return place;
}

static void give_tile(TileShares *self, int r, int64_t row, int64_t column) {
    Slice *sides = self->ranks[r].sides;
    Tiles *block = &self->block;
    sides[0] = slice_hull(sides[0], sources_of(self, (Slice){row, 1}));
    sides[1] = slice_hull(sides[1], sources_of(self, (Slice){column, 1}));
    if (r != self->team->comm->rank) return;
    if (!block->run_count || self->runs[block->run_count - 1].row != row)
        self->runs[block->run_count++] =
            (TileRun){.first = block->count, .row = (int32_t)row, .column = (int32_t)column};
    ++block->count;
}

/* Deals the tiles between two places out to the ranks from `r` to `last`, row by row. */
static void deal_band(TileShares *self, Place first, Place end, int r, int last) {
    double weight = first.weight;
    for (int64_t row = 0; row < self->columns; ++row)
        for (int64_t column = larger(first.column + (row < first.row), self->outside[row]);
             column < end.column + (row < end.row); ++column) {
            double next = weight_of(self, row, column);
            while (r < last && weight + next / 2 > self->ranks[r].until) ++r;
            give_tile(self, r, row, column);
            weight += next;
        }
}

Status tile_shares_deal(TileShares *self, const Slice *sources) {
    int ranks = self->team->comm->size, side = tile_side(self->sources);
    for (int r = 0; r < ranks; ++r) {
        int64_t end = sources[r].first + sources[r].count, first = divide_up(sources[r].first, side);
        self->ranks[r].triangle =
            (Slice){first, larger((end == self->sources ? self->columns : end / side) - first, 0)};
        self->ranks[r].sides[0] = self->ranks[r].sides[1] = (Slice){0};
    }
    if (ranks == 1) return OK;
    for (int64_t row = 0; row < self->columns; ++row) self->outside[row] = row;
    for (const TileShare *rank = self->ranks; rank < self->ranks + ranks; ++rank)
        for (int64_t k = 0; k < rank->triangle.count; ++k)
            self->outside[rank->triangle.first + k] = rank->triangle.first + rank->triangle.count;
    weigh_blocks(self, ranks);
    self->block.count = self->block.run_count = 0;
    Place place = {0};
    for (int bands = (int)lround(sqrt(2 * ranks + 0.25) - 0.5), band = 1, first = 0; band <= bands; ++band) {
        int end = (int)larger(lround((double)ranks * band * (band + 1) / (bands * (bands + 1))), first + 1);
        Place next = advance_to(self, place, self->ranks[end - 1].until);
        deal_band(self, place, next, first, end - 1);
        place = next;
        first = end;
    }
    for (TileShare *rank = self->ranks; rank < self->ranks + ranks; ++rank)
        rank->sides[0] = slice_common(rank->sides[0], (Slice){0, rank->sides[1].first});
    return TEAM_UPLOAD(self->team, self->block.runs, self->runs, self->block.run_count);
}

/* Half of the way, and by a bounded factor, since one step's time is noisy. */
Status tile_shares_follow(TileShares *self, double seconds) {
    SCOPED_POOL pool = {0};
    int ranks = self->team->comm->size;
    double *times = NULL, mean = 0, total = 0;
    TRY(POOL_ALLOCATE(&pool, times, ranks));
    TRY(team_share(self->team, &seconds, times, sizeof seconds));
    for (int r = 0; r < ranks; ++r) mean += times[r] / ranks;
    if (mean < 1e-3) return OK;
    for (int r = 0; r < ranks; ++r)
        total += self->ranks[r].share =
            fmax(self->ranks[r].share * sqrt(fmin(fmax(mean / times[r], 0.5), 2)), 0.01 / ranks);
    for (int r = 0; r < ranks; ++r) self->ranks[r].share /= total;
    return OK;
}

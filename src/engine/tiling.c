#include "engine/tiling.h"
#include "math/cells.h"

enum { MOST_BINS = 1024, SAMPLES = 1 << 16, REVIEW_EVERY = 16 };
static const double slack = 1.03;

/* For one axis of all the nodes of a level. */
static int64_t level_bins(const Tiling *self) {
    return larger(4 * (int64_t)MOST_BINS, 16 * (int64_t)self->map.ranks);
}

static int bins_at(const Tiling *self, int level) {
    return (int)smaller(level_bins(self) >> larger(level, 0), MOST_BINS);
}

/* The bits of a node's number are its way down from the root. */
static Slice ranks_of(int ranks, int level, int64_t node) {
    int64_t first = 0, end = ranks;
    while (level-- && end - first > 1) *(node >> level & 1 ? &first : &end) = (first + end) / 2;
    return (Slice){first, end - first};
}

/* The edge of a bin that brings the cost before it nearest to `wanted`. `excess` is the heavier side over its
 * share. `load` is NULL for none. */
static int best_edge(const Tiling *self, const CellBox *tile, int axis, const int64_t *load, int bins,
                     double wanted, double *excess) {
    int64_t size = tile->size[axis], best = 0;
    double plane = self->place_cost, total = 0, before = 0;
    for (int d = 0; d < 3; ++d) plane *= d == axis ? 1 : tile->size[d];
    bins = (int)smaller(bins, size);
    for (int bin = 0; load && bin < bins; ++bin) total += (double)load[bin];
    if (total == 0) plane = 1;
    total += plane * (double)size;
    *excess = INFINITY;
    for (int bin = 0; bins && bin <= bins; ++bin) {
        int64_t edge = divide_up(bin * size, bins);
        double part = (before + plane * (double)edge) / total,
               heavier = fmax(part / wanted, (1 - part) / (1 - wanted));
        if (heavier < *excess) *excess = heavier, best = edge;
        before += load && bin < bins ? (double)load[bin] : 0;
    }
    return (int)best;
}

/* A node's box is its first rank's tile. The longest axis has the least area to exchange, so another must cut
 * more evenly to be chosen. */
static void cut_node(Tiling *self, Slice ranks, const int64_t *load, int bins) {
    int64_t middle = (2 * ranks.first + ranks.count) / 2;
    CellBox *lower = &self->tiles[ranks.first], *upper = &self->tiles[middle];
    double shares[2] = {0, 0}, best = INFINITY,
           longest = fmax(lower->size[0], fmax(lower->size[1], lower->size[2]));
    for (int64_t r = ranks.first; r < ranks.first + ranks.count; ++r)
        shares[r >= middle] += self->team->shares[r];
    int axis = 0, edge = 0;
    for (int d = self->map.lattice.dimensions - 1; d >= 0; --d) {
        double excess = 0;
        int at = best_edge(self, lower, d, load ? load + (int64_t)d * bins : NULL, bins,
                           shares[0] / (shares[0] + shares[1]), &excess);
        double score = excess + 0.02 * log2(longest / lower->size[d]) + (d == 0 ? 1e-3 : 0);
        if (score < best) best = score, axis = d, edge = at;
    }
    self->cuts[middle] =
        (TileCut){axis, lower->low[axis], lower->low[axis] + edge, lower->low[axis] + lower->size[axis]};
    *upper = *lower;
    lower->size[axis] = edge;
    upper->low[axis] += edge;
    upper->size[axis] -= edge;
}

static void cut_level(Tiling *self, int level, const int64_t *load) {
    int bins = load ? bins_at(self, level) : MOST_BINS;
    for (int64_t node = 0; node < INT64_C(1) << level; ++node) {
        Slice ranks = ranks_of(self->map.ranks, level, node);
        if (ranks.count > 1) cut_node(self, ranks, load ? load + 3 * node * bins : NULL, bins);
    }
    self->map.own = self->tiles[self->team->comm->rank];
    self->uploaded = false;
}

static void make_whole(Tiling *self) {
    const CellGrid *lattice = &self->map.lattice;
    for (int d = 0; d < 3; ++d)
        self->tiles->size[d] = d < lattice->dimensions ? lattice->cells[d] * self->map.fine : 1;
    self->map.own = *self->tiles;
    self->uploaded = false;
}

void tiling_follow(Tiling *self, const CellGrid *lattice) {
    bool same = true;
    for (int d = 0; d < 3; ++d)
        same &= lattice->cells[d] == self->map.lattice.cells[d] &&
                lattice->spans[d] == self->map.lattice.spans[d];
    if (same) return;
    self->map.lattice = *lattice;
    self->next_review = self->age = 0;
    make_whole(self);
    for (int level = 0; 1 << level < self->map.ranks; ++level) cut_level(self, level, NULL);
}

Status tiling_create(Tiling *self, Team *team, const CellGrid *lattice, int fine, double place_cost,
                     int64_t rows) {
    int ranks = team->comm->size;
    *self = (Tiling){.team = team, .map = {.fine = fine, .ranks = ranks}, .place_cost = place_cost};
    TRY(POOL_ALLOCATE(&team->pool, self->cuts, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->tiles, ranks));
    tiling_follow(self, lattice);
    if (ranks == 1) return OK;
    TRY(POOL_ALLOCATE(&team->pool, self->host_load, 3 * level_bins(self)));
    TRY(DEVICE_ALLOCATE(team->device, self->load, 3 * level_bins(self)));
    TRY(DEVICE_ALLOCATE(team->device, self->map.cuts, ranks));
    TRY(DEVICE_ALLOCATE(team->device, self->map.tiles, ranks));
    return team_reserve(team, &self->crowds, (rows + 1) * sizeof(int32_t));
}

static Status upload(Tiling *self) {
    if (self->uploaded) return OK;
    self->uploaded = true;
    TRY(TEAM_UPLOAD(self->team, self->map.cuts, self->cuts, self->map.ranks));
    return TEAM_UPLOAD(self->team, self->map.tiles, self->tiles, self->map.ranks);
}

/* Level −1 only adds up this rank's own. */
static Status weigh(Tiling *self, AgentWeighing *work, int level, int *words) {
    TRY(upload(self));
    work->map = self->map;
    work->level = level;
    work->bins = bins_at(self, level);
    *words = 3 * work->bins << larger(level, 0);
    device_fill(self->team->device, self->load, 0, *words * sizeof *self->load);
    LAUNCH(self->team->device, agents_weigh, work);
    return OK;
}

static Status find_excess(Tiling *self, AgentWeighing *work, double *excess) {
    Team *team = self->team;
    int words = 0;
    double own = self->place_cost * (double)tile_volume(&self->map.own);
    TRY(weigh(self, work, -1, &words));
    TRY(team_copy(team, self->host_load, self->load, words * sizeof *self->load));
    for (int bin = 0; bin < work->bins; ++bin) own += (double)self->host_load[bin];
    double total = own;
    TRY(team_reduce(team, &total, 1, MPI_DOUBLE, MPI_SUM));
    *excess = total > 0 ? own / (total * team->shares[team->comm->rank]) : 1;
    return team_reduce(team, excess, 1, MPI_DOUBLE, MPI_MAX);
}

static Status cut_by_cost(Tiling *self, AgentWeighing *work) {
    make_whole(self);
    for (int level = 0, words = 0; 1 << level < self->map.ranks; ++level) {
        TRY(weigh(self, work, level, &words));
        TRY(team_total(self->team, self->host_load, self->load, words, MPI_INT64_T, MPI_SUM));
        cut_level(self, level, self->host_load);
    }
    return upload(self);
}

/* The first cut sees agents that lie on any ranks, and so their crowds only in part. After a later one, the
 * next review learns how even the ranks can be. */
Status tiling_review(Tiling *self, const FieldSet *agents, const CellGrid *neighbours, bool *changed) {
    Team *team = self->team;
    *changed = false;
    if (self->map.ranks == 1) return OK;
    if (self->age++ < self->next_review) return upload(self);
    int64_t rows = agents->rows.count;
    TRY(team_reserve(team, &self->crowds, (rows + 1) * sizeof(int32_t)));
    AgentWeighing work = {.count = rows,
                          .rows = rows,
                          .stride = rows / SAMPLES + 1,
                          .crowd_count = rows + 1,
                          .precision = agents->layout->precision,
                          .from = agents->now,
                          .grid = *neighbours,
                          .held = self->age > 1 ? self->map.own : (CellBox){.size = {0}},
                          .crowds = self->crowds.memory,
                          .load = self->load};
    device_fill(team->device, work.crowds, 0, work.crowd_count * sizeof *work.crowds);
    if (neighbours->dimensions) LAUNCH(team->device, agents_crowd, &work);
    work.count = divide_up(rows, work.stride);
    double excess = INFINITY;
    if (self->age > 1) TRY(find_excess(self, &work, &excess));
    if (self->age == 1 || isnan(self->tolerated)) self->tolerated = slack * (self->age == 1 ? 1 : excess);
    *changed = excess > self->tolerated;
    self->next_review = self->age + (*changed ? 0 : REVIEW_EVERY - 1);
    if (*changed && self->age > 1) self->tolerated = NAN;
    return *changed ? cut_by_cost(self, &work) : OK;
}

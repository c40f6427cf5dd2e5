#include "engine/domain/cuts.h"

/* A point's key and then its row, as one number. */
__extension__ typedef unsigned __int128 Ordinal;
static const Ordinal last_ordinal = ((Ordinal)1 << (3 * CURVE_DEPTH + ROW_BITS)) - 1;

/* A cut lies from `low` up to `high`, and is found once `low` has the wanted number of points before it. */
struct CutSearch {
    Ordinal low, high;
    int64_t own; /* this rank's points before `low` */
    bool found;
};

enum { PROBES = 31 }; /* for each cut in a round */

typedef struct {
    double cost, seconds;
} Load;

Status cuts_allocate(Cuts *self, const FieldSet *set) {
    Team *team = set->team;
    int64_t ranks = team->comm->size, probes = (ranks - 1) * PROBES,
            blocks = divide_up(fields_room(set, team->comm->rank), CURVE_BLOCK);
    *self = (Cuts){.set = set};
    TRY(POOL_ALLOCATE(&team->pool, self->places, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->shares, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->first_blocks, ranks + 1));
    TRY(POOL_ALLOCATE(&team->pool, self->block_costs, blocks));
    TRY(POOL_ALLOCATE(&team->pool, self->searches, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->probes, probes));
    TRY(POOL_ALLOCATE(&team->pool, self->before, probes));
    TRY(POOL_ALLOCATE(&team->pool, self->totals, probes));
    memcpy(self->shares, team->shares, ranks * sizeof *self->shares);
    self->places[0].count = set->total;
    TRY(DEVICE_ALLOCATE(team->device, self->device_probes, probes));
    TRY(DEVICE_ALLOCATE(team->device, self->device_before, probes));
    return DEVICE_ALLOCATE(team->device, self->costs, blocks);
}

/* A third of the way, since one step's time is noisy. */
static void follow_speeds(double *shares, const Load *loads, int ranks) {
    double speed = 0, sum = 0;
    for (int r = 0; r < ranks; ++r) {
        if (loads[r].seconds < 1e-3 || loads[r].cost <= 0) return;
        speed += loads[r].cost / loads[r].seconds;
        sum += shares[r];
    }
    for (int r = 0; r < ranks; ++r)
        shares[r] = (2 * shares[r] / sum + loads[r].cost / loads[r].seconds / speed) / 3;
}

/* Cheap rows would overfill their ranks, and what did not fit would all fall on the next. So each range is
 * taken to cost at least what fills a rank with it, which spreads that over all. */
static void raise_cheap_ranges(const Cuts *self, Load *loads, int ranks) {
    double room = 0;
    for (int r = 0; r < ranks; ++r) room += (double)(fields_room(self->set, r) - CURVE_BLOCK);
    for (int pass = 0; pass < 16; ++pass) {
        double cost = 0;
        for (int r = 0; r < ranks; ++r) cost += loads[r].cost;
        for (int r = 0; r < ranks; ++r)
            loads[r].cost = fmax(loads[r].cost, cost * (double)self->places[r].count / room);
    }
}

/* Each rank counts those of its blocks that come before each cut. */
static Status cut_by_cost(Cuts *self) {
    Team *team = self->set->team;
    int rank = team->comm->rank, ranks = team->comm->size;
    SCOPED_POOL pool = {0};
    int64_t blocks = divide_up(self->places[rank].count, CURVE_BLOCK), block = 0;
    Load own = {.seconds = self->seconds}, *loads = NULL;
    TRY(POOL_ALLOCATE(&pool, loads, ranks));
    TRY(team_copy(team, self->block_costs, self->costs, blocks * sizeof *self->costs));
    for (int64_t k = 0; k < blocks; ++k) own.cost += (double)++self->block_costs[k];
    TRY(team_share(team, &own, loads, sizeof own));
    if (team->adapts) follow_speeds(self->shares, loads, ranks);
    raise_cheap_ranges(self, loads, ranks);
    double scale = blocks ? loads[rank].cost / own.cost : 0, passed = 0, cost = 0, shares = 0, wanted = 0;
    for (int r = 0; r < ranks; ++r) {
        passed += r < rank ? loads[r].cost : 0;
        cost += loads[r].cost;
        shares += self->shares[r];
    }
    for (int r = 0; r < ranks; wanted += cost * self->shares[r++] / shares) {
        while (block < blocks && passed + scale * (double)self->block_costs[block] / 2 < wanted)
            passed += scale * (double)self->block_costs[block++];
        self->first_blocks[r] = block;
    }
    return team_reduce(team, self->first_blocks, ranks, MPI_INT64_T, MPI_SUM);
}

Status cuts_balance(Cuts *self) {
    const FieldSet *set = self->set;
    int ranks = set->team->comm->size;
    int64_t *first = self->first_blocks;
    if (self->placed)
        TRY(cut_by_cost(self));
    else
        for (int r = 0; r < ranks; ++r) first[r] = divide_up(set->slices[r].first, CURVE_BLOCK);
    first[ranks] = divide_up(set->total, CURVE_BLOCK);
    for (int r = ranks - 1; r > 0; --r)
        first[r] = larger(first[r], first[r + 1] - fields_room(set, r) / CURVE_BLOCK);
    for (int r = 0; r < ranks; ++r) {
        first[r + 1] = smaller(first[r + 1], first[r] + fields_room(set, r) / CURVE_BLOCK);
        slices_append(self->places, r,
                      smaller(first[r + 1] * CURVE_BLOCK, set->total) -
                          smaller(first[r] * CURVE_BLOCK, set->total));
    }
    self->placed = true;
    return OK;
}

static Status count_before(Cuts *self, CurveList list, int64_t probes) {
    Team *team = self->set->team;
    CurveCount work = {.count = probes,
                       .probes = self->device_probes,
                       .before = self->device_before,
                       .entries = self->set->rows.count,
                       .rows = self->set->row_numbers,
                       .list = list};
    TRY(TEAM_UPLOAD(team, self->device_probes, self->probes, probes));
    LAUNCH(team->device, curve_count, &work);
    return team_copy(team, self->before, self->device_before, probes * sizeof *self->before);
}

static CurvePoint point_of(Ordinal ordinal) {
    return (CurvePoint){.key = (int64_t)(ordinal >> ROW_BITS),
                        .row = (int64_t)(ordinal % ((Ordinal)1 << ROW_BITS))};
}

/* A cut seldom moves far, so the first probes lie ever nearer to where it was, on the scale of its distance
 * from the cuts beside it. */
static void probe_round_last(const Cuts *self, int r, CurvePoint *probes) {
    Ordinal was = self->searches[r].low, span = was < last_ordinal - was ? was : last_ordinal - was;
    for (int beside = r - 1; beside <= r + 1 && beside < self->set->team->comm->size; beside += 2) {
        Ordinal other = self->searches[beside].low, apart = other > was ? other - was : was - other;
        span = apart && apart < span ? apart : span;
    }
    for (int k = 0; k < PROBES; ++k)
        probes[k] = point_of(k % 2 ? was - (span >> k / 2) : was + (span >> k / 2));
}

static void narrow(Cuts *self, int r, int64_t first_probe) {
    CutSearch *search = &self->searches[r];
    for (int64_t k = first_probe; k < first_probe + PROBES && !search->found; ++k) {
        Ordinal probe = (Ordinal)self->probes[k].key << ROW_BITS | (Ordinal)self->probes[k].row;
        search->found = self->totals[k] == self->places[r].first;
        if (self->totals[k] > self->places[r].first) {
            search->high = probe < search->high ? probe : search->high;
        } else if (probe >= search->low || search->found) {
            search->low = probe;
            search->own = self->before[k];
        }
    }
}

static Status search_once(Cuts *self, CurveList list, int64_t probes) {
    Team *team = self->set->team;
    TRY(count_before(self, list, probes));
    memcpy(self->totals, self->before, probes * sizeof *self->totals);
    TRY(team_reduce(team, self->totals, (int)probes, MPI_INT64_T, MPI_SUM));
    for (int r = 1, open = 0; r < team->comm->size; ++r)
        if (!self->searches[r].found) narrow(self, r, (int64_t)PROBES * open++);
    return OK;
}

/* Returns how many probes there are. */
static int64_t probe_evenly(const Cuts *self) {
    CurvePoint *probe = self->probes;
    for (const CutSearch *search = self->searches; search < self->searches + self->set->team->comm->size;
         ++search)
        for (int k = 1; !search->found && k <= PROBES; ++k)
            *probe++ = point_of(search->low + (search->high - search->low) * k / (PROBES + 1));
    return probe - self->probes;
}

Status cuts_find(Cuts *self, CurveList list, int64_t *counts) {
    const FieldSet *set = self->set;
    int ranks = set->team->comm->size;
    int64_t probes = 0;
    for (int r = 1; r < ranks; ++r)
        if (self->places[r].first && self->places[r].first < set->total)
            probe_round_last(self, r, self->probes + PROBES * probes++);
    for (int r = 0; r < ranks; ++r) {
        bool last = self->places[r].first == set->total;
        self->searches[r] = (CutSearch){.low = last ? last_ordinal : 0,
                                        .high = last_ordinal,
                                        .own = last ? set->rows.count : 0,
                                        .found = last || !self->places[r].first};
    }
    for (probes *= PROBES; probes; probes = probe_evenly(self)) TRY(search_once(self, list, probes));
    for (int r = 0; r < ranks; ++r)
        counts[r] = (r + 1 < ranks ? self->searches[r + 1].own : set->rows.count) - self->searches[r].own;
    return OK;
}

Status cuts_find_slices(Cuts *self, CurveList list, int64_t *counts) {
    const FieldSet *set = self->set;
    int ranks = set->team->comm->size;
    for (int r = 1; r < ranks; ++r) self->probes[r - 1] = (CurvePoint){.key = set->slices[r].first};
    TRY(count_before(self, list, ranks - 1));
    for (int r = 0; r < ranks; ++r)
        counts[r] = (r + 1 < ranks ? self->before[r] : set->rows.count) - (r ? self->before[r - 1] : 0);
    return OK;
}

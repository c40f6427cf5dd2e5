#include "engine/cells.h"
#include "math/cells.h"

enum { LOAD_BINS = 4096, REBALANCE_EVERY = 16 };

/* The most cells an axis may have, so that all of them together do not far outnumber the agents. */
static double most_cells_along(const double *spans, int dimensions, int64_t population) {
    double most = fmin(ldexp(4, ilogb((double)larger(population, 128))), 0x1p28);
    for (double limit = most;; limit = floor(limit * 0.9)) {
        double total = 1;
        for (int d = 0; d < dimensions; ++d) total *= fmin(spans[d], limit);
        if (total <= most) return limit;
    }
}

CellGrid cells_grid(const RecordLayout *layout, const Search *search, int64_t total) {
    CellGrid grid = {.dimensions = layout->dimensions};
    /* A little over the radius, so that rounding cannot hide a neighbour two spans away. */
    double longest = fmax(search->box[0], fmax(search->box[1], search->box[2])), spans[3];
    double width = search->radius * (1 + 0x1p-20) +
                   (search->periodic ? longest * (layout->precision == F32 ? 0x1p-23 : 0x1p-30) : 0);
    for (int d = 0; d < grid.dimensions; ++d)
        spans[d] = fmax((search->periodic ? floor : ceil)(search->box[d] / width), 1);
    double limit = most_cells_along(spans, grid.dimensions, total);
    for (int d = 0; d < grid.dimensions; ++d) {
        /* A periodic axis is a whole number of folds. A folded open one goes on far beyond the box, both
         * ways. */
        double folds = ceil(spans[d] / limit);
        bool endless = !search->periodic && folds > 1;
        grid.wraps[d] = search->periodic || endless;
        grid.cells[d] = (int)(endless ? limit : floor(spans[d] / folds));
        grid.spans[d] = endless ? INT32_MAX : grid.cells[d] * (int)folds;
        grid.per_length[d] = search->periodic ? grid.spans[d] / search->box[d] : 1 / width;
        grid.first_span[d] = endless ? 0x1p30 : 0;
    }
    grid.layers = cell_layers(&grid);
    return grid;
}

static Status reserve(Cells *self, FieldSet *set, int64_t rows, const CellGrid *grid) {
    Team *team = set->team;
    int64_t cells = (int64_t)grid->layers * cells_in_layer(grid) + 1;
    TRY(fields_reserve_next(set, rows));
    TRY(team_reserve(team, &self->cell, rows * sizeof(int32_t)));
    TRY(team_reserve(team, &self->arrival, rows * sizeof(int32_t)));
    TRY(team_reserve(team, &self->ids, rows * sizeof(int64_t)));
    TRY(team_reserve(team, &self->cell_count, cells * sizeof(int32_t)));
    TRY(team_reserve(team, &self->cell_start, cells * sizeof(int32_t)));
    TRY(team_reserve(team, &self->scratch, order_scratch_bytes(cells)));
    size_t packed_bytes = packed_width(grid->dimensions) * (size_t)set->layout->member[1].bytes;
    return device_runs_cuda(team->device) ? team_reserve(team, &self->packed, (rows + 32) * packed_bytes)
                                          : OK;
}

Status cells_allocate(Cells *self, FieldSet *set, Search *search, int64_t rows) {
    Team *team = set->team;
    CellGrid grid = cells_grid(set->layout, search, set->total);
    if (team->comm->size == 1) return reserve(self, set, rows, &grid);
    if (!self->load) {
        TRY(route_create(&self->route, team, set->record_bytes));
        TRY(POOL_ALLOCATE(&team->pool, self->host_load, LOAD_BINS));
        TRY(DEVICE_ALLOCATE(team->device, self->load, LOAD_BINS));
    }
    TRY(POOL_ALLOCATE(&team->pool, search->cuts, team->comm->size + 1));
    TRY(DEVICE_ALLOCATE(team->device, search->device_cuts, team->comm->size + 1));
    /* A rank holds its share of the layers, one more for rounding, and one on each side. */
    double share = team->shares[team->comm->rank], layers = grid.layers,
           held = fmin(ceil(share * layers) + 3, layers);
    int64_t arriving = (int64_t)(held / layers * (1 - share) * (double)set->total);
    grid.layers = (int)held;
    TRY(route_reserve(&self->route, arriving, arriving));
    TRY(fields_grow(set, rows + arriving));
    return reserve(self, set, rows + arriving, &grid);
}

/* Each cut goes to the edge of the band that brings the agents before it nearest to the ranks' shares. */
static void place_cuts(const Team *team, const int64_t *load, int bins, int64_t population, Search *search) {
    double wanted = 0;
    for (int64_t r = 1, bin = 0, passed = 0; r < team->comm->size; ++r) {
        wanted += team->shares[r - 1] * (double)population;
        while (bin < bins && (double)passed + (double)load[bin] / 2 < wanted) passed += load[bin++];
        search->cuts[r] = (int32_t)divide_up(bin * search->layers, bins);
    }
    search->cuts[team->comm->size] = search->layers;
}

static Status rebalance(Cells *self, Team *team, AgentSort *sort, Search *search) {
    search->layers = cell_layers(&sort->grid);
    sort->load = self->load;
    sort->load_bins = (int)smaller(search->layers, LOAD_BINS);
    device_fill(team->device, self->load, 0, sort->load_bins * sizeof *self->load);
    LAUNCH(team->device, agents_weigh, sort);
    TRY(team_total(team, self->host_load, self->load, sort->load_bins, MPI_INT64_T, MPI_SUM));
    int64_t population = 0;
    for (int bin = 0; bin < sort->load_bins; ++bin) population += self->host_load[bin];
    place_cuts(team, self->host_load, sort->load_bins, population, search);
    return team_copy(team, search->device_cuts, search->cuts, (team->comm->size + 1) * sizeof *search->cuts);
}

/* A rank holds its own layers and one on each side. */
static void hold_layers(CellGrid *grid, Slice own) {
    bool wraps = grid->wraps[grid->dimensions - 1];
    int64_t layers = cell_layers(grid), first = own.first - 1, end = own.first + own.count + 1;
    if (!wraps || end - first > layers) {
        first = wraps ? 0 : larger(first, 0);
        end = wraps ? layers : smaller(end, layers);
    }
    grid->first_layer = (int)((first + layers) % layers);
    grid->layers = own.count ? (int)(end - first) : 0;
}

/* Arrivals go after the rank's own rows. Those that left stay there too, until the sort drops them. */
static Status migrate(Cells *self, FieldSet *set, AgentSort *sort, Search *search) {
    Team *team = set->team;
    if (search->age++ % REBALANCE_EVERY == 0 || search->layers != cell_layers(&sort->grid))
        TRY(rebalance(self, team, sort, search));
    sort->cuts = search->device_cuts;
    sort->router = route_begin(&self->route);
    LAUNCH(team->device, agents_route, sort);
    TRY(route_prepare(&self->route, &sort->router));
    LAUNCH(team->device, agents_route, sort);
    TRY(route_deliver(&self->route));
    sort->count += self->route.received;
    TRY(fields_grow(set, sort->count));
    sort->from = set->now;
    LAUNCH(team->device, agents_unpack,
           (&(AgentUnpack){.count = self->route.received,
                           .first = set->rows.count,
                           .layout = *set->layout,
                           .records = self->route.inbox.memory,
                           .to = set->now}));
    return OK;
}

static Status sort_by_cell(Cells *self, FieldSet *set, AgentSort *sort) {
    Team *team = set->team;
    TRY(reserve(self, set, sort->count, &sort->grid));
    int64_t cells = (int64_t)sort->grid.layers * cells_in_layer(&sort->grid) + 1;
    sort->to = set->next;
    sort->cell = self->cell.memory;
    sort->arrival = self->arrival.memory;
    sort->ids = self->ids.memory;
    sort->cell_count = self->cell_count.memory;
    sort->cell_start = self->cell_start.memory;
    sort->packed = self->packed.memory;

    device_fill(team->device, sort->cell_count, 0, cells * sizeof *sort->cell_count);
    LAUNCH(team->device, agents_bin, sort);
    LAUNCH(team->device, order_prefix,
           (&(OrderPrefix){.count = cells,
                           .counts = sort->cell_count,
                           .sums = sort->cell_start,
                           .scratch = self->scratch.memory}));
    LAUNCH(team->device, agents_list, sort);
    LAUNCH(team->device, agents_place, sort);
    fields_swap(set);
    return OK;
}

static Status find_own_rows(Team *team, const AgentSort *sort, Slice layers, Slice *rows) {
    int32_t ends[2] = {0, 0};
    for (int k = 0; layers.count && k < 2; ++k) {
        int64_t layer = cell_local_layer(&sort->grid, (int)layers.first) + k * layers.count;
        TRY(team_copy(team, &ends[k], sort->cell_start + layer * cells_in_layer(&sort->grid), sizeof *ends));
    }
    *rows = (Slice){ends[0], ends[1] - ends[0]};
    return OK;
}

Status cells_sort(Cells *self, FieldSet *set, Search *search, AgentSort *sort, Slice *own) {
    Team *team = set->team;
    *own = (Slice){0, set->rows.count};
    *sort = (AgentSort){.count = own->count,
                        .layout = *set->layout,
                        .from = set->now,
                        .grid = cells_grid(set->layout, search, set->total)};
    if (team->comm->size == 1) return sort_by_cell(self, set, sort);
    TRY(migrate(self, set, sort, search));
    const int32_t *cut = search->cuts + team->comm->rank;
    Slice layers = {cut[0], cut[1] - cut[0]};
    hold_layers(&sort->grid, layers);
    TRY(sort_by_cell(self, set, sort));
    return find_own_rows(team, sort, layers, own);
}

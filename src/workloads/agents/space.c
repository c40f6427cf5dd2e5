#include "workloads/agents/space.h"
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

CellGrid space_grid(const RecordLayout *layout, const ModelCall *call) {
    CellGrid grid = {layout->dimensions};
    /* A little over the radius, so that rounding cannot hide a neighbour two spans away. */
    double longest = fmax(call->box[0], fmax(call->box[1], call->box[2])), spans[3];
    double width = call->radius * (1 + 0x1p-20) +
                   (call->periodic ? longest * (layout->precision == F32 ? 0x1p-23 : 0x1p-30) : 0);
    for (int d = 0; d < grid.dimensions; ++d)
        spans[d] = fmax((call->periodic ? floor : ceil)(call->box[d] / width), 1);
    double limit = most_cells_along(spans, grid.dimensions, call->population);
    for (int d = 0; d < grid.dimensions; ++d) {
        /* A periodic axis is a whole number of folds. A folded open one goes on far beyond the box, both
         * ways. */
        double folds = ceil(spans[d] / limit);
        bool endless = !call->periodic && folds > 1;
        grid.wraps[d] = call->periodic || endless;
        grid.cells[d] = (int)(endless ? limit : floor(spans[d] / folds));
        grid.spans[d] = endless ? INT32_MAX : grid.cells[d] * (int)folds;
        grid.per_length[d] = call->periodic ? grid.spans[d] / call->box[d] : 1 / width;
        grid.first_span[d] = endless ? 0x1p30 : 0;
    }
    grid.layers = cell_layers(&grid);
    return grid;
}

Status space_create(Space *space, const Herd *herd) {
    Team *team = herd->team;
    if (team->comm->size == 1) return OK;
    TRY(route_create(&space->route, team, herd->layout->record_bytes));
    TRY(POOL_ALLOCATE(&team->pool, space->host_load, LOAD_BINS));
    return DEVICE_ALLOCATE(team->device, space->load, LOAD_BINS);
}

/* Each cut goes to the edge of the band that brings the agents before it nearest to the ranks' shares. */
static void place_cuts(const Team *team, const int64_t *load, int bins, int64_t population, Cuts *cuts) {
    double wanted = 0;
    for (int64_t r = 1, bin = 0, passed = 0; r < team->comm->size; ++r) {
        wanted += team->shares[r - 1] * (double)population;
        while (bin < bins && (double)passed + (double)load[bin] / 2 < wanted) passed += load[bin++];
        cuts->host[r] = (int32_t)divide_up(bin * cuts->layers, bins);
    }
    cuts->host[team->comm->size] = cuts->layers;
}

static Status rebalance(Space *space, Team *team, AgentSort *sort, Cuts *cuts) {
    if (!cuts->host) {
        TRY(POOL_ALLOCATE(&team->pool, cuts->host, team->comm->size + 1));
        TRY(DEVICE_ALLOCATE(team->device, cuts->device, team->comm->size + 1));
    }
    cuts->layers = cell_layers(&sort->grid);
    sort->load = space->load;
    sort->load_bins = (int)smaller(cuts->layers, LOAD_BINS);
    device_fill(team->device, space->load, 0, sort->load_bins * sizeof *space->load);
    LAUNCH(team->device, agents_weigh, sort);
    TRY(team_total(team, space->host_load, space->load, sort->load_bins, MPI_INT64_T, MPI_SUM));
    int64_t population = 0;
    for (int bin = 0; bin < sort->load_bins; ++bin) population += space->host_load[bin];
    place_cuts(team, space->host_load, sort->load_bins, population, cuts);
    return team_copy(team, cuts->device, cuts->host, (team->comm->size + 1) * sizeof *cuts->host);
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
static Status migrate(Space *space, Herd *herd, AgentSort *sort, Cuts *cuts) {
    Team *team = herd->team;
    if (cuts->age++ % REBALANCE_EVERY == 0 || cuts->layers != cell_layers(&sort->grid))
        TRY(rebalance(space, team, sort, cuts));
    sort->cuts = cuts->device;
    sort->router = route_begin(&space->route);
    LAUNCH(team->device, agents_route, sort);
    TRY(route_prepare(&space->route, &sort->router));
    LAUNCH(team->device, agents_route, sort);
    TRY(route_deliver(&space->route));
    sort->count += space->route.received;
    TRY(herd_grow(herd, sort->count));
    sort->from = herd->now;
    LAUNCH(team->device, agents_unpack,
           (&(AgentUnpack){space->route.received, herd->count, *herd->layout, space->route.inbox.memory,
                           herd->now}));
    return OK;
}

static Status sort_by_cell(Space *space, Herd *herd, AgentSort *sort) {
    Team *team = herd->team;
    int64_t cells = (int64_t)sort->grid.layers * cells_in_layer(&sort->grid) + 1;
    size_t packed_bytes = packed_width(sort->grid.dimensions) * (size_t)herd->layout->member[1].bytes;
    TRY(herd_reserve_next(herd, sort->count));
    TRY(team_reserve(team, &space->cell, sort->count * sizeof *sort->cell));
    TRY(team_reserve(team, &space->arrival, sort->count * sizeof *sort->arrival));
    TRY(team_reserve(team, &space->ids, sort->count * sizeof *sort->ids));
    TRY(team_reserve(team, &space->cell_count, cells * sizeof *sort->cell_count));
    TRY(team_reserve(team, &space->cell_start, cells * sizeof *sort->cell_start));
    TRY(team_reserve(team, &space->scratch, order_scratch_bytes(cells)));
    if (team->device->backend->compiler)
        TRY(team_reserve(team, &space->packed, (sort->count + 32) * packed_bytes));
    sort->to = herd->next;
    sort->cell = space->cell.memory;
    sort->arrival = space->arrival.memory;
    sort->ids = space->ids.memory;
    sort->cell_count = space->cell_count.memory;
    sort->cell_start = space->cell_start.memory;
    sort->packed = space->packed.memory;

    device_fill(team->device, sort->cell_count, 0, cells * sizeof *sort->cell_count);
    LAUNCH(team->device, agents_bin, sort);
    LAUNCH(team->device, order_prefix,
           (&(OrderPrefix){cells, sort->cell_count, sort->cell_start, space->scratch.memory}));
    LAUNCH(team->device, agents_list, sort);
    LAUNCH(team->device, agents_place, sort);
    herd_swap(herd);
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

Status space_arrange(Space *space, Herd *herd, int phase, ModelCall *call) {
    Team *team = herd->team;
    AgentSort sort = {herd->count, *herd->layout, herd->now, .grid = space_grid(herd->layout, call)};
    if (team->comm->size == 1) {
        TRY(sort_by_cell(space, herd, &sort));
    } else {
        Cuts *cuts = &space->cuts[phase];
        TRY(migrate(space, herd, &sort, cuts));
        const int32_t *cut = cuts->host + team->comm->rank;
        Slice layers = {cut[0], cut[1] - cut[0]};
        hold_layers(&sort.grid, layers);
        TRY(sort_by_cell(space, herd, &sort));
        TRY(find_own_rows(team, &sort, layers, &call->own));
    }
    call->grid = sort.grid;
    call->cell_start = sort.cell_start;
    call->packed = sort.packed;
    return OK;
}

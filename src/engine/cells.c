#include "engine/cells.h"
#include "math/cells.h"

/* Tiles end at quarters of a cell. The interior goes first only if no row arrives deeper than half a reach.
 */
enum {
    PLACES_A_CELL = 4,
    ARRIVAL_DEPTH = DEPTH_A_REACH / 2,
    SHELL_DEPTH = ARRIVAL_DEPTH + 2 * DEPTH_A_REACH
};

static double width_of(const RecordLayout *layout, const Search *search) {
    return span_width(search->radius, search->box, search->periodic, layout->precision);
}

CellGrid cells_grid(const RecordLayout *layout, const Search *search, int64_t total) {
    if (search->radius == 0) return (CellGrid){0};
    return cells_for(layout->dimensions, width_of(layout, search), search->box, search->periodic, total);
}

/* The cells of the tile's own agents, and one more on each side. Where the tiles are of a grid, a second
 * allows for rounding, and a folded axis is held whole. */
static void hold_cells(CellGrid *grid, const TileMap *map, int axis) {
    int64_t low = map->own.low[axis], high = low + map->own.size[axis], cells = grid->cells[axis],
            first = low / PLACES_A_CELL - 1, end = divide_up(high, PLACES_A_CELL) + 1;
    if (map->fine == 1) {
        first = span_along(grid, axis, (double)low / map->lattice.per_length[axis]) - 2;
        end = span_along(grid, axis, (double)high / map->lattice.per_length[axis]) + 3;
        if (grid->spans[axis] > cells) return;
    }
    if (grid->wraps[axis] && end - first >= cells) return;
    if (!grid->wraps[axis]) first = larger(first, 0), end = smaller(end, cells);
    grid->held.low[axis] = (int)((first + cells) % cells);
    grid->held.size[axis] = (int)(end - first);
}

static AgentSort plan_sort(const FieldSet *set, const Search *search) {
    AgentSort sort = {.count = set->rows.count,
                      .layout = *set->layout,
                      .from = set->now,
                      .grid = cells_grid(set->layout, search, set->total),
                      .deepest = ANY_DEPTH};
    if (set->team->comm->size == 1) return sort;
    TileMap *map = &sort.map;
    *map = search->tiling->map;
    for (int d = 0; d < sort.grid.dimensions; ++d) {
        double on_grid = ceil(width_of(set->layout, search) * map->lattice.per_length[d]);
        map->reach[d] = map->fine == 1 ? (int)fmin(on_grid, map->lattice.cells[d]) : PLACES_A_CELL;
        hold_cells(&sort.grid, map, d);
    }
    return sort;
}

/* For a sort of so many rows, into either part, which may end at row `end`. */
static Status reserve(Cells *self, FieldSet *set, const CellGrid *grid, int part, int64_t rows, int64_t end) {
    Team *team = set->team;
    int64_t cells = grid->dimensions ? tile_volume(&grid->held) + 2 : 0;
    TRY(team_reserve(team, &self->cell, (rows + 1) * sizeof(int32_t)));
    TRY(team_reserve(team, &self->arrival, (rows + 1) * sizeof(int32_t)));
    TRY(team_reserve(team, &self->scratch,
                     order_scratch_bytes(larger(cells, team->comm->size > 1 ? rows + 1 : 0))));
    if (team->comm->size > 1) TRY(team_reserve(team, &self->rows[part], rows * sizeof(int32_t)));
    if (!cells) return OK;
    TRY(fields_reserve_next(set, end));
    TRY(team_reserve(team, &self->ids, end * sizeof(int64_t)));
    TRY(team_reserve(team, &self->cell_count, cells * sizeof(int32_t)));
    TRY(team_reserve(team, &self->cell_start[part], cells * sizeof(int32_t)));
    size_t packed_bytes = packed_width(grid->dimensions) * (size_t)set->layout->member[1].bytes;
    if (!device_runs_cuda(team->device)) return OK;
    TRY(team_reserve(team, &self->marks, (end + 32) * sizeof(uint32_t)));
    return team_reserve(team, &self->packed, end * packed_bytes);
}

/* The part of space that is the tile and so many reaches round it. */
static double part_within(const TileMap *map, double reaches) {
    double part = 1;
    for (int d = 0; d < map->lattice.dimensions; ++d) {
        double length = (double)map->lattice.cells[d] * map->fine;
        if (map->own.size[d] < length)
            part *= fmin(fmax(map->own.size[d] + 2 * reaches * map->reach[d], 0) / length, 1);
    }
    return part;
}

/* It sorts the shell twice, which pays only if that is thin. */
static bool overlap_pays(double shell, double rows) {
    return 4 * shell <= rows;
}

static bool shell_is_thin(const TileMap *map) {
    double own = part_within(map, 0);
    return overlap_pays(own - part_within(map, -(double)SHELL_DEPTH / DEPTH_A_REACH), own);
}

/* Bounds the agents that are surely deeper than the shell or, with no overlap, out of other ranks' reach. One
 * place more allows for rounding. */
static void bound_inmost(AgentSort *sort, bool overlap) {
    const TileMap *map = &sort->map;
    const CellGrid *lattice = &map->lattice;
    for (int d = 0; d < lattice->dimensions; ++d) {
        double length = (double)lattice->cells[d] * map->fine, low = map->own.low[d],
               high = low + map->own.size[d],
               margin =
                   ceil((overlap ? SHELL_DEPTH + 1.0 : DEPTH_A_REACH) * map->reach[d] / DEPTH_A_REACH) + 1,
               places = lattice->per_length[d] * map->fine;
        bool whole = high - low == length, ends = whole || !(overlap || lattice->wraps[d]);
        if (low == high || (!whole && lattice->spans[d] > lattice->cells[d])) continue;
        sort->inmost[d][0] = ends && low == 0 ? -INFINITY : (low + margin) / places;
        sort->inmost[d][1] = ends && high == length ? INFINITY : (high - margin) / places;
    }
}

Status cells_allocate(Cells *self, FieldSet *set, Search *search, int64_t rows) {
    Team *team = set->team;
    CellGrid grid = cells_grid(set->layout, search, set->total);
    if (team->comm->size == 1) return grid.dimensions ? reserve(self, set, &grid, 0, rows, rows) : OK;
    if (!self->notes) {
        TRY(route_create(&self->route, team, set->record_bytes));
        TRY(POOL_ALLOCATE(&team->pool, self->host_notes, team->comm->size + 1));
        TRY(DEVICE_ALLOCATE(team->device, self->notes, team->comm->size + 1));
    }
    if (!search->tiling) {
        TRY(POOL_ALLOCATE(&team->device->buffers, search->tiling, 1));
        TRY(tiling_create(search->tiling, team, &grid, PLACES_A_CELL, 0, rows));
    }
    AgentSort sort = plan_sort(set, search);
    double share = team->shares[team->comm->rank], total = (double)set->total,
           held = 1.02 * fmax(part_within(&sort.map, 1.25), share);
    int64_t arriving = (int64_t)(held * (1 - share) * total), end = rows + arriving;
    TRY(route_reserve(&self->route, arriving, arriving));
    TRY(fields_grow(set, end));
    if (shell_is_thin(&sort.map)) TRY(reserve(self, set, &sort.grid, 1, end, end));
    return reserve(self, set, &sort.grid, 0, end, end);
}

Status cells_review(const FieldSet *set, const Search *search, bool *changed) {
    CellGrid grid = cells_grid(set->layout, search, set->total);
    if (!search->tiling) return OK;
    if (search->tiling->map.fine > 1) tiling_follow(search->tiling, &grid);
    return tiling_review(search->tiling, set, &grid, changed);
}

static void add_up(Cells *self, Team *team, int64_t count, const int32_t *counts, int32_t *sums) {
    LAUNCH(team->device, order_prefix,
           (&(OrderPrefix){.count = count, .counts = counts, .sums = sums, .scratch = self->scratch.memory}));
}

/* From `from` to `to`, as the sort has them. */
static void sort_by_cell(Cells *self, Team *team, int part) {
    AgentSort *sort = &self->sort;
    int64_t words = tile_volume(&sort->grid.held) + 2;
    sort->ids = self->ids.memory;
    sort->cell_count = (int32_t *)self->cell_count.memory + 1;
    sort->cell_start = (int32_t *)self->cell_start[part].memory + 1;
    sort->packed = self->packed.memory;
    sort->marks = self->marks.memory;
    device_fill(team->device, sort->cell_count - 1, 0, words * sizeof *sort->cell_count);
    LAUNCH(team->device, agents_bin, sort);
    add_up(self, team, words, sort->cell_count - 1, sort->cell_start - 1);
    LAUNCH(team->device, agents_list, sort);
    LAUNCH(team->device, agents_place, sort);
    sort->from = sort->to;
}

/* Sorts the rows if there is a search, and lists those that are so deep, among so many from `first_row` on.
 */
static Status make_part(Cells *self, Team *team, int number, int shallowest, int deepest, int64_t rows,
                        CellPart *part) {
    AgentSort *sort = &self->sort;
    sort->cell = self->cell.memory;
    sort->arrival = self->arrival.memory;
    if (sort->grid.dimensions) sort_by_cell(self, team, number);
    *part = (CellPart){.count = rows,
                       .grid = sort->grid,
                       .cell_start = sort->cell_start,
                       .packed = sort->packed,
                       .marks = sort->marks};
    if (team->comm->size == 1) return OK;
    int32_t count = 0;
    sort->count = rows + 1;
    sort->shallowest = shallowest;
    sort->deepest = deepest;
    part->rows = sort->rows = self->rows[number].memory;
    LAUNCH(team->device, agents_choose, sort);
    add_up(self, team, sort->count, sort->cell, sort->arrival);
    LAUNCH(team->device, agents_enlist, sort);
    TRY(team_copy(team, &count, sort->arrival + rows, sizeof count));
    part->count = count;
    return OK;
}

/* Fills the outbox, and gives the depth of the deepest row that will arrive. Those that leave stay here too,
 * as neighbours or until a sort drops them. */
static Status pack_leavers(Cells *self, Team *team, bool overlap, int *arrival_depth, int64_t *shell) {
    AgentSort *sort = &self->sort;
    int ranks = team->comm->size;
    int64_t greatest = 0;
    device_fill(team->device, self->notes, 0, (ranks + 1) * sizeof *self->notes);
    sort->notes = self->notes;
    sort->deepest = overlap ? SHELL_DEPTH : INT32_MIN;
    bound_inmost(sort, overlap);
    sort->router = route_begin(&self->route);
    LAUNCH(team->device, agents_route, sort);
    TRY(team_copy(team, self->host_notes, self->notes, (ranks + 1) * sizeof *self->notes));
    TRY(route_prepare_noted(&self->route, &sort->router, self->host_notes, &greatest));
    LAUNCH(team->device, agents_route, sort);
    sort->deepest = ANY_DEPTH;
    *arrival_depth = (int)greatest - 1;
    *shell = self->host_notes[ranks];
    return OK;
}

static void unpack_arrivals(Cells *self, FieldSet *set, int64_t first) {
    LAUNCH(set->team->device, agents_unpack,
           (&(AgentRecords){.count = self->route.received,
                            .first = first,
                            .layout = *set->layout,
                            .records = self->route.inbox.memory,
                            .columns = set->now}));
}

/* The sorted rows are followed by room for the arrivals, and then for the sorted shell. */
static Status begin_with_interior(Cells *self, FieldSet *set, int64_t shell, CellPart *part) {
    Route *route = &self->route;
    int64_t rows = set->rows.count + route->received, end = rows + shell + route->received;
    for (int k = 0; k < 2; ++k) TRY(reserve(self, set, &self->sort.grid, k, rows, end));
    TRY(team_begin_trade(set->team, route->outbox.memory, route->to, route->inbox.memory, route->from,
                         route->record_bytes));
    self->travelling = true;
    self->sort.to = set->next;
    fields_swap(set);
    TRY(make_part(self, set->team, 0, self->deepest + 1, ANY_DEPTH, set->rows.count, part));
    int32_t kept = 0;
    TRY(team_copy(set->team, &kept, part->cell_start + tile_volume(&part->grid.held), sizeof kept));
    set->rows.count = kept + route->received;
    self->sort.count = shell + route->received;
    return OK;
}

Status cells_begin(Cells *self, FieldSet *set, const Search *search, bool overlap, CellPart *part) {
    Team *team = set->team;
    AgentSort *sort = &self->sort;
    *sort = plan_sort(set, search);
    if (team->comm->size > 1) {
        int arrival_depth = 0;
        int64_t shell = 0;
        overlap &= sort->grid.dimensions && shell_is_thin(&sort->map);
        TRY(pack_leavers(self, team, overlap, &arrival_depth, &shell));
        self->deepest = arrival_depth + DEPTH_A_REACH;
        if (overlap && arrival_depth <= ARRIVAL_DEPTH && overlap_pays((double)shell, (double)sort->count))
            return begin_with_interior(self, set, shell, part);
        TRY(route_deliver(&self->route));
        TRY(fields_grow(set, sort->count + self->route.received));
        unpack_arrivals(self, set, sort->count);
        sort->count = set->rows.count += self->route.received;
    }
    TRY(reserve(self, set, &sort->grid, 0, sort->count, sort->count));
    sort->from = set->now;
    sort->to = set->next;
    if (sort->grid.dimensions) fields_swap(set);
    return make_part(self, team, 0, 0, ANY_DEPTH, sort->count, part);
}

Status cells_end(Cells *self, FieldSet *set, CellPart *rest) {
    AgentSort *sort = &self->sort;
    if (!self->travelling) return OK;
    self->travelling = false;
    TRY(team_end_trades(set->team));
    int64_t shell = sort->count;
    unpack_arrivals(self, set, set->rows.count - self->route.received);
    sort->first_row = (int)(sort->count = set->rows.count);
    sort->deepest = self->deepest + DEPTH_A_REACH;
    return make_part(self, set->team, 1, 0, self->deepest, shell, rest);
}

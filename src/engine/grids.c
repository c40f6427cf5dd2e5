#include "engine/grids.h"
#include "math/cells.h"

/* A cell's work is a small part of an agent's. Long rows start at a multiple of so many cells. */
static const double cell_cost = 1;
enum { ROW_ALIGNMENT = 32 };

static GridWindow window_of(const CellGrid *lattice, CellBox own, int reach) {
    GridWindow window = {.lattice = *lattice, .own = own, .reach = reach};
    int64_t length = 1;
    for (int d = 0; d < 3; ++d) {
        int64_t pad = d < lattice->dimensions && tile_volume(&own) ? reach : 0,
                unit = d == 0 && pad && own.size[0] >= 8 * ROW_ALIGNMENT ? ROW_ALIGNMENT : 1,
                before = divide_up(pad, unit) * unit;
        window.pitch[d] = length;
        window.origin += (before - own.low[d]) * length;
        length *= divide_up(before + own.size[d] + pad, unit) * unit;
    }
    window.from.capacity = window.to.capacity = 64 * (divide_up(length, 64) | 1);
    return window;
}

/* One end of a trade. */
typedef struct {
    const GridWindow *window;
    bool sends;
    GridPiece *pieces; /* or NULL, to count them */
    int count;
    int64_t cells;
} Listing;

/* Lists the images of `source` that lie within `reach` of `target`, but for the tile itself if that is
 * `skipped`. */
static void list_pieces(Listing *list, const CellBox *source, const CellBox *target, int64_t reach,
                        bool skipped) {
    const CellGrid *lattice = &list->window->lattice;
    int64_t turns[3], images = tile_volume(source) && tile_volume(target);
    for (int d = 0; d < 3; ++d) {
        turns[d] = lattice->wraps[d] ? divide_up(reach, lattice->cells[d]) : 0;
        images *= 2 * turns[d] + 1;
    }
    for (int64_t image = 0; image < images; ++image) {
        GridPiece piece = {.first = list->cells, .at = list->window->origin};
        int64_t cells = !(skipped && image == images / 2), rest = image;
        for (int d = 0; cells && d < 3; rest /= 2 * turns[d++] + 1) {
            int64_t shift = (rest % (2 * turns[d] + 1) - turns[d]) * lattice->cells[d],
                    pad = d < lattice->dimensions ? reach : 0,
                    low = larger(source->low[d] + shift, target->low[d] - pad),
                    high = smaller(source->low[d] + source->size[d] + shift,
                                   target->low[d] + target->size[d] + pad);
            cells *= piece.size[d] = (int)larger(high - low, 0);
            piece.at += (list->sends ? low - shift : low) * list->window->pitch[d];
        }
        if (cells && list->pieces) list->pieces[list->count] = piece;
        list->count += cells > 0;
        list->cells += cells;
    }
}

/* Where cells lie: every rank's tile, and this one's window. */
typedef struct {
    const CellBox *tiles;
    const GridWindow *window;
} Side;

static void list_trade(const Comm *comm, GridTrade *trade, Side source, Side target, GridPiece *pieces) {
    Listing leaving = {source.window, true, pieces},
            arriving = {target.window, false, pieces ? pieces + trade->leaving : NULL};
    for (int r = 0; r < comm->size; ++r) {
        int64_t sent = leaving.cells, received = arriving.cells;
        bool skipped = r == comm->rank && source.window == target.window;
        list_pieces(&leaving, &source.tiles[comm->rank], &target.tiles[r], target.window->reach, skipped);
        list_pieces(&arriving, &source.tiles[r], &target.tiles[comm->rank], target.window->reach, skipped);
        trade->to[r] = (Slice){sent, leaving.cells - sent};
        trade->from[r] = (Slice){received, arriving.cells - received};
    }
    trade->leaving = leaving.count;
    trade->arriving = arriving.count;
}

static Status reserve_boxes(Grids *self, const GridTrade *trade) {
    int ranks = self->team->comm->size;
    TRY(team_reserve(self->team, &self->outbox, slices_end(trade->to, ranks) * self->layout.record_bytes));
    return team_reserve(self->team, &self->inbox,
                        ranks > 1 ? slices_end(trade->from, ranks) * self->layout.record_bytes : 0);
}

static Status plan_trade(Grids *self, GridTrade *trade, Side source, Side target) {
    SCOPED_POOL pool = {0};
    GridPiece *pieces = NULL;
    list_trade(self->team->comm, trade, source, target, NULL);
    size_t bytes = (size_t)(trade->leaving + trade->arriving) * sizeof *pieces;
    TRY(POOL_ALLOCATE(&pool, pieces, trade->leaving + trade->arriving));
    TRY(team_reserve(self->team, &trade->pieces, bytes));
    TRY(reserve_boxes(self, trade));
    if (self->team->device->counting) return OK;
    list_trade(self->team->comm, trade, source, target, pieces);
    return team_copy(self->team, trade->pieces.memory, pieces, bytes);
}

static GridCopy copy_of(const Grids *self, const GridTrade *trade, const GridWindow *window, bool sends) {
    int ranks = self->team->comm->size;
    GridCopy copy = {.count = slices_end(sends ? trade->to : trade->from, ranks),
                     .layout = self->layout,
                     .columns = window->from,
                     .pieces = (GridPiece *)trade->pieces.memory + (sends ? 0 : trade->leaving),
                     .piece_count = sends ? trade->leaving : trade->arriving,
                     .records = sends || ranks == 1 ? self->outbox.memory : self->inbox.memory};
    memcpy(copy.pitch, window->pitch, sizeof copy.pitch);
    return copy;
}

static Status send_cells(Grids *self, const GridTrade *trade, const GridWindow *window) {
    TRY(reserve_boxes(self, trade));
    GridCopy copy = copy_of(self, trade, window, true);
    LAUNCH(self->team->device, grids_pack, &copy);
    if (self->team->comm->size == 1) return OK;
    return team_trade(self->team, self->outbox.memory, trade->to, self->inbox.memory, trade->from,
                      self->layout.record_bytes);
}

static void take_cells(Grids *self, const GridTrade *trade, const GridWindow *window) {
    GridCopy copy = copy_of(self, trade, window, false);
    LAUNCH(self->team->device, grids_unpack, &copy);
}

/* Gives a buffer's columns, as zeros. */
static Status clear(Grids *self, int buffer, RecordColumns *columns) {
    size_t bytes = columns->capacity * self->layout.record_bytes;
    if (columns->capacity > INT32_MAX)
        return FAIL(FAILED, "rank %d would hold more than 2^31 cells; use more ranks",
                    self->team->comm->rank);
    TRY(team_reserve(self->team, &self->buffers[buffer], bytes));
    columns->base = self->buffers[buffer].memory;
    if (!self->team->device->counting) device_fill(self->team->device, columns->base, 0, bytes);
    return OK;
}

/* The boxes of a whole grid are freed. */
static Status finish_move(Grids *self) {
    TRY(clear(self, 1 - self->current, &self->window.to));
    TRY(team_wait(self->team));
    buffer_release(&self->outbox);
    buffer_release(&self->inbox);
    return OK;
}

/* Brings the values to the tiles, from wherever they lie. */
static Status move_to_tiles(Grids *self, Side source) {
    Team *team = self->team;
    GridWindow window = window_of(&self->window.lattice, self->tiling.map.own, self->window.reach);
    TRY(plan_trade(self, &self->other, source, (Side){self->tiling.tiles, &window}));
    TRY(send_cells(self, &self->other, source.window));
    TRY(clear(self, self->current, &window.from));
    take_cells(self, &self->other, &window);
    self->window = window;
    self->whole = true;
    memcpy(self->held, self->tiling.tiles, team->comm->size * sizeof *self->held);
    buffer_release(&self->last);
    TRY(finish_move(self));
    return plan_trade(self, &self->halo, (Side){self->held, &self->window},
                      (Side){self->held, &self->window});
}

Status grids_follow(Grids *self) {
    GridWindow before = self->window;
    return move_to_tiles(self, (Side){self->held, &before});
}

static GridWindow slab_window(const Grids *self) {
    return window_of(&self->window.lattice, self->slabs[self->team->comm->rank], 0);
}

static Status count_memory(Grids *self, bool deposits) {
    GridWindow slab = slab_window(self);
    self->window.to.capacity = larger(self->window.to.capacity, slab.from.capacity);
    TRY(clear(self, 0, &self->window.from));
    TRY(clear(self, 1, &self->window.to));
    if (deposits)
        TRY(team_reserve(self->team, &self->last,
                         self->count * self->window.from.capacity * sizeof(int32_t)));
    return plan_trade(self, &self->other, (Side){self->slabs, &slab},
                      (Side){self->tiling.tiles, &self->window});
}

Status grids_allocate(Grids *self, Team *team, int record_bytes, int64_t rows) {
    const CellGrid lattice = self->window.lattice;
    int ranks = team->comm->size, last = lattice.dimensions - 1;
    self->team = team;
    self->layout =
        (RecordLayout){.record_bytes = self->count > 1 ? record_bytes : field_number_bytes(self->fields),
                       .members = self->count};
    for (int k = 0; k < self->count; ++k) {
        self->columns[k] = self->fields[k];
        self->columns[k].columns = 1;
        self->offsets[k] = self->fields[k].offset;
        self->layout.member[k] =
            (RecordMember){(int16_t)self->offsets[k], (int16_t)field_number_bytes(&self->fields[k])};
    }
    TRY(tiling_create(&self->tiling, team, &lattice, 1, cell_cost, rows));
    TRY(POOL_ALLOCATE(&team->pool, self->held, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->slabs, ranks));
    Slice **lists[] = {&self->halo.to, &self->halo.from, &self->other.to, &self->other.from};
    for (int k = 0; k < 4; ++k) TRY(POOL_ALLOCATE(&team->pool, *lists[k], ranks));
    for (int r = 0; r < ranks; ++r) {
        Slice layers = slice_by_share(lattice.cells[last], team->shares, ranks, r);
        self->slabs[r] = lattice.held;
        self->slabs[r].low[last] = (int)layers.first;
        self->slabs[r].size[last] = (int)layers.count;
    }
    self->window = window_of(&lattice, self->tiling.map.own, self->window.reach);
    return team->device->counting ? count_memory(self, rows > 0) : OK;
}

Status grids_open_flat(Grids *self, bool keep, FieldSet *flat) {
    GridWindow slab = slab_window(self);
    TRY(clear(self, 1 - self->current, &slab.from));
    *flat = (FieldSet){.fields = self->columns,
                       .field_count = self->count,
                       .team = self->team,
                       .total = tile_volume(&slab.lattice.held),
                       .rows = {-slab.origin, tile_volume(&slab.own)},
                       .offsets = self->offsets,
                       .record_bytes = self->layout.record_bytes,
                       .now = slab.from};
    if (!keep) return OK;
    TRY(plan_trade(self, &self->other, (Side){self->held, &self->window}, (Side){self->slabs, &slab}));
    TRY(send_cells(self, &self->other, &self->window));
    take_cells(self, &self->other, &slab);
    return OK;
}

Status grids_close_flat(Grids *self, const FieldSet *flat, bool written) {
    GridWindow slab = slab_window(self);
    slab.from = flat->now;
    return written ? move_to_tiles(self, (Side){self->slabs, &slab}) : finish_move(self);
}

Status grids_refresh(Grids *self) {
    if (self->whole) return OK;
    self->whole = true;
    TRY(send_cells(self, &self->halo, &self->window));
    take_cells(self, &self->halo, &self->window);
    return OK;
}

void grids_swap(Grids *self) {
    RecordColumns from = self->window.from;
    self->window.from = self->window.to;
    self->window.to = from;
    self->current = 1 - self->current;
    self->whole = false;
}

Status grids_add(Grids *self, GridDeposit *deposits, int64_t count) {
    Device *device = self->team->device;
    DepositWork work = {
        .count = count, .deposits = deposits, .layout = self->layout, .columns = self->window.from};
    if (count > INT32_MAX)
        return FAIL(FAILED, "rank %d has more than 2^31 deposits in one phase", self->team->comm->rank);
    for (int k = 0; k < self->count; ++k)
        work.integers |= (uint64_t)(self->fields[k].element == ELEMENT_I64) << k;
    if (!self->last.memory) {
        TRY(team_reserve(self->team, &self->last, self->count * work.columns.capacity * sizeof *work.last));
        device_fill(device, self->last.memory, 0xff, self->last.bytes);
    }
    work.last = self->last.memory;
    LAUNCH(device, deposits_link, &work);
    LAUNCH(device, deposits_gather, &work);
    LAUNCH(device, deposits_apply, &work);
    self->whole = false;
    return OK;
}

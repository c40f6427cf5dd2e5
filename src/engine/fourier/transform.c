#include "engine/fourier/transform.h"

/* A round's planes pass through these boxes, from planes to columns or back. Slabs have only the first two.
 */
enum { WHOLE_SECOND, FOR_ROWS, WHOLE_LAST, FOR_COLUMNS, FROM_COLUMNS };

typedef struct {
    const Grids *grids;
    const Pencils *pencils;
    const Grid *grid;
    Team *team;
    bool to_columns, forward;
    double factor;
    char *planes, *columns; /* of the item at hand */
    int64_t bytes;          /* of a mode */
    int64_t band, strip;    /* this column's part of the second axis, and of the last */
} Work;

GridBox grids_box(const Grids *grids, Layout layout, int box) {
    const Pencils *pencils = grids->pencils;
    int64_t place = 0;
    GridBox found = pencils_box(pencils, layout, box, &place);
    found.items = grids->items;
    found.values = grids_values(grids, layout) +
                   place * pencils_parts(pencils, layout) * real_bytes(pencils->grid.precision);
    return found;
}

/* The size of a panel may follow from the grid, but not from the ranks. */
static FftPass pass_along(const Grid *grid, int axis, bool forward) {
    bool real = axis == 2 && grid->real;
    return (FftPass){.precision = grid->precision,
                     .kind = real      ? (forward ? FFT_REAL_FORWARD : FFT_REAL_INVERSE)
                             : forward ? FFT_FORWARD
                                       : FFT_INVERSE,
                     .length = grid->length[axis],
                     .strided = axis < 2,
                     .panel_bytes = smaller(
                         larger(grid_points(grid) / 128 * real_bytes(grid->precision), 1 << 17), 1 << 24),
                     .outer = grid_points(grid) / grid->length[axis],
                     .inner = 1,
                     .factor = 1};
}

double transform_work_bytes(const Grid *grid, Device *device) {
    double bytes = 0;
    for (int axis = 0; axis < 3; ++axis)
        if (axis == 2 || grid->length[axis] > 1)
            bytes = fmax(bytes, fourier_pass_bytes(device, pass_along(grid, axis, true)));
    return bytes;
}

static Status pass_last(const Work *work, int64_t lines, char *points, char *modes) {
    FftPass pass = pass_along(work->grid, 2, work->forward);
    pass.outer = lines;
    pass.factor = work->factor;
    pass.in = work->to_columns ? points : modes;
    pass.out = work->to_columns ? modes : points;
    return fourier_pass(work->grids->fourier, pass);
}

static Status pass_strided(const Work *work, int axis, int64_t outer, int64_t inner, char *modes) {
    FftPass pass = pass_along(work->grid, axis, work->forward);
    pass.outer = outer;
    pass.inner = inner;
    pass.in = pass.out = modes;
    return pass.length > 1 ? fourier_pass(work->grids->fourier, pass) : OK;
}

/* A folded line takes the four-step FFT (Bailey 1990), with a twiddle factor between its two passes. */
static Status pass_first(const Work *work) {
    FftTwiddle twiddle = {grids_box(work->grids, IN_COLUMNS, 0), work->forward ? -1 : 1};
    const GridBox *box = &twiddle.modes;
    if (work->grid->folded && work->to_columns) LAUNCH(work->team->device, fft_twiddle, &twiddle);
    TRY(pass_strided(work, 0, box->items, box->at[1].count * box->at[2].count, box->values));
    if (work->grid->folded && !work->to_columns) LAUNCH(work->team->device, fft_twiddle, &twiddle);
    return OK;
}

static int64_t line_bytes(const Work *work) {
    return work->grid->length[2] * work->bytes / (work->grid->real ? 2 : 1);
}

/* Some planes at a time, which stay in the cache from one pass to the next. */
static Status pass_planes_alone(const Work *work) {
    const Grid *grid = work->grid;
    int64_t steps = work->grids->room.steps, lines = grid->length[1];
    for (int64_t k = 0; k < steps; ++k) {
        Slice planes = slice_even(work->grids->items * grid->length[0], (int)steps,
                                  (int)(work->to_columns ? k : steps - 1 - k));
        char *modes = work->columns + planes.first * lines * work->strip * work->bytes;
        if (!work->to_columns) TRY(pass_strided(work, 1, planes.count, work->strip, modes));
        TRY(pass_last(work, planes.count * lines, work->planes + planes.first * lines * line_bytes(work),
                      modes));
        if (work->to_columns) TRY(pass_strided(work, 1, planes.count, work->strip, modes));
    }
    return OK;
}

/* A single plane needs no packing, so the first two boxes then take turns at both their jobs. */
static bool packs_rows(const Work *work) {
    return pencils_plane_count(work->pencils, pencils_row(work->pencils)) > work->pencils->rounds;
}

static char *box_at(const Work *work, int box, int round) {
    if (box <= FOR_ROWS && !packs_rows(work)) box = round & 1;
    return work->grids->scratch + box * (size_t)work->grids->room.box_bytes;
}

static bool is_round(const Work *work, int round) {
    return round >= 0 && round < work->pencils->rounds;
}

static Slice own_planes(const Work *work, int round) {
    return is_round(work, round) ? pencils_own_planes(work->pencils, pencils_row(work->pencils), round)
                                 : (Slice){0};
}

static Slice times(Slice slice, int64_t factor) {
    return (Slice){slice.first * factor, slice.count * factor};
}

/* A box for a trade holds some columns of a matrix for each peer, one peer after another. */
static Slice peer_columns(const Work *work, int box, int peer) {
    const Grid *grid = work->grid;
    if (box == FOR_COLUMNS) return pencils_column_part(work->pencils, peer, grid_kept(grid));
    if (box == FROM_COLUMNS)
        return times(pencils_column_part(work->pencils, peer, grid->length[1]), work->strip);
    return grid->length[1] > 1 ? times(pencils_row_part(work->pencils, peer, grid->length[1]), work->strip)
                               : pencils_row_part(work->pencils, peer, work->strip);
}

static int64_t matrix_rows(const Work *work, int box, int round) {
    return own_planes(work, round).count * (box == FOR_COLUMNS ? work->band : 1);
}

/* Between a box for a trade and its matrix, in the direction of the work. */
static void move_box(const Work *work, int box, int round) {
    if (box == FOR_ROWS && !packs_rows(work)) return;
    bool packs = (box == FROM_COLUMNS) != work->to_columns;
    int64_t rows = matrix_rows(work, box, round),
            width = box == FOR_COLUMNS ? grid_kept(work->grid) : work->grid->length[1] * work->strip;
    for (int peer = 0; rows && peer < (box == FOR_ROWS ? work->pencils->rows : work->pencils->columns);
         ++peer) {
        Slice columns = peer_columns(work, box, peer);
        char *spread = box_at(work, box == FOR_COLUMNS ? WHOLE_LAST : WHOLE_SECOND, round) +
                       columns.first * work->bytes,
             *packed = box_at(work, box, round) + rows * columns.first * work->bytes;
        FftCopy copy = {.from = packs ? spread : packed,
                        .to = packs ? packed : spread,
                        .value_bytes = (int)work->bytes,
                        .count = {1, rows, columns.count},
                        .from_step = {0, packs ? width : columns.count, 1},
                        .to_step = {0, packs ? columns.count : width}};
        if (columns.count) LAUNCH(work->team->device, fft_copy, &copy);
    }
}

/* The near side is that of the planes. */
static Status begin_trade(const Work *work, char *near, char *far) {
    const Slice *near_slices = work->grids->slices, *far_slices = near_slices + work->team->comm->size;
    return work->to_columns ? team_begin_trade(work->team, near, near_slices, far, far_slices, work->bytes)
                            : team_begin_trade(work->team, far, far_slices, near, near_slices, work->bytes);
}

static Status trade_along_row(const Work *work, int round) {
    const Pencils *pencils = work->pencils;
    int ranks = work->team->comm->size, first = pencils_row(pencils) * pencils->columns;
    Slice *near = memset(work->grids->slices, 0, 2 * sizeof *near * ranks), *far = near + ranks;
    for (int peer = 0; pencils_row(pencils) < pencils->rows && peer < pencils->columns; ++peer) {
        near[first + peer] =
            times(peer_columns(work, FOR_COLUMNS, peer), matrix_rows(work, FOR_COLUMNS, round));
        far[first + peer] =
            times(peer_columns(work, FROM_COLUMNS, peer), matrix_rows(work, FROM_COLUMNS, round));
    }
    return begin_trade(work, box_at(work, FOR_COLUMNS, round), box_at(work, FROM_COLUMNS, round));
}

static Status trade_along_column(const Work *work, int round) {
    const Pencils *pencils = work->pencils;
    int ranks = work->team->comm->size;
    int64_t plane = pencils_values(pencils, IN_COLUMNS) / work->grid->length[0], arrived = 0;
    Slice *near = memset(work->grids->slices, 0, 2 * sizeof *near * ranks), *far = near + ranks;
    for (int peer = 0; pencils_row(pencils) < pencils->rows && peer < pencils->rows; ++peer) {
        int rank = peer * pencils->columns + pencils_column(pencils);
        near[rank] = times(peer_columns(work, FOR_ROWS, peer), matrix_rows(work, FOR_ROWS, round));
        far[rank] = (Slice){arrived, pencils_own_planes(pencils, peer, round).count * plane};
        arrived += far[rank].count;
    }
    return begin_trade(work, box_at(work, FOR_ROWS, round),
                       work->columns + pencils_planes_before(pencils, round) * plane * work->bytes);
}

/* In a turn, one round is transformed along the second axis, and the one before it is traded along the
 * table's column. With pencils, the next is traded along the row, and the one after that is transformed along
 * the last axis. */
static Status take_turn(const Work *work, int round) {
    bool pencils = work->pencils->columns > 1;
    Slice planes = own_planes(work, round + (pencils ? 2 : 0));
    int64_t count = own_planes(work, round).count;
    if (is_round(work, round - 1)) TRY(trade_along_column(work, round - 1));
    if (pencils && is_round(work, round + 1)) TRY(trade_along_row(work, round + 1));
    if (!work->to_columns) TRY(pass_strided(work, 1, count, work->strip, box_at(work, WHOLE_SECOND, round)));
    TRY(pass_last(work, planes.count * work->band,
                  work->planes + planes.first * work->band * line_bytes(work),
                  box_at(work, pencils ? WHOLE_LAST : WHOLE_SECOND, round)));
    if (work->to_columns) TRY(pass_strided(work, 1, count, work->strip, box_at(work, WHOLE_SECOND, round)));
    return team_end_trades(work->team);
}

/* The way back is the way there in reverse, step by step. */
static Status pass_planes_together(const Work *work) {
    static const int moves[] = {FOR_ROWS, FROM_COLUMNS, FOR_COLUMNS};
    int lag = work->pencils->columns > 1 ? 2 : 0, rounds = work->pencils->rounds;
    for (int turn = 0; turn <= rounds + lag; ++turn) {
        int round = work->to_columns ? turn - lag : rounds - turn;
        for (int k = lag; !work->to_columns && k >= 0; --k) move_box(work, moves[k], round + k);
        TRY(take_turn(work, round));
        for (int k = 0; work->to_columns && k <= lag; ++k) move_box(work, moves[k], round + k);
    }
    return OK;
}

Status grids_transform(const Grids *grids, Layout from, bool forward, double factor) {
    const Pencils *pencils = grids->pencils;
    const Grid *grid = &pencils->grid;
    Work work = {.grids = grids,
                 .pencils = pencils,
                 .grid = grid,
                 .team = grids->fourier->team,
                 .to_columns = from == IN_PLANES,
                 .forward = forward,
                 .factor = factor,
                 .bytes = 2 * (int64_t)real_bytes(grid->precision),
                 .band = pencils_column_part(pencils, pencils_column(pencils), grid->length[1]).count,
                 .strip = pencils_column_part(pencils, pencils_column(pencils), grid_kept(grid)).count};
    assert(!grid->real || forward == work.to_columns);
    if (!work.to_columns) TRY(pass_first(&work));
    int64_t turns = pencils_are_shared(pencils) ? grids->items : 1;
    for (int64_t k = 0; k < turns; ++k) {
        int64_t item = work.to_columns ? k : turns - 1 - k;
        work.planes = grids_values(grids, IN_PLANES) + item * pencils_bytes(pencils, IN_PLANES);
        work.columns = grids_values(grids, IN_COLUMNS) + item * pencils_bytes(pencils, IN_COLUMNS);
        TRY(pencils_are_shared(pencils) ? pass_planes_together(&work) : pass_planes_alone(&work));
    }
    return work.to_columns ? pass_first(&work) : OK;
}

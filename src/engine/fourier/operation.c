/* A line of h × w points is folded into h rows for the four-step FFT (Bailey 1990): the transform of the
 * columns, a twiddle factor, and that of the rows. Mode r + h c then stands in row r and column c, and is put
 * in order only if it is written out. A real line goes as a complex one: its inverse is twice the real part
 * of that of its given modes, once the first and the Nyquist mode are halved. */
#include "engine/fourier/operation.h"
#include "math/fft.h"

typedef struct {
    Workspace *workspace;
    const Part *part;
    const Problem *problem;
    Team *team;
    char *now, *idle; /* the slab that holds the values, and the other */
    char *gap;
    double *means, *shells;
    bool forward;
    int64_t item; /* whose columns are being visited */
    Slice window; /* of the shells that are being summed */
} Work;

static void swap_slabs(Work *work) {
    char *was = work->now;
    work->now = work->idle;
    work->idle = was;
}

static int value_bytes(const Work *work, int parts) {
    return parts * real_bytes(work->problem->precision);
}

/* Of each outer index's [rows, columns]. */
static void transpose(Work *work, int64_t rows, int64_t columns, int parts) {
    if (work->part->inner.count == 1) return;
    FftCopy copy = {.from = work->now,
                    .to = work->idle,
                    .value_bytes = value_bytes(work, parts),
                    .count = {work->part->outer.count, columns, rows},
                    .from_step = {rows * columns, 1, columns},
                    .to_step = {rows * columns, rows}};
    LAUNCH(work->team->device, fft_copy, &copy);
    swap_slabs(work);
}

/* Cuts or pads the last axis to the modes that the real result has. */
static void fit_modes(Work *work) {
    const Problem *problem = work->problem;
    int64_t last = problem_last_length(problem), kept = last / 2 + 1,
            given = problem->given / (problem->points / last);
    if (given == kept) return;
    int64_t lines = part_items(work->part) * work->part->rows.count * work->part->width / kept;
    if (given < kept) device_fill(work->team->device, work->idle, 0, lines * kept * value_bytes(work, 2));
    FftCopy copy = {.from = work->now,
                    .to = work->idle,
                    .value_bytes = value_bytes(work, 2),
                    .count = {1, lines, smaller(given, kept)},
                    .from_step = {0, given, 1},
                    .to_step = {0, kept}};
    LAUNCH(work->team->device, fft_copy, &copy);
    swap_slabs(work);
}

static void halve_mode(const Work *work, Slice own, int64_t mode) {
    if (mode < own.first || mode >= own.first + own.count) return;
    int64_t inner = work->part->inner.count;
    FftScale scale = {.precision = work->problem->precision,
                      .values = work->now + (mode - own.first) * inner * value_bytes(work, 2),
                      .count = 2 * inner,
                      .factor = 0.5};
    LAUNCH(work->team->device, fft_scale, &scale);
}

static Status put_back(void *context, Slice piece, const void *totals) {
    const Work *work = context;
    return team_copy(work->team, work->means + piece.first, totals, piece.count * sizeof *work->means);
}

/* In f32, the rounding of a large mean's mode would drown all the others. */
static Status subtract_means(Work *work, Extent extent) {
    Team *team = work->team;
    FftMeans means = {.precision = work->problem->precision,
                      .values = work->now,
                      .items = part_items(work->part),
                      .count = extent.values.count,
                      .total = work->problem->points,
                      .parts = extent.parts,
                      .sums = work->means};
    size_t bytes = means.items * means.parts * sizeof *means.sums;
    device_fill(team->device, means.sums, 0, bytes);
    LAUNCH(team->device, fft_sum, &means);
    if (work->part->cut != CUT_NONE)
        TRY(team_sum_pieces(team, means.sums, means.items * means.parts, MPI_DOUBLE, put_back, work));
    LAUNCH(team->device, fft_centre, &means);
    return OK;
}

static Modes modes_of(const Work *work, void *values, int64_t items, Slice rows, Slice columns) {
    const Problem *problem = work->problem;
    const Part *part = work->part;
    int64_t middle = problem->rank > 2 ? problem->length[1] : 1;
    bool folded = part->cut == CUT_LINE;
    return (Modes){.precision = problem->precision,
                   .values = values,
                   .items = items,
                   .rows = rows,
                   .columns = columns,
                   .length = {part->height, middle, folded ? part->width : problem_last_length(problem)},
                   .kept = part->width / middle,
                   .folded = folded,
                   .wave = {problem->wave[0], problem->wave[1], problem->wave[problem->rank - 1]}};
}

static Modes modes_in_rows(const Work *work) {
    return modes_of(work, work->now, part_items(work->part), work->part->rows, (Slice){0, work->part->width});
}

static Modes modes_in_columns(const Work *work, void *chunk, Slice columns) {
    return modes_of(work, chunk, 1, (Slice){0, work->part->height}, columns);
}

static void divide_by_laplacian(const Work *work, Modes modes) {
    double width = work->problem->shell_width;
    LAUNCH(work->team->device, fft_divide,
           (&(FftDivide){modes, -1 / (width * width * (double)work->problem->points)}));
}

static void begin_shells(Work *work, Slice window) {
    work->window = window;
    device_fill(work->team->device, work->shells, 0,
                (part_items(work->part) + 1) * part_shell_window(work->part) * sizeof *work->shells);
}

static void add_to_shells(const Work *work, Modes modes) {
    FftBin bin = {
        .modes = modes, .shells = work->window, .power = work->shells + work->item * work->window.count};
    if (work->item == 0) bin.counts = work->shells + part_items(work->part) * work->window.count;
    LAUNCH(work->team->device, fft_bin, &bin);
}

static Status keep_own_shells(void *context, Slice piece, const void *totals) {
    const Work *work = context;
    Slice own = work->workspace->own_shells, window = work->window;
    for (int64_t k = 0; k < piece.count; ++k) {
        int64_t item = (piece.first + k) / window.count,
                shell = window.first + (piece.first + k) % window.count - own.first;
        if (shell >= 0 && shell < own.count)
            work->workspace->shell_sums[item * own.count + shell] = ((const double *)totals)[k];
    }
    return OK;
}

/* Adds up the ranks' sums, where items are cut. */
static Status combine_shells(Work *work) {
    int64_t count = (part_items(work->part) + 1) * work->window.count;
    return team_sum_pieces(work->team, work->shells, count, MPI_DOUBLE, keep_own_shells, work);
}

static Status transform_rows(Work *work, bool forward) {
    bool apart = part_is_real(work->part);
    TRY(fourier_run(&work->workspace->fourier, part_row_shape(work->part, forward), work->now,
                    apart ? work->idle : work->now));
    if (apart) swap_slabs(work);
    return OK;
}

static Status transform_chunk(const Work *work, void *chunk, Slice columns, bool forward) {
    return fourier_run(&work->workspace->fourier, part_column_shape(work->part, forward, columns.count),
                       chunk, chunk);
}

static Status visit_columns(Work *work, bool returns, ColumnWork *visit) {
    const Part *part = work->part;
    char *scratch = part_unfolds(part) || work->now < work->idle ? work->gap : work->idle;
    for (work->item = 0; work->item < part_items(part); ++work->item) {
        char *slab = work->now + work->item * part->rows.count * part->width * value_bytes(work, 2);
        TRY(slabs_visit_columns(&work->workspace->slabs, slab, scratch, returns, visit, work));
    }
    work->item = 0;
    return OK;
}

/* A spectrum never sends its modes back, and a potential does so only once it is solved. */
static Status finish_columns(void *context, void *chunk, Slice columns) {
    const Work *work = context;
    TRY(transform_chunk(work, chunk, columns, work->forward));
    if (work->problem->operation == SPECTRUM) add_to_shells(work, modes_in_columns(work, chunk, columns));
    if (work->problem->operation != POISSON) return OK;
    divide_by_laplacian(work, modes_in_columns(work, chunk, columns));
    return transform_chunk(work, chunk, columns, false);
}

static Status run_on_slabs(Work *work) {
    Operation operation = work->problem->operation;
    if (work->forward) TRY(transform_rows(work, true));
    if (operation == SPECTRUM) begin_shells(work, (Slice){0, work->problem->shells});
    TRY(visit_columns(work, operation != SPECTRUM, finish_columns));
    if (operation == SPECTRUM) return combine_shells(work);
    return !work->forward || operation == POISSON ? transform_rows(work, false) : OK;
}

static Status begin_line(void *context, void *chunk, Slice columns) {
    const Work *work = context;
    TRY(transform_chunk(work, chunk, columns, work->forward));
    LAUNCH(work->team->device, fft_twiddle,
           (&(FftTwiddle){modes_in_columns(work, chunk, columns), work->forward ? -1 : 1}));
    return OK;
}

static Status undo_line(void *context, void *chunk, Slice columns) {
    const Work *work = context;
    LAUNCH(work->team->device, fft_twiddle, (&(FftTwiddle){modes_in_columns(work, chunk, columns), 1}));
    return transform_chunk(work, chunk, columns, false);
}

static Status unfold_line(void *context, void *chunk, Slice columns) {
    const Work *work = context;
    const Part *part = work->part;
    int64_t line = work->item * part->columns.count + columns.first - part->columns.first;
    FftCopy copy = {.from = chunk,
                    .to = work->idle + line * part->height * value_bytes(work, 2),
                    .value_bytes = value_bytes(work, 2),
                    .count = {1, columns.count, part->height},
                    .from_step = {0, 1, columns.count},
                    .to_step = {0, part->height}};
    LAUNCH(work->team->device, fft_copy, &copy);
    return OK;
}

/* Where rows hold finished modes: of whole items, or of a line. */
static Status bin_rows(Work *work) {
    for (int r = 0; r < work->part->ranks; ++r) {
        begin_shells(work, slice_even(work->problem->shells, work->part->ranks, r));
        add_to_shells(work, modes_in_rows(work));
        if (work->part->cut == CUT_LINE) TRY(combine_shells(work));
    }
    return OK;
}

static Status run_on_rows(Work *work) {
    bool line = work->part->cut == CUT_LINE;
    if (line) TRY(visit_columns(work, true, begin_line));
    TRY(transform_rows(work, work->forward));
    if (work->problem->operation == SPECTRUM) return bin_rows(work);
    if (work->problem->operation == POISSON) {
        divide_by_laplacian(work, modes_in_rows(work));
        TRY(transform_rows(work, false));
        return line ? visit_columns(work, true, undo_line) : OK;
    }
    if (!line) return OK;
    TRY(visit_columns(work, false, unfold_line));
    swap_slabs(work);
    return OK;
}

Status operation_allocate(Workspace *workspace, const Part *largest, Team *team) {
    const Problem *problem = largest->problem;
    workspace->fourier.team = team;
    workspace->arena = part_arena(largest);
    workspace->own_shells =
        slice_even(problem->shells, largest->ranks, largest->cut == CUT_NONE ? 0 : team->comm->rank);
    TRY(HOST_ALLOCATE(team->device, workspace->shell_sums,
                      (part_items(largest) + 1) * workspace->own_shells.count));
    if (largest->cut == CUT_NONE) return OK;
    return slabs_create(&workspace->slabs, team, 2 * real_bytes(problem->precision), largest->height,
                        largest->width, largest->chunks);
}

Status operation_run(Workspace *workspace, const Part *part, char *memory, const void **result) {
    const Problem *problem = part->problem;
    Arena arena = workspace->arena;
    Work work = {.workspace = workspace,
                 .part = part,
                 .problem = problem,
                 .team = workspace->fourier.team,
                 .now = memory,
                 .gap = memory + (size_t)arena.slab,
                 .forward = problem_is_forward(problem)};
    work.idle = work.gap + (size_t)arena.gap;
    work.means = (double *)(work.idle + (size_t)arena.spare);
    work.shells = work.means + (size_t)arena.means / sizeof(double);

    Extent in = part_input(part), out = part_output(part);
    if (part_inverts_half_line(part)) {
        halve_mode(&work, in.values, 0);
        if (problem->points % 2 == 0) halve_mode(&work, in.values, problem->points / 2);
    }
    transpose(&work, in.values.count, part->inner.count, in.parts);
    if (problem->operation == REAL_INVERSE && part->cut != CUT_LINE) fit_modes(&work);
    if (problem->operation >= SPECTRUM) TRY(subtract_means(&work, in));
    TRY(part->cut == CUT_SLABS ? run_on_slabs(&work) : run_on_rows(&work));
    if (problem->operation != SPECTRUM) transpose(&work, part->inner.count, out.values.count, out.parts);
    *result = problem->operation == SPECTRUM ? (void *)work.shells : work.now;
    return OK;
}

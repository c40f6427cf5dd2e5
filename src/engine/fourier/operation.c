/* A folded line is always complex. The inverse of a real one is twice the real part of that of its given
 * modes, once the first and the Nyquist mode are halved. */
#include "engine/fourier/operation.h"
#include "math/spectra.h"

typedef struct {
    Workspace *workspace;
    const Part *part;
    const Problem *problem;
    Team *team;
    Grids grids;
    char *block; /* of the sums */
    Sums sums;
    Layout space, modes;
} Work;

static char *scratch_of(const Workspace *workspace, char *memory) {
    return memory + (size_t)workspace->arena.grids.bytes;
}

static char *sums_of(const Workspace *workspace, char *memory) {
    return scratch_of(workspace, memory) + (size_t)workspace->arena.scratch;
}

static char *layout_of(const Part *part, char *memory, Layout layout) {
    return grids_values(&(Grids){.room = part_arena(part).grids, .memory = memory}, layout);
}

static int value_bytes(const Part *part, Layout layout) {
    return pencils_parts(&part->pencils, layout) * real_bytes(part->problem->grid.precision);
}

char *operation_field(const Workspace *workspace, const Part *part, char *memory, int field) {
    Layout layout = part_first_layout(part);
    return (part_rearranges_field(part) ? scratch_of(workspace, memory) : layout_of(part, memory, layout)) +
           field * part->outer.count * part->inner.count * pencils_bytes(&part->pencils, layout);
}

char *operation_result(const Workspace *workspace, const Part *part, char *memory) {
    return part_rearranges_result(part) ? scratch_of(workspace, memory)
                                        : layout_of(part, memory, part_last_layout(part));
}

/* From [outer, lines, given, inner] to [outer, inner, lines, width], with zeros for the modes that are not
 * given. */
static void arrange_field(const Work *work) {
    const Part *part = work->part;
    Layout layout = part_first_layout(part);
    GridBox box = part_given_box(part);
    int64_t outer = part->problem->planar * part->outer.count, inner = part->inner.count,
            each = box.item_step, lines = box.at[0].count * box.at[1].count, given = box.at[2].count,
            bytes = value_bytes(part, layout);
    char *to = grids_values(&work->grids, layout);
    FftCopy copy = {.from = work->grids.scratch,
                    .to = to,
                    .value_bytes = (int)bytes,
                    .count = {outer, inner, each},
                    .from_step = {each * inner, 1, inner},
                    .to_step = {each * inner, each}};
    if (lines * given == each) {
        LAUNCH(work->team->device, fft_copy, &copy);
        return;
    }
    device_fill(work->team->device, to, 0, outer * inner * each * bytes);
    for (int64_t k = 0; k < inner; ++k) {
        copy = (FftCopy){.from = work->grids.scratch + k * bytes,
                         .to = to + k * each * bytes,
                         .value_bytes = (int)bytes,
                         .count = {outer, lines, given},
                         .from_step = {lines * given * inner, given * inner, inner},
                         .to_step = {each * inner, each / lines}};
        LAUNCH(work->team->device, fft_copy, &copy);
    }
}

/* The inner axis goes last. A folded line's boxes are transposed too, since its modes count down the columns.
 */
static void arrange_result(const Work *work) {
    const Part *part = work->part;
    Layout layout = part_last_layout(part);
    const char *values = grids_values(&work->grids, layout);
    int64_t inner = part->inner.count, each = pencils_values(&part->pencils, layout);
    FftCopy copy = {.from = values,
                    .to = work->grids.scratch,
                    .value_bytes = value_bytes(part, layout),
                    .count = {part->outer.count, each, inner},
                    .from_step = {each * inner, 1, each},
                    .to_step = {each * inner, inner}};
    if (!part_unfolds(part)) LAUNCH(work->team->device, fft_copy, &copy);
    for (int k = 0; part_unfolds(part) && k < pencils_box_count(&part->pencils, layout); ++k) {
        GridBox box = grids_box(&work->grids, layout, k);
        int64_t rows = box.at[0].count, width = box.at[2].count;
        char *to = work->grids.scratch + ((char *)box.values - values) * inner;
        copy = inner > 1
                   ? (FftCopy){.count = {width, rows, inner},
                               .from_step = {1, width, each},
                               .to_step = {rows * inner, inner}}
                   : (FftCopy){.count = {1, width, rows}, .from_step = {0, 1, width}, .to_step = {0, rows}};
        copy.from = box.values, copy.to = to, copy.value_bytes = value_bytes(part, layout);
        LAUNCH(work->team->device, fft_copy, &copy);
    }
}

/* In the field's order, and so before it is arranged. */
static void halve_mode(const Work *work, int64_t mode) {
    const Part *part = work->part;
    GridBox box = part_given_box(part);
    int64_t width = box.grid.length[2], column = mode % width - box.at[2].first;
    if (column < 0 || column >= box.at[2].count) return;
    FftScale scale = {.precision = box.grid.precision,
                      .values = operation_field(work->workspace, part, work->grids.memory, 0) +
                                (mode / width * box.at[2].count + column) * part->inner.count *
                                    value_bytes(part, IN_COLUMNS),
                      .count = 2 * part->inner.count,
                      .factor = 0.5};
    LAUNCH(work->team->device, fft_scale, &scale);
}

static Status transform_plainly(const Work *work) {
    const Part *part = work->part;
    const Problem *problem = work->problem;
    Layout first = part_first_layout(part), last = part_last_layout(part);
    bool doubles = part_is_folded(part) && problem->operation == REAL_INVERSE;
    if (!part->at_once)
        return grids_transform(&work->grids, first, problem_is_forward(problem),
                               problem->factor * (doubles ? 2 : 1));
    FftScale scale = {.precision = problem->grid.precision,
                      .values = grids_values(&work->grids, last),
                      .count = part_grids(part) * pencils_values(&part->pencils, last) *
                               pencils_parts(&part->pencils, last),
                      .factor = problem->factor};
    TRY(fourier_run(work->grids.fourier, part_shape(part), grids_values(&work->grids, first), scale.values));
    if (scale.factor != 1) LAUNCH(work->team->device, fft_scale, &scale);
    return OK;
}

/* Over the ranks, after a round of so many sums. */
static Status combine(const Work *work, const ScaledSums *sums, SumRound round, int64_t count) {
    if (!pencils_are_shared(&work->part->pencils)) return OK;
    if (!sums->peaks) return team_combine(work->team, sums->limbs, count, MPI_DOUBLE, MPI_SUM);
    return round == FIND_PEAKS ? team_combine(work->team, sums->peaks, count, MPI_INT64_T, MPI_MAX)
                               : team_combine(work->team, sums->limbs, 2 * count, MPI_INT64_T, MPI_SUM);
}

/* In f32, the rounding of a large mean's mode would drown all the others. */
static Status subtract_means(const Work *work) {
    const Pencils *pencils = &work->part->pencils;
    FftMeans means = {.precision = pencils->grid.precision,
                      .values = grids_values(&work->grids, work->space),
                      .items = work->grids.items,
                      .count = pencils_values(pencils, work->space),
                      .parts = pencils_parts(pencils, work->space),
                      .sums = work->sums.means};
    device_fill(work->team->device, work->block, 0, work->sums.mean_words * sizeof(int64_t));
    for (means.round = FIND_PEAKS; means.round <= SUBTRACT_MEANS; ++means.round) {
        LAUNCH(work->team->device, fft_means, &means);
        if (means.round != SUBTRACT_MEANS)
            TRY(combine(work, &means.sums, means.round, means.items * means.parts));
    }
    return OK;
}

static Status bin_window(const Work *work, Slice window) {
    const Problem *problem = work->problem;
    int64_t items = part_items(work->part), each = pencils_values(&work->part->pencils, work->modes);
    FftBin bin = {.kind = problem_bin_kind(problem),
                  .fields = problem->planar * problem->interleaved,
                  .along = {problem->along[0], problem->along[1], problem->along[2]},
                  .field_step = problem->interleaved > 1 ? each : items * each,
                  .of_real = problem->grid.real,
                  .with_mean = problem->windowed,
                  .shells = window,
                  .sums = work->sums.shells,
                  .counts = work->sums.counts};
    device_fill(work->team->device, (int64_t *)work->block + work->sums.mean_words, 0,
                (work->sums.words - work->sums.mean_words) * sizeof(int64_t));
    for (bin.round = bin.sums.peaks ? FIND_PEAKS : ADD_TERMS; bin.round <= ADD_TERMS; ++bin.round) {
        for (int k = 0; k < pencils_box_count(&work->part->pencils, work->modes); ++k) {
            bin.modes = grids_box(&work->grids, work->modes, k);
            bin.modes.items = items;
            bin.modes.item_step *= problem->interleaved;
            LAUNCH(work->team->device, fft_bin, &bin);
        }
        TRY(combine(work, &bin.sums, bin.round, items * bin_sum_count(bin.kind) * window.count));
    }
    return combine(work, &(ScaledSums){.limbs = (int64_t *)bin.counts}, ADD_TERMS, window.count);
}

static Slice shells_of(const Part *part, int rank) {
    int64_t window = part_shell_window(part);
    return slice_piece((Slice){0, part->problem->shells}, rank * window, window);
}

static Status find_spectrum(const Work *work) {
    const Pencils *pencils = &work->part->pencils;
    for (int k = 0; work->problem->windowed && k < pencils_box_count(pencils, work->space); ++k)
        LAUNCH(work->team->device, fft_taper, &(FftTaper){grids_box(&work->grids, work->space, k)});
    TRY(grids_transform(&work->grids, work->space, true, 1));
    for (int rank = 0; shells_of(work->part, rank).count; ++rank) {
        TRY(bin_window(work, shells_of(work->part, rank)));
        if (pencils_are_shared(pencils) && rank == pencils->rank)
            TRY(team_copy(work->team, work->workspace->sums, work->block,
                          work->sums.words * sizeof(int64_t)));
    }
    return OK;
}

static Status solve_poisson(const Work *work) {
    double width = work->problem->shell_width,
           factor = -1 / (width * width * (double)grid_points(&work->problem->grid));
    TRY(grids_transform(&work->grids, work->space, true, 1));
    for (int k = 0; k < pencils_box_count(&work->part->pencils, work->modes); ++k)
        LAUNCH(work->team->device, fft_divide,
               (&(FftDivide){grids_box(&work->grids, work->modes, k), factor}));
    return grids_transform(&work->grids, work->modes, false, 1);
}

static Status draw_field(const Work *work) {
    const Part *part = work->part;
    FftDraw draw = work->problem->draw;
    draw.knots = work->workspace->knots;
    draw.first_item = part->outer.first * work->problem->inner + part->inner.first;
    for (int k = 0; k < pencils_box_count(&part->pencils, work->modes); ++k) {
        draw.modes = grids_box(&work->grids, work->modes, k);
        LAUNCH(work->team->device, fft_draw, &draw);
    }
    return grids_transform(&work->grids, work->modes, false, 1);
}

Status operation_allocate(Workspace *workspace, const Part *largest, Team *team) {
    workspace->fourier.team = team;
    workspace->arena = part_arena(largest);
    workspace->own_shells = shells_of(largest, largest->pencils.rank);
    TRY(POOL_ALLOCATE(&team->pool, workspace->slices, 2 * (int64_t)team->comm->size));
    TRY(DEVICE_ALLOCATE(team->device, workspace->knots, largest->problem->draw.knot_count));
    workspace->sums = device_allocate(
        team->device, largest->problem->shells ? (int64_t)workspace->arena.sums : 0, 1, MEMORY_HOST);
    return workspace->sums ? OK : FAILED;
}

Status operation_prepare(const Workspace *workspace, const Problem *problem) {
    int count = problem->draw.knot_count;
    return count ? TEAM_UPLOAD(workspace->fourier.team, workspace->knots, problem->draw.knots, count) : OK;
}

Status operation_run(Workspace *workspace, const Part *part, char *memory) {
    const Problem *problem = part->problem;
    Operation operation = problem->operation;
    Work work = {.workspace = workspace,
                 .part = part,
                 .problem = problem,
                 .team = workspace->fourier.team,
                 .grids = {.fourier = &workspace->fourier,
                           .pencils = &part->pencils,
                           .items = part_grids(part),
                           .room = part_arena(part).grids,
                           .memory = memory,
                           .scratch = scratch_of(workspace, memory),
                           .slices = workspace->slices},
                 .block = sums_of(workspace, memory),
                 .sums = part_sums(part, sums_of(workspace, memory)),
                 .space = grid_space(&part->pencils.grid),
                 .modes = other_layout(grid_space(&part->pencils.grid))};
    if (part_is_folded(part) && operation == REAL_INVERSE) {
        halve_mode(&work, 0);
        if (problem->grid.length[2] % 2 == 0) halve_mode(&work, problem->grid.length[2] / 2);
    }
    if (part_rearranges_field(part)) arrange_field(&work);
    if (work.sums.mean_words) TRY(subtract_means(&work));
    TRY(operation_is_plain(operation) ? transform_plainly(&work)
        : operation == POISSON        ? solve_poisson(&work)
        : operation == RANDOM_FIELD   ? draw_field(&work)
                                      : find_spectrum(&work));
    if (part_rearranges_result(part)) arrange_result(&work);
    return OK;
}

Status operation_fetch_sums(const Workspace *workspace, const Part *part, char *memory, Sums *sums) {
    *sums = part_sums(part, workspace->sums);
    if (pencils_are_shared(&part->pencils)) return OK;
    return device_copy_aside(workspace->fourier.team->device, workspace->sums, sums_of(workspace, memory),
                             sums->words * sizeof(int64_t));
}

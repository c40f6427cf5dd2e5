#include "engine/fourier/part.h"
#include "math/spectra.h"

bool part_rearranges_field(const Part *part) {
    const Problem *problem = part->problem;
    bool pads = problem->operation == REAL_INVERSE && !part_is_folded(part) &&
                problem->given.last < grid_kept(&problem->grid);
    return problem->operation != RANDOM_FIELD && (part->inner.count > 1 || pads);
}

bool part_rearranges_result(const Part *part) {
    return !operation_has_shells(part->problem->operation) && (part->inner.count > 1 || part_unfolds(part));
}

GridBox part_given_box(const Part *part) {
    Layout layout = part_first_layout(part);
    GridBox box = pencils_box(&part->pencils, layout, 0, &(int64_t){0});
    if (layout == IN_PLANES)
        box.at[0] = (Slice){0, pencils_plane_count(&part->pencils, pencils_row(&part->pencils))};
    if (!part_is_folded(part)) box.at[2] = slice_common(box.at[2], (Slice){0, part->problem->given.last});
    return box;
}

/* Some indices along an axis of a flat array. */
typedef struct {
    int64_t count, step;
} Span;

typedef struct {
    const Part *part;
    const Strides *strides;
    RunsUse *use;
    void *context;
    int64_t place;
} Visit;

/* Spans that follow on from each other are joined. The last two then make Runs, for each index of those
 * before. */
static Status visit_spans(Visit *visit, int64_t first, const Span *given, int count) {
    Span spans[8] = {{1, 1}}; /* from the fastest */
    int used = 1;
    for (const Span *span = given + count - 1; span >= given; --span) {
        if (!span->count) return OK;
        if (span->step == spans[used - 1].count * spans[used - 1].step)
            spans[used - 1].count *= span->count;
        else if (span->count > 1)
            spans[used++] = *span;
    }
    if (used == 1) spans[used++] = (Span){1, 0};
    int64_t turns = 1;
    for (int k = 2; k < used; ++k) turns *= spans[k].count;
    for (int64_t turn = 0; turn < turns; ++turn) {
        Runs runs = {
            .first = first, .length = spans[0].count, .step = spans[1].step, .count = spans[1].count};
        for (int64_t k = 2, rest = turn; k < used; rest /= spans[k++].count)
            runs.first += rest % spans[k].count * spans[k].step;
        TRY(visit->use(visit->context, runs, visit->place));
        visit->place += runs.count * runs.length;
    }
    return OK;
}

static Status visit_box(Visit *visit, const Slice at[3], const int64_t step[3]) {
    const Part *part = visit->part;
    const int64_t *shape = part->problem->outer_shape, *outer_step = visit->strides->outer_step;
    int64_t together = shape[1] * shape[2] > 1 ? 1 : part->outer.count;
    Span spans[] = {{together, outer_step[0]},
                    {at[0].count, step[0]},
                    {at[1].count, step[1]},
                    {at[2].count, step[2]},
                    {part->inner.count, 1}};
    for (int64_t outer = part->outer.first; outer < part->outer.first + part->outer.count;
         outer += together) {
        int64_t first = part->inner.first;
        for (int64_t axis = 2, rest = outer; axis >= 0; rest /= shape[axis--])
            first += rest % shape[axis] * outer_step[axis] + at[axis].first * step[axis];
        TRY(visit_spans(visit, first, spans, 5));
    }
    return OK;
}

/* Those of a matrix's values that are among a line's first `limit`. */
static Status visit_line(Visit *visit, Slice rows, Slice columns, int64_t width, int64_t limit) {
    int64_t along = visit->strides->step[2], step[3] = {width * along, 0, along};
    TRY(visit_box(visit, (Slice[]){slice_common(rows, (Slice){0, limit / width}), {0, 1}, columns}, step));
    return visit_box(visit,
                     (Slice[]){slice_common(rows, (Slice){limit / width, 1}),
                               {0, 1},
                               slice_common(columns, (Slice){0, limit % width})},
                     step);
}

static Status visit_layout(Visit *visit, Layout layout, int64_t limit) {
    const Pencils *pencils = &visit->part->pencils;
    const Grid *grid = &pencils->grid;
    for (int k = 0; k < pencils_box_count(pencils, layout); ++k) {
        GridBox box = pencils_box(pencils, layout, k, &(int64_t){0});
        if (!grid->folded)
            TRY(visit_box(visit, (Slice[]){box.at[0], box.at[1], slice_common(box.at[2], (Slice){0, limit})},
                          visit->strides->step));
        else if (layout == IN_COLUMNS)
            TRY(visit_line(visit, box.at[0], box.at[2], grid->length[2], limit));
        else
            TRY(visit_line(visit, box.at[2], box.at[0], grid->length[0], limit));
        if (k + 1 < pencils_box_count(pencils, layout)) {
            pencils_box(pencils, layout, k + 1, &visit->place);
            visit->place *= visit->part->inner.count;
        }
    }
    return OK;
}

Status part_field_runs(const Part *part, RunsUse *use, void *context) {
    const Problem *problem = part->problem;
    Visit visit = {.part = part, .strides = &problem->given, .use = use, .context = context};
    return visit_layout(&visit, part_first_layout(part),
                        problem->operation == REAL_INVERSE
                            ? smaller(problem->given.last, grid_kept(&problem->grid))
                            : problem->given.last);
}

Status part_result_runs(const Part *part, RunsUse *use, void *context) {
    Visit visit = {.part = part, .strides = &part->problem->made, .use = use, .context = context};
    return visit_layout(&visit, part_last_layout(part), part->problem->made.last);
}

/* A line has a shell for every other point, so no rank could hold them all. */
int64_t part_shell_window(const Part *part) {
    return divide_up(part->problem->shells, part_is_folded(part) ? part->pencils.rows : 1);
}

Sums part_sums(const Part *part, void *block) {
    const Problem *problem = part->problem;
    bool centred = !operation_is_plain(problem->operation) && problem->operation != RANDOM_FIELD,
         scaled = !problem_is_line(problem);
    int64_t means = centred ? 2 * part_grids(part) : 0, window = part_shell_window(part),
            shells = part_items(part) * bin_sum_count(problem_bin_kind(problem)) * window, *words = block;
    Sums sums = {.mean_words = 3 * means, .words = 3 * means + (scaled ? 3 : 1) * shells + window};
    if (!block) return sums;
    sums.means = (ScaledSums){.peaks = words, .limbs = words + means, .terms = grid_points(&problem->grid)};
    words += sums.mean_words;
    sums.shells = (ScaledSums){
        .peaks = scaled ? words : NULL, .limbs = words + scaled * shells, .terms = sums.means.terms};
    sums.counts = (double *)block + sums.words - window;
    return sums;
}

Arena part_arena(const Part *part) {
    Arena arena = {.grids = pencils_room(&part->pencils, part_grids(part), part->at_once),
                   .sums = aligned_bytes((double)part_sums(part, NULL).words * sizeof(int64_t))};
    int64_t spare =
        larger(part_rearranges_field(part) ? pencils_bytes(&part->pencils, part_first_layout(part)) : 0,
               part_rearranges_result(part) ? pencils_bytes(&part->pencils, part_last_layout(part)) : 0);
    arena.scratch = fmax(arena.grids.boxes * arena.grids.box_bytes,
                         aligned_bytes((double)spare * (double)part_grids(part)));
    return arena;
}

FftShape part_shape(const Part *part) {
    const Grid *grid = &part->problem->grid;
    FftShape shape = {
        .precision = grid->precision, .kind = (FftKind)part->problem->operation, .count = part_grids(part)};
    for (int axis = 0; axis < 3; ++axis)
        if (axis == 2 || grid->length[axis] > 1) shape.length[shape.rank++] = grid->length[axis];
    return shape;
}
_Static_assert((int)INVERSE == FFT_INVERSE && (int)REAL_FORWARD == FFT_REAL_FORWARD &&
                   (int)REAL_INVERSE == FFT_REAL_INVERSE,
               "the plain operations are the kinds of transform");

double part_work_bytes(const Part *part, Device *device) {
    return part->at_once ? fourier_work_bytes(device, part_shape(part))
                         : transform_work_bytes(&part->pencils.grid, device);
}

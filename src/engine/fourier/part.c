#include "engine/fourier/part.h"
#include "engine/fourier/fourier.h"
#include "engine/fourier/slabs.h"
#include "math/fft.h"

Part part_of_one_item(const Problem *problem, Cut cut, int64_t fold) {
    Part part = {.problem = problem,
                 .cut = cut,
                 .height = cut == CUT_LINE     ? fold
                           : problem->rank > 1 ? problem->length[0]
                                               : 1,
                 .ranks = 1,
                 .outer = {0, 1},
                 .inner = {0, 1}};
    int64_t last = problem_last_length(problem);
    part.width =
        (part_is_real(&part) ? problem->points / last * (last / 2 + 1) : problem->points) / part.height;
    part.rows.count = part.height;
    part.columns.count = part.width;
    return part;
}

static Slice times(Slice slice, int64_t factor) {
    return (Slice){slice.first * factor, slice.count * factor};
}

Extent part_input(const Part *part) {
    const Problem *problem = part->problem;
    int64_t row = part->cut == CUT_LINE ? part->width : problem->given / part->height;
    return (Extent){times(part->rows, row), part_is_real(part) && problem->operation != REAL_INVERSE ? 1 : 2};
}

Extent part_output(const Part *part) {
    const Problem *problem = part->problem;
    if (part_unfolds(part)) return (Extent){times(part->columns, part->height), 2};
    if (problem->operation == REAL_FORWARD || !part_is_real(part))
        return (Extent){times(part->rows, part->width), 2};
    return (Extent){times(part->rows, problem->points / part->height), 1};
}

Runs part_runs(const Part *part, Slice values, int64_t limit, int64_t each) {
    int64_t inner = part->problem->inner,
            first = (part->outer.first * each + values.first) * inner + part->inner.first;
    int64_t lines = part->outer.count * larger(smaller(values.count, limit - values.first), 0);
    if (part->inner.count == inner) return (Runs){.first = first, .length = lines * inner, .count = 1};
    return (Runs){.first = first, .length = part->inner.count, .step = inner, .count = lines};
}

FftShape part_row_shape(const Part *part, bool forward) {
    const Problem *problem = part->problem;
    FftKind kind = part_is_real(part) ? (forward ? FFT_REAL_FORWARD : FFT_REAL_INVERSE)
                                      : (forward ? FFT_FORWARD : FFT_INVERSE);
    FftShape shape = {.precision = problem->precision,
                      .kind = kind,
                      .count = part_items(part) * (part->cut == CUT_NONE ? 1 : part->rows.count)};
    for (int axis = part->cut == CUT_SLABS; axis < problem->rank; ++axis)
        shape.length[shape.rank++] = part->cut == CUT_LINE ? part->width : problem->length[axis];
    return shape;
}

FftShape part_column_shape(const Part *part, bool forward, int64_t columns) {
    return (FftShape){.precision = part->problem->precision,
                      .kind = forward ? FFT_FORWARD : FFT_INVERSE,
                      .rank = 1,
                      .length = {part->height},
                      .count = columns,
                      .interleaved = true};
}

/* A line has a shell for every other point, so no rank could hold them all. */
int64_t part_shell_window(const Part *part) {
    return divide_up(part->problem->shells, part->cut == CUT_LINE ? part->ranks : 1);
}

static double aligned(double bytes) {
    return ceil(bytes / 256) * 256;
}

Arena part_arena(const Part *part) {
    const Problem *problem = part->problem;
    Extent in = part_input(part), out = part_output(part);
    double items = (double)part_items(part), real = real_bytes(problem->precision), scratch = 0;
    int64_t reals = larger(larger(in.values.count * in.parts, out.values.count * out.parts),
                           2 * part->rows.count * part->width);
    Arena arena = {.slab = aligned(items * (double)reals * real)};
    if (part_is_real(part) || part->inner.count > 1 || part_unfolds(part)) arena.spare = arena.slab;
    if (part->cut != CUT_NONE)
        scratch = 2 * real *
                  slabs_scratch(part->height, part->width, part->chunks, part->ranks, part->rows.count,
                                part->columns.count);
    arena.gap = aligned(part_unfolds(part) ? scratch : fmax(scratch - arena.spare, 0));
    if (problem->operation >= SPECTRUM) arena.means = aligned(items * 2 * sizeof(double));
    arena.shells = aligned((items + 1) * (double)part_shell_window(part) * sizeof(double));
    return arena;
}

double part_work_bytes(const Part *part, Device *device) {
    Operation operation = part->problem->operation;
    double bytes = fourier_work_bytes(device, part_row_shape(part, problem_is_forward(part->problem)));
    if (operation == POISSON) bytes = fmax(bytes, fourier_work_bytes(device, part_row_shape(part, false)));
    if (part->cut == CUT_NONE || !part->columns.count) return bytes;
    int64_t chunk = divide_up(part->columns.count, part->chunks);
    bytes = fmax(bytes, fourier_work_bytes(device, part_column_shape(part, true, chunk)));
    return fmax(bytes,
                fourier_work_bytes(device, part_column_shape(part, true, part->columns.count % chunk)));
}

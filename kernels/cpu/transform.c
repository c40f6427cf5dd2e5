/* fft_transform on a CPU, an axis at a time. FFTW's estimated plans walk a strided axis in place, and miss
 * the cache at every value. So such an axis is copied out a panel of columns at a time, and transformed
 * there. */
#include "cpu/fftw.h"
#include "math/fft.h"

enum { THREAD_GRAIN = 1 << 14, PANEL_ROW_BYTES = 256, PANEL_BYTES = 1 << 22, PADDING = 8 };

/* The values are [outer, length, inner]. */
typedef struct {
    Precision precision;
    FftKind kind;
    char *values;
    int64_t outer, length, inner;
} Axis;

static inline void move_panel(const Axis *axis, char *corner, char *panel, int64_t width, bool out,
                              int64_t bytes) {
    int64_t length = axis->length, inner = axis->inner;
    for (int64_t row = 0; row < length; ++row)
        for (int64_t column = 0; column < width; ++column) {
            char *there = corner + (row * inner + column) * bytes,
                 *here = panel + (column * (length + PADDING) + row) * bytes;
            memcpy(out ? here : there, out ? there : here, bytes);
        }
}

static inline void transform_panel(const Axis *axis, const struct FftPlan *plan, char *corner, char *in,
                                   char *out, int64_t width, int64_t bytes) {
    move_panel(axis, corner, in, width, true, bytes);
    lines_transform(plan, in, out);
    move_panel(axis, corner, out, width, false, bytes);
}

static void transform_in_panels(Stream *stream, const Axis *axis, int64_t width) {
    int64_t bytes = 2 * (int64_t)real_bytes(axis->precision), pitch = axis->length + PADDING,
            panel = divide_up(width * pitch * bytes, 64) * 64;
    int64_t across = divide_up(axis->inner, width), panels = axis->outer * across;
    int threads = threads_for(stream, panels, divide_up(THREAD_GRAIN, width * axis->length));
    char *scratch = stream_scratch(stream, 2 * panel * threads);
    if (!scratch) return;
    const struct FftPlan *plan = lines_plan(stream,
                                            (FftLines){.precision = axis->precision,
                                                       .kind = axis->kind,
                                                       .length = axis->length,
                                                       .count = width,
                                                       .step = 1,
                                                       .in_step = pitch,
                                                       .out_step = pitch,
                                                       .threads = 1},
                                            scratch, scratch + panel);
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; ++t) {
        char *in = memset(scratch + 2 * panel * t, 0, panel); /* a narrow panel leaves columns unused */
        for (int64_t k = panels * t / threads; k < panels * (t + 1) / threads; ++k) {
            int64_t column = k % across * width, count = smaller(width, axis->inner - column);
            char *corner = axis->values + (k / across * axis->length * axis->inner + column) * bytes;
            if (axis->precision == F32)
                transform_panel(axis, plan, corner, in, in + panel, count, 8);
            else
                transform_panel(axis, plan, corner, in, in + panel, count, 16);
        }
    }
}

static void transform_strided(Stream *stream, const Axis *axis) {
    int64_t bytes = 2 * (int64_t)real_bytes(axis->precision),
            most = smaller(PANEL_ROW_BYTES, PANEL_BYTES / axis->length) / bytes;
    if (most >= 2) {
        transform_in_panels(stream, axis, divide_up(axis->inner, divide_up(axis->inner, most)));
        return;
    }
    FftLines lines = {.precision = axis->precision,
                      .kind = axis->kind,
                      .length = axis->length,
                      .count = axis->inner,
                      .step = axis->inner,
                      .in_step = 1,
                      .out_step = 1,
                      .threads = stream->threads};
    for (int64_t k = 0; k < axis->outer; ++k) {
        char *matrix = axis->values + k * axis->length * axis->inner * bytes;
        lines_transform(lines_plan(stream, lines, matrix, matrix), matrix, matrix);
    }
}

static void transform_last_axis(Stream *stream, const FftCall *call, int64_t count, int64_t kept) {
    const FftShape *shape = &call->shape;
    int64_t length = shape->length[shape->rank - 1];
    bool from_modes = shape->kind == FFT_REAL_INVERSE;
    FftLines lines = {.precision = shape->precision,
                      .kind = shape->kind,
                      .length = length,
                      .count = count,
                      .step = 1,
                      .in_step = from_modes ? kept : length,
                      .out_step = from_modes ? length : kept,
                      .threads = threads_for(stream, count * length, THREAD_GRAIN)};
    lines_transform(lines_plan(stream, lines, call->in, call->out), call->in, call->out);
}

void AT_LEVEL(fft_transform)(Stream *stream, const FftCall *call) {
    const FftShape *shape = &call->shape;
    if (!shape->count) return;
    int strided = shape->interleaved ? shape->rank : shape->rank - 1;
    int64_t last = shape->interleaved ? shape->count : shape->length[strided],
            kept = fft_is_real(shape->kind) ? last / 2 + 1 : last;
    int64_t lines = shape->interleaved ? 1 : shape->count;
    for (int k = 0; k < strided; ++k) lines *= shape->length[k];
    bool from_modes = shape->kind == FFT_REAL_INVERSE;

    if (!shape->interleaved && !from_modes) transform_last_axis(stream, call, lines, kept);
    Axis axis = {.precision = shape->precision,
                 .kind = from_modes || shape->kind == FFT_INVERSE ? FFT_INVERSE : FFT_FORWARD,
                 .values = from_modes ? call->in : call->out,
                 .outer = lines,
                 .length = 1,
                 .inner = kept};
    for (int k = strided - 1; k >= 0; --k) {
        axis.inner *= axis.length;
        axis.length = shape->length[k];
        axis.outer /= axis.length;
        transform_strided(stream, &axis);
    }
    if (from_modes) transform_last_axis(stream, call, lines, kept);
}

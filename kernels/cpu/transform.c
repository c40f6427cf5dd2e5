/* fft_pass and fft_transform on a CPU. Lines are copied out to a panel, and transformed there. FFTW's plan
 * then follows from their length alone, and a strided axis does not miss the cache at every value. */
#include "cpu/fftw.h"
#include "math/fft.h"

enum {
    THREAD_GRAIN = 1 << 14,
    PANEL_LINES = 16,
    LEAST_PANEL_BYTES = 1 << 12,
    PANEL_BYTES = 1 << 20,
    PADDING = 8,
    TILE = 4
};

typedef struct {
    const FftPass *pass;
    const struct FftPlan *plan;
    int64_t lines, bytes;     /* in a panel; and of a complex value */
    int64_t pitch, out_pitch; /* in bytes, from line to line */
} Panels;

typedef uint64_t Pair __attribute__((vector_size(16), aligned(8), may_alias));

/* Transposes TILE × TILE values of 8 bytes. The pitches count bytes. */
static inline void turn_tile(char *to, int64_t to_pitch, const char *from, int64_t from_pitch) {
    for (int64_t row = 0; row < TILE; row += 2)
        for (int64_t column = 0; column < TILE; column += 2) {
            Pair upper = *(const Pair *)(from + row * from_pitch + 8 * column),
                 lower = *(const Pair *)(from + (row + 1) * from_pitch + 8 * column);
            *(Pair *)(to + column * to_pitch + 8 * row) = (Pair){upper[0], lower[0]};
            *(Pair *)(to + (column + 1) * to_pitch + 8 * row) = (Pair){upper[1], lower[1]};
        }
}

/* Moves so many neighbouring columns of the field to lines of the panel, or back. */
static inline void move_columns(const Panels *panels, char *corner, char *panel, int64_t count, bool back,
                                int64_t bytes) {
    enum { AHEAD = 8, CACHE_LINE = 64 };
    int64_t length = panels->pass->length, step = panels->pass->inner * bytes, pitch = panels->pitch;
    for (int64_t top = 0; top < length; top += TILE) {
        int64_t rows = smaller(TILE, length - top),
                tiled = bytes == 8 && rows == TILE ? count / TILE * TILE : 0;
        char *there = corner + top * step, *here = panel + top * bytes;
        for (int64_t row = AHEAD; row < AHEAD + TILE && top + row < length; ++row)
            for (int64_t byte = 0; byte < count * bytes; byte += CACHE_LINE)
                __builtin_prefetch(there + row * step + byte);
        for (int64_t column = 0; column < tiled; column += TILE)
            if (back)
                turn_tile(there + column * bytes, step, here + column * pitch, pitch);
            else
                turn_tile(here + column * pitch, pitch, there + column * bytes, step);
        for (int64_t column = tiled; column < count; ++column)
            for (int64_t row = 0; row < rows; ++row) {
                char *far = there + row * step + column * bytes, *near = here + column * pitch + row * bytes;
                memcpy(back ? far : near, back ? near : far, bytes);
            }
    }
}

static void move_lines(const Panels *panels, Slice lines, char *panel, bool back) {
    const FftPass *pass = panels->pass;
    for (int64_t done = 0, count = 0; done < lines.count; done += count) {
        int64_t line = lines.first + done, column = line % pass->inner;
        char *corner =
            (char *)(back ? pass->out : pass->in) + ((line - column) * pass->length + column) * panels->bytes;
        count = smaller(lines.count - done, pass->inner - column);
        if (pass->precision == F32)
            move_columns(panels, corner, panel + done * panels->pitch, count, back, 8);
        else
            move_columns(panels, corner, panel + done * panels->pitch, count, back, 16);
    }
}

static void transform_panel(const Panels *panels, void *in, void *out) {
    double factor = panels->pass->factor;
    int64_t count = factor == 1 ? 0 : panels->lines * panels->out_pitch * 2 / panels->bytes;
    lines_transform(panels->plan, in, out);
    if (panels->pass->precision == F32)
        for (int64_t k = 0; k < count; ++k) ((float *)out)[k] *= (float)factor;
    else
        for (int64_t k = 0; k < count; ++k) ((double *)out)[k] *= factor;
}

/* Lines that lie end to end need no copy where they are a whole panel, and aligned like one. A real inverse
 * spoils its input. */
static void transform_along(const Panels *panels, Slice lines, char *in, char *out) {
    const FftPass *pass = panels->pass;
    char *from = (char *)pass->in + lines.first * panels->pitch,
         *to = (char *)pass->out + lines.first * panels->out_pitch;
    bool whole = lines.count == panels->lines,
         reads = whole && lines_are_aligned(from) && pass->kind != FFT_REAL_INVERSE,
         writes = whole && lines_are_aligned(to) && !(reads && from == to);
    transform_panel(panels, reads ? from : memcpy(in, from, lines.count * panels->pitch), writes ? to : out);
    if (!writes) memcpy(to, out, lines.count * panels->out_pitch);
}

/* FFTW puts several short lines in one vector, which a full panel does for all of them alike. */
static Panels panels_for(const FftPass *pass) {
    int64_t bytes = 2 * (int64_t)real_bytes(pass->precision), whole = pass->length * bytes,
            half = (pass->length / 2 + 1) * bytes;
    if (pass->strided) whole = (divide_up(pass->length, PADDING) + 1) * PADDING * bytes;
    Panels panels = {.pass = pass, .lines = PANEL_LINES, .bytes = bytes};
    panels.pitch = pass->kind == FFT_REAL_FORWARD ? whole / 2 : pass->kind == FFT_REAL_INVERSE ? half : whole;
    panels.out_pitch = pass->kind == FFT_REAL_FORWARD   ? half
                       : pass->kind == FFT_REAL_INVERSE ? whole / 2
                                                        : whole;
    while (panels.lines > 1 && panels.lines * whole > PANEL_BYTES) panels.lines /= 2;
    while (panels.lines * whole < LEAST_PANEL_BYTES) panels.lines *= 2;
    return panels;
}

void AT_LEVEL(fft_pass)(Stream *stream, const FftPass *pass) {
    Panels panels = panels_for(pass);
    int64_t total = pass->outer * pass->inner, count = divide_up(total, panels.lines),
            size = divide_up(panels.lines * larger(panels.pitch, panels.out_pitch), 64) * 64;
    int threads = threads_for(stream, count, divide_up(THREAD_GRAIN, panels.lines * pass->length));
    char *scratch = total ? stream_scratch(stream, 2 * size * threads) : NULL;
    if (!scratch) return;
    FftLines lines = {.precision = pass->precision,
                      .kind = pass->kind,
                      .length = pass->length,
                      .count = panels.lines,
                      .in_step = panels.pitch * (pass->kind == FFT_REAL_FORWARD ? 2 : 1) / panels.bytes,
                      .out_step = panels.out_pitch * (pass->kind == FFT_REAL_INVERSE ? 2 : 1) / panels.bytes,
                      .threads = 1};
    panels.plan = lines_plan(stream, lines, scratch, scratch + size);
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; ++t) {
        char *in = memset(scratch + 2 * size * t, 0, 2 * size), *out = in + size;
        for (int64_t k = count * t / threads; k < count * (t + 1) / threads; ++k) {
            Slice own = {k * panels.lines, smaller(panels.lines, total - k * panels.lines)};
            if (!pass->strided) {
                transform_along(&panels, own, in, out);
                continue;
            }
            move_lines(&panels, own, in, false);
            transform_panel(&panels, in, out);
            move_lines(&panels, own, out, true);
        }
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
                      .in_step = from_modes ? kept : length,
                      .out_step = from_modes ? length : kept,
                      .threads = threads_for(stream, count * length, THREAD_GRAIN)};
    lines_transform(lines_plan(stream, lines, call->in, call->out), call->in, call->out);
}

void AT_LEVEL(fft_transform)(Stream *stream, const FftCall *call) {
    const FftShape *shape = &call->shape;
    if (!shape->count) return;
    int64_t last = shape->length[shape->rank - 1], kept = fft_is_real(shape->kind) ? last / 2 + 1 : last,
            lines = shape->count;
    for (int k = 0; k < shape->rank - 1; ++k) lines *= shape->length[k];
    bool from_modes = shape->kind == FFT_REAL_INVERSE;

    if (!from_modes) transform_last_axis(stream, call, lines, kept);
    FftPass pass = {.precision = shape->precision,
                    .kind = from_modes || shape->kind == FFT_INVERSE ? FFT_INVERSE : FFT_FORWARD,
                    .length = 1,
                    .strided = true,
                    .outer = lines,
                    .inner = kept,
                    .factor = 1};
    pass.in = pass.out = from_modes ? call->in : call->out;
    for (int k = shape->rank - 2; k >= 0; --k) {
        pass.inner *= pass.length;
        pass.length = shape->length[k];
        pass.outer /= pass.length;
        AT_LEVEL(fft_pass)(stream, &pass);
    }
    if (from_modes) transform_last_axis(stream, call, lines, kept);
}

/* The passes of api/fft.h on a CPU. */
#include "cpu/kernels.h"
#include "math/spectra.h"

enum { STREAM_GRAIN = 1 << 15, TILE = 32, SEGMENT = 4096 };

void AT_LEVEL(fft_scale)(Stream *stream, const FftScale *given) {
    const FftScale work = *given;
#pragma omp parallel for firstprivate(work) num_threads(threads_for(stream, work.count, STREAM_GRAIN))
    for (int64_t k = 0; k < work.count; ++k)
        set_real(work.precision, work.values, k, real_at(work.precision, work.values, k) * work.factor);
}

static inline void gather_values(char *to, const char *from, int64_t count, int64_t step, size_t bytes) {
    for (int64_t k = 0; k < count; ++k) memcpy(to + k * bytes, from + k * step * bytes, bytes);
}

static void copy_row(const FftCopy *work, int64_t layer, int64_t row, int64_t column, int64_t count) {
    int64_t step = work->from_step[2], bytes = work->value_bytes;
    const char *from = (const char *)work->from +
                       (layer * work->from_step[0] + row * work->from_step[1] + column * step) * bytes;
    char *to = (char *)work->to + (layer * work->to_step[0] + row * work->to_step[1] + column) * bytes;
    if (step == 1)
        memcpy(to, from, count * bytes);
    else if (bytes == 4)
        gather_values(to, from, count, step, 4);
    else if (bytes == 8)
        gather_values(to, from, count, step, 8);
    else
        gather_values(to, from, count, step, 16);
}

/* In tiles, so that a transposition uses all of each cache line that it fetches. */
void AT_LEVEL(fft_copy)(Stream *stream, const FftCopy *work) {
    const int64_t *count = work->count, width = work->from_step[2] == 1 ? SEGMENT : TILE;
#pragma omp parallel for collapse(3) \
    num_threads(threads_for(stream, count[0] * count[1] * count[2], STREAM_GRAIN))
    for (int64_t layer = 0; layer < count[0]; ++layer)
        for (int64_t top = 0; top < count[1]; top += TILE)
            for (int64_t column = 0; column < count[2]; column += width)
                for (int64_t row = top; row < smaller(top + TILE, count[1]); ++row)
                    copy_row(work, layer, row, column, smaller(width, count[2] - column));
}

void AT_LEVEL(fft_noise)(Stream *stream, const FftNoise *work) {
    int64_t count = work->runs.count * work->runs.length;
#pragma omp parallel for num_threads(threads_for(stream, count, LIGHT_GRAIN))
    for (int64_t place = 0; place < count; ++place) noise_value(work, place);
}

static inline __attribute__((always_inline)) void take_segment(const FftMeans *work, int64_t sum,
                                                               int64_t first, int64_t end,
                                                               Precision precision, int64_t parts) {
    const ScaledSums *sums = &work->sums;
    int64_t peak = 0;
    void *values = work->values;
    if (work->round == FIND_PEAKS) {
        for (int64_t k = first; k < end; k += parts)
            peak = larger(peak, peak_of(real_at(precision, values, k)));
        atomic_raise(sums->peaks + sum, peak);
    } else if (work->round == ADD_TERMS) {
        SumScale scale = sum_scale(sums->peaks[sum], sums->terms);
        Limbs total = {0, 0};
        for (int64_t k = first; k < end; k += parts) {
            Limbs limbs = limbs_of(real_at(precision, values, k), scale);
            total.high += limbs.high, total.low += limbs.low;
        }
        add_limbs(sums->limbs + 2 * sum, total, false);
    } else {
        double mean = scaled_sum(sums, sum) / (double)sums->terms;
        for (int64_t k = first; k < end; k += parts)
            set_real(precision, values, k, real_at(precision, values, k) - mean);
    }
}

void AT_LEVEL(fft_means)(Stream *stream, const FftMeans *work) {
    int64_t reals = work->count * work->parts;
#pragma omp parallel for collapse(2) num_threads(threads_for(stream, work->items *reals, STREAM_GRAIN))
    for (int64_t item = 0; item < work->items; ++item)
        for (int64_t first = 0; first < reals; first += SEGMENT)
            for (int part = 0; part < work->parts; ++part) {
                int64_t sum = item * work->parts + part, start = item * reals + first + part,
                        end = item * reals + smaller(first + SEGMENT, reals);
                if (work->parts > 1)
                    take_segment(work, sum, start, end, work->precision, 2);
                else if (work->precision == F32)
                    take_segment(work, sum, start, end, F32, 1);
                else
                    take_segment(work, sum, start, end, F64, 1);
            }
}

STRAND_KERNEL(fft_taper, FftTaper, points, fft_taper_strand(&work, number))
STRAND_KERNEL(fft_twiddle, FftTwiddle, modes, fft_twiddle_strand(&work, number))
STRAND_KERNEL(fft_divide, FftDivide, modes, fft_divide_strand(&work, number))
STRAND_KERNEL(fft_draw, FftDraw, modes, fft_draw_strand(&work, number, work.modes.grid.precision == F32))

/* With these as constants, most of the branches go. */
static inline __attribute__((always_inline)) void bin_as(FftBin work, Slice strands, bool alone, BinKind kind,
                                                         SumRound round) {
    work.kind = kind, work.round = round;
    for (int64_t k = 0; k < strands.count; ++k) fft_bin_strand(&work, strands.first + k, alone);
}

static __attribute__((flatten)) void bin_strands(const FftBin *work, Slice strands, bool alone) {
    if (work->kind != BIN_POWER)
        bin_as(*work, strands, alone, work->kind, work->round);
    else if (work->round == FIND_PEAKS)
        bin_as(*work, strands, alone, BIN_POWER, FIND_PEAKS);
    else
        bin_as(*work, strands, alone, BIN_POWER, ADD_TERMS);
}

void AT_LEVEL(fft_bin)(Stream *stream, const FftBin *work) {
    int64_t strands = strand_count(&work->modes);
    int threads = threads_for(stream, strands, STRAND_GRAIN);
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; ++t)
        bin_strands(work, (Slice){strands * t / threads, strands * (t + 1) / threads - strands * t / threads},
                    threads == 1);
}

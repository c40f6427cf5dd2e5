/* The passes of api/fft.h on a CPU. */
#include "math/fft.h"
#include "cpu/kernels.h"
#include <stdlib.h>

enum { STREAM_GRAIN = 1 << 15, STRAND_GRAIN = 256, TILE = 32, SEGMENT = 4096 };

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

static void sum_segment(const FftMeans *work, int64_t item, int part, int64_t first, int64_t end) {
    double sum = 0;
    for (int64_t k = first + part; k < end; k += work->parts)
        sum += real_at(work->precision, work->values, k);
#pragma omp atomic
    work->sums[item * work->parts + part] += sum;
}

static void centre_segment(const FftMeans *work, int64_t item, int part, int64_t first, int64_t end) {
    double mean = work->sums[item * work->parts + part] / (double)work->total;
    for (int64_t k = first + part; k < end; k += work->parts)
        set_real(work->precision, work->values, k, real_at(work->precision, work->values, k) - mean);
}

static void each_segment(const Stream *stream, const FftMeans *work,
                         void (*use)(const FftMeans *, int64_t, int, int64_t, int64_t)) {
    int64_t reals = work->count * work->parts;
#pragma omp parallel for collapse(2) num_threads(threads_for(stream, work->items *reals, STREAM_GRAIN))
    for (int64_t item = 0; item < work->items; ++item)
        for (int64_t first = 0; first < reals; first += SEGMENT)
            for (int part = 0; part < work->parts; ++part)
                use(work, item, part, item * reals + first, item * reals + smaller(first + SEGMENT, reals));
}

void AT_LEVEL(fft_sum)(Stream *stream, const FftMeans *work) {
    each_segment(stream, work, sum_segment);
}

void AT_LEVEL(fft_centre)(Stream *stream, const FftMeans *work) {
    each_segment(stream, work, centre_segment);
}

void AT_LEVEL(fft_twiddle)(Stream *stream, const FftTwiddle *work) {
    int64_t strands = strand_count(&work->modes);
#pragma omp parallel for num_threads(threads_for(stream, strands, STRAND_GRAIN))
    for (int64_t number = 0; number < strands; ++number) twiddle_strand(work, number);
}

void AT_LEVEL(fft_divide)(Stream *stream, const FftDivide *work) {
    int64_t strands = strand_count(&work->modes);
#pragma omp parallel for num_threads(threads_for(stream, strands, STRAND_GRAIN))
    for (int64_t number = 0; number < strands; ++number) divide_strand(work, number);
}

/* Threads past the first add to sums of their own, which are far smaller than their part of the modes. */
void AT_LEVEL(fft_bin)(Stream *stream, const FftBin *work) {
    int64_t strands = strand_count(&work->modes), powers = work->modes.items * work->shells.count,
            sums = powers + work->shells.count;
    int threads = threads_for(stream, strands, larger(sums, STRAND_GRAIN));
    double *extra = threads > 1 ? calloc((threads - 1) * sums, sizeof *extra) : NULL;
    if (!extra) threads = 1;
#pragma omp parallel for num_threads(threads)
    for (int t = 0; t < threads; ++t) {
        FftBin own = *work;
        if (t) own.power = extra + (t - 1) * sums;
        if (t) own.counts = own.power + powers;
        for (int64_t number = strands * t / threads; number < strands * (t + 1) / threads; ++number)
            bin_strand(&own, number);
    }
    for (int t = 0; t < threads - 1; ++t) {
        for (int64_t k = 0; k < powers; ++k) work->power[k] += extra[t * sums + k];
        for (int64_t k = 0; work->counts && k < work->shells.count; ++k)
            work->counts[k] += extra[t * sums + powers + k];
    }
    free(extra);
}

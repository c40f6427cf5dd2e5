/* The formulas of api/fft.h. */
#pragma once
#include "api/fft.h"
#include "math/atomic.h"
#include "math/philox.h"
#include "math/real.h"

FORMULA bool fft_is_real(FftKind kind) {
    return kind == FFT_REAL_FORWARD || kind == FFT_REAL_INVERSE;
}

FORMULA void noise_value(const FftNoise *work, int64_t place) {
    const Runs *runs = &work->runs;
    Draws draws = {work->seed,
                   (uint64_t)(runs->first + place / runs->length * runs->step + place % runs->length), 0};
    double radius = sqrt(-2 * log(1 - draw_uniform(&draws))), angle = 2 * M_PI * draw_uniform(&draws);
    set_real(work->precision, work->values, place * work->parts, radius * cos(angle));
    if (work->parts == 2)
        set_real(work->precision, work->values, 2 * place + 1, work->real ? 0 : radius * sin(angle));
}

/* ±k are alike here. */
FORMULA double wave_squared(const Modes *modes, int axis, int64_t index, int64_t length) {
    double wave = modes->wave[axis] * (double)smaller(index, length - index);
    return wave * wave;
}

/* A mode on the edge between two shells belongs to the outer, whichever way the box's ratios were rounded. */
FORMULA double shell_of(double wave2) {
    return floor(sqrt(wave2) * (1 + 0x1p-46) + 0.5);
}

/* One thread walks down so many rows of a column, which it then decodes only once. */
enum { STRAND_ROWS = 16 };

typedef struct {
    int64_t column, row, item; /* the first two in the whole field */
    int64_t place, left;       /* the real part's index in the block, and how many rows remain */
    double across2;            /* the column's part of the squared wave number */
    int weight;                /* 2 if it also stands for its conjugate, which is not kept */
} Strand;

FORMULA int64_t strand_count(const Modes *modes) {
    return divide_up(modes->items * modes->rows.count, STRAND_ROWS) * modes->columns.count;
}

FORMULA Strand strand_begin(const Modes *modes, int64_t number) {
    int64_t line = number / modes->columns.count * STRAND_ROWS, offset = number % modes->columns.count;
    int64_t column = modes->columns.first + offset, last = column % modes->kept;
    Strand strand = {column,
                     modes->rows.first + line % modes->rows.count,
                     line / modes->rows.count,
                     2 * (line * modes->columns.count + offset),
                     smaller(modes->items * modes->rows.count - line, STRAND_ROWS),
                     wave_squared(modes, 1, column / modes->kept, modes->length[1]) +
                         wave_squared(modes, 2, last, modes->length[2]),
                     last && modes->length[2] - last >= modes->kept ? 2 : 1};
    return strand;
}

FORMULA void strand_next(const Modes *modes, Strand *strand) {
    --strand->left;
    strand->place += 2 * modes->columns.count;
    if (++strand->row < modes->rows.first + modes->rows.count) return;
    strand->row = modes->rows.first;
    ++strand->item;
}

FORMULA double strand_wave_squared(const Modes *modes, const Strand *strand) {
    if (!modes->folded) return wave_squared(modes, 0, strand->row, modes->length[0]) + strand->across2;
    return wave_squared(modes, 2, strand->row + modes->length[0] * strand->column,
                        modes->length[0] * modes->length[2]);
}

FORMULA void strand_multiply(const Modes *modes, const Strand *strand, double re, double im) {
    double x = real_at(modes->precision, modes->values, strand->place),
           y = real_at(modes->precision, modes->values, strand->place + 1);
    set_real(modes->precision, modes->values, strand->place, x * re - y * im);
    set_real(modes->precision, modes->values, strand->place + 1, x * im + y * re);
}

/* The block is of one item, so that each row's factor follows from the one before. */
FORMULA void twiddle_strand(const FftTwiddle *work, int64_t number) {
    const Modes *modes = &work->modes;
    Strand strand = strand_begin(modes, number);
    double step =
        work->sign * 2 * M_PI * (double)strand.column / (double)(modes->length[0] * modes->length[2]);
    double step_re = cos(step), step_im = sin(step), re = cos(step * (double)strand.row),
           im = sin(step * (double)strand.row);
    for (; strand.left; strand_next(modes, &strand)) {
        strand_multiply(modes, &strand, re, im);
        double next_re = re * step_re - im * step_im;
        im = re * step_im + im * step_re;
        re = next_re;
    }
}

FORMULA void divide_strand(const FftDivide *work, int64_t number) {
    const Modes *modes = &work->modes;
    for (Strand strand = strand_begin(modes, number); strand.left; strand_next(modes, &strand)) {
        double wave2 = strand_wave_squared(modes, &strand);
        strand_multiply(modes, &strand, wave2 > 0 ? work->factor / wave2 : 0, 0);
    }
}

/* A CPU's threads have sums of their own. */
SHARED_FORMULA void add_to_shell(double *sum, double term) {
#ifdef __CUDACC__
    atomicAdd(sum, term);
#else
    *sum += term;
#endif
}

SHARED_FORMULA void bin_strand(const FftBin *work, int64_t number) {
    const Modes *modes = &work->modes;
    for (Strand strand = strand_begin(modes, number); strand.left; strand_next(modes, &strand)) {
        double wave2 = strand_wave_squared(modes, &strand);
        int64_t shell = (int64_t)shell_of(wave2) - work->shells.first;
        if (shell < 0 || shell >= work->shells.count) continue;
        double re = real_at(modes->precision, modes->values, strand.place),
               im = real_at(modes->precision, modes->values, strand.place + 1);
        if (wave2 > 0)
            add_to_shell(work->power + strand.item * work->shells.count + shell,
                         strand.weight * (re * re + im * im));
        if (work->counts && strand.item == 0) add_to_shell(work->counts + shell, strand.weight);
    }
}

/* From modes to a spectrum, and from a spectrum to modes: fft_bin and fft_draw of api/fft.h. */
#pragma once
#include "math/atomic.h"
#include "math/fft.h"
#include "math/scaled.h"

/* A mode on the edge between two shells belongs to the outer, whichever way the box's ratios were rounded. */
FORMULA double shell_of(double wave2) {
    return floor(sqrt(wave2) * (1 + 0x1p-46) + 0.5);
}

FORMULA int bin_sum_count(BinKind kind) {
    return kind == BIN_POWER ? 1 : kind == BIN_ENERGY ? SUM_COMPRESSIVE + 1 : BIN_SUM_LIMIT;
}

FORMULA double size_squared(ComplexValue value) {
    return value.re * value.re + value.im * value.im;
}

/* Each part comes from its own projection, so that neither is left with the other's rounding. */
FORMULA void add_energy_parts(const ComplexValue u[3], const double k[3], double wave2, double weight,
                              double terms[]) {
    ComplexValue along = {0, 0};
    for (int c = 0; c < 3 && wave2 > 0; ++c) along.re += k[c] * u[c].re, along.im += k[c] * u[c].im;
    if (wave2 > 0) along.re /= wave2, along.im /= wave2;
    terms[SUM_COMPRESSIVE] += weight * wave2 * size_squared(along);
    for (int c = 0; c < 3; ++c) {
        ComplexValue across = {u[c].re - k[c] * along.re, u[c].im - k[c] * along.im};
        terms[SUM_SOLENOIDAL] += weight * size_squared(across);
    }
}

/* A Nyquist number has no sign, so each counts for half. */
FORMULA void add_energy(const FftBin *work, int64_t place, const Wave *wave, double weight, double terms[]) {
    ComplexValue u[3] = {{0, 0}, {0, 0}, {0, 0}};
    for (int field = 0; field < work->fields; ++field) {
        ComplexValue value = mode_at(&work->modes, place + field * work->field_step);
        for (int c = 0; c < 3; ++c)
            if (work->along[field] == c) u[c] = value;
        if (work->along[field] < 0) terms[SUM_SOLENOIDAL] += weight * size_squared(value);
    }
    int signs = wave->nyquist[0] || wave->nyquist[1] || wave->nyquist[2] ? 2 : 1;
    for (int sign = 0; sign < signs; ++sign) {
        double k[3];
        for (int c = 0; c < 3; ++c)
            k[c] = work->modes.grid.wave[c] *
                   (double)(sign && wave->nyquist[c] ? -wave->number[c] : wave->number[c]);
        add_energy_parts(u, k, wave->squared, weight / signs, terms);
    }
}

FORMULA void add_mode(const FftBin *work, int64_t place, const Wave *wave, double weight, double terms[]) {
    ComplexValue x = mode_at(&work->modes, place);
    if (work->kind == BIN_POWER) terms[0] += weight * size_squared(x);
    if (work->kind == BIN_ENERGY) add_energy(work, place, wave, weight, terms);
    if (work->kind != BIN_CROSS) return;
    ComplexValue y = mode_at(&work->modes, place + work->field_step);
    terms[SUM_REAL] += weight * (x.re * y.re + x.im * y.im);
    terms[SUM_IMAGINARY] += weight * (work->of_real ? wave_side(wave) : 1) * (x.im * y.re - x.re * y.im);
    terms[SUM_FIRST] += weight * size_squared(x);
    terms[SUM_SECOND] += weight * size_squared(y);
}

/* What some modes in a row of a strand add to one shell. */
typedef struct {
    int64_t item, shell;
    double count, terms[BIN_SUM_LIMIT];
} ShellRun;

/* A thread that is alone needs no atomics. */
SHARED_FORMULA void add_double(double *sum, double term, bool alone) {
    if (alone)
        *sum += term;
    else
        atomic_add_real(sum, term);
}
SHARED_FORMULA void add_limbs(int64_t sum[2], Limbs limbs, bool alone) {
    if (alone)
        sum[0] += limbs.high, sum[1] += limbs.low;
    else
        atomic_add(sum, limbs.high), atomic_add(sum + 1, limbs.low);
}

SHARED_FORMULA void finish_run(const FftBin *work, const ShellRun *run, bool alone) {
    const ScaledSums *sums = &work->sums;
    int count = bin_sum_count(work->kind);
    if (run->count == 0) return;
    if (work->round == ADD_TERMS && run->item == 0) add_double(work->counts + run->shell, run->count, alone);
    for (int q = 0; q < BIN_SUM_LIMIT; ++q) {
        int64_t k = (run->item * count + q) * work->shells.count + run->shell, peak = peak_of(run->terms[q]);
        if (q >= count) break;
        if (!sums->peaks)
            add_double((double *)sums->limbs + k, run->terms[q], alone);
        else if (work->round == FIND_PEAKS && peak > atomic_read(sums->peaks + k))
            atomic_raise(sums->peaks + k, peak);
        else if (work->round == ADD_TERMS && peak_is_finite(sums->peaks[k]))
            add_limbs(sums->limbs + 2 * k, limbs_of(run->terms[q], sum_scale(sums->peaks[k], sums->terms)),
                      alone);
    }
}

SHARED_FORMULA void fft_bin_strand(const FftBin *work, int64_t number, bool alone) {
    const GridBox *box = &work->modes;
    const ShellRun none = {0, 0, 0, {0, 0, 0, 0}};
    ShellRun run = none;
    Strand strand = strand_begin(box, number);
    for (Wave wave = wave_at(&box->grid, strand.at); strand.left; strand_next(box, &strand)) {
        wave_move(&wave, &box->grid, strand.at);
        int64_t shell = (int64_t)shell_of(wave.squared) - work->shells.first;
        if (shell < 0 || shell >= work->shells.count) continue;
        if (shell != run.shell || strand.item != run.item) {
            finish_run(work, &run, alone);
            run = none;
            run.item = strand.item, run.shell = shell;
        }
        double weight = box->grid.real && wave.number[2] && !wave.nyquist[2] ? 2 : 1; /* with its conjugate */
        run.count += weight;
        if (wave.squared > 0 || work->with_mean) add_mode(work, strand.place, &wave, weight, run.terms);
    }
    finish_run(work, &run, alone);
}

/* The knot before a wave number. `near` is that of the last mode, or −1. */
FORMULA int knot_before(const FftDraw *work, double wave2, int near) {
    int low = 0, high = work->knot_count;
    if (near >= 0 && work->knots[near].wave2 <= wave2) low = near;
    if (near >= 0 && near + 1 < high && work->knots[near + 1].wave2 > wave2) high = near + 1;
    if (near > 0 && high == near + 1 && work->knots[near - 1].wave2 <= wave2)
        low = (int)larger(low, near - 1);
    if (near >= 0 && near + 2 < high && work->knots[near + 2].wave2 > wave2) high = near + 2;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (work->knots[middle].wave2 <= wave2)
            low = middle;
        else
            high = middle;
    }
    return low;
}

FORMULA double knot_amplitude(const PowerKnot *knot, double wave2, bool single) {
    if (knot->linear) return sqrt(fmax(knot->start + knot->slope * (sqrt(wave2) - sqrt(knot->wave2)), 0.0));
    double ratio = wave2 * knot->inverse;
#ifdef __CUDA_ARCH__
    if (single) return knot->start * __powf((float)ratio, (float)knot->slope);
#endif
    return knot->start *
           (single ? exp2f((float)knot->slope * log2f((float)ratio)) : exp2(knot->slope * log2(ratio)));
}

FORMULA ComplexValue turned_by(uint64_t turn, bool single) {
#ifdef __CUDA_ARCH__
    ComplexSingle rough;
    if (single) sincospif((float)(int32_t)(turn >> 32) * 0x1p-31F, &rough.im, &rough.re);
    if (single) return {rough.re, rough.im};
#endif
    double angle = (double)(int64_t)turn * (0x1p-63 * M_PI);
    ComplexValue value = {single ? cosf((float)angle) : cos(angle), single ? sinf((float)angle) : sin(angle)};
    return value;
}

/* A complex normal number with a mean square of 1. Both precisions draw the same, to rounding. */
FORMULA ComplexValue draw_mode(const FftDraw *work, const Wave *wave, int64_t item, bool single) {
    int side = wave_side(wave);
    uint64_t key[3];
    for (int c = 0; c < 3; ++c)
        key[c] = (uint64_t)(side < 0 && !wave->nyquist[c] ? -wave->number[c] : wave->number[c]);
    Philox counter = {{(uint32_t)key[0], (uint32_t)key[1], (uint32_t)key[2],
                       (uint32_t)((key[2] >> 32) + (key[1] >> 32 << 11) + (key[0] >> 32 << 22))}};
    Philox bits =
        philox(counter, work->seed + (uint64_t)(work->first_item + item) * UINT64_C(0x9E3779B97F4A7C15));
    ComplexValue value = turned_by((uint64_t)bits.word[2] << 32 | bits.word[3], single);
    double size = work->fixed_amplitude ? 1
                  : single
                      ? sqrtf(-logf((float)bits.word[0] * 0x1p-32F + (float)(bits.word[1] | 1) * 0x1p-64F))
                      : sqrt(-log(bits.word[0] * 0x1p-32 + (bits.word[1] | 1) * 0x1p-64));
    if (!side) value.re = work->fixed_amplitude ? copysign(1.0, value.re) : M_SQRT2 * value.re;
    value.re *= size;
    value.im *= side > 0 ? size : side < 0 ? -size : 0;
    return value;
}

FORMULA void fft_draw_strand(const FftDraw *work, int64_t number, bool single) {
    const GridBox *box = &work->modes;
    int knot = -1;
    Strand strand = strand_begin(box, number);
    for (Wave wave = wave_at(&box->grid, strand.at); strand.left; strand_next(box, &strand)) {
        wave_move(&wave, &box->grid, strand.at);
        knot = knot_before(work, wave.squared, knot);
        double amplitude = wave.squared > 0 ? knot_amplitude(work->knots + knot, wave.squared, single) : 0;
        ComplexValue value = draw_mode(work, &wave, strand.item, single);
        set_mode(box, strand.place, amplitude * value.re, amplitude * value.im);
    }
}

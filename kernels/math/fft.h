/* The formulas of api/fft.h, but for those of math/spectra.h. */
#pragma once
#include "api/fft.h"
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

FORMULA int64_t grid_kept(const Grid *grid) {
    return grid->real ? grid->length[2] / 2 + 1 : grid->length[2];
}
FORMULA int64_t grid_points(const Grid *grid) {
    return grid->length[0] * grid->length[1] * grid->length[2];
}

/* One thread walks down so many rows of a box, and decodes their column only once. Where the grids have one
 * row, it walks through items instead. */
enum { STRAND_ROWS = 16 };

typedef struct {
    int64_t at[3], item;
    int64_t place, step, left; /* of the value in the box; and how many remain */
} Strand;

FORMULA bool strands_cross_items(const GridBox *box) {
    return box->grid.length[0] == 1;
}

FORMULA int64_t strand_count(const GridBox *box) {
    return box->at[1].count * box->at[2].count *
           (strands_cross_items(box) ? divide_up(box->items, STRAND_ROWS) * box->at[0].count
                                     : divide_up(box->at[0].count, STRAND_ROWS) * box->items);
}

FORMULA Strand strand_begin(const GridBox *box, int64_t number) {
    int64_t width = box->at[1].count * box->at[2].count, column = number % width, run = number / width,
            runs = divide_up(box->at[0].count, STRAND_ROWS);
    bool across = strands_cross_items(box);
    int64_t item = across ? run * STRAND_ROWS : run / runs, row = across ? 0 : run % runs * STRAND_ROWS;
    Strand strand = {{box->at[0].first + row, box->at[1].first + column / box->at[2].count,
                      box->at[2].first + column % box->at[2].count},
                     item,
                     item * box->item_step + row * width + column,
                     across ? box->item_step : width,
                     smaller(across ? box->items - item : box->at[0].count - row, STRAND_ROWS)};
    return strand;
}

FORMULA void strand_next(const GridBox *box, Strand *strand) {
    --strand->left;
    strand->place += strand->step;
    strand->item += strands_cross_items(box);
    strand->at[0] += !strands_cross_items(box);
}

/* A mode's wave vector, in the grid's lowest wave numbers, and squared in widths of a shell. The Nyquist
 * number is positive. */
typedef struct {
    int64_t number[3];
    bool nyquist[3];
    double squared, across; /* the second leaves out the first axis */
} Wave;

FORMULA double wave_take(Wave *wave, const Grid *grid, int axis, int64_t index, int64_t length) {
    wave->number[axis] = 2 * index > length ? index - length : index;
    wave->nyquist[axis] = 2 * index == length;
    double size = grid->wave[axis] * (double)wave->number[axis];
    return size * size;
}

/* Moves it along the first axis. */
FORMULA void wave_move(Wave *wave, const Grid *grid, const int64_t at[3]) {
    wave->squared = grid->folded
                        ? wave_take(wave, grid, 2, at[0] + grid->length[0] * at[2], grid_points(grid))
                        : wave->across + wave_take(wave, grid, 0, at[0], grid->length[0]);
}

FORMULA Wave wave_at(const Grid *grid, const int64_t at[3]) {
    Wave wave = {{0, 0, 0}, {false, false, false}, 0, 0};
    wave.across =
        wave_take(&wave, grid, 2, at[2], grid->length[2]) + wave_take(&wave, grid, 1, at[1], grid->length[1]);
    wave_move(&wave, grid, at);
    return wave;
}

/* Of two modes that are each other's conjugates in a real field, this is 1 for one and −1 for the other. A
 * mode that is its own has 0. */
FORMULA int wave_side(const Wave *wave) {
    int side = 0;
    for (int axis = 0; axis < 3; ++axis)
        if (wave->number[axis] && !wave->nyquist[axis]) side = wave->number[axis] > 0 ? 1 : -1;
    return side;
}

typedef struct __attribute__((aligned(8))) {
    float re, im;
} ComplexSingle;
typedef struct {
    double re, im;
} ComplexValue;

FORMULA ComplexValue mode_at(const GridBox *box, int64_t place) {
    if (box->grid.precision == F64) return ((const ComplexValue *)box->values)[place];
    ComplexSingle single = ((const ComplexSingle *)box->values)[place];
    ComplexValue value = {single.re, single.im};
    return value;
}

FORMULA void set_mode(const GridBox *box, int64_t place, double re, double im) {
    ComplexSingle single = {(float)re, (float)im};
    ComplexValue value = {re, im};
    if (box->grid.precision == F32)
        ((ComplexSingle *)box->values)[place] = single;
    else
        ((ComplexValue *)box->values)[place] = value;
}

FORMULA void multiply_mode(const GridBox *box, int64_t place, double re, double im) {
    ComplexValue value = mode_at(box, place);
    set_mode(box, place, value.re * re - value.im * im, value.re * im + value.im * re);
}

FORMULA double hann(int64_t index, int64_t length) {
    return length > 1 ? (1 - cos(2 * M_PI * (double)index / (double)length)) / 2 : 1;
}

FORMULA void fft_taper_strand(const FftTaper *work, int64_t number) {
    const GridBox *box = &work->points;
    const Grid *grid = &box->grid;
    Strand strand = strand_begin(box, number);
    double across = hann(strand.at[1], grid->length[1]) * hann(strand.at[2], grid->length[2]);
    for (; strand.left; strand_next(box, &strand)) {
        double weight = grid->folded ? hann(strand.at[0] * grid->length[2] + strand.at[2], grid_points(grid))
                                     : across * hann(strand.at[0], grid->length[0]);
        if (grid->real)
            set_real(grid->precision, box->values, strand.place,
                     weight * real_at(grid->precision, box->values, strand.place));
        else
            multiply_mode(box, strand.place, weight, 0);
    }
}

/* Each row's factor follows from the one before. */
FORMULA void fft_twiddle_strand(const FftTwiddle *work, int64_t number) {
    const GridBox *box = &work->modes;
    Strand strand = strand_begin(box, number);
    double step = work->sign * 2 * M_PI * (double)strand.at[2] / (double)grid_points(&box->grid);
    double step_re = cos(step), step_im = sin(step), re = cos(step * (double)strand.at[0]),
           im = sin(step * (double)strand.at[0]);
    for (; strand.left; strand_next(box, &strand)) {
        multiply_mode(box, strand.place, re, im);
        double next_re = re * step_re - im * step_im;
        im = re * step_im + im * step_re;
        re = next_re;
    }
}

FORMULA void fft_divide_strand(const FftDivide *work, int64_t number) {
    const GridBox *box = &work->modes;
    Strand strand = strand_begin(box, number);
    for (Wave wave = wave_at(&box->grid, strand.at); strand.left; strand_next(box, &strand)) {
        wave_move(&wave, &box->grid, strand.at);
        ComplexValue value = mode_at(box, strand.place);
        double factor = wave.squared > 0 ? work->factor / wave.squared : 0;
        set_mode(box, strand.place, factor * value.re, factor * value.im);
    }
}

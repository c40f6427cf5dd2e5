/* Fourier transforms, and the passes around them. A complex value is two reals: the real part, then the
 * imaginary. */
#pragma once
#include "api/types.h"

#define FFT_KERNELS(K)         \
    K(fft_transform, FftCall)  \
    K(fft_pass, FftPass)       \
    K(fft_scale, FftScale)     \
    K(fft_copy, FftCopy)       \
    K(fft_noise, FftNoise)     \
    K(fft_means, FftMeans)     \
    K(fft_taper, FftTaper)     \
    K(fft_twiddle, FftTwiddle) \
    K(fft_divide, FftDivide)   \
    K(fft_draw, FftDraw)       \
    K(fft_bin, FftBin)

/* None is normalised. The real ones keep length / 2 + 1 modes along the last axis. */
typedef enum { FFT_FORWARD, FFT_INVERSE, FFT_REAL_FORWARD, FFT_REAL_INVERSE } FftKind;

/* A longer line does not stay in a core's cache. */
enum { LONG_LINE = 1 << 16 };

/* The data is [count, length…]. */
typedef struct {
    Precision precision;
    FftKind kind;
    int rank;
    int64_t length[3], count;
} FftShape;

/* fft_transform: a complex one works in place, so `out` is `in`. A real one needs them apart. The real
 * inverse spoils `in`, and ignores what a real field's modes cannot hold, as NumPy does. `work` has
 * fft_work_bytes. */
typedef struct {
    FftShape shape;
    void *in, *out, *work;
} FftCall;

/* fft_pass: transforms the lines along the middle axis of [outer, length, inner], and multiplies by `factor`.
 * A line's bits follow from its own values and the first five members, whatever lies beside it. Real lines
 * are not `strided`, so their `inner` is 1, and they need `in` and `out` apart. `work` has fft_pass_bytes. */
typedef struct {
    Precision precision;
    FftKind kind;
    int64_t length;
    bool strided;
    int64_t panel_bytes; /* about how much may be copied aside for cuFFT at once */
    int64_t outer, inner;
    double factor;
    void *in, *out, *work;
} FftPass;

/* fft_scale: multiplies `count` reals. */
typedef struct {
    Precision precision;
    void *values;
    int64_t count;
    double factor;
} FftScale;

/* fft_copy: moves a box of values of 4, 8 or 16 bytes. Steps count values, and the last step of `to` is 1. */
typedef struct {
    const void *from;
    void *to;
    int value_bytes;
    int64_t count[3], from_step[3], to_step[2];
} FftCopy;

/* Some of an array's values, by flat index: `count` runs of `length`, each `step` after the one before. */
typedef struct {
    int64_t first, length, step, count;
} Runs;

/* fft_noise: standard normal parts, each value keyed by its index. With `real`, any imaginary parts are 0. */
typedef struct {
    Precision precision;
    void *values;
    int parts;
    bool real;
    uint64_t seed;
    Runs runs;
} FftNoise;

/* Sums that no order of addition changes take two rounds. The first finds the peak, the greatest size of a
 * term. The second adds the terms as two integers each, on a scale that follows from it. See math/scaled.h.
 */
typedef enum { FIND_PEAKS, ADD_TERMS, SUBTRACT_MEANS } SumRound;
typedef struct {
    int64_t *peaks, *limbs; /* the second has two for each sum */
    int64_t terms;          /* that one sum can have, over all ranks */
} ScaledSums;

/* fft_means: has a sum for each part of each item, and a third round. */
typedef struct {
    Precision precision;
    void *values; /* [items, count, parts] */
    int64_t items, count;
    int parts;
    SumRound round;
    ScaledSums sums;
} FftMeans;

/* A grid of points in three axes, of which the first two may have length 1. A real one keeps only length / 2
 * + 1 modes along the last. A `folded` line is a complex grid [h, 1, w]: its point r w + c, and its mode r +
 * h c, stand at [r, 0, c]. */
typedef struct {
    Precision precision;
    bool real, folded;
    int64_t length[3];
    double wave[3]; /* each axis's lowest wave number, in widths of a shell, and negative if it falls */
} Grid;

/* The same box of the points or the modes of several grids. */
typedef struct {
    Grid grid;
    void *values;
    int64_t items, item_step; /* the second counts values */
    Slice at[3];
} GridBox;

/* fft_taper: multiplies points by Hann's periodic window along each axis. */
typedef struct {
    GridBox points;
} FftTaper;

/* fft_twiddle: multiplies whole columns of a folded line by exp(sign 2πi r c / (h w)). */
typedef struct {
    GridBox modes;
    int sign;
} FftTwiddle;

/* fft_divide: multiplies by `factor` / (wave number)², and the mean's mode by 0. */
typedef struct {
    GridBox modes;
    double factor;
} FftDivide;

/* From this squared wave number to the next knot's, a mode's amplitude is start × (k² / wave2)^slope; or, if
 * it is `linear`, the root of start + slope × (k − √wave2). */
typedef struct {
    double wave2, inverse, start, slope;
    bool linear;
} PowerKnot;

/* fft_draw: the modes of real Gaussian fields with mean 0. Each is keyed by its signed wave vector, and by
 * `seed` and its item's number. */
typedef struct {
    GridBox modes;
    uint64_t seed;
    int64_t first_item; /* the number of the box's first */
    bool fixed_amplitude;
    const PowerKnot *knots; /* the first and the last also hold beyond their ends */
    int knot_count;
} FftDraw;

/* What is summed over a shell: |X|²; the solenoidal and compressive parts of Σ |X|² over the components; or X
 * Ȳ, |X|² and |Y|². For real fields, the imaginary part of X Ȳ is that of the half of the modes whose last
 * wave number is positive, since the other half would cancel it. */
typedef enum { BIN_POWER, BIN_ENERGY, BIN_CROSS } BinKind;
enum { SUM_SOLENOIDAL, SUM_COMPRESSIVE };
enum { SUM_REAL, SUM_IMAGINARY, SUM_FIRST, SUM_SECOND, BIN_SUM_LIMIT };

/* fft_bin: takes a round of the sums [items, sums of the kind, shells.count], from modes whose columns are
 * whole. A line's shells have two modes at most, which add alike in either order. So it has no peaks, and
 * `limbs` are doubles. */
typedef struct {
    GridBox modes;
    BinKind kind;
    int fields, along[3]; /* the axis that each component points along, or −1 */
    int64_t field_step;   /* in values */
    bool of_real, with_mean;
    Slice shells;
    SumRound round;
    ScaledSums sums;
    double *counts; /* [shells.count], of the modes */
} FftBin;

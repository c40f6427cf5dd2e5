/* Fourier transforms, and the passes around them. A complex value is two reals: the real part, then the
 * imaginary. */
#pragma once
#include "api/types.h"

#define FFT_KERNELS(K)         \
    K(fft_transform, FftCall)  \
    K(fft_scale, FftScale)     \
    K(fft_copy, FftCopy)       \
    K(fft_noise, FftNoise)     \
    K(fft_sum, FftMeans)       \
    K(fft_centre, FftMeans)    \
    K(fft_twiddle, FftTwiddle) \
    K(fft_divide, FftDivide)   \
    K(fft_bin, FftBin)

/* None is normalised. The real ones keep length / 2 + 1 modes along the last axis. */
typedef enum { FFT_FORWARD, FFT_INVERSE, FFT_REAL_FORWARD, FFT_REAL_INVERSE } FftKind;

/* The data is [count, length…], or, for complex transforms only, [length…, count] if it is `interleaved`. */
typedef struct {
    Precision precision;
    FftKind kind;
    int rank;
    int64_t length[3], count;
    bool interleaved;
} FftShape;

/* fft_transform: a complex one works in place, so `out` is `in`. A real one needs them apart. The real
 * inverse spoils `in`, and ignores what a real field's modes cannot hold, as NumPy does. `work` has
 * fft_work_bytes. */
typedef struct {
    FftShape shape;
    void *in, *out, *work;
} FftCall;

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

/* fft_sum adds each item's values, part by part, to `sums`. fft_centre subtracts `sums` / `total` from them.
 */
typedef struct {
    Precision precision;
    void *values; /* [items, count, parts] */
    int64_t items, count, total;
    int parts;
    double *sums; /* [items, parts] */
} FftMeans;

/* A block of transformed fields, [items, rows.count, columns.count]. A row is an index along the first of
 * three axes, and a column one along the other two. A `folded` line of length[0] × length[2] values has its
 * mode row + length[0] × column there. */
typedef struct {
    Precision precision;
    void *values;
    int64_t items;
    Slice rows, columns;
    int64_t length[3], kept; /* the last axis may keep only the modes of a real transform */
    bool folded;
    double wave[3]; /* each axis's lowest wave number, in widths of a shell */
} Modes;

/* fft_twiddle: multiplies by exp(sign 2πi row column / the folded line's length). */
typedef struct {
    Modes modes;
    int sign;
} FftTwiddle;

/* fft_divide: multiplies by `factor` / (wave number)², and the mean's mode by 0. */
typedef struct {
    Modes modes;
    double factor;
} FftDivide;

/* fft_bin: for some of the shells, adds up |value|², and counts the modes. */
typedef struct {
    Modes modes;
    Slice shells;
    double *power;  /* [items, shells.count] */
    double *counts; /* [shells.count], or NULL */
} FftBin;

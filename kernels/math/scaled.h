/* The sums of ScaledSums in api/fft.h. Unlike those of math/exact.h they take only three words, and keep some
 * 60 bits below their greatest term. */
#pragma once
#include "api/fft.h"
#include "math/portable.h"

/* A term is high + low / `fine`, over `coarse`. */
typedef struct {
    double coarse, fine;
} SumScale;

typedef struct {
    int64_t high, low;
} Limbs;

/* Sizes rise with their bits, up to infinity and NaN. */
FORMULA int64_t peak_of(double term) {
    return (int64_t)bits_of(term) & INT64_MAX;
}
FORMULA bool peak_is_finite(int64_t peak) {
    return peak >> 52 < 0x7ff;
}

FORMULA SumScale sum_scale(int64_t peak, int64_t terms) {
    int bits = (int)smaller(61 + 1023 - (int)(bits_of((double)terms) >> 52), 52);
    SumScale scale = {power_of_two(bits + 1022 - (int)larger(peak >> 52, 64)), power_of_two(bits)};
    return scale;
}

/* The peak must be finite. */
FORMULA Limbs limbs_of(double term, SumScale scale) {
    double scaled = term * scale.coarse;
    Limbs limbs = {(int64_t)scaled, 0};
    limbs.low = (int64_t)((scaled - (double)limbs.high) * scale.fine);
    return limbs;
}

FORMULA double scaled_sum(const ScaledSums *sums, int64_t k) {
    SumScale scale = sum_scale(sums->peaks[k], sums->terms);
    double total = (double)sums->limbs[2 * k] + (double)sums->limbs[2 * k + 1] / scale.fine;
    return peak_is_finite(sums->peaks[k]) ? total / scale.coarse : NAN;
}

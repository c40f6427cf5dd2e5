/* What lets one formula compile as C and as CUDA. All code is built with floating-point contraction off, so
 * a fused multiply-add happens exactly where `fma` is written. */
#pragma once
#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define FORMULA static inline __host__ __device__
#else
#define FORMULA static inline
#endif

FORMULA int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}
FORMULA int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}
FORMULA int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* How many of the rising values are below `value`. */
FORMULA int64_t count_below(const int64_t *values, int64_t count, int64_t value) {
    int64_t low = 0;
    while (low < count) {
        int64_t middle = low + (count - low) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

FORMULA uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* 2^exponent, for −1022 ≤ exponent ≤ 1023. */
FORMULA double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

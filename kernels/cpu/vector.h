/* The widest vectors of this level, in the precision that the build chose with REAL_BITS. */
#pragma once
#include "cpu/kernels.h"
#include "math/portable.h"
#include "math/unrolled.h"

#if REAL_BITS == 32
typedef float Real;
typedef int32_t Integer;
#define AT_PRECISION(name) AT_LEVEL(name##_f32)
#define INTRINSIC(name) name##_ps
#else
typedef double Real;
typedef int64_t Integer;
#define AT_PRECISION(name) AT_LEVEL(name##_f64)
#define INTRINSIC(name) name##_pd
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define WIDE(name) INTRINSIC(_mm512_##name)
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define WIDE(name) INTRINSIC(_mm256_##name)
#else
#define VECTOR_BYTES 16
#endif

#ifdef WIDE
#include <immintrin.h>
#endif

typedef Real Vector __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef Integer Mask __attribute__((vector_size(VECTOR_BYTES)));
enum { LANES = VECTOR_BYTES / sizeof(Real) };

#define INLINE static inline __attribute__((always_inline))

INLINE Vector splat(Real value) {
    return value - (Vector){0};
}

INLINE Vector lane_numbers(void) {
    Vector numbers;
    for (int lane = 0; lane < LANES; ++lane) numbers[lane] = (Real)lane;
    return numbers;
}

/* 0 in the lanes where `mask` is false. */
INLINE Vector keep_where(Mask mask, Vector value) {
    return (Vector)(mask & (Mask)value);
}

/* a b + c, rounded once where the level has the instruction. */
INLINE Vector multiply_add(Vector a, Vector b, Vector c) {
#ifdef WIDE
    return WIDE(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE Vector square_root(Vector value) {
#ifdef WIDE
    return WIDE(sqrt)(value);
#else
    for (int lane = 0; lane < LANES; ++lane)
        value[lane] = _Generic((Real)0, float : sqrtf, double : sqrt)(value[lane]);
    return value;
#endif
}

INLINE Real lane_sum(Vector value) {
#ifdef __AVX512F__
    return WIDE(reduce_add)(value);
#else
    Real sum = 0;
    for (int lane = 0; lane < LANES; ++lane) sum += value[lane];
    return sum;
#endif
}

/* math/pair_law.h for vectors. */
#pragma once
#include "cpu/vector.h"

typedef Vector Lanes;
#define lanes_fma multiply_add

/* AVX-512 corrects a 14-bit estimate. AVX2's estimate differs between makers, so other levels divide. */
INLINE Vector lanes_inverse_root(Vector r2) {
#ifdef __AVX512F__
    Vector y = WIDE(rsqrt14)(r2), miss = multiply_add(-r2 * y, y, splat(1)), series = splat(0.5F);
    if (REAL_BITS == 64)
        series = multiply_add(multiply_add(miss, splat(0.3125F), splat(0.375F)), miss, series);
    return multiply_add(y * miss, series, y);
#else
    return 1 / square_root(r2);
#endif
}

#define LANES_OF(constant) splat((Real)(constant))

INLINE Vector lanes_if_below(Vector a, Vector b, Vector below, Vector otherwise) {
    Mask mask = a < b;
    return (Vector)((mask & (Mask)below) | (~mask & (Mask)otherwise));
}

INLINE bool lanes_any_below(Vector a, Vector b) {
#if defined(__AVX512F__) && REAL_BITS == 32
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
#elif defined(__AVX512F__)
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif defined(WIDE)
    return WIDE(movemask)((Vector)(a < b));
#else
    bool any = false;
    for (int lane = 0; lane < LANES; ++lane) any |= a[lane] < b[lane];
    return any;
#endif
}

#define PAIR_FORMULA INLINE
#include "math/pair_law.h"

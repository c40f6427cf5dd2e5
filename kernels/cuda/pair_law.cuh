// math/pair_law.h for a thread's reals.
#pragma once

template <class Real> __device__ inline Real lanes_fma(Real a, Real b, Real c) {
    return fma(a, b, c);
}

__device__ inline float lanes_inverse_root(float r2) {
    float y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(r2));
    return y;
}

// The hardware's estimate, corrected to third order.
__device__ inline double lanes_inverse_root(double r2) {
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(r2));
    double miss = fma(-r2 * y, y, 1.0);
    return fma(y * miss, fma(miss, 0.375, 0.5), y);
}

#define LANES_OF(constant) Lanes(constant)

template <class Real> __device__ inline Real lanes_if_below(Real a, Real b, Real below, Real otherwise) {
    return a < b ? below : otherwise;
}
// Where the caller has set the far pairs aside, a branch would only keep the near ones from overlapping.
#ifndef PAIRS_ARE_NEAR
#define PAIRS_ARE_NEAR false
#endif
template <class Real> static __device__ inline bool lanes_any_below(Real a, Real b) {
    return PAIRS_ARE_NEAR || a < b;
}

#define PAIR_FORMULA template <class Lanes> static __device__ inline
#include "math/pair_law.h"

// The pair term of gravity on a GPU.
#pragma once
#include "math/gravity.h"

// An entry of `packed`. The mass carries the factor that inverse_cube leaves out.
template <class Real> struct alignas(16) Source { Real x, y, z, mass; };

template <class Real> __device__ inline Source<Real> load_source(const GravityProblem &problem, int index) {
    const Real *packed = static_cast<const Real *>(problem.packed) + min(index, (int)problem.sources);
    int64_t stride = gravity_stride(problem.sources);
    return {packed[0], packed[stride], packed[2 * stride], packed[3 * stride]};
}

// gravity_pack leaves the frame at the start of `scratch`.
__device__ inline GravityFrame *frame_of(const GravityProblem &problem) {
    return static_cast<GravityFrame *>(problem.scratch);
}

// Σ m d / r³ and Σ m / r.
template <class Real> struct ForceSum { Real x, y, z, potential; };

template <class Real> constexpr double MASS_FACTOR = sizeof(Real) == 8 ? 1.875 : 1;

// r⁻³ / MASS_FACTOR, from r².
__device__ inline float inverse_cube(float r2) {
    float y;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(r2));
    return y * y * y;
}

// With the hardware's estimate y and u = r² y², r⁻³ = y³ u^(−3/2). To third order in u − 1, which is below
// rounding, u^(−3/2) = 15/8 ((u − 7/5)² + 28/75). That form takes one operation fewer than the series.
__device__ inline double inverse_cube(double r2) {
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(r2));
    double y2 = y * y, v = fma(r2, y2, -1.4);
    return y2 * y * fma(v, v, 28.0 / 75);
}

template <bool POTENTIAL, class Real>
__device__ inline void force_sum_add(ForceSum<Real> &force, Real strength, Real dx, Real dy, Real dz,
                                     Real r2) {
    force.x = fma(strength, dx, force.x);
    force.y = fma(strength, dy, force.y);
    force.z = fma(strength, dz, force.z);
    if (POTENTIAL) force.potential = fma(strength, r2, force.potential);
}

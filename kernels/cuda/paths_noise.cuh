// What goes into a pair of paths' transform.
#pragma once
#include "cuda/two.cuh"
#include "math/paths.h"

template <class Real> struct Normals { Two<Real> first, second; };

// Box and Muller's method, on the special-function unit.
__device__ inline Two<float> complex_normal(uint32_t radial, uint32_t angular, float scale) {
    float logarithm, root, sine, cosine;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(fmaf((float)radial, 0x1p-32F, 0x1p-33F)));
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(fabsf(logarithm) * (float)(2 * M_LN2)));
    __sincosf(angle_f32(angular), &sine, &cosine);
    return root * scale * Two<float>{cosine, sine};
}

__device__ inline Normals<float> draw_normals(uint64_t seed, int64_t pair, int index, PathDraw draw,
                                              Two<float> scales) {
    Philox bits = path_bits(seed, pair, index, draw);
    return {complex_normal(bits.word[0], bits.word[1], scales.x),
            complex_normal(bits.word[2], bits.word[3], scales.y)};
}

// Eight copies of it would overflow the instruction cache.
static __device__ __noinline__ Normals<double> draw_normals(uint64_t seed, int64_t pair, int index,
                                                            PathDraw draw, Two<double> scales) {
    Philox high = path_bits(seed, pair, index, draw),
           low = path_bits(seed, pair, index, draw | DRAW_LOW_BITS);
    auto normal = [&](int word, double scale) {
        Two<double> unit;
        sincospi(half_turns_f64(high.word[word + 1], low.word[word + 1]), &unit.y, &unit.x);
        return sqrt(-2 * log(uniform_f64(high.word[word], low.word[word]))) * scale * unit;
    };
    return {normal(0, scales.x), normal(2, scales.y)};
}

// The ring's points `index` and `index` + ring / 2: weighted modes, or dW and its padding.
template <class Real, PathKind KIND>
__device__ inline Normals<Real> ring_points(const PathModel &model, int64_t pair, int index) {
    if (KIND == PATH_BERGOMI)
        return {draw_normals(model.seed, pair, index, DRAW_DRIVER, Two<Real>{1, 1}).first, {}};
    return draw_normals(model.seed, pair, index, DRAW_MODES,
                        static_cast<const Two<Real> *>(model.spectrum)[index]);
}

template <class Real>
__device__ inline Two<Real> convolved_mode(const PathModel &model, int index, Two<Real> mode) {
    return complex_multiply_add(static_cast<const Two<Real> *>(model.spectrum)[index], mode, {});
}

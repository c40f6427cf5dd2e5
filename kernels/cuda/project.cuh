// A warp's way from points to their places on the screen.
#pragma once
#include "cuda/stream.cuh"
#include "math/project.h"

__device__ inline void project(const Lens *lens, const float *point, float *screen) {
    project_f32(lens, point, screen);
}
__device__ inline void project(const Lens *lens, const double *point, double *screen) {
    project_f64(lens, point, screen);
}

// Rows of three do not line up with 16-byte accesses, so a warp moves whole lines through shared memory, and
// each lane takes three 16-byte words of points from there.
template <class Real> constexpr int POINTS_A_LANE = sizeof(uint4) / sizeof(Real);
using Line = uint4[3 * WARP];

// Gives each lane its part of the points from `first` on, and stores them if there is a screen.
template <class Real>
__device__ inline void project_line(const View &view, Real *out, int64_t first, Line &line,
                                    Real (&screen)[3 * POINTS_A_LANE<Real>]) {
    constexpr int EACH = POINTS_A_LANE<Real>;
    int lane = threadIdx.x % WARP;
    int64_t own = first + lane * EACH;
    const Real *in = static_cast<const Real *>(view.points);
    Real point[3 * EACH];
    uint4 words[3];
    bool whole = first + WARP * EACH <= view.count && ((uintptr_t)in | (uintptr_t)out) % sizeof(uint4) == 0;
    if (whole) {
        for (int k = 0; k < 3; ++k)
            words[k] = __ldcs(reinterpret_cast<const uint4 *>(in + 3 * first) + k * WARP + lane);
        for (int k = 0; k < 3; ++k) line[k * WARP + lane] = words[k];
        __syncwarp();
        for (int k = 0; k < 3; ++k) words[k] = line[3 * lane + k];
        memcpy(point, words, sizeof words);
    } else {
#pragma unroll
        for (int k = 0; k < 3 * EACH; ++k) point[k] = own + k / 3 < view.count ? in[3 * own + k] : 0;
    }
#pragma unroll
    for (int i = 0; i < EACH; ++i) project(&view.lens, point + 3 * i, screen + 3 * i);
    if (out && whole) {
        memcpy(words, screen, sizeof words);
        for (int k = 0; k < 3; ++k) line[3 * lane + k] = words[k];
        __syncwarp();
        for (int k = 0; k < 3; ++k)
            __stcs(reinterpret_cast<uint4 *>(out + 3 * first) + k * WARP + lane, line[k * WARP + lane]);
    } else if (out) {
#pragma unroll
        for (int k = 0; k < 3 * EACH; ++k)
            if (own + k / 3 < view.count) out[3 * own + k] = screen[k];
    }
    __syncwarp();
}

// project_deposit, for an image that has quads; in project_many.cu.
void project_deposit_many(Stream *stream, const ProjectDeposit &work);

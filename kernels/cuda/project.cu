// The kernels of api/project.h on a GPU.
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

template <class Real>
static __global__ __launch_bounds__(BLOCK) void points(const __grid_constant__ ProjectPoints work) {
    constexpr int EACH = POINTS_A_LANE<Real>;
    __shared__ uint4 staged[BLOCK / WARP][3 * WARP];
    int lane = threadIdx.x % WARP;
    int64_t first = (thread_index() - lane) * EACH;
    const Real *in = static_cast<const Real *>(work.view.points) + 3 * first;
    Real *out = static_cast<Real *>(work.screen) + 3 * first;
    if (first + WARP * EACH > work.view.count) {
        for (int i = lane; first + i < work.view.count; i += WARP)
            project(&work.view.lens, in + 3 * i, out + 3 * i);
        return;
    }
    uint4 *line = staged[threadIdx.x / WARP], words[3];
    for (int k = 0; k < 3; ++k) words[k] = __ldcs(reinterpret_cast<const uint4 *>(in) + k * WARP + lane);
    for (int k = 0; k < 3; ++k) line[k * WARP + lane] = words[k];
    __syncwarp();
    for (int k = 0; k < 3; ++k) words[k] = line[3 * lane + k];
    Real point[3 * EACH], screen[3 * EACH];
    memcpy(point, words, sizeof words);
#pragma unroll
    for (int i = 0; i < EACH; ++i) project(&work.view.lens, point + 3 * i, screen + 3 * i);
    memcpy(words, screen, sizeof words);
    for (int k = 0; k < 3; ++k) line[3 * lane + k] = words[k];
    __syncwarp();
    for (int k = 0; k < 3; ++k)
        __stcs(reinterpret_cast<uint4 *>(out) + k * WARP + lane, line[k * WARP + lane]);
}

void project_points(Stream *stream, const ProjectPoints *work) {
    if (work->view.precision == F32)
        launch_each(stream, points<float>, divide_up(work->view.count, POINTS_A_LANE<float>), *work);
    else
        launch_each(stream, points<double>, divide_up(work->view.count, POINTS_A_LANE<double>), *work);
}

// Two neighbouring lanes take a point's two columns, so that their atomics usually travel as one.
static __global__ void deposit(const __grid_constant__ ProjectDeposit work) {
    Splat splat;
    if (thread_index() / 2 >= work.view.count || !splat_of(&work, thread_index() / 2, &splat)) return;
    for (int corner = threadIdx.x % 2; corner < 4; corner += 2) {
        int64_t pixel = 0;
        double share = 0;
        if (!splat_corner(&splat, &work.image, corner, &pixel, &share)) continue;
        for (int d = 0; d < work.image.digits; ++d)
            if (int64_t digit = share_digit(&share, &work.image))
                atomic_add(work.image.words + d * image_pixels(&work.image) + pixel, digit);
    }
}

// Atomics on one 32-byte sector cost as much as one. So a point's four shares go side by side, into its quad,
// from four neighbouring lanes.
static __global__
__launch_bounds__(BLOCK) void deposit_in_quads(const __grid_constant__ ProjectDeposit work) {
    __shared__ int64_t digits[BLOCK / WARP][4 * WARP];
    int lane = threadIdx.x % WARP;
    Splat splat = {};
    if (thread_index() < work.view.count) splat_of(&work, thread_index(), &splat);
    int quad = (splat.row + 1) * (work.image.width + 1) + splat.column + 1;
    double shares[4];
    for (int corner = 0; corner < 4; ++corner) shares[corner] = splat_share(&splat, corner);
    int64_t *staged = digits[threadIdx.x / WARP], *words = work.image.quads + lane % 4;
    for (int d = 0; d < work.image.digits; ++d, words += image_quad_words(&work.image)) {
        for (int corner = 0; corner < 4; ++corner)
            staged[4 * lane + corner] = share_digit(&shares[corner], &work.image);
        __syncwarp();
        for (int k = lane; k < 4 * WARP; k += WARP) {
            int64_t *word = words + 4 * __shfl_sync(ALL_LANES, quad, k / 4);
            if (staged[k]) atomic_add(word, staged[k]);
        }
        __syncwarp();
    }
}

static __global__ void empty_quads(const __grid_constant__ ImageSums image) {
    int64_t digit = thread_index() / image_pixels(&image), pixel = thread_index() % image_pixels(&image),
            sum = 0;
    if (digit >= image.digits) return;
    for (int corner = 0; corner < 4; ++corner) {
        int64_t row = pixel / image.width + 1 - corner / 2, column = pixel % image.width + 1 - corner % 2,
                *word = image.quads + digit * image_quad_words(&image) +
                        4 * (row * (image.width + 1) + column) + corner;
        sum += *word;
        *word = 0;
    }
    image.words[thread_index()] += sum;
}

void project_deposit(Stream *stream, const ProjectDeposit *work) {
    if (!work->image.quads) return launch_each(stream, deposit, 2 * work->view.count, *work);
    launch_each(stream, deposit_in_quads, work->view.count, *work);
    launch_each(stream, empty_quads, work->image.digits * image_pixels(&work->image), work->image);
}

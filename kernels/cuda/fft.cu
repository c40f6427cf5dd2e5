// The passes of api/fft.h on a GPU.
#include "cuda/stream.cuh"
#include "math/spectra.h"

constexpr int EACH = 8; // values a thread, which keeps enough loads in flight to fill the memory bus

template <class Real> static __global__ void scale(Real *values, int64_t count, Real factor) {
    int64_t first = (int64_t)blockIdx.x * BLOCK * EACH + threadIdx.x;
    Real held[EACH];
    for (int k = 0; k < EACH; ++k) held[k] = first + k * BLOCK < count ? values[first + k * BLOCK] : 0;
    for (int k = 0; k < EACH; ++k)
        if (first + k * BLOCK < count) values[first + k * BLOCK] = held[k] * factor;
}

void fft_scale(Stream *stream, const FftScale *work) {
    int64_t threads = divide_up(work->count, EACH);
    if (work->precision == F32)
        launch_each(stream, scale<float>, threads, static_cast<float *>(work->values), work->count,
                    (float)work->factor);
    else
        launch_each(stream, scale<double>, threads, static_cast<double *>(work->values), work->count,
                    work->factor);
}

// A block copies a box with sides of 2^bits. It writes along rows, and the cache serves its reads across
// them.
struct Tiling {
    int bits[3];
    unsigned tiles[3];
};
constexpr int TILE_BITS = 11;
static_assert(1 << TILE_BITS == BLOCK * EACH);

template <class Value>
static __global__ void copy(const __grid_constant__ FftCopy work, const __grid_constant__ Tiling tiling) {
    const Value *__restrict__ from = static_cast<const Value *>(work.from);
    Value *__restrict__ to = static_cast<Value *>(work.to);
    int64_t corner[3] = {blockIdx.x / tiling.tiles[2] / tiling.tiles[1],
                         blockIdx.x / tiling.tiles[2] % tiling.tiles[1], blockIdx.x % tiling.tiles[2]};
#pragma unroll
    for (int k = 0; k < EACH; ++k) {
        int64_t at[3];
        for (int axis = 2, rest = k * BLOCK + threadIdx.x; axis >= 0; rest >>= tiling.bits[axis--])
            at[axis] = (corner[axis] << tiling.bits[axis]) + (rest & ((1 << tiling.bits[axis]) - 1));
        if (at[0] < work.count[0] && at[1] < work.count[1] && at[2] < work.count[2])
            to[at[0] * work.to_step[0] + at[1] * work.to_step[1] + at[2]] = __ldg(
                from + at[0] * work.from_step[0] + at[1] * work.from_step[1] + at[2] * work.from_step[2]);
    }
}

static int bits_to_cover(int64_t count, int limit) {
    int bits = 0;
    while (bits < limit && int64_t{1} << bits < count) ++bits;
    return bits;
}

void fft_copy(Stream *stream, const FftCopy *work) {
    Tiling tiling;
    int *bits = tiling.bits;
    bits[2] = bits_to_cover(work->count[2],
                            TILE_BITS - (work->from_step[2] == 1 ? 0 : bits_to_cover(work->count[1], 5)));
    bits[1] = bits_to_cover(work->count[1], TILE_BITS - bits[2]);
    bits[0] = TILE_BITS - bits[1] - bits[2];
    int64_t blocks = 1;
    for (int axis = 0; axis < 3; ++axis)
        blocks *= tiling.tiles[axis] = divide_up(work->count[axis], 1 << bits[axis]);
    launch(stream,
           work->value_bytes == 4   ? copy<unsigned>
           : work->value_bytes == 8 ? copy<uint2>
                                    : copy<uint4>,
           blocks, BLOCK, *work, tiling);
}

static __global__ void noise(const __grid_constant__ FftNoise work) {
    if (thread_index() < work.runs.count * work.runs.length) noise_value(&work, thread_index());
}

void fft_noise(Stream *stream, const FftNoise *work) {
    launch_each(stream, noise, work->runs.count * work->runs.length, *work);
}

// A warp takes so many reals of one item. As that is even, each lane meets only one part.
constexpr int SEGMENT = 4096;

template <class Real, SumRound ROUND>
static __global__ void means(const __grid_constant__ FftMeans work, int64_t segments) {
    int64_t warp = thread_index() / WARP, item = warp / segments, reals = work.count * work.parts;
    if (item >= work.items) return;
    int lane = threadIdx.x % WARP;
    int64_t first = item * reals + warp % segments * SEGMENT,
            end = smaller(first + SEGMENT, (item + 1) * reals), sum = item * work.parts + lane % work.parts,
            peak = 0;
    SumScale scale = sum_scale(ROUND == ADD_TERMS ? work.sums.peaks[sum] : 0, work.sums.terms);
    double mean = ROUND == SUBTRACT_MEANS ? scaled_sum(&work.sums, sum) / work.sums.terms : 0;
    Real *values = static_cast<Real *>(work.values);
    Limbs total = {};
#pragma unroll 8
    for (int64_t k = first + lane; k < end; k += WARP) {
        Limbs limbs = limbs_of(values[k], scale);
        total.high += limbs.high, total.low += limbs.low;
        peak = larger(peak, peak_of(values[k]));
        if (ROUND == SUBTRACT_MEANS) values[k] = values[k] - mean;
    }
    for (int reach = WARP / 2; ROUND != SUBTRACT_MEANS && reach >= work.parts; reach /= 2)
        if (ROUND == FIND_PEAKS) {
            peak = larger(peak, __shfl_xor_sync(ALL_LANES, peak, reach));
        } else {
            total.high += __shfl_xor_sync(ALL_LANES, total.high, reach);
            total.low += __shfl_xor_sync(ALL_LANES, total.low, reach);
        }
    if (ROUND == FIND_PEAKS && lane < work.parts) atomic_raise(work.sums.peaks + sum, peak);
    if (ROUND == ADD_TERMS && lane < work.parts) add_limbs(work.sums.limbs + 2 * sum, total, false);
}

template <class Real> static auto means_for(SumRound round) {
    return round == FIND_PEAKS  ? means<Real, FIND_PEAKS>
           : round == ADD_TERMS ? means<Real, ADD_TERMS>
                                : means<Real, SUBTRACT_MEANS>;
}

void fft_means(Stream *stream, const FftMeans *work) {
    int64_t segments = divide_up(work->count * work->parts, SEGMENT);
    launch_each(stream, (work->precision == F32 ? means_for<float> : means_for<double>)(work->round),
                work->items * segments * WARP, *work, segments);
}

STRAND_KERNEL(fft_taper, FftTaper, points, fft_taper_strand(&work, number))
STRAND_KERNEL(fft_twiddle, FftTwiddle, modes, fft_twiddle_strand(&work, number))
STRAND_KERNEL(fft_divide, FftDivide, modes, fft_divide_strand(&work, number))
STRAND_KERNEL(fft_bin, FftBin, modes, fft_bin_strand(&work, number, false))

// With the precision and the kind of grid as constants, most of the branches go.
template <Precision PRECISION, bool FOLDED>
static __global__ void draw(const __grid_constant__ FftDraw given, int64_t strands) {
    FftDraw work = given;
    work.modes.grid.precision = PRECISION;
    work.modes.grid.folded = FOLDED;
    if (thread_index() < strands) fft_draw_strand(&work, thread_index(), PRECISION == F32);
}

void fft_draw(Stream *stream, const FftDraw *work) {
    const Grid &grid = work->modes.grid;
    int64_t strands = strand_count(&work->modes);
    launch_each(stream,
                grid.precision == F32 ? (grid.folded ? draw<F32, true> : draw<F32, false>)
                                      : (grid.folded ? draw<F64, true> : draw<F64, false>),
                strands, *work, strands);
}

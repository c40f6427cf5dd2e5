// A forward transform of 2^bits points that stays in registers and shared memory (Stockham's algorithm). A
// crew of 2^bits / 16 threads works on it. Before and after, thread t holds the points t + j × crew, for j
// below 16.
//
// Each pass does up to four radix-2 stages in registers. The first takes the odd ones out, and needs no
// table.
#pragma once
#include "cuda/two.cuh"
#include "cuda/warp.cuh"

constexpr int HELD_BITS = 4, HELD = 1 << HELD_BITS, CREW_LIMIT = 1024;
// A pass needs 1, 1, 2 and 4 twiddle factors for its stages; the others are those times −i.
constexpr int PASS_TWIDDLES = 8, LATER_PASS_LIMIT = 3,
              TWIDDLE_COUNT = LATER_PASS_LIMIT * PASS_TWIDDLES * CREW_LIMIT;

// The threads of a block that work on one transform. One of several parts is a whole block, in which each
// plain crew has a row of a comb; see paths_comb.cuh.
struct Crew {
    int bits, parts = 1;
    __host__ __device__ constexpr int size() const { return parts << (bits - HELD_BITS); }
    __device__ int rank() const { return parts > 1 ? threadIdx.x : threadIdx.x & (size() - 1); }
    __device__ int number() const { return parts > 1 ? 0 : threadIdx.x >> (bits - HELD_BITS); }
    __device__ int later_passes() const { return (bits - 1) / HELD_BITS; }
    __device__ int first_stages() const { return bits - HELD_BITS * later_passes(); }
    __device__ void meet() const { size() > WARP ? __syncthreads() : __syncwarp(); }
};

// One gap in sixteen keeps all the strides here free of bank conflicts. Indices with no bit in common may be
// padded apart and added, so that most of an address is a constant.
__host__ __device__ constexpr int padded(int index) {
    return index + (index >> 4);
}

// Launch TWIDDLE_COUNT threads.
template <class Real> static __global__ void make_twiddles(Two<Real> *table, Crew crew) {
    int index = blockIdx.x * blockDim.x + threadIdx.x, place = index % CREW_LIMIT,
        slot = index / CREW_LIMIT % PASS_TWIDDLES;
    int span = 1 << (crew.first_stages() + index / CREW_LIMIT / PASS_TWIDDLES * HELD_BITS),
        quarter = slot ? 1 << (31 - __clz(slot)) : 0;
    double sine, cosine;
    sincospi(-2 * (slot - quarter + (double)place / span) / (slot ? 4 * quarter : 2), &sine, &cosine);
    table[index] = {(Real)cosine, (Real)sine};
}

// Joins transforms of N / 2 points into ones of N. Without a table, the factors are the plain roots of unity.
template <int N, bool TABLE, class Real>
__device__ inline void stage(Two<Real> (&v)[HELD], const Two<Real> *twiddles) {
    constexpr double COSINES[] = {1, 0.92387953251128675613, 0.70710678118654752440, 0.38268343236508977173,
                                  0};
    constexpr int APART = HELD / N, QUARTER = N / 4, DISTINCT = N > 2 ? QUARTER : 1;
    Two<Real> joined[HELD];
#pragma unroll
    for (int f = 0; f < N / 2; ++f) {
        int root = f % DISTINCT;
        Two<Real> factor = TABLE ? twiddles[(QUARTER + root) * CREW_LIMIT]
                                 : Two<Real>{(Real)COSINES[root * APART], (Real)-COSINES[4 - root * APART]};
#pragma unroll
        for (int c = 0; c < APART; ++c) {
            Two<Real> a = v[c + 2 * APART * f], b = v[c + APART + 2 * APART * f];
            if (f >= DISTINCT) b = {b.y, -b.x};
            bool trivial = !TABLE && !root;
            Two<Real> sum = trivial ? a + b : complex_multiply_add(factor, b, a);
            joined[c + APART * f] = sum;
            joined[c + APART * f + HELD / 2] =
                trivial ? a - b : multiply_add(Real(2), a, Two<Real>{-sum.x, -sum.y});
        }
    }
#pragma unroll
    for (int j = 0; j < HELD; ++j) v[j] = joined[j];
}

template <bool TABLE, class Real>
__device__ inline void stages(Two<Real> (&v)[HELD], int count, const Two<Real> *twiddles) {
    stage<2, TABLE>(v, twiddles);
    if (count > 1) stage<4, TABLE>(v, twiddles);
    if (count > 2) stage<8, TABLE>(v, twiddles);
    if (count > 3) stage<16, TABLE>(v, twiddles);
}

// Follows a pass of so many stages, which began with transforms of 2^span_bits points.
template <class Real, class AnyCrew>
__device__ inline void exchange(Two<Real> (&v)[HELD], AnyCrew crew, Two<Real> *tile, int span_bits,
                                int done) {
    int within = crew.rank() & ((1 << span_bits) - 1), apart_bits = HELD_BITS - done;
    Two<Real> *to = tile + padded(((crew.rank() - within) << done) + within),
              *from = tile + padded(crew.rank());
    crew.meet();
#pragma unroll
    for (int j = 0; j < HELD; ++j)
        to[padded(((j & ((1 << apart_bits) - 1)) * crew.size() << done) + (j >> apart_bits << span_bits))] =
            v[j];
    crew.meet();
#pragma unroll
    for (int j = 0; j < HELD; ++j) v[j] = from[padded(j * crew.size())];
}

// `tile` is the crew's own padded(2^bits) values of shared memory.
template <class Real, class AnyCrew>
__device__ inline void block_fft(Two<Real> (&v)[HELD], AnyCrew crew, Two<Real> *tile,
                                 const Two<Real> *twiddles) {
    stages<false>(v, crew.first_stages(), twiddles);
    int span_bits = 0;
#pragma unroll
    for (int pass = 0; pass < LATER_PASS_LIMIT; ++pass) {
        if (pass == crew.later_passes()) break;
        int done = pass ? HELD_BITS : crew.first_stages();
        exchange(v, crew, tile, span_bits, done);
        span_bits += done;
        stages<true>(v, HELD_BITS,
                     twiddles + pass * PASS_TWIDDLES * CREW_LIMIT + (crew.rank() & ((1 << span_bits) - 1)));
    }
}

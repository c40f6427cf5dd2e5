// A ring as a comb of T rows, each a power of two long (decimation in frequency). A thread draws one column,
// the modes c + j × the row's length, and transforms it in registers. Row f then needs only block_fft, and
// gives the steps f, f + T, f + 2 T and so on.
#pragma once
#include "cuda/block_fft.cuh"
#include "cuda/paths_noise.cuh"

// The rows, as the parts of a crew. They are even, as one draw gives two modes half a ring apart.
inline Crew comb_of(const PathModel &model) {
    int rows = model.ring_parts == 1 ? 16 : model.ring_parts == 3 ? 12 : 10;
    // Rows of 512 would take a third pass, which costs more than twice as many rows do in f32.
    if (model.precision == F32 && path_ring(&model) == 512 * rows) rows *= 2;
    return {model.ring_bits - __builtin_ctz(rows), rows};
}

// exp(−2πi k / N), by its series, which the compiler sums.
template <int N> struct UnitRoots {
    double x[N] = {}, y[N] = {};
    __host__ __device__ constexpr UnitRoots() {
        for (int k = 0; k < N; ++k) {
            double angle = 2 * M_PI * (2 * k > N ? k - N : k) / N, cosine = 0, sine = 0;
            for (int order = 40; order; order -= 2) {
                cosine = 1 - cosine * angle * angle / (order * (order - 1));
                sine = 1 - sine * angle * angle / (order * (order + 1));
            }
            x[k] = cosine, y[k] = -sine * angle;
        }
    }
};

// The transform of N values that lie APART in an array of registers.
template <int N, int APART, class Real>
__device__ inline void small_fft(const Two<Real> *in, Two<Real> *out) {
    constexpr UnitRoots<N> roots;
    if constexpr (N % 2) {
        out[0] = in[0];
#pragma unroll
        for (int f = 1; f <= N / 2; ++f) {
            Two<Real> even = in[0], odd;
#pragma unroll
            for (int j = 1; j <= N / 2; ++j) {
                Two<Real> sum = in[j * APART] + in[(N - j) * APART],
                          difference = in[j * APART] - in[(N - j) * APART];
                Real sine = (Real)roots.y[f * j % N];
                even = multiply_add((Real)roots.x[f * j % N], sum, even);
                odd = j == 1 ? sine * difference : multiply_add(sine, difference, odd);
                if (j == f) out[0] = out[0] + sum;
            }
            out[f] = {even.x - odd.y, even.y + odd.x};
            out[N - f] = {even.x + odd.y, even.y - odd.x};
        }
    } else {
        small_fft<N / 2, 2 * APART>(in, out);
        small_fft<N / 2, 2 * APART>(in + APART, out + N / 2);
#pragma unroll
        for (int f = 0; f < N / 2; ++f) {
            Two<Real> a = out[f], b = out[f + N / 2];
            if (4 * f == N) b = {b.y, -b.x};
            bool trivial = f == 0 || 4 * f == N;
            out[f] = trivial ? a + b : complex_multiply_add({(Real)roots.x[f], (Real)roots.y[f]}, b, a);
            out[f + N / 2] = trivial ? a - b : multiply_add(Real(2), a, Two<Real>{-out[f].x, -out[f].y});
        }
    }
}

// [rows, columns]: the ring's root of unity to the power of row × column. Launch a thread for each.
template <class Real> static __global__ void make_comb_roots(Two<Real> *roots, Crew comb) {
    int index = blockIdx.x * blockDim.x + threadIdx.x, row = index >> comb.bits,
        column = index - (row << comb.bits);
    double sine, cosine;
    sincospi(-2.0 * row * column / (comb.parts << comb.bits), &sine, &cosine);
    roots[index] = {(Real)cosine, (Real)sine};
}

// What a column takes from the tables, which is the same for every pair of paths.
template <class Real, int ROWS> struct Column {
    int index, bits;
    Two<Real> amplitudes[ROWS / 2], roots[ROWS];

    __device__ Column(const PathModel &model, const Two<Real> *all_roots, int index_, int bits_)
        : index(index_), bits(bits_) {
#pragma unroll
        for (int j = 0; j < ROWS; ++j) {
            if (j < ROWS / 2)
                amplitudes[j] = (static_cast<const Two<Real> *>(model.spectrum) + index)[j << bits];
            if (j) roots[j] = (all_roots + index)[j << bits];
        }
    }

    // Writes its point of each row, `pitch` apart.
    __device__ void draw(uint64_t seed, int64_t pair, Two<Real> *to, int pitch) const {
        Two<Real> modes[ROWS], mixed[ROWS];
#pragma unroll
        for (int j = 0; j < ROWS / 2; ++j) {
            Normals<Real> drawn = draw_normals(seed, pair, index + (j << bits), DRAW_MODES, amplitudes[j]);
            modes[j] = drawn.first, modes[j + ROWS / 2] = drawn.second;
        }
        small_fft<ROWS, 1>(modes, mixed);
#pragma unroll
        for (int f = 0; f < ROWS; ++f) to[f * pitch] = f ? complex_product(roots[f], mixed[f]) : mixed[0];
    }
};

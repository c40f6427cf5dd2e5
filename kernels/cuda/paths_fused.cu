// Paths whose transform fits a block: one kernel draws, transforms, sums and reduces a chunk of them.
#include "cuda/paths_comb.cuh"
#include "cuda/paths_walk.cuh"

constexpr int LEAST_THREADS = 128;

__host__ __device__ constexpr int threads_for(Crew crew) {
    return crew.parts > 1 || crew.size() > LEAST_THREADS ? crew.size() : LEAST_THREADS;
}

bool paths_fit_a_block(const Stream *stream, const PathModel &model) {
    return block_fits(stream, model, larger(path_ring(&model) / HELD, LEAST_THREADS));
}

// From the transform's order to STRIDE consecutive steps a thread.
template <class Real> __device__ inline void regroup(Two<Real> (&x)[STRIDE], Crew crew, Two<Real> *tile) {
    crew.meet();
#pragma unroll
    for (int k = 0; k < STRIDE; ++k) tile[padded(first_transformed(crew)) + padded(k * crew.size())] = x[k];
    crew.meet();
#pragma unroll
    for (int k = 0; k < STRIDE; ++k) x[k] = tile[padded(crew.rank() * STRIDE) + k];
}

// Gives each plain crew of the block a row of the pair's comb.
template <int ROWS, class Real>
__device__ inline void draw_comb(Two<Real> (&v)[HELD], const PathModel &model, int64_t pair, Crew crew,
                                 Two<Real> *tiles, const Two<Real> *roots) {
    int pitch = padded(1 << crew.bits);
    __syncthreads();
#pragma unroll 1
    for (int index = threadIdx.x; index < 1 << crew.bits; index += ROWS * crew.size())
        Column<Real, ROWS>(model, roots, index, crew.bits)
            .draw(model.seed, pair, tiles + padded(index), pitch);
    __syncthreads();
#pragma unroll
    for (int j = 0; j < HELD; ++j)
        v[j] = tiles[crew.number() * pitch + padded(crew.rank()) + padded(j * crew.size())];
}

// Enough threads on a multiprocessor to fill the waits at barriers, though fewer would spill less. Both are
// plain constants, as nvcc drops, without a word, launch bounds that construct an object.
template <int PARTS, int BITS>
constexpr int MOST_THREADS = BITS ? threads_for({BITS, PARTS}) : GENERAL_THREADS;
template <int PARTS, int BITS>
constexpr int RESIDENT_BLOCKS = BITS ? (768 + MOST_THREADS<PARTS, BITS> / 2) / MOST_THREADS<PARTS, BITS> : 1;

// BITS is a plain crew's, or 0 in the kernel that takes any.
template <class Real, PathKind KIND, int PARTS, int BITS>
static __global__ __launch_bounds__((MOST_THREADS<PARTS, BITS>), (RESIDENT_BLOCKS<PARTS, BITS>)) void fused(
    const __grid_constant__ PathBatch batch, const __grid_constant__ Decays<Real> decays, int bits) {
    extern __shared__ uint4 shared[];
    const PathModel &model = batch.model;
    const Crew crew = {BITS ? BITS : bits}, all = {crew.bits, PARTS};
    const auto *twiddles = static_cast<const Two<Real> *>(batch.work);
    auto *board = reinterpret_cast<Two<Real> *>(shared), *tiles = board + BOARD_VALUES,
         *tile = tiles + padded(crew.number() << crew.bits);
    Walker<Real, KIND> walker = {batch, decays, all, reinterpret_cast<Two<Real>(*)[WARP]>(board)};
    int64_t first = (batch.chunks.first + blockIdx.x) * model.chunk_pairs;
    int pairs = smaller(model.chunk_pairs, divide_up(model.count, 2) - first);

    for (int done = 0; done < pairs; done += threads_for(all) / all.size()) {
        int64_t pair = first + done + all.number();
        Two<Real> v[HELD], x[STRIDE];
        if constexpr (PARTS > 1) {
            draw_comb<PARTS>(v, model, pair, crew, tiles, twiddles + TWIDDLE_COUNT);
        } else {
#pragma unroll
            for (int j = 0; j < STRIDE; ++j) {
                Normals<Real> points = ring_points<Real, KIND>(model, pair, crew.rank() + j * crew.size());
                v[j] = points.first;
                v[j + STRIDE] = points.second;
            }
        }
        block_fft(v, crew, tile, twiddles);
        if constexpr (KIND ==
                      PATH_BERGOMI) { // swapping the parts before and after makes a transform its inverse
#pragma unroll
            for (int j = 0; j < HELD; ++j) {
                Two<Real> mode = convolved_mode(model, crew.rank() + j * crew.size(), v[j]);
                v[j] = {mode.y, mode.x};
            }
            block_fft(v, crew, tile, twiddles);
        }
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) x[k] = KIND == PATH_BERGOMI ? Two<Real>{v[k].y, v[k].x} : v[k];
        if (KIND != PATH_NOISE) regroup(x, all, PARTS > 1 ? tiles : tile);
        walker.walk(pair, x);
    }
    walker.flush(reinterpret_cast<Real *>(tiles));
}

// The usual f32 lengths get kernels of their own, in which every stride is a constant.
template <class Real, PathKind KIND, int BITS = 14> static auto kernel_for(int bits) {
    if constexpr (sizeof(Real) == 8 || BITS < (KIND == PATH_BERGOMI ? 14 : 9))
        return fused<Real, KIND, 1, 0>;
    else
        return bits == BITS ? fused<Real, KIND, 1, BITS> : kernel_for<Real, KIND, BITS - 1>(bits);
}

template <class Real, PathKind KIND, int ROWS> static auto comb_kernel_for(Crew comb) {
    if constexpr (sizeof(Real) == 8)
        return fused<Real, KIND, ROWS, 0>;
    else if (comb.parts > ROWS)
        return fused<Real, KIND, 2 * ROWS, 8>;
    else if (comb.bits == 7)
        return fused<Real, KIND, 12, 7>;
    else
        return comb.bits == 8 ? fused<Real, KIND, ROWS, 8> : fused<Real, KIND, ROWS, 10>;
}

void paths_draw_fused(Stream *stream, const PathBatch &batch) {
    const PathModel &model = batch.model;
    const Crew all = model.ring_parts > 1 ? comb_of(model) : Crew{model.ring_bits};
    with_path_types(model, [&](auto real, auto kind) {
        using Real = decltype(real);
        constexpr PathKind KIND = kind.value;
        auto *twiddles = static_cast<Two<Real> *>(batch.work);
        auto kernel = kernel_for<Real, KIND>(all.bits);
        launch_each(stream, make_twiddles<Real>, TWIDDLE_COUNT, twiddles, Crew{all.bits});
        if constexpr (KIND != PATH_BERGOMI)
            if (all.parts > 1) {
                kernel = (model.ring_parts == 5 ? comb_kernel_for<Real, KIND, 10>
                                                : comb_kernel_for<Real, KIND, 12>)(all);
                launch_each(stream, make_comb_roots<Real>, path_ring(&model), twiddles + TWIDDLE_COUNT, all);
            }
        launch_sharing(stream, kernel, batch.chunks.count, threads_for(all),
                       block_shared_bytes(model, threads_for(all)), batch, decays_of<Real>(model), all.bits);
    });
}

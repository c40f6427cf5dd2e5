// Paths whose transform fits a block: one kernel draws, transforms, sums and reduces a chunk of them.
#include "cuda/paths_walk.cuh"

constexpr int LEAST_THREADS = 128, GENERAL_THREADS = 512, BOARD_VALUES = SCANS * WARP;

__host__ __device__ constexpr int threads_for_ring(int bits) {
    return (1 << bits) / HELD > LEAST_THREADS ? (1 << bits) / HELD : LEAST_THREADS;
}

static size_t shared_bytes(const PathModel &model) {
    return (padded(threads_for_ring(model.ring_bits) * HELD) + BOARD_VALUES) * 2 *
           real_bytes(model.precision);
}

// In f64, a thread of a larger block would have too few registers.
bool paths_fit_a_block(const Stream *stream, const PathModel &model) {
    int room = 0;
    cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, stream->card);
    return path_ring(&model) / HELD <= (model.precision == F32 ? CREW_LIMIT : GENERAL_THREADS) &&
           shared_bytes(model) <= (size_t)room;
}

// From the transform's order to STRIDE consecutive steps a thread.
template <class Real> __device__ inline void regroup(Two<Real> (&x)[STRIDE], Crew crew, Two<Real> *tile) {
    crew.meet();
#pragma unroll
    for (int k = 0; k < STRIDE; ++k) tile[padded(crew.rank()) + padded(k * crew.size())] = x[k];
    crew.meet();
#pragma unroll
    for (int k = 0; k < STRIDE; ++k) x[k] = tile[padded(crew.rank() * STRIDE) + k];
}

// Enough threads on a multiprocessor to fill the waits at barriers, though fewer would spill less.
constexpr int resident_blocks(int bits) {
    return bits ? (768 + threads_for_ring(bits) - 1) / threads_for_ring(bits) : 1;
}

// BITS is the ring's, or 0 in the kernel that takes any.
template <class Real, PathKind KIND, int BITS>
static __global__
__launch_bounds__(BITS ? threads_for_ring(BITS) : GENERAL_THREADS,
                  resident_blocks(BITS)) void fused(const __grid_constant__ PathBatch batch,
                                                    const __grid_constant__ Decays<Real> decays) {
    extern __shared__ uint4 shared[];
    const PathModel &model = batch.model;
    const Crew crew = {BITS ? BITS : model.ring_bits};
    const auto *twiddles = static_cast<const Two<Real> *>(batch.work);
    auto *board = reinterpret_cast<Two<Real> *>(shared), *tiles = board + BOARD_VALUES,
         *tile = tiles + padded(crew.number() << crew.bits);
    Walker<Real, KIND> walker = {batch, decays, crew, reinterpret_cast<Two<Real>(*)[WARP]>(board)};
    int64_t first = (batch.chunks.first + blockIdx.x) * model.chunk_pairs;
    int pairs = smaller(model.chunk_pairs, divide_up(model.count, 2) - first);

    for (int done = 0; done < pairs; done += threads_for_ring(crew.bits) / crew.size()) {
        int64_t pair = first + done + crew.number();
        Two<Real> v[HELD], x[STRIDE];
#pragma unroll
        for (int j = 0; j < STRIDE; ++j) {
            Normals<Real> points = ring_points<Real, KIND>(model, pair, crew.rank() + j * crew.size());
            v[j] = points.first;
            v[j + STRIDE] = points.second;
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
        if (KIND != PATH_NOISE) regroup(x, crew, tile);
        walker.walk(pair, x);
    }
    walker.flush(reinterpret_cast<Real *>(tiles));
}

// The usual f32 lengths get kernels of their own, in which every stride is a constant.
template <class Real, PathKind KIND, int BITS = 14> static auto kernel_for(int bits) {
    if constexpr (sizeof(Real) == 8 || BITS < (KIND == PATH_BERGOMI ? 14 : 9))
        return fused<Real, KIND, 0>;
    else
        return bits == BITS ? fused<Real, KIND, BITS> : kernel_for<Real, KIND, BITS - 1>(bits);
}

void paths_draw_fused(Stream *stream, const PathBatch &batch) {
    const PathModel &model = batch.model;
    with_path_types(model, [&](auto real, auto kind) {
        using Real = decltype(real);
        auto kernel = kernel_for<Real, kind.value>(model.ring_bits);
        launch_each(stream, make_twiddles<Real>, TWIDDLE_COUNT, static_cast<Two<Real> *>(batch.work),
                    Crew{model.ring_bits});
        launch_sharing(stream, kernel, batch.chunks.count, threads_for_ring(model.ring_bits),
                       shared_bytes(model), batch, decays_of<Real>(model));
    });
}

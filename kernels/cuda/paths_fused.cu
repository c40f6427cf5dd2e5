// Paths whose transform fits a block: one kernel draws, transforms, sums and reduces a chunk of them.
#include "cuda/paths_walk.cuh"

constexpr int LEAST_THREADS = 128, GENERAL_THREADS = 512, BOARD_VALUES = SCANS * WARP;

__host__ __device__ constexpr int threads_for(Crew crew) {
    return crew.parts > 1 || crew.size() > LEAST_THREADS ? crew.size() : LEAST_THREADS;
}

static Crew crew_of(const PathModel &model) {
    return {model.ring_bits, model.ring_parts};
}

static size_t shared_bytes(const PathModel &model) {
    return (padded(threads_for(crew_of(model)) * HELD) + BOARD_VALUES) * 2 * real_bytes(model.precision);
}

// In f64, a thread of a larger block would have too few registers.
bool paths_fit_a_block(const Stream *stream, const PathModel &model) {
    int capacity = 0;
    cudaDeviceGetAttribute(&capacity, cudaDevAttrMaxSharedMemoryPerBlockOptin, stream->card);
    return path_ring(&model) / HELD <= (model.precision == F32 ? CREW_LIMIT : GENERAL_THREADS) &&
           shared_bytes(model) <= (size_t)capacity;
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

// The ring's root of unity to the power of each step, in the order that threads hold the steps.
template <class Real, PathKind KIND> static __global__ void make_roots(Two<Real> *roots, Crew all) {
    double sine, cosine;
    sincospi(-2.0 * held_step<KIND>(all, blockIdx.x) / (all.size() * HELD), &sine, &cosine);
    roots[blockIdx.x * all.size() + all.rank()] = {(Real)cosine, (Real)sine};
}

// Crew r has transformed the modes 3 m + r. Their sum, times powers of the root, is the whole ring's
// transform.
template <PathKind KIND, class Real>
__device__ inline void join_thirds(const Two<Real> (&v)[HELD], Two<Real> (&x)[STRIDE], Crew all,
                                   Two<Real> *tiles, const Two<Real> *roots) {
    const Crew crew = {all.bits};
    int third = padded(1 << crew.bits);
    crew.meet();
#pragma unroll
    for (int j = 0; j < HELD; ++j)
        tiles[crew.number() * third + padded(crew.rank()) + padded(j * crew.size())] = v[j];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < STRIDE; ++k) {
        const Two<Real> *terms = tiles + padded(held_step<KIND>(all, k) & ((1 << crew.bits) - 1)),
                        root = roots[k * all.size() + all.rank()];
        x[k] =
            complex_multiply_add(root, complex_multiply_add(root, terms[2 * third], terms[third]), terms[0]);
    }
    if (crew.size() <= WARP) __syncthreads(); // or a crew would refill its tile without meeting the others
}

// Enough threads on a multiprocessor to fill the waits at barriers, though fewer would spill less. Both are
// plain constants, as nvcc drops, without a word, launch bounds that construct an object.
template <int PARTS, int BITS>
constexpr int MOST_THREADS = BITS ? threads_for({BITS, PARTS}) : GENERAL_THREADS;
template <int PARTS, int BITS> constexpr int RESIDENT_BLOCKS = BITS ? 767 / MOST_THREADS<PARTS, BITS> + 1 : 1;

// BITS is the ring's, or 0 in the kernel that takes any.
template <class Real, PathKind KIND, int PARTS, int BITS>
static __global__ __launch_bounds__((MOST_THREADS<PARTS, BITS>), (RESIDENT_BLOCKS<PARTS, BITS>)) void fused(
    const __grid_constant__ PathBatch batch, const __grid_constant__ Decays<Real> decays) {
    extern __shared__ uint4 shared[];
    const PathModel &model = batch.model;
    const Crew crew = {BITS ? BITS : model.ring_bits}, all = {crew.bits, PARTS};
    const auto *twiddles = static_cast<const Two<Real> *>(batch.work);
    auto *board = reinterpret_cast<Two<Real> *>(shared), *tiles = board + BOARD_VALUES,
         *tile = tiles + padded(crew.number() << crew.bits);
    Walker<Real, KIND> walker = {batch, decays, all, reinterpret_cast<Two<Real>(*)[WARP]>(board)};
    int64_t first = (batch.chunks.first + blockIdx.x) * model.chunk_pairs;
    int pairs = smaller(model.chunk_pairs, divide_up(model.count, 2) - first);

    for (int done = 0; done < pairs; done += threads_for(all) / all.size()) {
        int64_t pair = first + done + all.number();
        Two<Real> v[HELD], x[STRIDE];
#pragma unroll
        for (int j = 0; j < STRIDE; ++j) {
            Normals<Real> points = ring_points<Real, KIND>(
                model, pair, PARTS * (crew.rank() + j * crew.size()) + (PARTS > 1 ? crew.number() : 0));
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
        if constexpr (PARTS > 1) {
            join_thirds<KIND>(v, x, all, tiles, twiddles + TWIDDLE_COUNT);
        } else {
#pragma unroll
            for (int k = 0; k < STRIDE; ++k) x[k] = KIND == PATH_BERGOMI ? Two<Real>{v[k].y, v[k].x} : v[k];
            if (KIND != PATH_NOISE) regroup(x, crew, tile);
        }
        walker.walk(pair, x);
    }
    walker.flush(reinterpret_cast<Real *>(tiles));
}

// The usual f32 lengths get kernels of their own, in which every stride is a constant.
template <class Real, PathKind KIND, int PARTS, int BITS = PARTS == 1 ? 14 : 12>
static auto kernel_for(int bits) {
    if constexpr (sizeof(Real) == 8 || BITS < (KIND == PATH_BERGOMI ? 14 : 9))
        return fused<Real, KIND, PARTS, 0>;
    else
        return bits == BITS ? fused<Real, KIND, PARTS, BITS> : kernel_for<Real, KIND, PARTS, BITS - 1>(bits);
}

void paths_draw_fused(Stream *stream, const PathBatch &batch) {
    const PathModel &model = batch.model;
    const Crew all = crew_of(model);
    with_path_types(model, [&](auto real, auto kind) {
        using Real = decltype(real);
        auto *twiddles = static_cast<Two<Real> *>(batch.work);
        auto kernel = kernel_for<Real, kind.value, 1>(all.bits);
        launch_each(stream, make_twiddles<Real>, TWIDDLE_COUNT, twiddles, Crew{all.bits});
        if constexpr (kind.value != PATH_BERGOMI)
            if (all.parts > 1) {
                kernel = kernel_for<Real, kind.value, 3>(all.bits);
                launch(stream, make_roots<Real, kind.value>, STRIDE, all.size(), twiddles + TWIDDLE_COUNT,
                       all);
            }
        launch_sharing(stream, kernel, batch.chunks.count, threads_for(all), shared_bytes(model), batch,
                       decays_of<Real>(model));
    });
}

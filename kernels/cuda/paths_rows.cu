// Paths whose ring is too long for a block, but whose comb's rows are not. One kernel draws the columns into
// device memory, and a second transforms the rows and, for noise, reduces them.
#include "cuda/paths_comb.cuh"
#include "cuda/paths_walk.cuh"

constexpr int LEAST_ROW_BITS = 11, PAIRS_A_THREAD = 8;

bool paths_rows_fit_blocks(const Stream *stream, const PathModel &model) {
    const Crew comb = comb_of(model);
    return model.kind != PATH_BERGOMI && comb.bits >= LEAST_ROW_BITS - (model.precision == F64) &&
           block_fits(stream, model, Crew{comb.bits}.size());
}

template <class Real, int ROWS>
static __global__ __launch_bounds__(BLOCK) void draw_columns(const __grid_constant__ PathModel model,
                                                             int bits, Slice pairs, const Two<Real> *roots,
                                                             Two<Real> *rings) {
    const Column<Real, ROWS> column(model, roots, thread_index() & ((1 << bits) - 1), bits);
    int first = (thread_index() >> bits) * PAIRS_A_THREAD, end = smaller(first + PAIRS_A_THREAD, pairs.count);
#pragma unroll 1
    for (int pair = first; pair < end; ++pair)
        column.draw(model.seed, pairs.first + pair, rings + ((int64_t)pair * ROWS << bits) + column.index,
                    1 << bits);
}

// BITS is the rows', or 0 in the kernel that takes any.
template <int BITS> constexpr int ROW_THREADS = BITS ? 1 << (BITS - HELD_BITS) : GENERAL_THREADS;

// A block takes one row through all the pairs of a chunk.
template <class Real, int BITS>
static __global__ __launch_bounds__(ROW_THREADS<BITS>,
                                    BITS ? CREW_LIMIT / ROW_THREADS<BITS>
                                         : 1) void transform_rows(const __grid_constant__ PathBatch batch,
                                                                  Crew comb, int64_t first_chunk,
                                                                  Two<Real> *rings) {
    extern __shared__ uint4 shared[];
    const PathModel &model = batch.model;
    const Crew crew = {BITS ? BITS : comb.bits};
    const Decays<Real> none = {};
    int row = blockIdx.x % comb.parts, ring = comb.parts << crew.bits;
    int64_t slot = blockIdx.x / comb.parts, first = (first_chunk + slot) * model.chunk_pairs;
    int pairs = smaller(model.chunk_pairs, divide_up(model.count, 2) - first);
    auto *tile = reinterpret_cast<Two<Real> *>(shared),
         *points = rings + slot * model.chunk_pairs * ring + (row << crew.bits);
    Walker<Real, PATH_NOISE> walker = {batch, none, crew, nullptr, row, nullptr, comb.parts};
    for (int pair = 0; pair < pairs; ++pair, points += ring) {
        Two<Real> v[HELD], x[STRIDE];
#pragma unroll
        for (int j = 0; j < HELD; ++j) v[j] = points[threadIdx.x + j * crew.size()];
        block_fft(v, crew, tile, static_cast<const Two<Real> *>(batch.work));
#pragma unroll
        for (int k = 0; k < STRIDE; ++k) {
            x[k] = v[k];
            if (model.kind != PATH_NOISE) points[threadIdx.x + k * crew.size()] = x[k];
        }
        if (model.kind == PATH_NOISE) walker.walk(first + pair, x);
    }
    if (model.kind == PATH_NOISE) walker.flush(reinterpret_cast<Real *>(tile));
}

template <class Real, int BITS = 14> static auto kernel_for(int bits) {
    if constexpr (sizeof(Real) == 8)
        return transform_rows<Real, 0>;
    else if constexpr (BITS == LEAST_ROW_BITS)
        return transform_rows<Real, BITS>;
    else
        return bits == BITS ? transform_rows<Real, BITS> : kernel_for<Real, BITS - 1>(bits);
}

template <class Real> static void draw_rows(Stream *stream, const PathBatch &batch, Slice chunks) {
    const PathModel &model = batch.model;
    const Crew comb = comb_of(model), crew = {comb.bits};
    auto *twiddles = static_cast<Two<Real> *>(batch.work), *roots = twiddles + TWIDDLE_COUNT,
         *rings = roots + path_ring(&model);
    Slice pairs = {chunks.first * model.chunk_pairs, chunks.count * model.chunk_pairs};
    pairs.count = smaller(pairs.count, divide_up(model.count, 2) - pairs.first);
    launch_each(stream, make_twiddles<Real>, TWIDDLE_COUNT, twiddles, crew);
    launch_each(stream, make_comb_roots<Real>, path_ring(&model), roots, comb);
    auto draw = comb.parts == 10   ? draw_columns<Real, 10>
                : comb.parts == 16 ? draw_columns<Real, 16>
                                   : draw_columns<Real, 12>;
    launch_each(stream, draw, divide_up(pairs.count, PAIRS_A_THREAD) << comb.bits, model, comb.bits, pairs,
                roots, rings);
    launch_sharing(stream, kernel_for<Real>(comb.bits), chunks.count * comb.parts, crew.size(),
                   block_shared_bytes(model, crew.size()), batch, comb, chunks.first, rings);
}

void paths_draw_rows(Stream *stream, const PathBatch &batch, Slice chunks) {
    (batch.model.precision == F32 ? draw_rows<float> : draw_rows<double>)(stream, batch, chunks);
}

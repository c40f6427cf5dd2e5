// The kernels of api/paths.h on a GPU. Paths too long for paths_fused.cu go through device memory: by
// paths_rows.cu if it can take them, and else by cuFFT.
#include "cuda/paths_comb.cuh"
#include "cuda/paths_walk.cuh"

constexpr int SPAN_BITS = 12, SPAN = BLOCK * STRIDE, CHUNK_PAIR_LIMIT = 32;
static_assert(1 << SPAN_BITS == BLOCK * HELD);
constexpr int64_t SLOTS_BYTES = int64_t{1} << 31;

constexpr int SLOT_BITS = 24;

// A slot for cuFFT holds enough chunks to fill the card. It always gets a whole one, since it may round
// differently for another batch size.
static int64_t slot_chunks(const PathModel &model) {
    return divide_up(int64_t{1} << SLOT_BITS, model.chunk_pairs * path_ring(&model));
}

static FftShape slot_shape(const PathModel &model, FftKind kind) {
    return {model.precision, kind, 1, {path_ring(&model)}, slot_chunks(model) * model.chunk_pairs};
}

static int64_t chunk_bytes(const PathModel &model) {
    return model.chunk_pairs * path_ring(&model) * 2 * real_bytes(model.precision);
}

static int64_t slot_bytes(const PathModel &model) {
    return slot_chunks(model) * chunk_bytes(model);
}

PathNeeds paths_needs(Stream *stream, const PathModel *model) {
    if (paths_fit_a_block(stream, *model)) return {table_bytes(*model), 0, 1};
    if (paths_rows_fit_blocks(stream, *model))
        return {table_bytes(*model), chunk_bytes(*model), SLOTS_BYTES / chunk_bytes(*model)};
    FftShape shape = slot_shape(*model, FFT_FORWARD);
    size_t work = fft_work_bytes(stream, &shape);
    if (work == SIZE_MAX) stream_fail(stream, "cuFFT", "the transform could not be planned");
    return {work == SIZE_MAX ? 0 : (int64_t)work, slot_bytes(*model), SLOTS_BYTES / slot_bytes(*model)};
}

template <class Real, PathKind KIND>
static __global__ void fill_rings(const __grid_constant__ PathModel model, int64_t first_pair,
                                  Two<Real> *rings) {
    int64_t half = path_ring(&model) / 2,
            pair = (unsigned)(thread_index() >> (model.ring_bits - 1)) / model.ring_parts,
            index = thread_index() - pair * half;
    Normals<Real> points = ring_points<Real, KIND>(model, first_pair + pair, index);
    rings[2 * half * pair + index] = points.first;
    rings[2 * half * pair + half + index] = points.second;
}

template <class Real>
static __global__ void convolve(const __grid_constant__ PathModel model, Two<Real> *rings) {
    rings[thread_index()] =
        convolved_mode(model, thread_index() & (path_ring(&model) - 1), rings[thread_index()]);
}

// A block takes a chunk through `spans` spans of steps in turn. Only noise, which carries nothing from one to
// the next, can have more than one block a chunk. A ring lies in the rows of a comb, which may have just one.
template <class Real, PathKind KIND>
static __global__
__launch_bounds__(BLOCK) void walk_rings(const __grid_constant__ PathBatch batch,
                                         const __grid_constant__ Decays<Real> decays, const Two<Real> *rings,
                                         Crew comb, int64_t first_chunk, int blocks_a_chunk, int spans) {
    __shared__ Two<Real> board[SCANS][WARP], carries[CHUNK_PAIR_LIMIT][SCANS];
    __shared__ Real sums[SPAN];
    const PathModel &model = batch.model;
    int64_t slot = blockIdx.x / blocks_a_chunk, first = (first_chunk + slot) * model.chunk_pairs;
    int pairs = smaller(model.chunk_pairs, divide_up(model.count, 2) - first);
    rings += slot * model.chunk_pairs * path_ring(&model);
    Walker<Real, KIND> walker = {batch, decays, Crew{SPAN_BITS}, board,
                                 (int)(blockIdx.x % blocks_a_chunk * SPAN)};
    for (; spans--; walker.origin += SPAN) {
        int places[STRIDE];
#pragma unroll
        for (int k = 0; k < STRIDE; ++k)
            places[k] = (walker.step(k) % comb.parts << comb.bits) + walker.step(k) / comb.parts;
        for (int pair = 0; pair < pairs; ++pair) {
            Two<Real> x[STRIDE];
#pragma unroll
            for (int k = 0; k < STRIDE; ++k) x[k] = rings[pair * path_ring(&model) + places[k]];
            walker.carry = carries[pair];
            walker.walk(first + pair, x);
            if (KIND != PATH_NOISE) __syncthreads();
        }
        walker.flush(sums);
    }
}

static void transform_slots(Stream *stream, const PathBatch &batch, int64_t slots, FftKind kind) {
    char *rings = static_cast<char *>(batch.work), *work = rings + batch.slots * slot_bytes(batch.model);
    for (; slots--; rings += slot_bytes(batch.model)) {
        FftCall call = {slot_shape(batch.model, kind), rings, rings, work};
        fft_transform(stream, &call);
    }
}

template <class Real, PathKind KIND>
static void draw_by_cufft(Stream *stream, const PathBatch &batch, Slice chunks) {
    const PathModel &model = batch.model;
    auto *rings = static_cast<Two<Real> *>(batch.work);
    int64_t points = chunks.count * model.chunk_pairs * path_ring(&model);
    launch_each(stream, fill_rings<Real, KIND>, points / 2, model, chunks.first * model.chunk_pairs, rings);
    transform_slots(stream, batch, divide_up(chunks.count, slot_chunks(model)), FFT_FORWARD);
    if (KIND == PATH_BERGOMI) {
        launch_each(stream, convolve<Real>, points, model, rings);
        transform_slots(stream, batch, divide_up(chunks.count, slot_chunks(model)), FFT_INVERSE);
    }
}

template <class Real, PathKind KIND>
static void draw_long(Stream *stream, const PathBatch &batch, Slice chunks, bool in_rows) {
    const PathModel &model = batch.model;
    (in_rows ? paths_draw_rows : draw_by_cufft<Real, KIND>)(stream, batch, chunks);
    if (in_rows && KIND == PATH_NOISE) return;
    const char *rings = static_cast<const char *>(batch.work) + (in_rows ? table_bytes(model) : 0);
    int spans = divide_up(model.steps, SPAN), blocks = KIND == PATH_NOISE ? spans : 1;
    launch(stream, walk_rings<Real, KIND>, chunks.count * blocks, BLOCK, batch, decays_of<Real>(model),
           reinterpret_cast<const Two<Real> *>(rings), in_rows ? comb_of(model) : Crew{0}, chunks.first,
           blocks, spans / blocks);
}

void paths_draw(Stream *stream, const PathBatch *batch) {
    if (paths_fit_a_block(stream, batch->model)) return paths_draw_fused(stream, *batch);
    if (batch->model.chunk_pairs > CHUNK_PAIR_LIMIT)
        return stream_fail(stream, __func__, "the card has too little shared memory");
    bool in_rows = paths_rows_fit_blocks(stream, batch->model);
    int64_t capacity = batch->slots * (in_rows ? 1 : slot_chunks(batch->model));
    for (int64_t done = 0; done < batch->chunks.count; done += capacity)
        with_path_types(batch->model, [&](auto real, auto kind) {
            draw_long<decltype(real), kind.value>(
                stream, *batch, {batch->chunks.first + done, smaller(capacity, batch->chunks.count - done)},
                in_rows);
        });
}

static __global__ void price(const __grid_constant__ PathBatch batch) {
    if (thread_index() < price_task_count(&batch)) price_task(&batch, thread_index());
}

void paths_price(Stream *stream, const PathBatch *batch) {
    launch_each(stream, price, price_task_count(batch), *batch);
}

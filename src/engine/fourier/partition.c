#include "engine/fourier/partition.h"
#include "math/fft.h"

/* Values in a run of the file. Shorter runs are a slow last resort, and longer ones gain little. */
enum { LEAST_BLOCK = 32, GOOD_BLOCK = 512 };
/* A stream needs many batches for its stages to overlap, and large ones for its transforms to be fast. */
enum { GOOD_ROUNDS = 16, LEAST_BATCH_BYTES = 1 << 24, MOST_BATCH_BYTES = 1 << 29 };
enum { UNPLANNED_RATIO = 1 << 20 };
static const double most_resident_bytes = 0x1p32;
/* A chunk of columns stays in a core's cache, or fills a GPU, and makes messages that are worth sending. */
enum { LEAST_CHUNKS = 8, THREAD_CHUNK_BYTES = 1 << 18, GPU_CHUNK_BYTES = 1 << 25, MESSAGE_BYTES = 1 << 15 };

/* A rank's part of one unit, among so many ranks with equal shares. */
static Part unit_part(const Partition *partition, int ranks) {
    Part part = part_of_one_item(partition->problem, ranks > 1 ? partition->cut : CUT_NONE, partition->fold);
    part.inner.count = partition->block;
    if (part.cut == CUT_NONE) return part;
    double share = 1.0 / ranks;
    part.ranks = (int)smaller(ranks, partition->ranks);
    part.chunks = partition->chunks;
    part.rows.count = (int64_t)ceil(share * (double)part.height);
    part.columns.count = (int64_t)ceil(share * (double)part.width);
    return part;
}

static double bytes_of(const Partition *partition, const Part *part, int slots) {
    Arena arena = part_arena(part);
    /* The host has a copy of the sums over shells. */
    return slots * arena_bytes(arena) + arena.shells +
           partition->work_ratio[part->cut != CUT_NONE] * arena.slab;
}

/* `unit` is one of the `units` that this rank takes part in. */
static Pipeline size_batches(const Partition *partition, Part unit, int64_t units, double budget) {
    Pipeline pipeline = {.partition = partition, .largest = unit, .capacity = 1, .slots = 1};
    if (unit.cut != CUT_NONE) return pipeline;
    bool overlaps = partition->streams && units > 1 && bytes_of(partition, &unit, SLOT_LIMIT) <= budget;
    pipeline.largest.outer.count = partition->blocks > 1 ? 1 : larger(units, 1);
    double all = arena_bytes(part_arena(&pipeline.largest)),
           most = partition->streams ? fmin(fmax(all / GOOD_ROUNDS, LEAST_BATCH_BYTES), MOST_BATCH_BYTES)
                                     : most_resident_bytes;
    for (;; pipeline.largest.outer.count -= divide_up(pipeline.capacity, 16)) {
        pipeline.capacity = pipeline.largest.outer.count;
        pipeline.slots = overlaps && pipeline.capacity < units ? SLOT_LIMIT : 1;
        if (pipeline.capacity == 1 || (part_arena(&pipeline.largest).slab <= most &&
                                       bytes_of(partition, &pipeline.largest, pipeline.slots) <= budget))
            return pipeline;
    }
}

static void set_block(Partition *partition, int64_t block) {
    int64_t inner = partition->problem->inner;
    partition->block = smaller(block, inner);
    partition->blocks = divide_up(inner, partition->block);
    partition->units = partition->problem->outer * partition->blocks;
}

/* The factor nearest below the square root; 1 for a prime. */
static int64_t fold_of(int64_t length) {
    int64_t fold = (int64_t)sqrt((double)length);
    while (length % fold) --fold;
    return fold;
}

/* Asks the library about a rank's transforms, unless even their data is too large. What it cannot plan gets a
 * ratio that no memory holds. */
static Status find_work_ratio(Partition *partition, Comm *comm, Device *device) {
    Part unit = unit_part(partition, comm->size);
    double *ratio = &partition->work_ratio[unit.cut != CUT_NONE];
    *ratio = 0;
    int64_t units = (int64_t)ceil(1.0 / comm->size * (double)partition->units);
    Pipeline pipeline = size_batches(partition, unit, units, (double)device->budget);
    if (bytes_of(partition, &pipeline.largest, 1) <= device_free_bytes(device))
        *ratio = part_work_bytes(&pipeline.largest, device) / part_arena(&pipeline.largest).slab;
    TRY(device_status(device));
    if (isinf(*ratio)) *ratio = pipeline.capacity > 1 ? 1 : UNPLANNED_RATIO;
    return comm_reduce(comm, ratio, 1, MPI_DOUBLE, MPI_MAX);
}

/* Halves the block until a unit fits, with room to overlap if it can have that. */
static bool fit_block(Partition *partition, Cut cut, int64_t block, int64_t least, double budget) {
    partition->cut = cut;
    for (set_block(partition, block);; set_block(partition, larger(partition->block / 2, least))) {
        Part unit = unit_part(partition, partition->ranks);
        bool fits = bytes_of(partition, &unit, 1) <= budget;
        bool overlaps = cut != CUT_NONE || partition->block < 2 * GOOD_BLOCK ||
                        bytes_of(partition, &unit, SLOT_LIMIT) <= budget;
        if ((fits && overlaps) || partition->block <= least) return fits;
    }
}

Status partition_plan(Partition *partition, const Problem *problem, bool streams, Comm *comm,
                      Device *device) {
    *partition = (Partition){.problem = problem,
                             .streams = streams,
                             .cut = CUT_NONE,
                             .fold = problem->rank == 1 ? fold_of(problem->points) : 1,
                             .ranks = comm->size};
    double budget = (double)device->budget,
           item = 2.0 * real_bytes(problem->precision) * (double)problem->points;
    double chunk = device_scale(device, THREAD_CHUNK_BYTES, GPU_CHUNK_BYTES);
    TRY(comm_reduce(comm, &budget, 1, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, &chunk, 1, MPI_DOUBLE, MPI_MAX));
    partition->chunks =
        larger((int64_t)(item / comm->size / fmax(chunk, (double)MESSAGE_BYTES * comm->size)), LEAST_CHUNKS);

    int64_t for_all_ranks = divide_up(problem->inner, divide_up(comm->size, problem->outer)),
            block = larger(smaller((int64_t)(MOST_BATCH_BYTES / item), for_all_ranks), GOOD_BLOCK);
    set_block(partition, block);
    Cut cut = problem->rank > 1 ? CUT_SLABS : partition->fold > 1 ? CUT_LINE : CUT_NONE;
    if (comm->size == 1) cut = CUT_NONE;
    TRY(find_work_ratio(partition, comm, device));
    Cut better = 2 * partition->units <= comm->size ? cut : CUT_NONE;
    if (better == CUT_NONE && fit_block(partition, CUT_NONE, block, LEAST_BLOCK, budget)) return OK;
    partition->cut = cut;
    set_block(partition, block);
    TRY(find_work_ratio(partition, comm, device));
    /* If nothing fits, the last try is what the refusal tells of. */
    for (int64_t least = LEAST_BLOCK; least; least /= LEAST_BLOCK)
        if (fit_block(partition, cut, block, least, budget) ||
            fit_block(partition, CUT_NONE, block, least, budget))
            return OK;
    fit_block(partition, cut, block, 1, budget);
    return OK;
}

Part pipeline_part(const Pipeline *pipeline, int64_t round) {
    const Partition *partition = pipeline->partition;
    Slice units = batches_own(&pipeline->units, round);
    Part part = pipeline->largest;
    part.outer = (Slice){units.first / partition->blocks, units.count};
    part.inner = slice_piece((Slice){0, partition->problem->inner},
                             units.first % partition->blocks * partition->block, partition->block);
    return part;
}

double pipeline_work_bytes(const Pipeline *pipeline, Device *device) {
    Arena arena = part_arena(&pipeline->largest);
    double guess = pipeline->partition->work_ratio[pipeline->largest.cut != CUT_NONE] * arena.slab;
    if (arena_bytes(arena) > (double)device->budget) return guess;
    Part last = pipeline_part(pipeline, larger(pipeline->units.rounds - 1, 0));
    if (pipeline->partition->blocks > 1) last.outer.count = pipeline->largest.outer.count;
    last.inner.count = (pipeline->partition->problem->inner - 1) % pipeline->partition->block + 1;
    double bytes = fmax(part_work_bytes(&pipeline->largest, device), part_work_bytes(&last, device));
    return isinf(bytes) && pipeline->largest.outer.count <= 1 ? guess : bytes;
}

/* The library's work area need not be in proportion to the batch, so each size has to be tried. */
static Status plan_batches(Pipeline *pipeline, Team *team, double budget) {
    for (bool fits = false; !fits;) {
        TRY(batches_plan(&pipeline->units, team, (Slice){0, pipeline->partition->units}, pipeline->capacity));
        int64_t size = pipeline->largest.outer.count = batches_own(&pipeline->units, 0).count;
        fits = size <= 1 || pipeline->slots * arena_bytes(part_arena(&pipeline->largest)) +
                                    pipeline_work_bytes(pipeline, team->device) <=
                                budget;
        if (!fits) pipeline->capacity = size / 2;
        TRY(comm_reduce(team->comm, &fits, 1, MPI_C_BOOL, MPI_LAND));
    }
    return OK;
}

Status pipeline_plan(Pipeline *pipeline, const Partition *partition, Team *team) {
    Part unit = unit_part(partition, team->comm->size);
    double budget = device_spare_bytes(team->device);
    *pipeline = size_batches(partition, unit, team_slice(team, partition->units).count, budget);
    if (unit.cut == CUT_NONE) return plan_batches(pipeline, team, budget);
    pipeline->largest.rows = team_slice(team, unit.height);
    pipeline->largest.columns = team_slice(team, unit.width);
    pipeline->units = (Batches){.items = {0, partition->units}, .round_size = 1, .rounds = partition->units};
    return OK;
}

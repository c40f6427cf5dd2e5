#include "engine/fourier/partition.h"

/* Values in a run of the file. Shorter runs are a slow last resort, and longer ones gain little. */
enum { LEAST_BLOCK = 32, GOOD_BLOCK = 512 };
/* A stream needs many batches for its stages to overlap, and large ones for its transforms to be fast. */
enum { GOOD_ROUNDS = 16, LEAST_BATCH_BYTES = 1 << 24, MOST_BATCH_BYTES = 1 << 29 };
enum { UNPLANNED_RATIO = 1 << 20 };
static const double most_resident_bytes = 0x1p32;
/* A chunk of planes stays in a core's cache, or is long beside a GPU's launches. */

/* Whatever must have the same bits on any ranks folds a long line on one rank too. */
Part partition_part(const Partition *partition, int ranks, int rank, const double *shares) {
    bool cut = partition->cut && ranks > 1;
    Grid grid = partition->problem->grid;
    if (partition->fold > 1 && (cut || !operation_is_plain(partition->problem->operation))) {
        grid.length[0] = partition->fold;
        grid.length[2] /= partition->fold;
        grid.folded = true;
        grid.real = false;
    }
    return (Part){.problem = partition->problem,
                  .pencils = cut ? pencils_choose(&grid, ranks, rank, shares, partition->chunk_bytes)
                                 : pencils_choose(&grid, 1, 0, NULL, partition->chunk_bytes),
                  .at_once = partition->at_once && !cut,
                  .outer = {0, 1},
                  .inner = {0, partition->block}};
}

/* That of the first rank is the largest. */
static Part unit_part(const Partition *partition) {
    return partition_part(partition, partition->ranks, 0, NULL);
}

static double work_of(const Partition *partition, const Part *part) {
    return partition->work[pencils_are_shared(&part->pencils)] *
           (part->at_once ? part_arena(part).grids.bytes : 1);
}

static double bytes_of(const Partition *partition, const Part *part, int slots) {
    Arena arena = part_arena(part);
    /* The host has a copy of the sums. */
    return slots * arena_bytes(arena) + arena.sums + work_of(partition, part);
}

/* `unit` is one of the `units` that this rank takes part in. */
static Pipeline size_batches(const Partition *partition, Part unit, int64_t units, double budget) {
    Pipeline pipeline = {.partition = partition, .largest = unit, .capacity = 1, .slots = 1};
    if (pencils_are_shared(&unit.pencils)) return pipeline;
    bool overlaps = partition->streams && units > 1 && bytes_of(partition, &unit, SLOT_LIMIT) <= budget;
    pipeline.largest.outer.count = partition->blocks > 1 ? 1 : larger(units, 1);
    double all = arena_bytes(part_arena(&pipeline.largest)),
           most = partition->streams ? fmin(fmax(all / GOOD_ROUNDS, LEAST_BATCH_BYTES), MOST_BATCH_BYTES)
                                     : most_resident_bytes;
    for (;; pipeline.largest.outer.count -= divide_up(pipeline.capacity, 16)) {
        pipeline.capacity = pipeline.largest.outer.count;
        pipeline.slots = overlaps && pipeline.capacity < units ? SLOT_LIMIT : 1;
        if (pipeline.capacity == 1 || (part_arena(&pipeline.largest).grids.bytes <= most &&
                                       bytes_of(partition, &pipeline.largest, pipeline.slots) <= budget))
            return pipeline;
    }
}

static void set_block(Partition *partition, int64_t block) {
    int64_t inner = partition->problem->inner;
    int lanes = partition->problem->interleaved;
    partition->block = smaller(divide_up(block, lanes) * lanes, inner);
    partition->blocks = divide_up(inner, partition->block);
    partition->units = partition->problem->outer * partition->blocks;
}

/* The factor nearest below the square root; 1 for a prime, and for a line that is not worth cutting. */
static int64_t fold_of(int64_t length) {
    if (length <= LONG_LINE) return 1;
    int64_t fold = (int64_t)sqrt((double)length);
    while (length % fold) --fold;
    return fold;
}

/* Asks the library about a rank's transforms, unless even their data is too large. What it cannot plan gets a
 * size that no memory holds. */
static Status find_work(Partition *partition, Comm *comm, Device *device) {
    Part unit = unit_part(partition);
    double *work = &partition->work[pencils_are_shared(&unit.pencils)];
    *work = 0;
    Pipeline pipeline =
        size_batches(partition, unit, divide_up(partition->units, comm->size), (double)device->budget);
    double bytes = part_arena(&pipeline.largest).grids.bytes;
    if (bytes_of(partition, &pipeline.largest, 1) <= device_free_bytes(device))
        *work = part_work_bytes(&pipeline.largest, device);
    TRY(device_status(device));
    if (isinf(*work)) *work = bytes * (pipeline.capacity > 1 && unit.at_once ? 1 : UNPLANNED_RATIO);
    if (unit.at_once) *work /= bytes;
    return comm_reduce(comm, work, 1, MPI_DOUBLE, MPI_MAX);
}

/* Halves the block until a unit fits, with room to overlap if it can have that. */
static bool fit_block(Partition *partition, bool cut, int64_t block, int64_t least, double budget) {
    partition->cut = cut;
    for (block = smaller(block, partition->problem->inner);; block = larger(block / 2, least)) {
        set_block(partition, block);
        Part unit = unit_part(partition);
        bool fits = bytes_of(partition, &unit, 1) <= budget;
        bool overlaps = cut || block < 2 * GOOD_BLOCK || bytes_of(partition, &unit, SLOT_LIMIT) <= budget;
        if ((fits && overlaps) || block <= least) return fits;
    }
}

/* A plain transform gives up the same bits where its passes would be much slower: on a line beyond the cache;
 * and on a GPU, with many short lines, or any that must be copied aside. */
static bool is_better_at_once(const Problem *problem, Device *device) {
    const Grid *grid = &problem->grid;
    if (!operation_is_plain(problem->operation)) return false;
    if (!device_is_gpu(device)) return problem_is_line(problem) && grid->length[2] > LONG_LINE;
    if (grid->length[2] < (grid->real ? 256 : 128) && problem_items(problem) * grid_points(grid) > 1 << 22)
        return true;
    return larger(larger(grid->length[0], grid->length[1]), grid->length[2]) > LONG_LINE ||
           transform_work_bytes(grid, device) > 0;
}

Status partition_plan(Partition *partition, const Problem *problem, bool streams, Comm *comm,
                      Device *device) {
    *partition = (Partition){.problem = problem,
                             .streams = streams,
                             .at_once = is_better_at_once(problem, device),
                             .fold = problem_is_line(problem) ? fold_of(problem->grid.length[2]) : 1,
                             .chunk_bytes = transform_chunk_bytes(device),
                             .ranks = comm->size};
    double budget = (double)device->budget,
           item = 2.0 * real_bytes(problem->grid.precision) * (double)grid_points(&problem->grid);
    TRY(comm_reduce(comm, &budget, 1, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, &partition->chunk_bytes, 1, MPI_DOUBLE, MPI_MAX));
    TRY(comm_reduce(comm, &partition->at_once, 1, MPI_C_BOOL, MPI_LOR));

    int64_t for_all_ranks = divide_up(problem->inner, divide_up(comm->size, problem->outer)),
            block = larger(smaller((int64_t)(MOST_BATCH_BYTES / item), for_all_ranks), GOOD_BLOCK);
    set_block(partition, block);
    bool cut = comm->size > 1 && (!problem_is_line(problem) || partition->fold > 1);
    TRY(find_work(partition, comm, device));
    if (!(cut && 2 * partition->units <= comm->size) &&
        fit_block(partition, false, block, LEAST_BLOCK, budget))
        return OK;
    partition->cut = cut;
    set_block(partition, block);
    TRY(find_work(partition, comm, device));
    /* If nothing fits, the last try is what the refusal tells of. */
    for (int64_t least = LEAST_BLOCK; least; least /= LEAST_BLOCK)
        if (fit_block(partition, cut, block, least, budget) ||
            fit_block(partition, false, block, least, budget))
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
    double guess = work_of(pipeline->partition, &pipeline->largest);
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
    Part unit = partition_part(partition, team->comm->size, team->comm->rank, team->shares);
    double budget = device_spare_bytes(team->device);
    *pipeline = size_batches(partition, unit, team_slice(team, partition->units).count, budget);
    if (!pencils_are_shared(&unit.pencils)) return plan_batches(pipeline, team, budget);
    pipeline->units = (Batches){.items = {0, partition->units}, .round_size = 1, .rounds = partition->units};
    return OK;
}

#include "engine/fourier/division.h"
#include "math/fft.h"

/* Values in a run of the file: shorter ones are so slow that they are a last resort, and longer ones gain
 * little. */
enum { LEAST_BLOCK = 32, GOOD_BLOCK = 512 };
/* A stream needs many batches for its stages to overlap, and large ones for its transforms to be fast. */
enum { GOOD_ROUNDS = 16, LEAST_BATCH_BYTES = 1 << 24, MOST_BATCH_BYTES = 1 << 29 };
enum { UNPLANNED_RATIO = 1 << 20 };
static const double most_resident_bytes = 0x1p32;
/* A chunk of columns stays in a core's cache, or fills a GPU, and makes messages that are worth sending. */
enum { LEAST_CHUNKS = 8, THREAD_CHUNK_BYTES = 1 << 18, GPU_CHUNK_BYTES = 1 << 25, MESSAGE_BYTES = 1 << 15 };

static Part part_with_share(const Division *division, double share) {
    Part part = part_of_one_item(division->problem, share < 1 ? division->cut : CUT_NONE, division->fold);
    part.inner.count = division->block;
    if (part.cut == CUT_NONE) return part;
    part.ranks = (int)fmin(fmax(round(1 / share), 2), division->ranks);
    part.chunks = division->chunks;
    part.rows.count = (int64_t)ceil(share * (double)part.height);
    part.columns.count = (int64_t)ceil(share * (double)part.width);
    return part;
}

static double bytes_of(const Division *division, const Part *part, int slots) {
    Arena arena = part_arena(part);
    /* The host has a copy of the sums over shells. */
    return slots * arena_bytes(arena) + arena.shells +
           division->work_ratio[part->cut != CUT_NONE] * arena.slab;
}

/* `unit` is one of the `units` that this rank takes part in. */
static Course size_batches(const Division *division, Part unit, int64_t units, double budget) {
    Course course = {.division = division, .largest = unit, .capacity = 1, .slots = 1};
    if (unit.cut != CUT_NONE) return course;
    bool overlaps = division->streams && units > 1 && bytes_of(division, &unit, SLOT_LIMIT) <= budget;
    course.largest.outer.count = division->blocks > 1 ? 1 : larger(units, 1);
    double all = arena_bytes(part_arena(&course.largest)),
           most = division->streams ? fmin(fmax(all / GOOD_ROUNDS, LEAST_BATCH_BYTES), MOST_BATCH_BYTES)
                                    : most_resident_bytes;
    for (;; course.largest.outer.count -= divide_up(course.capacity, 16)) {
        course.capacity = course.largest.outer.count;
        course.slots = overlaps && course.capacity < units ? SLOT_LIMIT : 1;
        if (course.capacity == 1 || (part_arena(&course.largest).slab <= most &&
                                     bytes_of(division, &course.largest, course.slots) <= budget))
            return course;
    }
}

static Course course_with_share(const Division *division, double share, double budget) {
    int64_t units = (int64_t)ceil(share * (double)division->units);
    return size_batches(division, part_with_share(division, share), units, budget);
}

static void set_block(Division *division, int64_t block) {
    int64_t inner = division->problem->inner;
    division->block = smaller(block, inner);
    division->blocks = divide_up(inner, division->block);
    division->units = division->problem->outer * division->blocks;
}

/* The factor nearest below the square root; 1 for a prime. */
static int64_t fold_of(int64_t length) {
    int64_t fold = (int64_t)sqrt((double)length);
    while (length % fold) --fold;
    return fold;
}

/* Asks the library about a rank's transforms, unless even their data is too large. What it cannot plan gets a
 * ratio that no memory holds. */
static Status find_work_ratio(Division *division, double share, Comm *comm, Device *device) {
    double *ratio = &division->work_ratio[part_with_share(division, share).cut != CUT_NONE];
    *ratio = 0;
    Course course = course_with_share(division, share, (double)device->budget);
    if (bytes_of(division, &course.largest, 1) <= device_free_bytes(device))
        *ratio = part_work_bytes(&course.largest, device) / part_arena(&course.largest).slab;
    TRY(device_status(device));
    if (isinf(*ratio)) *ratio = course.capacity > 1 ? 1 : UNPLANNED_RATIO;
    return comm_reduce(comm, ratio, 1, MPI_DOUBLE, MPI_MAX);
}

/* Halves the block until a unit fits, with room to overlap if it can have that. */
static bool fit_block(Division *division, Cut cut, int64_t block, int64_t least, double budget) {
    division->cut = cut;
    for (set_block(division, block);; set_block(division, larger(division->block / 2, least))) {
        Part unit = part_with_share(division, 1.0 / division->ranks);
        bool fits = bytes_of(division, &unit, 1) <= budget;
        bool overlaps = cut != CUT_NONE || division->block < 2 * GOOD_BLOCK ||
                        bytes_of(division, &unit, SLOT_LIMIT) <= budget;
        if ((fits && overlaps) || division->block <= least) return fits;
    }
}

Status division_plan(Division *division, const Problem *problem, bool streams, Comm *comm, Device *device) {
    *division = (Division){.problem = problem,
                           .streams = streams,
                           .cut = CUT_NONE,
                           .fold = problem->rank == 1 ? fold_of(problem->points) : 1,
                           .ranks = comm->size};
    double budget = (double)device->budget,
           item = 2.0 * real_bytes(problem->precision) * (double)problem->points;
    double chunk = device_scale(device, THREAD_CHUNK_BYTES, GPU_CHUNK_BYTES);
    TRY(comm_reduce(comm, &budget, 1, MPI_DOUBLE, MPI_MIN));
    TRY(comm_reduce(comm, &chunk, 1, MPI_DOUBLE, MPI_MAX));
    division->chunks =
        larger((int64_t)(item / comm->size / fmax(chunk, (double)MESSAGE_BYTES * comm->size)), LEAST_CHUNKS);

    int64_t for_all_ranks = divide_up(problem->inner, divide_up(comm->size, problem->outer)),
            block = larger(smaller((int64_t)(MOST_BATCH_BYTES / item), for_all_ranks), GOOD_BLOCK);
    set_block(division, block);
    Cut cut = comm->size == 1      ? CUT_NONE
              : problem->rank > 1  ? CUT_SLABS
              : division->fold > 1 ? CUT_LINE
                                   : CUT_NONE;
    TRY(find_work_ratio(division, 1.0 / comm->size, comm, device));
    Cut better = 2 * division->units <= comm->size ? cut : CUT_NONE;
    if (better == CUT_NONE && fit_block(division, CUT_NONE, block, LEAST_BLOCK, budget)) return OK;
    division->cut = cut;
    set_block(division, block);
    TRY(find_work_ratio(division, 1.0 / comm->size, comm, device));
    /* If nothing fits, the last try is what the refusal tells of. */
    for (int64_t least = LEAST_BLOCK; least; least /= LEAST_BLOCK)
        if (fit_block(division, cut, block, least, budget) ||
            fit_block(division, CUT_NONE, block, least, budget))
            return OK;
    fit_block(division, cut, block, 1, budget);
    return OK;
}

Part course_part(const Course *course, int64_t round) {
    const Division *division = course->division;
    Slice units = batches_own(&course->units, round);
    Part part = course->largest;
    part.outer = (Slice){units.first / division->blocks, units.count};
    part.inner = slice_piece((Slice){0, division->problem->inner},
                             units.first % division->blocks * division->block, division->block);
    return part;
}

double course_work_bytes(const Course *course, Device *device) {
    Arena arena = part_arena(&course->largest);
    double guess = course->division->work_ratio[course->largest.cut != CUT_NONE] * arena.slab;
    if (arena_bytes(arena) > (double)device->budget) return guess;
    Part last = course_part(course, larger(course->units.rounds - 1, 0));
    if (course->division->blocks > 1) last.outer.count = course->largest.outer.count;
    last.inner.count = (course->division->problem->inner - 1) % course->division->block + 1;
    double bytes = fmax(part_work_bytes(&course->largest, device), part_work_bytes(&last, device));
    return isinf(bytes) && course->largest.outer.count <= 1 ? guess : bytes;
}

/* The library's work area need not be in proportion to the batch, so each size has to be tried. */
static Status plan_batches(Course *course, Team *team, double budget) {
    for (bool fits = false; !fits;) {
        TRY(batches_plan(&course->units, team, (Slice){0, course->division->units}, course->capacity));
        int64_t size = course->largest.outer.count = batches_own(&course->units, 0).count;
        fits = size <= 1 || course->slots * arena_bytes(part_arena(&course->largest)) +
                                    course_work_bytes(course, team->device) <=
                                budget;
        if (!fits) course->capacity = size / 2;
        TRY(comm_reduce(team->comm, &fits, 1, MPI_C_BOOL, MPI_LAND));
    }
    return OK;
}

Status course_plan(Course *course, const Division *division, Team *team) {
    Part unit = part_with_share(division, 1.0 / team->comm->size);
    if (unit.cut != CUT_NONE) {
        unit.rows = team_slice(team, unit.height);
        unit.columns = team_slice(team, unit.width);
        *course = (Course){.division = division,
                           .largest = unit,
                           .capacity = 1,
                           .units = batches_unshared(division->units, 1),
                           .slots = 1};
        return OK;
    }
    int64_t units = team_slice(team, division->units).count;
    double budget = device_spare_bytes(team->device);
    *course = size_batches(division, unit, units, budget);
    return plan_batches(course, team, budget);
}

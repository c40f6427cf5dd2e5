// The search behind FOR_NEAR on a GPU. A lane first sifts runs by their marks, at three instructions a
// candidate, and keeps a mask of those that may be near. The model's code then goes through the masks in one
// loop. Lanes have very different numbers of neighbours in one stretch, but nearly the same in all of them,
// so this keeps a warp together.
#pragma once
#include "model/stretches.h"

enum { SIMGPU_KEPT_RUNS = 32, SIMGPU_PACKED = DIM == 3 ? 4 : SIMGPU_AXES };

struct alignas(sizeof(real) * SIMGPU_PACKED > 16 ? 16 : sizeof(real) * SIMGPU_PACKED) SimgpuPacked {
    real position[SIMGPU_PACKED];
};

// Bit k of a run's hits is for the row `last` − k. While a run with a shift is kept, `last` is complemented.
struct alignas(8) SimgpuRun {
    int last;
    uint32_t hits;
};

// An array that is indexed at run time leaves the registers, and would take the rest of a struct with it.
// What is stored here goes on to the L2 cache, so a shift of 0 is not.
struct SimgpuKept {
    SimgpuRun runs[SIMGPU_KEPT_RUNS + 1]; // ended by one with no hits
    real shifts[SIMGPU_KEPT_RUNS][SIMGPU_AXES];
};

struct SimgpuScan {
    SimgpuStretch stretch;
    uint32_t mark;
    int bound, taken;
    SimgpuRun run;
    real shift[SIMGPU_AXES];
    bool busy;
    Neighbour neighbour;
};

// An agent's own mark, from the periodic image in which a stretch lies. Subtracting it may borrow 1 from each
// byte but the first, so those are rounded half a mark lower.
SIMGPU_INLINE uint32_t simgpu_own_mark(const SimgpuContext *context, const real *shift) {
    uint32_t mark = 0;
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) mark |= mark_along(
        ((double)context->position[d] - shift[d]) * context->call->grid.marks_a_length - (d ? 0.5 : 0), d);
    return mark;
}

// Rounding and borrowing move a difference of marks by under 1, 1.5 and 1.5, or 2.35 in all. Where a place's
// own rounding would add more than a half, everybody passes.
SIMGPU_INLINE SimgpuScan simgpu_scan_begin(SimgpuContext *context, int line) {
    SimgpuScan scan = {simgpu_first_stretch(context, line)};
    scan.mark = simgpu_own_mark(context, scan.shift);
    scan.bound = (MARKS_A_SPAN + 3) * (MARKS_A_SPAN + 3);
    SIMGPU_UNROLL for (int d = 0; d < DIM;
                       ++d) if (fabs((double)context->position[d] * context->call->grid.marks_a_length) >
                                0x1p48) scan.bound = 1 << 20;
    return scan;
}

// Appends a bit for whether the sum of the bytes' squares is below the bound.
SIMGPU_INLINE uint32_t simgpu_sift(uint32_t hits, uint32_t difference, int bound) {
    int excess;
    asm("dp4a.s32.s32 %0, %1, %1, %2;" : "=r"(excess) : "r"(difference), "r"(-bound));
    return __funnelshift_l((uint32_t)excess, hits, 1);
}

// It reads whole words of four marks, and past the run's end, for which they have room.
SIMGPU_INLINE SimgpuRun simgpu_sift_run(SimgpuScan *scan, const SimgpuContext *context, uint32_t mark) {
    SimgpuStretch *stretch = &scan->stretch;
    int first = stretch->next & ~3,
        end = first + SIMGPU_RUN < stretch->end ? first + SIMGPU_RUN : stretch->end;
    const uint4 *words = (const uint4 *)(context->call->marks + first);
    SimgpuRun run = {first - 1, 0};
    SIMGPU_UNROLL for (int k = 0; k < SIMGPU_RUN / 4; ++k) {
        if (k && k % 2 == 0 && run.last + 1 >= end) break;
        uint4 word = words[k];
        const uint32_t marks[] = {word.x, word.y, word.z, word.w};
        SIMGPU_UNROLL for (uint32_t other : marks) run.hits =
            simgpu_sift(run.hits, other - mark, scan->bound);
        run.last += 4;
    }
    uint32_t self = (uint32_t)(run.last - context->row);
    run.hits &= ~0U >> (31 - (run.last - stretch->next)) & ~0U << (run.last + 1 - end) &
                ~(self < SIMGPU_RUN ? 1U << self : 0);
    stretch->next = end;
    return run;
}

SIMGPU_INLINE void simgpu_take_run(SimgpuScan *scan, const SimgpuKept *kept, const SimgpuContext *context) {
    scan->run = kept->runs[scan->taken];
    bool shifted = SIMGPU_BOUNDARIES(context->call) && scan->run.last < 0;
    if (shifted) scan->run.last = ~scan->run.last;
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) if (SIMGPU_PERIODIC(context->call, d)) scan->shift[d] =
        shifted ? kept->shifts[scan->taken][d] : 0;
    ++scan->taken;
}

// Keeps the next runs that have hits, and takes the first. False if there are none.
SIMGPU_INLINE bool simgpu_scan_gather(SimgpuScan *scan, SimgpuKept *kept, const SimgpuContext *context) {
    SimgpuStretch *stretch = &scan->stretch;
    int count = 0;
    while (count < SIMGPU_KEPT_RUNS &&
           (stretch->next < stretch->end || simgpu_next_stretch(stretch, context))) {
        bool shifted = false;
        SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) shifted |=
            SIMGPU_PERIODIC(context->call, d) && stretch->shift[d] != 0;
        uint32_t mark = shifted ? simgpu_own_mark(context, stretch->shift) : scan->mark;
        while (count < SIMGPU_KEPT_RUNS && stretch->next < stretch->end) {
            SimgpuRun run = simgpu_sift_run(scan, context, mark);
            if (!run.hits) continue;
            SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) if (shifted) kept->shifts[count][d] =
                stretch->shift[d];
            kept->runs[count++] = SimgpuRun{shifted ? ~run.last : run.last, run.hits};
        }
    }
    if (!count) return false;
    kept->runs[count] = SimgpuRun{0, 0};
    scan->taken = 0;
    simgpu_take_run(scan, kept, context);
    return true;
}

// Takes the next hit, and says whether it is truly near.
SIMGPU_INLINE bool simgpu_scan_take(SimgpuScan *scan, const SimgpuKept *kept, const SimgpuContext *context) {
    Neighbour *other = &scan->neighbour;
    int bit = 31 - __clz((int)scan->run.hits), row = scan->run.last - bit;
    SimgpuPacked packed = ((const SimgpuPacked *)context->call->packed)[row];
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        other->position[d] = packed.position[d];
        real offset = packed.position[d] - context->position[d];
        other->offset[d] = offset = SIMGPU_PERIODIC(context->call, d) ? offset + scan->shift[d] : offset;
        other->distance2 = d ? fma(offset, offset, other->distance2) : offset * offset;
    }
    simgpu_load_other(other, context->call->from, row);
    if (!(scan->run.hits ^= 1U << bit)) simgpu_take_run(scan, kept, context);
    real radius = (real)context->call->radius;
    return other->distance2 < radius * radius;
}

// Once; over the runs that are kept at a time; and over their hits. A break leaves `busy` set.
// clang-format off
#define SIMGPU_FOR_NEAR(other, scan)                                                          \
    for (SimgpuKept scan##_kept, *scan##_once = &scan##_kept; scan##_once; scan##_once = NULL) \
        for (SimgpuScan scan = simgpu_scan_begin(context_, __LINE__);                         \
             !scan.busy && simgpu_scan_gather(&scan, &scan##_kept, context_);)                \
            for (const Neighbour *other SIMGPU_UNUSED = &scan.neighbour;                      \
                 (scan.busy = scan.run.hits != 0);)                                           \
                if (!simgpu_scan_take(&scan, &scan##_kept, context_)) {} else
// clang-format on

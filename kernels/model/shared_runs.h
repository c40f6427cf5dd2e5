/* simgpu_ensemble: a whole run within one block of a GPU, or one thread of a CPU. It takes the stages of the
 * program's own step, with the same formulas, and so has the same bits. entries.h includes this. */
#pragma once
#include "api/ensemble.h"
#include "math/agents.h"
#include "math/events.h"

#ifdef __CUDACC__
#define SIMGPU_LANE ((int)threadIdx.x)
#define SIMGPU_LANES MODEL_BLOCK
#define SIMGPU_MEET() __syncthreads()
#define SIMGPU_SHARED __shared__
#define SIMGPU_LAUNCH(entry, call, phase, in_place)                       \
    for (int64_t block = 0; block * MODEL_BLOCK < (call)->count; ++block) \
    simgpu_run<1>(call, phase, in_place, block)
#else
#define SIMGPU_LANE 0
#define SIMGPU_LANES 1
#define SIMGPU_MEET() (void)0
#define SIMGPU_SHARED
#define SIMGPU_LAUNCH(entry, call, phase, in_place) entry(call, 0, (call)->count)
#endif

/* The lanes meet after each of these, and also before one of them changes what all read. */
#define SIMGPU_FOR_ALL(i, count, action)                                    \
    do {                                                                    \
        for (int64_t i = SIMGPU_LANE; (i) < (count); (i) += SIMGPU_LANES) { \
            action;                                                         \
        }                                                                   \
        SIMGPU_MEET();                                                      \
    } while (0)
#define SIMGPU_ONCE(...)        \
    do {                        \
        SIMGPU_MEET();          \
        if (SIMGPU_LANE == 0) { \
            __VA_ARGS__;        \
        }                       \
        SIMGPU_MEET();          \
    } while (0)

/* What the lanes share. */
typedef struct {
    SharedRun run;
    AgentSort sort;
    int32_t partial[SIMGPU_LANES];
    double before; /* a repeat's tally */
    int64_t work;
    bool failed, ends;
} SimgpuWorld;

SIMGPU_RARE void simgpu_sort(SimgpuWorld *world) {
    SharedRun *run = &world->run;
    ModelCall *call = &run->call;
    AgentSort *sort = &world->sort;
    SIMGPU_ONCE(double width = span_width(call->radius, call->box, call->periodic, sort->layout.precision);
                sort->grid = call->grid = cells_for(DIM, width, call->box, call->periodic, call->population);
                sort->from = call->from; sort->to = call->to; call->from = sort->to; call->to = sort->from;
                call->cell_start = run->cell_start);
    int64_t cells = tile_volume(&sort->grid.held) + 1, each = divide_up(cells, SIMGPU_LANES),
            first = SIMGPU_LANE * each, end = smaller(first + each, cells);
    SIMGPU_FOR_ALL(i, cells, run->cell_count[i] = 0);
    SIMGPU_FOR_ALL(i, call->count, agent_bin(sort, i));
    int32_t sum = 0;
    for (int64_t k = first; k < end; ++k) sum += run->cell_count[k];
    world->partial[SIMGPU_LANE] = sum;
    SIMGPU_MEET();
    sum = 0;
    for (int lane = 0; lane < SIMGPU_LANE; ++lane) sum += world->partial[lane];
    for (int64_t k = first; k < end; sum += run->cell_count[k++]) run->cell_start[k] = sum;
    SIMGPU_MEET();
    SIMGPU_FOR_ALL(i, call->count, agents_list_one(sort, i));
    SIMGPU_FOR_ALL(i, call->count, agents_place_one(sort, i));
}

/* A child's id follows those of all lower parents' children. */
SIMGPU_INLINE void simgpu_number_birth(const ModelCall *call, int64_t births, int64_t i) {
    int64_t id = call->next_id + call->births[i].order;
    for (int64_t k = 0; k < births; ++k) id += call->births[k].parent < call->births[i].parent;
    SIMGPU_COLUMN(int64_t, call->from, RECORD_ID)[call->births[i].row] = id;
}

/* After a phase that was not in place. */
SIMGPU_RARE void simgpu_settle_events(SimgpuWorld *world) {
    ModelCall *call = &world->run.call;
    PhaseCounts *counts = call->counts;
    SIMGPU_ONCE(RecordColumns written = call->to; call->to = call->from; call->from = written;
                world->failed |=
                counts->agents > written.capacity - SIMGPU_RUN || counts->births > call->birth_capacity);
    if (!SIMGPU_DYNAMIC || world->failed) return;
    int64_t births = counts->births;
    ClaimWork work = {counts->claims, 2 * counts->claims + 1, call->claims, world->run.table};
    work.won = SIMGPU_WON(call->from);
    SIMGPU_FOR_ALL(i, births, simgpu_number_birth(call, births, i));
    SIMGPU_FOR_ALL(i, work.table_size, work.table[i] = -1);
    SIMGPU_FOR_ALL(i, work.count, claims_enter_one(&work, i));
    SIMGPU_FOR_ALL(i, work.count, claims_reply_one(&work, i));
    SIMGPU_ONCE(call->count = counts->agents; call->next_id += births;
                counts->agents = counts->births = counts->claims = 0);
}

SIMGPU_RARE void simgpu_check_faults(SimgpuWorld *world) {
    const volatile ModelFaults *faults = world->run.call.faults;
    SIMGPU_ONCE(world->failed |= faults->lost || faults->coarse || faults->halted);
}

/* Turns the counts into the totals, or with `blanks` into those that nothing has tallied, and clears them. */
SIMGPU_RARE void simgpu_sum_up(SimgpuWorld *world, bool blanks) {
    ModelCall *call = &world->run.call;
    TotalSlots slots = simgpu_slots();
    simgpu_check_faults(world);
    for (int slot = SIMGPU_LANE; slot < SIMGPU_SLOTS; slot += SIMGPU_LANES) {
        double *total =
            slot < SIMGPU_MAXIMA_END ? &call->totals[slot] : &world->run.bins[slot - SIMGPU_MAXIMA_END];
        if (!blanks || *total == total_blank(slots, slot)) *total = total_value(call->counts, slots, slot);
    }
    SIMGPU_ONCE(call->population = call->count);
    SIMGPU_FOR_ALL(i, counts_words(slots), ((int64_t *)call->counts)[i] = 0);
}

SIMGPU_RARE void simgpu_take_census(SimgpuWorld *world) {
    if (SIMGPU_HAS_KINDS) SIMGPU_LAUNCH(simgpu_census, &world->run.call, SIMGPU_CENSUS_PHASE, true);
}

SIMGPU_RARE void simgpu_take_phase(SimgpuWorld *world, int phase SIMGPU_UNUSED) {
    ModelCall *call = &world->run.call;
    SIMGPU_ENTER(call);
#define SIMGPU_TAKE(name, length)                                                                     \
    if (phase == SIMGPU_IN_PHASES_##name) {                                                           \
        SIMGPU_ONCE(call->radius = (real)(length); call->cell_start = NULL);                          \
        if (DIM > 0 && !SIMGPU_IS_ZERO(length) && call->radius > 0) simgpu_sort(world);               \
        SIMGPU_LAUNCH(simgpu_phase_##name, call, SIMGPU_IN_PHASES_##name, (SIMGPU_IN_PLACE(length))); \
        if (!SIMGPU_IN_PLACE(length)) simgpu_settle_events(world);                                    \
    }
    PHASES(SIMGPU_TAKE)
}

SIMGPU_INLINE void simgpu_take_step(SimgpuWorld *world) {
    ModelCall *call = &world->run.call;
    for (int phase = 0; phase < SIMGPU_PHASES && !world->failed; ++phase) {
#define SIMGPU_BEGIN_REPEAT(from, to, until) \
    if (phase == SIMGPU_IN_PHASES_##from)    \
        SIMGPU_ONCE(world->before = exact_value(&call->counts->tallies[SIMGPU_TALLY_##until]));
#define SIMGPU_END_REPEAT(from, to, until)                                                                  \
    if (phase == SIMGPU_IN_PHASES_##to) {                                                                   \
        SIMGPU_ONCE(call->pass = exact_value(&call->counts->tallies[SIMGPU_TALLY_##until]) == world->before \
                                     ? 0                                                                    \
                                     : call->pass + 1;                                                      \
                    world->failed |= call->pass == MODEL_PASS_LIMIT);                                       \
        if (call->pass) phase = SIMGPU_IN_PHASES_##from - 1;                                                \
        continue;                                                                                           \
    }
        SIMGPU_REPEATS(SIMGPU_BEGIN_REPEAT)
        simgpu_take_phase(world, phase);
        SIMGPU_REPEATS(SIMGPU_END_REPEAT)
    }
    if (!world->failed) simgpu_take_census(world);
    SIMGPU_ONCE(world->work += call->population);
    simgpu_sum_up(world, false);
    SIMGPU_ONCE(++call->step; world->ends = simgpu_stops(call));
}

/* Says whether the host would accept the radius, and limits positions as it does. */
SIMGPU_INLINE bool simgpu_take_radius(ModelCall *call, double radius) {
    bool fits = radius == 0 || (DIM > 0 && radius > 0 && radius <= 1e18);
    if (radius > 0)
        call->limit = fmin(call->limit, lengths_within_digits(sizeof(real) == 4 ? F32 : F64) * radius);
    for (int d = 0; d < DIM; ++d) {
        fits &= !SIMGPU_PERIODIC(call, d) || 2 * radius <= call->box[d];
        call->plain[d] = fmin(call->box[d], call->limit);
    }
    return fits;
}

SIMGPU_INLINE void simgpu_begin_run(SimgpuWorld *world, const SharedRuns *runs) {
    SharedRun *run = &world->run;
    ModelCall *call = &run->call;
    AgentSort *sort = &world->sort;
    RecordColumns spare = call->from;
    SIMGPU_ONCE(sort->layout = runs->layout; sort->cell = run->cell; sort->arrival = run->arrival;
                sort->ids = run->ids; sort->cell_count = run->cell_count; sort->cell_start = run->cell_start;
                sort->packed = run->packed; sort->marks = run->marks; world->failed = world->ends = false;
                world->work = 0; call->from = runs->start);
    SIMGPU_ENTER(call);
#define SIMGPU_TAKE_RADIUS(name, length) world->failed |= !simgpu_take_radius(call, (real)(length));
    SIMGPU_ONCE(simgpu_take_radius(call, 0); PHASES(SIMGPU_TAKE_RADIUS));
    if (runs->creates)
        SIMGPU_LAUNCH(simgpu_create, call, SIMGPU_INIT_PHASE, false);
    else
        SIMGPU_LAUNCH(simgpu_settle, call, SIMGPU_SETTLE_PHASE, false);
    SIMGPU_ONCE(call->from = spare);
    simgpu_settle_events(world);
    simgpu_sum_up(world, false);
    if (world->failed) return;
    /* As on the host, OBSERVE sees INIT's totals only if that made the agents. */
    for (int slot = SIMGPU_LANE; call->reads && slot < SIMGPU_SLOTS; slot += SIMGPU_LANES)
        *(slot < SIMGPU_MAXIMA_END ? &call->totals[slot] : &run->bins[slot - SIMGPU_MAXIMA_END]) =
            total_blank(simgpu_slots(), slot);
    SIMGPU_MEET();
    if (SIMGPU_HAS(observe)) SIMGPU_LAUNCH(simgpu_observe, call, SIMGPU_OBSERVE_PHASE, true);
    simgpu_take_census(world);
    simgpu_sum_up(world, true);
}

SIMGPU_INLINE void simgpu_note_row(const SimgpuWorld *world, double *row) {
    const ModelCall *call = &world->run.call;
    SIMGPU_FOR_ALL(k, 2 + SIMGPU_SLOTS,
                   row[k] = k < 2                       ? (double)(k ? call->population : call->step)
                            : k - 2 < SIMGPU_MAXIMA_END ? call->totals[k - 2]
                                                        : call->bins[k - 2 - SIMGPU_MAXIMA_END]);
}

SIMGPU_INLINE void simgpu_take_run(const SharedRuns *runs, int64_t number) {
    SIMGPU_SHARED SimgpuWorld world;
    const ModelCall *call = &world.run.call;
    double *series = runs->series + number * runs->rows * (2 + SIMGPU_SLOTS);
    SIMGPU_FOR_ALL(i, (int64_t)sizeof(SharedRun) / 8,
                   memcpy((char *)&world.run + 8 * i, (const int64_t *)&runs->runs[number] + i, 8));
    simgpu_begin_run(&world, runs);
    for (int64_t row = 0; row < runs->rows && !world.failed; ++row) {
        simgpu_note_row(&world, series + row * (2 + SIMGPU_SLOTS));
        int64_t end = runs->series_every
                          ? smaller((call->step / runs->series_every + 1) * runs->series_every, runs->steps)
                          : runs->steps;
        while (call->step < end && !world.failed && !world.ends) simgpu_take_step(&world);
    }
    SIMGPU_ONCE(runs->work[number] = world.failed ? -1 : world.work);
}

SIMGPU_KERNEL(simgpu_ensemble, SharedRuns) {
#ifdef __CUDACC__
    simgpu_take_run(&call_, blockIdx.x);
#else
    for (int64_t number = divide_up(first_, SHARED_RUN_ITEMS); number * SHARED_RUN_ITEMS < end_; ++number)
        simgpu_take_run(call_, number);
#endif
}

#include "workloads/nbody/hermite.h"
#include "engine/transfer.h"
#include "math/hermite.h"

enum { PARTIAL_LIMIT = 1 << 20 };

static int64_t batch_for(int64_t count, int64_t sources) {
    return smaller(count, PARTIAL_LIMIT / hermite_segments(sources));
}

double hermite_rank_bytes(int64_t count, int64_t sources) {
    return (double)count *
               ((14 + PACKED_ROWS) * sizeof(double) + sizeof(HermiteBody) + sizeof(HermiteForce)) +
           (double)(hermite_stride(sources) * PACKED_ROWS +
                    batch_for(count, sources) * hermite_segments(sources) * HERMITE_SUMS) *
               sizeof(double) +
           (1 << 12);
}

/* The golden ratio deals the bodies out evenly, whatever their order. */
static int32_t rank_in_charge(const Team *team, int64_t body) {
    double place = (double)((uint64_t)body * UINT64_C(0x9E3779B97F4A7C15) >> 11) * 0x1p-53;
    int32_t rank = 0;
    while (rank + 1 < team->comm->size && (place -= team->shares[rank]) >= 0) ++rank;
    return rank;
}

static Status upload_states(Hermite *self, Pool *pool, const Array *arrays) {
    Team *team = self->bodies->team;
    HermiteStep *step = &self->step;
    Slice all = {0, step->bodies.count};
    bool sized = array_given(&arrays[STEP_SIZE]) && !isnan(step->dt);
    HermiteBody *states = NULL;
    double *mass = NULL, *sizes = NULL;
    TRY(POOL_ALLOCATE(pool, states, all.count));
    TRY(POOL_ALLOCATE(pool, mass, all.count));
    TRY(POOL_ALLOCATE(pool, sizes, all.count));
    TRY(team_copy(team, mass, step->bodies.mass, all.count * sizeof *mass));
    if (sized) TRY(array_read(&arrays[STEP_SIZE], all, sizes));
    for (int64_t i = 0; i < all.count; ++i) {
        int level = sized ? (int)smaller(level_for(step->dt, sizes[i]), HERMITE_FLOOR) : NO_LEVEL;
        states[i] =
            (HermiteBody){0, level, mass[i] > 0 ? (int32_t)step->sources++ : -1, rank_in_charge(team, i)};
        ++self->charges[states[i].rank];
        if (sized) ++self->tally->counts[states[i].rank * HERMITE_LEVELS + level];
    }
    TRY(TEAM_UPLOAD(team, step->states, states, all.count));
    step->tally = team_upload(team, self->tally, 1, self->tally_bytes);
    return step->tally ? OK : FAILED;
}

static Status replicate(Hermite *self) {
    Team *team = self->bodies->team;
    BodyColumns *all = &self->step.bodies;
    TRY(DEVICE_ALLOCATE(team->device, all->position, 3 * all->count));
    TRY(DEVICE_ALLOCATE(team->device, all->velocity, 3 * all->count));
    TRY(DEVICE_ALLOCATE(team->device, all->acceleration, 3 * all->count));
    TRY(DEVICE_ALLOCATE(team->device, self->step.jerk, 3 * all->count));
    TRY(DEVICE_ALLOCATE(team->device, all->mass, all->count));
    TRY(DEVICE_ALLOCATE(team->device, all->potential, all->count));
    device_fill(team->device, all->acceleration, 0, 3 * all->count * sizeof(double));
    device_fill(team->device, self->step.jerk, 0, 3 * all->count * sizeof(double));
    TRY(bodies_gather(self->bodies, POSITION, all->position));
    TRY(bodies_gather(self->bodies, VELOCITY, all->velocity));
    return bodies_gather(self->bodies, MASS, all->mass);
}

Status hermite_create(Hermite *self, const Bodies *bodies, const NbodyConfig *config, const Array *arrays,
                      Magnitudes magnitudes) {
    Team *team = bodies->team;
    int ranks = team->comm->size;
    *self = (Hermite){bodies,
                      {(Precision)config->precision,
                       config->G,
                       config->softening,
                       config->eta,
                       config->dt,
                       -magnitudes.length / 2 * 2,
                       -magnitudes.speed,
                       -magnitudes.mass,
                       {bodies->total},
                       .rank = team->comm->rank},
                      .tally_bytes = sizeof(HermiteTally) + sizeof(int32_t) * ranks * HERMITE_LEVELS};
    HermiteStep *step = &self->step;
    self->tally = device_allocate(team->device, 1, self->tally_bytes, MEMORY_PINNED);
    if (!self->tally) return FAILED;
    memset(self->tally, 0, self->tally_bytes);
    TRY(POOL_ALLOCATE(&team->pool, self->forces, ranks));
    TRY(POOL_ALLOCATE(&team->pool, self->charges, ranks));
    TRY(replicate(self));
    Pool pool = {0};
    Status status = upload_states(self, &pool, arrays);
    pool_clear(&pool);
    TRY(status);

    double *packed = NULL, *targets = NULL;
    step->batch = batch_for(bodies->total, step->sources);
    TRY(DEVICE_ALLOCATE(team->device, packed, hermite_stride(step->sources) * PACKED_ROWS));
    TRY(DEVICE_ALLOCATE(team->device, targets, self->charges[step->rank] * PACKED_ROWS));
    TRY(DEVICE_ALLOCATE(team->device, step->forces, bodies->total));
    step->packed = packed;
    step->targets = targets;
    return DEVICE_ALLOCATE(team->device, step->partials,
                           step->batch * hermite_segments(step->sources) * HERMITE_SUMS);
}

/* The counts of bodies at each level tell the host how many are active on each rank, before the device finds
 * which. */
static Status take_block_step(Hermite *self, int64_t tick) {
    Team *team = self->bodies->team;
    HermiteStep *step = &self->step;
    step->tick = tick;
    step->active = 0;
    for (int r = 0; r < team->comm->size; ++r) {
        self->forces[r] = (Slice){step->active, tick ? 0 : self->charges[r]};
        for (int level = HERMITE_FLOOR; tick && level >= 0 && level_is_due(level, tick); --level)
            self->forces[r].count += self->tally->counts[r * HERMITE_LEVELS + level];
        step->active += self->forces[r].count;
    }
    step->own = self->forces[step->rank];
    LAUNCH(team->device, hermite_predict, step);
    LAUNCH(team->device, hermite_direct, step);
    TRY(team_gather(team, step->forces, sizeof *step->forces, self->forces));
    LAUNCH(team->device, hermite_correct, step);
    self->interactions += (double)step->active * (double)step->bodies.count;
    ++self->block_steps;
    return team_copy(team, self->tally, step->tally, self->tally_bytes);
}

static int64_t shortest_ticks(const Hermite *self) {
    int deepest = 0;
    for (int k = 0; k < self->bodies->team->comm->size * HERMITE_LEVELS; ++k)
        if (self->tally->counts[k] && k % HERMITE_LEVELS > deepest) deepest = k % HERMITE_LEVELS;
    return level_ticks(deepest);
}

static void copy_slice(const Hermite *self, int which, const double *all) {
    const Bodies *bodies = self->bodies;
    int64_t columns = nbody_arrays[which].columns;
    device_copy(bodies->team->device, bodies->column[which], all + bodies->rows.first * columns,
                bodies->rows.count * columns * sizeof *all);
}

Status hermite_advance(Hermite *self, int64_t steps, HermiteFault *fault) {
    const BodyColumns *all = &self->step.bodies;
    int64_t done = 0;
    if (!steps) TRY(take_block_step(self, 0));
    for (; done < steps && !self->tally->fault; done += !self->tally->fault) {
        for (int64_t tick = 0; tick < level_ticks(0) && !self->tally->fault;) {
            tick += shortest_ticks(self);
            TRY(take_block_step(self, tick));
        }
        if (!self->tally->fault) TRY(take_block_step(self, 0));
    }
    *fault = (HermiteFault){self->tally->fault, self->tally->fault % 2 == 0, done,
                            all->count - self->tally->fault / 2};
    copy_slice(self, POSITION, all->position);
    copy_slice(self, VELOCITY, all->velocity);
    copy_slice(self, ACCELERATION, all->acceleration);
    copy_slice(self, POTENTIAL, all->potential);
    return team_wait(self->bodies->team);
}

Status hermite_save(const Hermite *self, Output *output) {
    const Bodies *bodies = self->bodies;
    Slice rows = bodies->rows;
    TRY(transfer_out(bodies->team, output, &nbody_arrays[JERK], bodies->total, rows,
                     self->step.jerk + 3 * rows.first));
    TRY(output_group(output, "run"));
    TRY(output_integer(output, "run", "block_steps", self->block_steps));
    if (isnan(self->step.dt)) return OK;
    HermiteBody *states = NULL;
    double *sizes = NULL;
    OutputArray array;
    TRY(POOL_ALLOCATE(&output->pool, states, rows.count));
    TRY(POOL_ALLOCATE(&output->pool, sizes, rows.count));
    TRY(team_copy(bodies->team, states, self->step.states + rows.first, rows.count * sizeof *states));
    for (int64_t i = 0; i < rows.count; ++i) sizes[i] = ldexp(self->step.dt, -states[i].level);
    TRY(output_array(output, nbody_arrays[STEP_SIZE].name, ELEMENT_F64, bodies->total, 1, &array));
    return output_rows(&array, rows, sizes);
}

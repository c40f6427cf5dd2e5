#include "workloads/nbody/integrators/hermite/blocks.h"
#include "math/hermite.h"
#include <inttypes.h>

/* Kernels count bodies in an int. A rank is in charge of at most so many more than its share. */
enum { BODY_LIMIT = 1 << 30, CHARGE_SLACK = 256 };

Status blocks_allocate(Blocks *self, BodySystem *system) {
    Team *team = system->team;
    const NbodyConfig *config = system->config;
    const FieldSet *set = &system->set;
    FieldSet *all = &self->all;
    if (set->total > BODY_LIMIT)
        return FAIL(BAD_INPUT, "there are %" PRId64 " bodies; integrator=hermite takes up to 2^30",
                    set->total);
    self->system = system;
    *all = (FieldSet){.fields = set->fields,
                      .field_count = set->field_count,
                      .absent = set->absent | 1 << ID | (system->law.softening.classes < 2) << TYPE,
                      .placement = ROWS_REPLICATED};
    TRY(fields_allocate(all, team, set->total));
    self->step = (HermiteStep){.precision = (Precision)config->precision,
                               .G = config->G,
                               .softening = system->law.softening,
                               .eta = config->eta,
                               .bodies = system_columns(all),
                               .jerk = fields_column(all, fields_find(all, "jerk")),
                               .close_tide = INFINITY,
                               .sources = system->masses.sources,
                               .rank = team->comm->rank,
                               .own = {0, smaller(set->rows.count + CHARGE_SLACK, set->total)}};
    system->block = &self->step;
    self->tally_bytes = sizeof(HermiteTally) + sizeof(int32_t) * team->comm->size * HERMITE_LEVELS;
    self->tally = device_allocate(team->device, 1, self->tally_bytes, MEMORY_PINNED);
    self->step.tally = device_allocate(team->device, 1, self->tally_bytes, MEMORY_DEVICE);
    if (!self->tally || !self->step.tally) return FAILED;
    TRY(POOL_ALLOCATE(&team->pool, self->active, team->comm->size));
    TRY(DEVICE_ALLOCATE(team->device, self->step.states, set->total));
    return DEVICE_ALLOCATE(team->device, self->step.forces, set->total);
}

/* The golden ratio deals the bodies out evenly, whatever their order. */
static int32_t rank_in_charge(const Team *team, int64_t body) {
    double place = (double)((uint64_t)body * UINT64_C(0x9E3779B97F4A7C15) >> 11) * 0x1p-53;
    int32_t rank = 0;
    while (rank + 1 < team->comm->size && (place -= team->shares[rank]) >= 0) ++rank;
    return rank;
}

/* A step size of 0 is one that has yet to be chosen. */
static Status upload_states(Blocks *self) {
    SCOPED_POOL pool = {0};
    Team *team = self->all.team;
    HermiteBody *states = NULL;
    double *mass = NULL, *sizes = NULL;
    TRY(POOL_ALLOCATE(&pool, states, self->all.total));
    TRY(fields_download(&self->all, MASS, &pool, &mass));
    if (fields_have(&self->all, STEP_SIZE)) TRY(fields_download(&self->all, STEP_SIZE, &pool, &sizes));
    memset(self->tally, 0, self->tally_bytes);
    for (int32_t i = 0, sources = 0; i < self->all.total; ++i) {
        int level = sizes && sizes[i] > 0 ? (int)smaller(level_for(self->step.dt, sizes[i]), DEEPEST_LEVEL)
                                          : NO_LEVEL;
        states[i] = (HermiteBody){
            .level = (int16_t)level, .source = mass[i] > 0 ? sources++ : -1, .rank = rank_in_charge(team, i)};
        ++self->tally->counts[states[i].rank * HERMITE_LEVELS + level];
    }
    TRY(TEAM_UPLOAD(team, self->step.states, states, self->all.total));
    return team_copy(team, self->step.tally, self->tally, self->tally_bytes);
}

Status blocks_load(Blocks *self) {
    BodySystem *system = self->system;
    int length = 0, speed = 0, mass = 0;
    TRY(system_exponent(system, POSITION, system->config->softening, &length));
    TRY(system_exponent(system, VELOCITY, 0, &speed));
    TRY(system_exponent(system, MASS, 0, &mass));
    self->step.length_shift = -length / 2 * 2;
    self->step.speed_shift = -speed;
    self->step.mass_shift = -mass;
    self->step.dt = nbody_step(system->config);
    TRY(fields_load(&self->all, NULL));
    for (int k = 0; k < self->all.field_count; ++k)
        if (fields_have(&self->all, k) && self->all.fields[k].role == ROLE_STATE)
            TRY(fields_gather(&system->set, k, fields_column(&self->all, k)));
    return upload_states(self);
}

Status blocks_read_tally(Blocks *self) {
    return team_copy(self->all.team, self->tally, self->step.tally, self->tally_bytes);
}

/* The counts of bodies at each level tell the host how many are active on each rank, before the device finds
 * which. */
Status blocks_take(Blocks *self, int64_t tick, bool renews) {
    BodySystem *system = self->system;
    Team *team = system->team;
    HermiteStep *step = &self->step;
    step->tick = tick;
    step->renews = renews;
    for (int r = 0; r < team->comm->size; ++r) {
        int64_t count = 0;
        for (int level = 0; level < HERMITE_LEVELS; ++level)
            if (self->tally->counts[r * HERMITE_LEVELS + level] && hermite_is_active(step, level))
                count += self->tally->counts[r * HERMITE_LEVELS + level];
        slices_append(self->active, r, count);
    }
    step->active = slices_end(self->active, team->comm->size);
    step->own = self->active[step->rank];
    assert(step->own.count <= system->set.rows.count + CHARGE_SLACK);
    LAUNCH(team->device, hermite_predict, step);
    TRY(forces_evaluate(system, system->needs));
    TRY(team_gather(team, step->forces, sizeof *step->forces, self->active));
    LAUNCH(team->device, hermite_correct, step);
    self->interactions += (double)step->active * (double)step->bodies.count;
    ++self->count;
    return blocks_read_tally(self);
}

int64_t blocks_shortest_ticks(const Blocks *self) {
    int deepest = 0;
    for (int r = 0; r < self->all.team->comm->size; ++r)
        for (int level = DEEPEST_LEVEL; level > deepest; --level)
            if (self->tally->counts[r * HERMITE_LEVELS + level]) deepest = level;
    return level_ticks(deepest);
}

static Status store_step_sizes(const Blocks *self, const FieldSet *set) {
    enum { PIECE = 1 << 12 };
    HermiteBody states[PIECE];
    double sizes[PIECE];
    for (int64_t done = 0; done < set->rows.count; done += PIECE) {
        Slice rows = slice_piece(set->rows, done, PIECE);
        TRY(team_copy(set->team, states, self->step.states + rows.first, rows.count * sizeof *states));
        for (int64_t i = 0; i < rows.count; ++i) sizes[i] = ldexp(fabs(self->step.dt), -states[i].level);
        TRY(fields_put(set, STEP_SIZE, (Slice){done, rows.count}, sizes));
    }
    return OK;
}

Status blocks_store(const Blocks *self, bool with_step_sizes) {
    const FieldSet *set = &self->system->set;
    for (int k = 0; k < set->field_count; ++k) {
        size_t bytes = set->fields[k].columns * sizeof(double);
        if (fields_have(&self->all, k) && k != STEP_SIZE)
            device_copy(set->team->device, fields_column(set, k),
                        (char *)fields_column(&self->all, k) + set->rows.first * bytes,
                        set->rows.count * bytes);
    }
    return with_step_sizes && fields_have(set, STEP_SIZE) ? store_step_sizes(self, set)
                                                          : team_wait(set->team);
}

/* Hermite's scheme with block steps (Makino and Aarseth 1992); see api/hermite.h. At each multiple of dt the
 * forces are found afresh, so that positions, velocities and step sizes are the whole state. */
#include "math/hermite.h"
#include "workloads/nbody/system.h"
#include <inttypes.h>

/* Kernels count bodies in an int. A rank is in charge of at most so many more than its share. */
enum { BODY_LIMIT = 1 << 30, CHARGE_SLACK = 256 };

typedef struct {
    double eta;
    int64_t block_steps;
    FieldSet all; /* every body */
    int jerk, step_size;
    HermiteStep step;
    HermiteTally *tally; /* on the host */
    size_t tally_bytes;
    Slice *active;    /* [ranks] */
    int64_t *charges; /* [ranks]: how many bodies each is in charge of */
} Hermite;

static const Parameter parameters[] = {
    {PARAMETER(Hermite, eta), .fallback = "0.01", .range = "(0, 1]", .needs = "integrator=auto|hermite",
     .help = "Of Aarseth's criterion; the error goes with its square."},
    {0},
};

static const Field fields[] = {
    {FIELD("jerk", 3), .role = ROLE_DERIVED, .unit = "length/time^3",
     .help = "With integrator=hermite: the acceleration's rate of change."},
    {FIELD("step_size", 1), .role = ROLE_STATE, .unit = "time", .range = "(0, inf)", .one_for_all = true,
     .help = "With integrator=hermite: each body's next step, as results hold it. Default: chosen."},
    {0},
};

static bool suits(const BodySystem *system) {
    return system->config->softening == 0;
}

static Label describe(const void *state) {
    return label_print("Hermite block steps (integrator=hermite) with eta %g", ((const Hermite *)state)->eta);
}

static Label advise(const void *state, const BodySystem *system) {
    return label_print("eta below %g%s", ((const Hermite *)state)->eta,
                       system->config->precision == F32 ? ", or precision=f64" : "");
}

static Status allocate(void *state, BodySystem *system) {
    Hermite *self = state;
    Team *team = system->team;
    const NbodyConfig *config = system->config;
    const FieldSet *set = &system->set;
    FieldSet *all = &self->all;
    if (set->total > BODY_LIMIT)
        return FAIL(BAD_INPUT, "there are %" PRId64 " bodies; integrator=hermite takes up to 2^30",
                    set->total);
    *all = (FieldSet){.fields = set->fields,
                      .field_count = set->field_count,
                      .absent = set->absent | 1 << ID | 1 << TYPE,
                      .placement = ROWS_REPLICATED};
    TRY(fields_allocate(all, team, set->total));
    self->jerk = fields_find(all, "jerk");
    self->step_size = fields_find(all, "step_size");
    self->step = (HermiteStep){.precision = (Precision)config->precision,
                               .G = config->G,
                               .softening = config->softening,
                               .eta = self->eta,
                               .dt = config->dt,
                               .bodies = system_columns(all),
                               .jerk = fields_column(all, self->jerk),
                               .sources = system->masses.sources,
                               .rank = team->comm->rank,
                               .own = {0, smaller(set->rows.count + CHARGE_SLACK, set->total)}};
    system->block = &self->step;
    self->tally_bytes = sizeof(HermiteTally) + sizeof(int32_t) * team->comm->size * HERMITE_LEVELS;
    self->tally = device_allocate(team->device, 1, self->tally_bytes, MEMORY_PINNED);
    self->step.tally = device_allocate(team->device, 1, self->tally_bytes, MEMORY_DEVICE);
    if (!self->tally || !self->step.tally) return FAILED;
    TRY(POOL_ALLOCATE(&team->pool, self->active, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, self->charges, team->comm->size));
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
static Status upload_states(Hermite *self) {
    SCOPED_POOL pool = {0};
    Team *team = self->all.team;
    HermiteBody *states = NULL;
    double *mass = NULL, *sizes = NULL;
    TRY(POOL_ALLOCATE(&pool, states, self->all.total));
    TRY(fields_download(&self->all, MASS, &pool, &mass));
    if (self->step_size >= 0) TRY(fields_download(&self->all, self->step_size, &pool, &sizes));
    memset(self->tally, 0, self->tally_bytes);
    memset(self->charges, 0, team->comm->size * sizeof *self->charges);
    for (int32_t i = 0, sources = 0; i < self->all.total; ++i) {
        int level = sizes && sizes[i] > 0 ? (int)smaller(level_for(self->step.dt, sizes[i]), HERMITE_FLOOR)
                                          : NO_LEVEL;
        states[i] = (HermiteBody){
            .level = level, .source = mass[i] > 0 ? sources++ : -1, .rank = rank_in_charge(team, i)};
        ++self->charges[states[i].rank];
        if (level != NO_LEVEL) ++self->tally->counts[states[i].rank * HERMITE_LEVELS + level];
    }
    assert(self->charges[team->comm->rank] <= team_slice(team, self->all.total).count + CHARGE_SLACK);
    TRY(TEAM_UPLOAD(team, self->step.states, states, self->all.total));
    return team_copy(team, self->step.tally, self->tally, self->tally_bytes);
}

static Status load(void *state, BodySystem *system) {
    Hermite *self = state;
    int length = 0, speed = 0, mass = 0;
    TRY(system_exponent(system, POSITION, system->config->softening, &length));
    TRY(system_exponent(system, VELOCITY, 0, &speed));
    TRY(system_exponent(system, MASS, 0, &mass));
    self->step.length_shift = -length / 2 * 2;
    self->step.speed_shift = -speed;
    self->step.mass_shift = -mass;
    self->step.dt = system->config->dt;
    TRY(fields_load(&self->all, NULL));
    for (int k = 0; k < self->all.field_count; ++k)
        if (fields_have(&self->all, k) && self->all.fields[k].role == ROLE_STATE)
            TRY(fields_gather(&system->set, k, fields_column(&self->all, k)));
    return upload_states(self);
}

/* The counts of bodies at each level tell the host how many are active on each rank, before the device finds
 * which. */
static Status take_block_step(Hermite *self, BodySystem *system, int64_t tick, double *interactions) {
    Team *team = system->team;
    HermiteStep *step = &self->step;
    step->tick = tick;
    step->active = 0;
    for (int r = 0; r < team->comm->size; ++r) {
        self->active[r] = (Slice){step->active, tick ? 0 : self->charges[r]};
        for (int level = HERMITE_FLOOR; tick && level >= 0 && level_is_due(level, tick); --level)
            self->active[r].count += self->tally->counts[r * HERMITE_LEVELS + level];
        step->active += self->active[r].count;
    }
    step->own = self->active[step->rank];
    LAUNCH(team->device, hermite_predict, step);
    TRY(forces_evaluate(system, system->needs));
    TRY(team_gather(team, step->forces, sizeof *step->forces, self->active));
    LAUNCH(team->device, hermite_correct, step);
    *interactions += (double)step->active * (double)step->bodies.count;
    ++self->block_steps;
    return team_copy(team, self->tally, step->tally, self->tally_bytes);
}

static int64_t shortest_ticks(const Hermite *self) {
    int deepest = 0;
    for (int k = 0; k < self->all.team->comm->size * HERMITE_LEVELS; ++k)
        if (self->tally->counts[k] && k % HERMITE_LEVELS > deepest) deepest = k % HERMITE_LEVELS;
    return level_ticks(deepest);
}

static Status store_step_sizes(const Hermite *self, const FieldSet *set) {
    enum { PIECE = 1 << 12 };
    HermiteBody states[PIECE];
    double sizes[PIECE];
    for (int64_t done = 0; done < set->rows.count; done += PIECE) {
        Slice rows = slice_piece(set->rows, done, PIECE);
        TRY(team_copy(set->team, states, self->step.states + rows.first, rows.count * sizeof *states));
        for (int64_t i = 0; i < rows.count; ++i) sizes[i] = ldexp(self->step.dt, -states[i].level);
        TRY(fields_put(set, self->step_size, (Slice){done, rows.count}, sizes));
    }
    return OK;
}

static Status advance(void *state, BodySystem *system, Steps steps, Fault *fault, double *work) {
    Hermite *self = state;
    const FieldSet *set = &system->set;
    int64_t done = 0;
    if (steps.count) self->step.dt = steps.dt;
    *work = 0;
    if (!steps.count) TRY(take_block_step(self, system, 0, work));
    for (; done < steps.count && !self->tally->fault; done += !self->tally->fault) {
        for (int64_t tick = 0; tick < level_ticks(0) && !self->tally->fault;) {
            tick += shortest_ticks(self);
            TRY(take_block_step(self, system, tick, work));
        }
        if (!self->tally->fault) TRY(take_block_step(self, system, 0, work));
    }
    *fault = (Fault){.found = self->tally->fault,
                     .stalled = self->tally->fault % 2 == 0,
                     .steps = done,
                     .row = set->total - self->tally->fault / 2};
    for (int k = 0; k < set->field_count; ++k) {
        size_t bytes = set->fields[k].columns * sizeof(double);
        if (fields_have(&self->all, k) && k != self->step_size)
            device_copy(set->team->device, fields_column(set, k),
                        (char *)fields_column(&self->all, k) + set->rows.first * bytes,
                        set->rows.count * bytes);
    }
    return steps.finish && self->step_size >= 0 && !fault->found ? store_step_sizes(self, set)
                                                                 : team_wait(set->team);
}

static Status report(const void *state, Output *output) {
    return output_integer(output, "run", "block_steps", ((const Hermite *)state)->block_steps);
}

const Integrator hermite_integrator = {
    .name = "hermite",
    .needs = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_JERK,
    .tolerance = 1e-3,
    .size = sizeof(Hermite),
    .parameters = parameters,
    .fields = fields,
    .suits = suits,
    .describe = describe,
    .advise = advise,
    .allocate = allocate,
    .load = load,
    .advance = advance,
    .report = report,
};

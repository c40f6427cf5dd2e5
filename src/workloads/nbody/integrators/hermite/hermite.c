/* Hermite's scheme with block steps (Makino and Aarseth 1992), and with close groups regularised. At each
 * multiple of dt the groups are undone and the forces found afresh, so that positions, velocities and step
 * sizes are the whole state. */
#include "math/levels.h"
#include "workloads/nbody/analysis/analysis.h"
#include "workloads/nbody/integrators/hermite/groups.h"

typedef struct {
    bool regularise;
    Blocks blocks;
    Groups *groups; /* or NULL */
} Hermite;

static const Parameter parameters[] = {
    {PARAMETER(Hermite, regularise), .fallback = "true", .late = true, .needs = "integrator=auto|hermite",
     .help = "Whether close pairs and small groups of unsoftened bodies are followed apart from the block "
             "steps."},
    {0},
};

static const Field fields[] = {
    {FIELD("jerk", 3), .role = ROLE_DERIVED, .unit = "length/time^3",
     .help = "With integrator=hermite: the acceleration's rate of change."},
    {0},
};

static bool suits(const BodySystem *system) {
    return system->config->softening == 0;
}

static Label describe(UNUSED const void *state, const BodySystem *system) {
    return label_print("Hermite block steps (integrator=hermite) with eta %g", system->config->eta);
}

static Label advise(UNUSED const void *state, const BodySystem *system) {
    return label_print("eta below %g%s", system->config->eta,
                       system->config->precision == F32 ? ", or precision=f64" : "");
}

static Status allocate(void *state, BodySystem *system) {
    Hermite *self = state;
    self->groups = NULL;
    TRY(blocks_allocate(&self->blocks, system));
    bool point_masses = system->config->softening == 0 && system->law.G > 0 && system->masses.sources > 1;
    return self->regularise && point_masses && system->gives & GIVES_LAW
               ? groups_create(&self->groups, &self->blocks)
               : OK;
}

static Status load(void *state, UNUSED BodySystem *system) {
    return blocks_load(&((Hermite *)state)->blocks);
}

static Status meet(Hermite *self) {
    if (self->groups) TRY(groups_end(self->groups));
    return blocks_take(&self->blocks, 0, false);
}

static Status take_step(Hermite *self) {
    Blocks *blocks = &self->blocks;
    for (int64_t tick = 0; !blocks->tally->fault;) {
        if (self->groups) TRY(groups_follow(self->groups, tick));
        if (blocks->tally->fault) break;
        if (tick == level_ticks(0)) return meet(self);
        tick += blocks_shortest_ticks(blocks);
        TRY(blocks_take(blocks, tick, false));
    }
    return OK;
}

static Status advance(void *state, BodySystem *system, Steps steps, Fault *fault, double *work) {
    Hermite *self = state;
    Blocks *blocks = &self->blocks;
    const HermiteTally *tally = blocks->tally;
    int64_t done = 0;
    if (steps.count) blocks->step.dt = steps.dt;
    blocks->interactions = 0;
    if (!steps.count) TRY(meet(self));
    for (; done < steps.count && !tally->fault; done += !tally->fault) TRY(take_step(self));
    *work = blocks->interactions;
    *fault = (Fault){.found = tally->fault,
                     .stalled = tally->fault % 2 ? 0 : DEEPEST_LEVEL,
                     .steps = done,
                     .row = system->set.total - tally->fault / 2};
    return blocks_store(blocks, steps.finish && !fault->found);
}

/* Each rank finds the partners of its own rows. */
static Status save_binaries(const Blocks *blocks, BodySystem *system, Output *output) {
    SCOPED_POOL pool = {0};
    SCOPED_DEVICE scratch = device_unplanned(system->team->device);
    const FieldSet *set = &system->set;
    int32_t count = 0;
    Binary *list = NULL;
    BodiesBinaries work = {.count = set->rows.count,
                           .first = set->rows.first,
                           .bodies = blocks->step.bodies,
                           .G = system->law.G};
    TRY(DEVICE_ALLOCATE(&scratch, work.partners, set->total));
    TRY(DEVICE_ALLOCATE(&scratch, work.binaries, system->masses.sources / 2));
    TRY(DEVICE_ALLOCATE(&scratch, work.listed, 1));
    device_fill(&scratch, work.listed, 0, sizeof count);
    LAUNCH(&scratch, bodies_partners, &work);
    TRY(team_gather(system->team, work.partners, sizeof *work.partners, set->slices));
    work.count = set->total;
    LAUNCH(&scratch, bodies_binaries, &work);
    TRY(team_copy(system->team, &count, work.listed, sizeof count));
    TRY(POOL_ALLOCATE(&pool, list, count));
    TRY(team_copy(system->team, list, work.binaries, count * sizeof *list));
    return binaries_save(system, list, count, output);
}

static Status report(void *state, BodySystem *system, Output *output) {
    const Hermite *self = state;
    TRY(output_integer(output, "run", "block_steps", self->blocks.count));
    return system->config->softening > 0 ? OK : save_binaries(&self->blocks, system, output);
}

const Integrator hermite_integrator = {
    .name = "hermite",
    .needs = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_JERK,
    .tolerance = 1e-3,
    .size = sizeof(Hermite),
    .takes_eta = true,
    .has_step_sizes = true,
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

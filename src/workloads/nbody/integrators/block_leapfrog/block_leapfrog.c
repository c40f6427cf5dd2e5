/* Kick-drift-kick with block steps, as in GADGET (Springel 2005). All bodies drift, and only those whose step
 * ends feel forces. Steps follow from the accelerations, so positions and velocities are the whole state. */
#include "math/levels.h"
#include "workloads/nbody/system.h"

/* The bodies are put in order anew at every 2^so many of the shortest steps. */
enum { LEVELS_IN_ONE_ORDER = 2 };

typedef struct {
    int64_t *tallies; /* see BodiesKick */
    int64_t block_steps;
    int deepest; /* of all bodies' levels */
    double shortest;
} BlockLeapfrog;

static bool suits(const BodySystem *system) {
    return system->config->stated_dt > 0 && system->config->stated_eta > 0 &&
           system->law.softening.lengths[0] > 0;
}

static Status settle(BodySystem *system, Job *job, Label *chosen) {
    NbodyConfig *config = system->config;
    if (system->law.softening.lengths[0] == 0)
        return FAIL(BAD_INPUT, "integrator=block_leapfrog takes its steps from the softening, which must be "
                               "above 0 for every type");
    if (!job_find(job, "method")) {
        config->method = choice_index(parameter_find(nbody_parameters, "method")->choices, "tree");
        text_append(chosen->text, sizeof chosen->text, "|method");
    }
    if (!job_find(job, "eta")) {
        config->eta = config->stated_eta > 0 ? config->stated_eta : 0.025;
        text_append(chosen->text, sizeof chosen->text, "|eta");
    }
    if (!isnan(config->dt) || !(config->stated_dt > 0)) return OK;
    config->dt = config->stated_dt;
    return job_remark(job, "dt = %g, the snapshot's longest step.", config->dt);
}

static Label describe(UNUSED const void *self, const BodySystem *system) {
    return label_print("block steps (integrator=block_leapfrog) with eta %g", system->config->eta);
}

static Label advise(UNUSED const void *self, const BodySystem *system) {
    return label_print("eta below %g", system->config->eta);
}

static Status allocate(void *state, BodySystem *system) {
    return DEVICE_ALLOCATE(system->team->device, ((BlockLeapfrog *)state)->tallies, KICK_TALLIES);
}

static Status load(UNUSED void *self, UNUSED BodySystem *system) {
    return OK;
}

/* Counts the active bodies in `*active`. */
static Status kick(BlockLeapfrog *self, BodySystem *system, BodiesKick work, Fault *fault, int64_t *active) {
    Team *team = system->team;
    int64_t tallies[KICK_TALLIES];
    work.bodies = system->columns;
    work.count = work.bodies.count;
    work.step_size = fields_column(&system->set, STEP_SIZE);
    work.softening = system->law.softening;
    work.eta = system->config->eta;
    work.tallies = self->tallies;
    if (!work.bodies.step_size) work.bodies.due = fabs(work.dt);
    device_fill(team->device, self->tallies, 0, sizeof tallies);
    LAUNCH(team->device, bodies_kick_active, &work);
    TRY(team_copy(team, tallies, self->tallies, sizeof tallies));
    TRY(team_reduce(team, tallies, KICK_COUNT, MPI_INT64_T, MPI_MAX));
    *active += work.ends ? tallies[KICK_COUNT] : 0;
    self->deepest = (int)tallies[KICK_DEEPEST];
    if (self->deepest <= DEEPEST_LEVEL) {
        system->evaluation = 0;
        return OK;
    }
    TRY(forces_take_fault(system, fault));
    if (!fault->found)
        *fault = (Fault){.found = true, .stalled = DEEPEST_LEVEL, .row = tallies[KICK_STALLED] - 1};
    return OK;
}

static Status take_step(BlockLeapfrog *self, BodySystem *system, Steps step, Fault *fault, int64_t *active) {
    TRY(kick(self, system, (BodiesKick){.dt = step.dt, .begins = true}, fault, active));
    for (int64_t tick = 0; tick < level_ticks(0) && !fault->found; ++self->block_steps) {
        BodiesAdvance drift = {
            .bodies = system->columns, .dt = ldexp(step.dt, -self->deepest), .drift = true};
        LAUNCH(system->team->device, bodies_advance, &drift);
        self->shortest = self->shortest > 0 ? fmin(self->shortest, fabs(drift.dt)) : fabs(drift.dt);
        tick += level_ticks(self->deepest);
        int due = level_due_at(tick);
        system->columns.step_size = due ? fields_column(&system->set, STEP_SIZE) : NULL;
        system->columns.due = ldexp(fabs(step.dt), -due);
        system->keeps_order =
            due && due > self->deepest - LEVELS_IN_ONE_ORDER && tick > level_ticks(self->deepest);
        TRY(forces_evaluate(system, GIVES_ACCELERATION | (!due && step.finish ? GIVES_POTENTIAL : 0)));
        TRY(kick(self, system, (BodiesKick){.dt = step.dt, .ends = true, .begins = due}, fault, active));
    }
    system->columns.step_size = NULL;
    system->keeps_order = false;
    return OK;
}

static Status advance(void *state, BodySystem *system, Steps steps, Fault *fault, double *work) {
    BlockLeapfrog *self = state;
    int64_t active = 0;
    *fault = (Fault){0};
    if (!steps.count) {
        TRY(forces_evaluate(system, GIVES_ACCELERATION | GIVES_POTENTIAL));
        if (!fields_have(&system->set, STEP_SIZE)) return forces_take_fault(system, fault);
        return kick(self, system, (BodiesKick){.dt = nbody_step(system->config)}, fault, &active);
    }
    for (int64_t done = 0; done < steps.count && !fault->found; ++done) {
        TRY(take_step(self, system,
                      (Steps){.dt = steps.dt, .finish = steps.finish && done + 1 == steps.count}, fault,
                      &active));
        fault->steps = done;
    }
    TRY(team_reduce(system->team, &active, 1, MPI_INT64_T, MPI_SUM));
    *work *= (double)active / ((double)system->set.total * (double)steps.count);
    return OK;
}

static Status report(void *state, UNUSED BodySystem *system, Output *output) {
    const BlockLeapfrog *self = state;
    TRY(output_integer(output, "run", "block_steps", self->block_steps));
    return self->shortest > 0 ? output_real(output, "run", "shortest_step", self->shortest) : OK;
}

const Integrator block_leapfrog_integrator = {
    .name = "block_leapfrog",
    .needs = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_SOME,
    .tolerance = 1e-2,
    .size = sizeof(BlockLeapfrog),
    .takes_eta = true,
    .has_step_sizes = true,
    .suits = suits,
    .settle = settle,
    .describe = describe,
    .advise = advise,
    .allocate = allocate,
    .load = load,
    .advance = advance,
    .report = report,
};

/* Kick-drift-kick with block steps, as in GADGET (Springel 2005). All bodies drift, and only those whose step
 * ends feel forces. Steps follow from the accelerations, so positions and velocities are the whole state. A
 * mesh's slow force has longer steps of its own, at whose ends all bodies are active. */
#include "math/levels.h"
#include "workloads/nbody/choice.h"
#include "workloads/nbody/integrators/motion.h"

/* The bodies are put in order anew at every 2^so many of the shortest steps. */
enum { LEVELS_IN_ONE_ORDER = 2 };

typedef struct {
    int64_t *tallies; /* see BodiesKick */
    int64_t block_steps;
    int deepest, slowest; /* of all bodies' levels; the second is the slow force's */
    double shortest;
} BlockLeapfrog;

static bool suits(const BodySystem *system) {
    return (system->config->expands || (system->config->stated_dt > 0 && system->config->stated_eta > 0)) &&
           system->law.softening.lengths[0] > 0;
}

static Status settle(BodySystem *system, Job *job, Label *chosen) {
    NbodyConfig *config = system->config;
    if (system->law.softening.lengths[0] == 0)
        return FAIL(BAD_INPUT, "integrator=block_leapfrog takes its steps from the softening, which must be "
                               "above 0 for every type");
    choice_prefer_tree(config, job, chosen);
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

/* In a comoving run, the criterion holds for physical lengths and times, and a step is of ln a. */
static double criterion(const BodySystem *system, Steps step, double at) {
    double scale = motion_scale(system, step, at);
    return system->config->eta *
           (system->config->expands ? pow(scale, 3) * pow(expansion_rate(&system->expansion, scale), 2) : 1);
}

static void choose_slow_level(BlockLeapfrog *self, const BodySystem *system, Steps step) {
    double wanted = sqrt(2 * criterion(system, step, 0) * system->slow_length / system->slow_most);
    self->slowest =
        fields_have(&system->set, SLOW_FORCE) ? (int)smaller(level_for(step.dt, wanted), DEEPEST_LEVEL) : 0;
}

enum { ENDS = 1, BEGINS = 2 };

static BodiesKick plan_kick(const BlockLeapfrog *self, const BodySystem *system, Steps step, int64_t tick,
                            int halves) {
    double at = ldexp((double)tick, -DEEPEST_LEVEL);
    BodiesKick work = {.count = system->columns.count,
                       .bodies = system->columns,
                       .step_size = fields_column(&system->set, STEP_SIZE),
                       .softening = system->law.softening,
                       .eta = criterion(system, step, at),
                       .dt = step.dt,
                       .ends = halves & ENDS,
                       .begins = halves & BEGINS,
                       .tallies = self->tallies};
    if (!work.bodies.step_size) {
        work.bodies.due = ldexp(fabs(step.dt), -self->slowest);
        work.slow = fields_column(&system->set, SLOW_FORCE);
    }
    for (int level = 0; level <= DEEPEST_LEVEL; ++level) {
        double half = ldexp(0.5, -(int)larger(level, self->slowest));
        if (work.ends && level <= self->deepest)
            work.closing[level] = motion_kick(system, step, at - half, half);
        if (work.begins) work.opening[level] = motion_kick(system, step, at, half);
    }
    return work;
}

/* Counts the active bodies in `*active`. */
static Status kick(BlockLeapfrog *self, BodySystem *system, BodiesKick work, Fault *fault, int64_t *active) {
    Team *team = system->team;
    int64_t tallies[KICK_TALLIES];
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

/* The slow force closes one step and opens the next in two kicks. */
static Status kick_at(BlockLeapfrog *self, BodySystem *system, Steps step, int64_t tick, Fault *fault,
                      int64_t *active) {
    int halves = (tick ? ENDS : 0) | (tick < level_ticks(0) ? BEGINS : 0);
    if (halves == (ENDS | BEGINS) && level_is_due(self->slowest, tick)) {
        TRY(kick(self, system, plan_kick(self, system, step, tick, ENDS), fault, active));
        halves = BEGINS;
    }
    return fault->found ? OK : kick(self, system, plan_kick(self, system, step, tick, halves), fault, active);
}

static Status take_step(BlockLeapfrog *self, BodySystem *system, Steps step, Fault *fault, int64_t *active) {
    choose_slow_level(self, system, step);
    motion_begin(system, step);
    TRY(kick_at(self, system, step, 0, fault, active));
    for (int64_t tick = 0; tick < level_ticks(0) && !fault->found; ++self->block_steps) {
        double start = ldexp((double)tick, -DEEPEST_LEVEL), length = ldexp(1, -self->deepest);
        self->shortest = fmin(self->shortest > 0 ? self->shortest : INFINITY, fabs(step.dt) * length);
        tick += level_ticks(self->deepest);
        int due = level_due_at(tick);
        bool some = due > self->slowest;
        system->columns.step_size = some ? fields_column(&system->set, STEP_SIZE) : NULL;
        system->columns.due = ldexp(fabs(step.dt), -due);
        system->keeps_order = some && due > self->deepest - LEVELS_IN_ONE_ORDER && start > 0;
        motion_drift(system, step, start, length);
        TRY(forces_evaluate(system, GIVES_ACCELERATION | (!due && step.finish ? GIVES_POTENTIAL : 0)));
        TRY(kick_at(self, system, step, tick, fault, active));
    }
    system->columns.step_size = NULL;
    system->keeps_order = false;
    motion_end(system, step);
    return OK;
}

/* As a whole step from that time would, so that an output has the same steps however it came about. */
static Status choose_steps(BlockLeapfrog *self, BodySystem *system, double time, Fault *fault) {
    Steps next = {.dt = nbody_step(system->config), .from = time};
    choose_slow_level(self, system, next);
    return kick(self, system, plan_kick(self, system, next, 0, 0), fault, &(int64_t){0});
}

static Status advance(void *state, BodySystem *system, Steps steps, Fault *fault, double *work) {
    BlockLeapfrog *self = state;
    int64_t active = 0;
    *fault = (Fault){0};
    if (!steps.count) {
        TRY(forces_evaluate(system, GIVES_ACCELERATION | GIVES_POTENTIAL));
        return fields_have(&system->set, STEP_SIZE) ? choose_steps(self, system, system->config->time, fault)
                                                    : forces_take_fault(system, fault);
    }
    for (int64_t done = 0; done < steps.count && !fault->found; ++done) {
        Steps step = steps;
        step.finish &= done + 1 == steps.count;
        TRY(take_step(self, system, step, fault, &active));
        fault->steps = done;
    }
    if (steps.finish && !fault->found && system->config->box > 0)
        TRY(choose_steps(self, system, steps.to, fault));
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

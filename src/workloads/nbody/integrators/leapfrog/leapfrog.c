/* Kick-drift-kick (Verlet 1967), with one step for all bodies. */
#include "workloads/nbody/integrators/motion.h"

/* Bodies up to this mass do not show in the total energy, so their own errors are watched. In a box, the
 * potential is no measure for them. */
static double light_mass(const BodySystem *system) {
    return system->masses.most / 1000;
}

static void kick_and_drift(const BodySystem *system, double dt, int kicks, bool drift) {
    BodiesAdvance work = {.bodies = system->columns,
                          .dt = dt,
                          .kicks = kicks,
                          .drift = drift,
                          .box = nbody_box(system->config),
                          .light = light_mass(system),
                          .worst = kicks ? system->worst : NULL};
    LAUNCH(system->team->device, bodies_advance, &work);
}

static Label describe(UNUSED const void *self, UNUSED const BodySystem *system) {
    return label_print("leapfrog");
}

static Label advise(UNUSED const void *self, const BodySystem *system) {
    return label_print("dt below %g%s", system->config->dt,
                       system->gives & GIVES_JERK ? ", or integrator=hermite" : "");
}

static Status allocate(UNUSED void *self, BodySystem *system) {
    system->worst = NULL;
    return system->masses.least <= light_mass(system) && !(system->config->box > 0)
               ? DEVICE_ALLOCATE(system->team->device, system->worst, 1)
               : OK;
}

static Status load(UNUSED void *self, BodySystem *system) {
    if (system->worst) device_fill(system->team->device, system->worst, 0, sizeof *system->worst);
    kick_and_drift(system, 0, 0, false);
    return OK;
}

static Status take_comoving_step(BodySystem *system, Steps step, Fault *fault) {
    motion_begin(system, step);
    kick_and_drift(system, 2 * motion_kick(system, step, 0, 0.5), 1, false);
    motion_drift(system, step, 0, 1);
    TRY(forces_evaluate(system, GIVES_ACCELERATION | (step.finish ? GIVES_POTENTIAL : 0)));
    kick_and_drift(system, 2 * motion_kick(system, step, 0.5, 0.5), 1, false);
    motion_end(system, step);
    return forces_take_fault(system, fault);
}

/* A step's closing kick shares a pass with the next one's opening. */
static Status advance(UNUSED void *self, BodySystem *system, Steps steps, Fault *fault, UNUSED double *work) {
    if (steps.count && system->config->expands) return take_comoving_step(system, steps, fault);
    if (!steps.count) TRY(forces_evaluate(system, GIVES_ACCELERATION | GIVES_POTENTIAL));
    for (int64_t done = 0; done < steps.count; ++done) {
        kick_and_drift(system, steps.dt, done ? 2 : 1, true);
        TRY(forces_evaluate(system, GIVES_ACCELERATION |
                                        (steps.finish && done + 1 == steps.count ? GIVES_POTENTIAL : 0)));
    }
    if (steps.count) kick_and_drift(system, steps.dt, 1, false);
    return forces_take_fault(system, fault);
}

const Integrator leapfrog_integrator = {
    .name = "leapfrog",
    .needs = GIVES_ACCELERATION | GIVES_POTENTIAL,
    .tolerance = 1e-2,
    .has_shadow = true,
    .keeps_momentum = true,
    .describe = describe,
    .advise = advise,
    .allocate = allocate,
    .load = load,
    .advance = advance,
};

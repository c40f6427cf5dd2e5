#include "workloads/nbody/integrators/motion.h"

double motion_scale(const BodySystem *system, Steps step, double at) {
    return !system->config->expands ? NAN : at == 1 ? step.to : step.from * exp(at * step.dt);
}

static double integral(const BodySystem *system, int power, Steps step, double start, double length) {
    return system->config->expands ? expansion_integral(&system->expansion, power,
                                                        motion_scale(system, step, start), length * step.dt)
                                   : length * step.dt;
}

double motion_kick(const BodySystem *system, Steps step, double start, double length) {
    return integral(system, KICK_POWER, step, start, length);
}

void motion_drift(BodySystem *system, Steps step, double start, double length) {
    BodiesAdvance work = {.bodies = system->columns,
                          .dt = integral(system, DRIFT_POWER, step, start, length),
                          .drift = true,
                          .box = nbody_box(system->config),
                          .slack = system->keeps_order ? system->slack : 0};
    LAUNCH(system->team->device, bodies_advance, &work);
    system_set_scale(system, motion_scale(system, step, start + length));
}

static void stretch(const BodySystem *system, double factor) {
    if (system->config->expands)
        LAUNCH(system->team->device, bodies_advance,
               (&(BodiesAdvance){.bodies = system->columns, .stretch = factor}));
}

void motion_begin(const BodySystem *system, Steps step) {
    stretch(system, step.from * sqrt(step.from));
}

void motion_end(const BodySystem *system, Steps step) {
    stretch(system, 1 / (step.to * sqrt(step.to)));
}

void motion_wrap(const BodySystem *system) {
    if (system->config->box > 0)
        LAUNCH(system->team->device, bodies_advance,
               (&(BodiesAdvance){.bodies = system->columns, .box = system->config->box}));
}

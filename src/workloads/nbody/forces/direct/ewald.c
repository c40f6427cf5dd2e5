#include "workloads/nbody/forces/direct/ewald.h"
#include "math/ewald.h"
#include <inttypes.h>

enum { BODY_LIMIT = 1 << 22 };

typedef struct {
    Waves waves;
    BodyColumns sources;
} Ewald;

int64_t waves_words(const Waves *waves) {
    return 2 * (int64_t)wave_lines(waves) * (2 * waves->most + 1);
}

Status waves_allocate(Waves *waves, const BodySystem *system, double depth) {
    double box = system->config->box;
    *waves = (Waves){.box = box, .alpha = 2 * depth / box, .most = (int)lround(2 * depth * depth / M_PI)};
    assert(waves->most <= EWALD_MOST);
    for (int n = 0; n <= waves->most; ++n) waves->gaussians[n] = exp(-pow(M_PI * n / (2 * depth), 2));
    return DEVICE_ALLOCATE(system->team->device, waves->sums, waves_words(waves));
}

Status waves_sum(Waves *waves, const BodySystem *system) {
    Team *team = system->team;
    waves->mass = system->masses.total;
    waves->weight = ldexp(1, 61 - ilogb(fmax(waves->mass, 0x1p-900)));
    EwaldWaves work = {
        .run = larger(system->columns.count / 8192, 32), .bodies = system->columns, .waves = *waves};
    work.count = divide_up(work.bodies.count, work.run) * wave_lines(waves);
    device_fill(team->device, waves->sums, 0, waves_words(waves) * sizeof *waves->sums);
    LAUNCH(team->device, ewald_waves, &work);
    return team->comm->size > 1 ? team_combine(team, waves->sums, waves_words(waves), MPI_INT64_T, MPI_SUM)
                                : OK;
}

/* A pair costs about as much as 100 of the plain sum, and a body's waves as 2000 pairs. */
static Status plan_sums(UNUSED void *self, const BodySystem *system, Plan *plan) {
    double count = (double)plan->items;
    if (plan->items > BODY_LIMIT)
        return FAIL(BAD_INPUT,
                    "there are %" PRId64
                    " bodies; in a box, method=direct takes up to 2^22, and method=tree more",
                    plan->items);
    if (2 * SPLINE_REACH * system->config->softening > system->config->box)
        return FAIL(BAD_INPUT, "softening=%g reaches beyond half the box; it must be under %g",
                    system->config->softening, system->config->box / (2 * SPLINE_REACH));
    text_append(plan->summary, sizeof plan->summary, ", Ewald's sum");
    plan->work = count * count;
    plan->effort += 100 * count * ((double)system->masses.sources + 2000);
    plan->exchange_bytes += 32 * count;
    return OK;
}

static Status allocate(void *state, BodySystem *system) {
    Ewald *self = state;
    Device *device = system->team->device;
    int64_t count = system->set.total, *types = NULL;
    system->kept_bits = 0;
    TRY(DEVICE_ALLOCATE(device, types, count));
    self->sources = (BodyColumns){.count = count, .type = types};
    TRY(DEVICE_ALLOCATE(device, self->sources.position, 3 * count));
    TRY(DEVICE_ALLOCATE(device, self->sources.mass, count));
    return waves_allocate(&self->waves, system, 5.2);
}

static Status add(void *state, BodySystem *system, unsigned wanted, bool adds) {
    Ewald *self = state;
    TRY(fields_gather(&system->set, POSITION, self->sources.position));
    TRY(fields_gather(&system->set, MASS, self->sources.mass));
    if (system->law.softening.classes > 1) TRY(fields_gather(&system->set, TYPE, (void *)self->sources.type));
    TRY(waves_sum(&self->waves, system));
    EwaldForces work = {.count = system->columns.count,
                        .bodies = system->columns,
                        .sources = self->sources,
                        .waves = self->waves,
                        .G = system->law.G,
                        .softening = system->law.softening,
                        .with_potential = wanted & GIVES_POTENTIAL,
                        .adds = adds,
                        .fault = system->fault,
                        .evaluation = system->evaluation};
    LAUNCH(system->team->device, ewald_forces, &work);
    return OK;
}

const Force ewald_force = {
    .name = "direct",
    .gives = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_SOME,
    .size = sizeof(Ewald),
    .plan = plan_sums,
    .allocate = allocate,
    .add = add,
};

/* Every pair is summed: each once (pairs.c) or, with jerks, for the active bodies of a block step. */
#include "base/log.h"
#include "engine/tree/octree.h"
#include "math/gravity.h"
#include "math/hermite.h"
#include "workloads/nbody/forces/direct/ewald.h"
#include "workloads/nbody/forces/direct/pairs.h"
#include "workloads/nbody/forces/tree/tree.h"
#include <inttypes.h>

/* Kernels and MPI count sources in an int. */
enum { SOURCE_LIMIT = 1 << 30, PARTIAL_LIMIT = 1 << 20 };

static Status plan_sums(UNUSED void *self, const BodySystem *system, Plan *plan) {
    const NbodyConfig *config = system->config;
    int64_t sources = system->masses.sources;
    double count = (double)plan->items, effort = gravity_effort(sources, plan->items - sources);
    if (sources > SOURCE_LIMIT)
        return FAIL(BAD_INPUT, "%" PRId64 " bodies have mass; method=direct takes up to 2^30", sources);
    text_append(plan->summary, sizeof plan->summary, ", direct sum");
    plan->work = count * count;
    /* With block steps, ranks meet at each one, in which some n^(2/3) bodies are active. */
    bool blocks = system->needs & GIVES_JERK;
    plan->effort += blocks ? 4 * cbrt(count * count) * (double)sources : effort;
    plan->exchange_bytes += blocks ? cbrt(count * count) * sizeof(HermiteForce)
                                   : (double)sources * (3 + gravity_planes(false)) * sizeof(double) *
                                         fmin(0.5, sqrt(2.0 / system->team->comm->size));
    double gain = effort / (octree_effort(plan->items) + device_scale(system->team->device, 0, 2e9));
    if (gain >= 10 && config->schedule.steps > config->schedule.step &&
        (!blocks || choice_index(plan->chosen, "integrator") != NO_CHOICE) && !(system->needs & GIVES_LAW))
        log_info("Hint: method=tree would take these steps about %.0f times as fast, with force errors near "
                 "0.1%%%s.",
                 gain, config->softening > 0 ? "" : "; give it a softening");
    return OK;
}

/* A coordinate is kept in two parts here, and no origin is subtracted. */
static Status allocate_for_blocks(BodySystem *system) {
    HermiteStep *step = system->block;
    Device *device = system->team->device;
    double *packed = NULL, *targets = NULL;
    system->kept_bits *= 2;
    step->batch = smaller(step->bodies.count, PARTIAL_LIMIT / hermite_segments(step->sources));
    TRY(DEVICE_ALLOCATE(device, packed, hermite_stride(step->sources) * PACKED_ROWS));
    TRY(DEVICE_ALLOCATE(device, targets, step->own.count * PACKED_ROWS));
    step->packed = packed;
    step->targets = targets;
    return DEVICE_ALLOCATE(device, step->partials,
                           step->batch * hermite_segments(step->sources) * HERMITE_SUMS);
}

static Status allocate(void *self, BodySystem *system) {
    return system->block ? allocate_for_blocks(system) : pairs_allocate(self, system);
}

static Status load(void *self, BodySystem *system) {
    return system->block ? OK : pairs_load(self, system);
}

static Status warm_up(void *self, BodySystem *system) {
    return system->block ? OK : pairs_warm_up(self, system);
}

static Status add(void *self, BodySystem *system, unsigned wanted, bool adds) {
    if (!system->block) return pairs_add(self, system, wanted, adds);
    LAUNCH(system->team->device, hermite_direct, system->block);
    return OK;
}

const Force direct_force = {
    .name = "direct",
    .gives = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_JERK | GIVES_SOME | GIVES_LAW,
    .general = &every_leaf_force,
    .periodic = &ewald_force,
    .size = sizeof(Pairs),
    .plan = plan_sums,
    .allocate = allocate,
    .load = load,
    .warm_up = warm_up,
    .add = add,
};

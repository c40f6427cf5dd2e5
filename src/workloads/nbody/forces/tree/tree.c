/* Far cells of the engine's octree act as multipoles. */
#include "math/tree.h"
#include "base/log.h"
#include "engine/octree.h"
#include "workloads/nbody/system.h"
#include <inttypes.h>
#include <stdlib.h>

enum { PROBES = 200, GPU_STRIPES = 512 };

typedef struct {
    double theta;
    Octree tree;
    TreeProbe probe;
} TreeForce;

static const Parameter parameters[] = {
    {PARAMETER(TreeForce, theta), .fallback = "0.55", .range = "[0, 1]", .needs = "method=tree",
     .help = "A cell acts as one multipole if its radius is below this part of its distance."},
    {0},
};

static Status plan_walks(void *state, UNUSED const BodySystem *system, Plan *plan) {
    if (plan->items > TREE_BODY_LIMIT)
        return FAIL(BAD_INPUT, "there are %" PRId64 " bodies; method=tree takes up to 3.9e8", plan->items);
    text_append(plan->summary, sizeof plan->summary, ", tree with theta %g",
                ((const TreeForce *)state)->theta);
    plan->rate_unit = "bodies/s";
    plan->work = (double)plan->items;
    plan->effort += octree_effort(plan->items);
    plan->exchange_bytes += 56 * plan->work;
    return OK;
}

static Status allocate(void *state, BodySystem *system) {
    TreeForce *self = state;
    const NbodyConfig *config = system->config;
    Slice rows = system->set.rows;
    TRY(octree_allocate(&self->tree, &system->set,
                        (TreeProblem){.precision = (Precision)config->precision,
                                      .G = config->G,
                                      .softening = config->softening,
                                      .theta = self->theta,
                                      .bodies = system->columns,
                                      .first_row = rows.first}));
    system->origin = self->tree.problem.frame->origin;
    int64_t apart = divide_up(system->set.total, PROBES) | 1, first = divide_up(rows.first, apart);
    self->probe = (TreeProbe){.first = first * apart,
                              .apart = apart,
                              .probes = divide_up(rows.first + rows.count, apart) - first,
                              .stripes = device_is_gpu(system->team->device)
                                             ? smaller(GPU_STRIPES, system->set.total / 256 + 1)
                                             : 1};
    return DEVICE_ALLOCATE(system->team->device, self->probe.accelerations,
                           3 * self->probe.probes * self->probe.stripes);
}

static Status load(void *state, BodySystem *system) {
    TreeProblem *problem = &((TreeForce *)state)->tree.problem;
    problem->fault = system->fault;
    problem->mass_shift = system->masses.most > 0 ? -ilogb(fmax(system->masses.most, 0x1p-1000)) : 0;
    return fields_gather(&system->set, MASS, problem->mass);
}

static Status add(void *state, BodySystem *system, unsigned wanted, bool adds) {
    Octree *tree = &((TreeForce *)state)->tree;
    tree->problem.with_potential = wanted & GIVES_POTENTIAL;
    tree->problem.adds = adds;
    tree->problem.evaluation = system->evaluation;
    TRY(octree_build(tree, POSITION));
    TRY(octree_walk(tree));
    LAUNCH(system->team->device, tree_collect, &tree->problem);
    return OK;
}

static Status find_errors(const TreeProbe *probe, const BodySystem *system, double *errors) {
    LAUNCH(system->team->device, tree_probe, probe);
    for (int64_t k = 0; k < probe->probes; ++k) {
        double a[3], exact[3 * GPU_STRIPES];
        TRY(team_copy(system->team, exact, probe->accelerations + 3 * k * probe->stripes,
                      3 * probe->stripes * sizeof *exact));
        TRY(fields_get(&system->set, ACCELERATION,
                       (Slice){probe->first + k * probe->apart - system->set.rows.first, 1}, a));
        for (int64_t j = 3; j < 3 * probe->stripes; ++j) exact[j % 3] += exact[j];
        double size = hypot(hypot(exact[0], exact[1]), exact[2]);
        errors[k] = size > 0 ? hypot(hypot(a[0] - exact[0], a[1] - exact[1]), a[2] - exact[2]) / size : 0;
    }
    return OK;
}

/* It also tells the user how far a sample of the accelerations is from the direct sum. */
static Status warm_up(void *state, BodySystem *system) {
    TreeForce *self = state;
    Fault fault;
    TRY(add(self, system, GIVES_ACCELERATION, false));
    TRY(forces_take_fault(system, &fault));
    if (fault.found) return OK;
    int64_t probes = divide_up(system->set.total, self->probe.apart);
    double errors[PROBES] = {0};
    self->probe.problem = self->tree.problem;
    TRY(find_errors(&self->probe, system, errors + self->probe.first / self->probe.apart));
    TRY(comm_reduce(system->team->comm, errors, PROBES, MPI_DOUBLE, MPI_MAX));
    qsort(errors, probes, sizeof *errors, ascending);
    log_info("Force error against the direct sum, on %s: median %.2g, 99th percentile %.2g.",
             probes > 1 ? label_print("%d bodies", (int)probes).text : "1 body", errors[probes / 2],
             errors[probes * 99 / 100]);
    return OK;
}

const Force tree_force = {
    .name = "tree",
    .gives = GIVES_ACCELERATION | GIVES_POTENTIAL,
    .size = sizeof(TreeForce),
    .parameters = parameters,
    .remedy = ", or a smaller theta",
    .plan = plan_walks,
    .allocate = allocate,
    .load = load,
    .warm_up = warm_up,
    .add = add,
};

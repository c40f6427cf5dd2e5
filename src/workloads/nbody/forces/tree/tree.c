/* Far cells of the engine's octree act as multipoles. */
#include "workloads/nbody/forces/tree/tree.h"
#include "base/log.h"
#include "math/ewald.h"
#include <stdlib.h>

enum { PROBES = 200 };

const Parameter tree_parameters[] = {
    {PARAMETER(TreeForce, theta), .fallback = "0.55", .range = "[0, 1]",
     .help =
         "With method=tree, a cell acts as one multipole if its radius is below this part of its distance."},
    {PARAMETER_AS("mesh", TreeForce, mesh_size), .range = "[16, 8192]",
     .help = "With method=tree in a box, the nodes along a side of the mesh. Default: one or two for each "
             "mean spacing, in step with a lattice of the bodies."},
    {0},
};

static TreeProblem law_of(const TreeForce *self, const BodySystem *system) {
    return (TreeProblem){.precision = (Precision)system->config->precision,
                         .G = system->law.G,
                         .softening = system->law.softening,
                         .theta = self->theta};
}

static Status plan_walks(void *state, const BodySystem *system, Plan *plan) {
    const TreeForce *self = state;
    TreeProblem law = law_of(self, system);
    double count = (double)plan->items;
    text_append(plan->summary, sizeof plan->summary, ", tree with theta %g", self->theta);
    plan->rate_unit = "bodies/s";
    plan->work = count;
    plan->effort += octree_effort(plan->items);
    plan->exchange_bytes += fmin(octree_import_bytes(&law, count / system->team->comm->size), 40 * count);
    plan->exchanges += 50;
    plan->memory_varies = "the tree's size depends on where the bodies are";
    return OK;
}

static Status plan_every_leaf(UNUSED void *state, const BodySystem *system, Plan *plan) {
    double count = (double)plan->items;
    text_append(plan->summary, sizeof plan->summary, ", direct sum");
    plan->work = count * count;
    plan->effort += 2 * count * (double)system->masses.sources + octree_effort(plan->items) / 16;
    plan->exchange_bytes += 48 * count;
    plan->exchanges += 50;
    return OK;
}

Status tree_force_allocate(void *state, BodySystem *system) {
    TreeForce *self = state;
    Device *device = system->team->device;
    TRY(POOL_ALLOCATE(&device->buffers, self->tree, 1));
    TRY(octree_allocate(self->tree, &system->set, law_of(self, system), system->needs & GIVES_SOME));
    TRY(DEVICE_ALLOCATE(device, self->origin, 3));
    system->origin = self->origin;
    system->domain = &self->tree->domain;
    return probes_allocate(&self->probes, system);
}

Status tree_force_load(void *state, BodySystem *system) {
    TreeProblem *problem = &((TreeForce *)state)->tree->problem;
    problem->fault = system->fault;
    problem->mass_shift = system->masses.most > 0 ? -ilogb(fmax(system->masses.most, 0x1p-1000)) : 0;
    return OK;
}

Status tree_force_add(void *state, BodySystem *system, unsigned wanted, bool adds) {
    TreeForce *self = state;
    Octree *tree = self->tree;
    tree->problem.with_potential = wanted & GIVES_POTENTIAL;
    tree->problem.adds = adds;
    tree->problem.softening = system->law.softening;
    tree->problem.evaluation = system->evaluation;
    tree->problem.bodies = system->columns;
    if (system->origin)
        device_copy(system->team->device, self->origin, tree->domain.frame.origin, 3 * sizeof *self->origin);
    TRY(octree_build(tree, system->keeps_order));
    return octree_walk(tree);
}

/* In a box, the waves' sums are on the host. */
static Status find_errors(TreeForce *self, const BodySystem *system, const Waves *waves, const int64_t *rows,
                          int count, double *errors) {
    double found[PICK_LIMIT][3], places[PICK_LIMIT][3], exact[PICK_LIMIT][PROBE_SUMS];
    TRY(probes_pick(&self->probes, system->columns.acceleration, rows, count, found));
    TRY(probes_sum(&self->probes, rows, count, exact));
    if (waves) TRY(probes_pick(&self->probes, system->columns.position, rows, count, places));
    for (int k = 0; k < count; ++k) {
        double *a = exact[k] + PROBE_FORCE;
        if (waves) add_ewald_waves(a, waves, places[k], 0);
        for (int c = 0; c < 3; ++c) found[k][c] -= a[c] *= system->config->G;
        errors[k] = vector_length(a) > 0 ? vector_length(found[k]) / vector_length(a) : 0;
    }
    return OK;
}

Status tree_force_report(TreeForce *self, BodySystem *system, const Waves *waves) {
    Fault fault;
    TRY(forces_take_fault(system, &fault));
    if (fault.found) return OK;
    int64_t apart = divide_up(system->set.total, PROBES) | 1, probes = divide_up(system->set.total, apart),
            rows[PROBES];
    double errors[PROBES] = {0};
    for (int k = 0; k < PROBES; ++k) rows[k] = k * apart;
    for (int64_t done = 0; done < probes; done += PICK_LIMIT)
        TRY(find_errors(self, system, waves, rows + done, (int)smaller(probes - done, PICK_LIMIT),
                        errors + done));
    qsort(errors, probes, sizeof *errors, ascending);
    log_info("Force error against %s sum, on %s: median %.2g, 99th percentile %.2g.",
             waves ? "Ewald's" : "the direct",
             probes > 1 ? label_print("%d bodies", (int)probes).text : "1 body", errors[probes / 2],
             errors[probes * 99 / 100]);
    return OK;
}

static Status warm_up(void *state, BodySystem *system) {
    TRY(system_distribute(system));
    TRY(tree_force_add(state, system, GIVES_ACCELERATION, false));
    return tree_force_report(state, system, NULL);
}

const Force tree_force = {
    .name = "tree",
    .gives = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_SOME,
    .has_domain = true,
    .size = sizeof(TreeForce),
    .parameters = tree_parameters,
    .periodic = &tree_mesh_force,
    .remedy = ", or a smaller theta",
    .plan = plan_walks,
    .allocate = tree_force_allocate,
    .load = tree_force_load,
    .warm_up = warm_up,
    .add = tree_force_add,
};

const Force every_leaf_force = {
    .name = "direct",
    .gives = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_SOME,
    .has_domain = true,
    .size = sizeof(TreeForce),
    .plan = plan_every_leaf,
    .allocate = tree_force_allocate,
    .load = tree_force_load,
    .add = tree_force_add,
};

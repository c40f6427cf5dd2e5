/* Gravity in a periodic box: a mesh for the long range, and the tree for the rest (Bagla 2002). */
#include "workloads/nbody/forces/direct/ewald.h"
#include "workloads/nbody/forces/tree/tree.h"
#include <float.h>
#include <inttypes.h>

/* In nodes: r_s of math/short_range.h, and its cut-off. */
static const double smoothing = 1.5, cut_off = 9;
enum { LEAST_MESH = 16, GRADIENT_REACH = 3, SAMPLED_BODIES = 4096 };

static double node_spacing(const TreeForce *self, const BodySystem *system) {
    return system->config->box / (double)self->mesh_size;
}

/* Beyond the cut-off the law is Newton's. Plummer's comes within 1e-3 of that at 39 lengths. */
static double finest_mesh(const BodySystem *system) {
    const NbodyConfig *config = system->config;
    return cut_off * config->box /
           (config->softening * (system->law.softening.kernel == KERNEL_SPLINE ? SPLINE_REACH : 39));
}

/* Of one lattice, or of two, as of gas and dark matter; or 0. */
static int64_t lattice_side(int64_t count) {
    for (int64_t lattices = 1; lattices <= 2; ++lattices) {
        int64_t side = llround(cbrt((double)count / (double)lattices));
        if (lattices * side * side * side == count) return side;
    }
    return 0;
}

/* Two nodes to a mean spacing are the fastest, but beyond 512³ they would take too much memory and traffic. A
 * lattice would beat against a mesh that is no multiple or divisor of it, and so drive false large-scale
 * modes; and with three nodes to a spacing, neighbours would sit on the tree's cut-off. */
static int64_t usual_mesh(int64_t count, double finest) {
    int64_t side = lattice_side(count), size = INT64_C(2) * LEAST_MESH;
    if (side > 2) {
        size = side > 320 ? side : 2 * side * divide_up(size, 2 * side);
        while (size > LEAST_MESH &&
               ((double)size > finest || size > MESH_LIMIT || (size % (2 * side) && side % size)))
            --size;
        return size;
    }
    while (size < MESH_LIMIT && (double)size < cbrt((double)count) * (size < 512 ? 1.2 : 0.7)) size *= 2;
    while (size > LEAST_MESH && (double)size > finest) size /= 2;
    return size;
}

static Status choose_mesh(TreeForce *self, const BodySystem *system, int64_t count) {
    double finest = finest_mesh(system);
    if (self->mesh_size == NO_INTEGER) self->mesh_size = usual_mesh(count, finest);
    if ((double)self->mesh_size <= finest) return OK;
    return FAIL(BAD_INPUT,
                "softening=%g reaches beyond the tree's part of the force, with mesh=%" PRId64 "; use %s%s",
                system->config->softening, self->mesh_size,
                finest >= LEAST_MESH ? label_print("a mesh of up to %.0f", floor(finest)).text
                                     : "a smaller softening or method=direct",
                system->law.softening.kernel == KERNEL_SPLINE ? "" : ", or softening_kernel=spline");
}

static Grid grid_of(const TreeForce *self, const BodySystem *system) {
    return mesh_grid((Precision)system->config->precision, self->mesh_size);
}

static Status plan_forces(void *state, const BodySystem *system, Plan *plan) {
    TreeForce *self = state;
    TRY(choose_mesh(self, system, plan->items));
    TRY(tree_force.plan(state, system, plan));
    text_append(plan->summary, sizeof plan->summary, " and a mesh of %" PRId64 "^3", self->mesh_size);
    plan->effort += 200 * pow((double)self->mesh_size, 3);
    plan->exchange_bytes += mesh_exchange_bytes(grid_of(self, system), system->team->comm->size);
    return OK;
}

/* In f32, coordinates keep 30 bits of the box, and 24 of a group's size. */
static Status allocate(void *state, BodySystem *system) {
    TreeForce *self = state;
    Device *device = system->team->device;
    double box = system->config->box, side = cbrt((double)system->set.total);
    TRY(tree_force_allocate(state, system));
    self->tree->domain.frame.box = box;
    self->tree->problem.period = (double)self->mesh_size / cut_off;
    system->origin = NULL;
    system->slack = 0.99 * BOX_SLACK * cut_off * node_spacing(self, system);
    system->slow_length = 2 * smoothing * node_spacing(self, system);
    system->kept_bits = (int)fmin(FLT_MANT_DIG + fmax(log2(side / 8), 0), BOX_BITS - 1);
    if (system->law.softening.lengths[0] > ldexp(box, 11 - system->kept_bits)) system->kept_bits = 0;
    TRY(POOL_ALLOCATE(&device->buffers, self->mesh, 1));
    TRY(mesh_allocate(self->mesh, system->team, grid_of(self, system), 1, true));
    self->mesh->patch.per_length = 1 / node_spacing(self, system);
    TRY(waves_allocate(&self->waves, system, 3.3));
    return DEVICE_ALLOCATE(device, self->tallies, PULL_TALLIES);
}

static Status find_potential(TreeForce *self, const BodySystem *system) {
    Mesh *mesh = self->mesh;
    TRY(mesh_cover(mesh, &system->columns, GRADIENT_REACH));
    TRY(mesh_deposit(mesh, &system->columns, self->tree->domain.list.order,
                     fmax(system->masses.total, DBL_MIN), 0));
    TRY(mesh_transform(mesh, true));
    mesh_filter(mesh, (MeshFilter){.kind = FILTER_GREEN,
                                   .factor = pow((double)self->mesh_size, -3),
                                   .smoothing = smoothing});
    TRY(mesh_transform(mesh, false));
    return mesh_fetch(mesh);
}

/* While matter is nearly uniform, the forces all but cancel, and the multipoles' errors do not. So theta
 * shrinks with the displacement that the mesh's usual pull stands for, in units of r_s. */
static double theta_for(const TreeForce *self, double pull, double density_pull) {
    return self->theta * fmin(fmax(pow(pull / density_pull / 2, 0.25), 0.25), 1);
}

/* The constants take out each body's own potential on the mesh, and the mean of the tree's. */
static Status add_mesh(TreeForce *self, BodySystem *system, unsigned wanted) {
    Team *team = system->team;
    int64_t tallies[PULL_TALLIES];
    double box = system->config->box, length = smoothing * node_spacing(self, system),
           source = 4 * M_PI * system->law.G * system->masses.total / pow(box, 3);
    TRY(find_potential(self, system));
    MeshPull pull = {.count = system->columns.count,
                     .bodies = system->columns,
                     .order = self->tree->domain.list.order,
                     .patch = self->mesh->patch,
                     .scale = -source * pow(box / (2 * M_PI), 2),
                     .with_potential = wanted & GIVES_POTENTIAL,
                     .constant = source * length * length,
                     .own = system->law.G / (sqrt(M_PI) * length),
                     .copy = fields_column(&system->set, SLOW_FORCE),
                     .apart = divide_up(system->set.total, SAMPLED_BODIES) | 1,
                     .tallies = self->tallies};
    device_fill(team->device, self->tallies, 0, sizeof tallies);
    LAUNCH(team->device, mesh_pull, &pull);
    TRY(team_copy(team, tallies, self->tallies, sizeof tallies));
    TRY(team_reduce(team, tallies + PULL_MOST, 1, MPI_INT64_T, MPI_MAX));
    TRY(team_reduce(team, tallies + PULL_LOGS, 1, MPI_INT64_T, MPI_SUM));
    memcpy(&system->slow_most, tallies + PULL_MOST, sizeof system->slow_most);
    system->slow_most = sqrt(system->slow_most);
    double usual = exp2((double)tallies[PULL_LOGS] / 32 / (double)divide_up(system->set.total, pull.apart));
    self->tree->problem.theta = theta_for(self, usual, source * length);
    return OK;
}

/* The method comes first among the forces. The mesh is left out unless all bodies are active. */
static Status add(void *state, BodySystem *system, unsigned wanted, UNUSED bool adds) {
    bool whole = !system->columns.step_size;
    assert(!adds);
    if (whole) TRY(add_mesh(state, system, wanted));
    return tree_force_add(state, system, wanted, whole);
}

static Status warm_up(void *state, BodySystem *system) {
    TreeForce *self = state;
    SCOPED_POOL pool = {0};
    TRY(system_distribute(system));
    TRY(add(self, system, GIVES_ACCELERATION, false));
    TRY(waves_sum(&self->waves, system));
    Waves on_host = self->waves;
    TRY(POOL_ALLOCATE(&pool, on_host.sums, waves_words(&on_host)));
    TRY(team_copy(system->team, on_host.sums, self->waves.sums,
                  waves_words(&on_host) * sizeof *on_host.sums));
    self->probes.work.box = on_host.box;
    self->probes.work.alpha = on_host.alpha;
    return tree_force_report(self, system, &on_host);
}

const Force tree_mesh_force = {
    .name = "tree",
    .gives = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_SOME,
    .has_domain = true,
    .has_slow_part = true,
    .size = sizeof(TreeForce),
    .parameters = tree_parameters,
    .remedy = ", or a smaller theta",
    .plan = plan_forces,
    .allocate = allocate,
    .load = tree_force_load,
    .warm_up = warm_up,
    .add = add,
};

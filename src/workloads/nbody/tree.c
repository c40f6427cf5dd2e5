#include "workloads/nbody/tree.h"
#include "base/log.h"
#include "math/tree.h"
#include <stdlib.h>

enum { PROBES = 200, GPU_STRIPES = 512 };

static int64_t group_count(int64_t count) {
    return divide_up(count, TREE_GROUP);
}

double tree_rank_bytes(int64_t count, Precision precision) {
    double real = real_bytes(precision);
    return (double)(count + TREE_GROUP) *
               (4 * sizeof(double) + 2 * sizeof(int64_t) + 2 * sizeof(int32_t) + 8 * real + 1) +
           (double)order_scratch_bytes(count) +
           (double)tree_capacity(count) * (CELL_REALS * real + sizeof(TreeLink)) + sizeof(TreeFrame) +
           3.0 * PROBES * fmin(GPU_STRIPES, (double)count / 256 + 1) * sizeof(double);
}

double tree_effort(int64_t count) {
    return (double)count * fmin((double)count, 400 * log2((double)count + 1));
}

static Status allocate(TreeGravity *tree) {
    TreeProblem *problem = &tree->problem;
    Device *device = tree->team->device;
    int64_t count = problem->count, real = real_bytes(problem->precision);
    char *packed = NULL, *cells = NULL, *forces = NULL, *scratch = NULL;
    TRY(DEVICE_ALLOCATE(device, problem->position, 3 * count));
    TRY(DEVICE_ALLOCATE(device, problem->mass, count));
    TRY(DEVICE_ALLOCATE(device, problem->frame, 1));
    TRY(DEVICE_ALLOCATE(device, problem->keys, count));
    TRY(DEVICE_ALLOCATE(device, problem->order, count));
    TRY(DEVICE_ALLOCATE(device, problem->places, count));
    TRY(DEVICE_ALLOCATE(device, packed, 4 * count * real));
    TRY(DEVICE_ALLOCATE(device, cells, tree_capacity(count) * CELL_REALS * real));
    TRY(DEVICE_ALLOCATE(device, problem->links, tree_capacity(count)));
    TRY(DEVICE_ALLOCATE(device, forces, 4 * group_count(count) * TREE_GROUP * real));
    TRY(DEVICE_ALLOCATE(device, problem->costs, group_count(count)));
    TRY(DEVICE_ALLOCATE(device, problem->fault, 1));
    TRY(DEVICE_ALLOCATE(device, scratch, order_scratch_bytes(count)));
    problem->packed = packed;
    problem->cells = cells;
    problem->forces = forces;
    tree->sorting =
        (OrderKeys){count, 3 * TREE_DEPTH, problem->keys, NULL, scratch, problem->order, problem->places};
    device_fill(device, problem->fault, (uint8_t)GRAVITY_NO_FAULT, sizeof *problem->fault);
    return DEVICE_ALLOCATE(device, tree->sorting.spare, count);
}

Status tree_create(TreeGravity *tree, const Bodies *bodies, const NbodyConfig *config,
                   Magnitudes magnitudes) {
    Team *team = bodies->team;
    *tree = (TreeGravity){team,
                          {(Precision)config->precision, config->G, config->softening, config->theta,
                           -magnitudes.mass, .count = bodies->total, .bodies = bodies->columns,
                           .first_row = bodies->rows.first}};
    TRY(POOL_ALLOCATE(&team->pool, tree->groups, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, tree->costs, group_count(bodies->total)));
    TRY(allocate(tree));
    tree->bodies = bodies;
    return bodies_gather(bodies, MASS, tree->problem.mass);
}

/* The results do not depend on who finds them, so the shares may follow the costs. */
static void share_groups(TreeGravity *tree) {
    const Team *team = tree->team;
    int64_t count = group_count(tree->problem.count), total = 0, group = 0, passed = 0;
    for (int64_t k = 0; k < count && team->comm->size > 1; ++k) total += tree->costs[k] + 1;
    for (int r = 0; r < team->comm->size; ++r) {
        Slice share = slice_by_share(total, team->shares, team->comm->size, r);
        int64_t first = group;
        for (; group < count && passed < share.first + share.count; ++group) passed += tree->costs[group] + 1;
        tree->groups[r] = (Slice){first, (r + 1 < team->comm->size ? group : count) - first};
    }
    tree->problem.groups = tree->groups[team->comm->rank];
}

Status tree_evaluate(TreeGravity *tree, bool with_potential) {
    Team *team = tree->team;
    TreeProblem *problem = &tree->problem;
    problem->with_potential = with_potential;
    share_groups(tree);
    TRY(bodies_gather(tree->bodies, POSITION, problem->position));
    LAUNCH(team->device, tree_keys, problem);
    LAUNCH(team->device, order_keys, &tree->sorting);
    LAUNCH(team->device, tree_build, problem);
    LAUNCH(team->device, tree_walk, problem);
    TRY(team_gather(team, problem->forces, (size_t)4 * TREE_GROUP * real_bytes(problem->precision),
                    tree->groups));
    TRY(team_gather(team, problem->costs, sizeof *problem->costs, tree->groups));
    LAUNCH(team->device, tree_collect, problem);
    ++problem->evaluation;
    return team->comm->size > 1 ? team_copy(team, tree->costs, problem->costs,
                                            group_count(problem->count) * sizeof *tree->costs)
                                : OK;
}

static Status find_errors(const TreeGravity *tree, TreeProbe *work, double *errors) {
    Team *team = tree->team;
    double *exact = NULL;
    int64_t values = 3 * work->probes * work->stripes;
    TRY(DEVICE_ALLOCATE(team->device, work->accelerations, values));
    TRY(POOL_ALLOCATE(&team->pool, exact, values));
    LAUNCH(team->device, tree_probe, work);
    TRY(team_copy(team, exact, work->accelerations, values * sizeof *exact));
    for (int64_t k = 0; k < work->probes; ++k, exact += 3 * work->stripes) {
        double a[3];
        TRY(team_copy(team, a,
                      tree->problem.bodies.acceleration +
                          3 * (work->first + k * work->apart - tree->problem.first_row),
                      sizeof a));
        for (int64_t j = 3; j < 3 * work->stripes; ++j) exact[j % 3] += exact[j];
        double size = hypot(hypot(exact[0], exact[1]), exact[2]);
        errors[k] = size > 0 ? hypot(hypot(a[0] - exact[0], a[1] - exact[1]), a[2] - exact[2]) / size : 0;
    }
    return OK;
}

Status tree_report_error(const TreeGravity *tree) {
    const TreeProblem *problem = &tree->problem;
    int64_t apart = divide_up(problem->count, PROBES) | 1, probes = divide_up(problem->count, apart),
            first = divide_up(problem->first_row, apart);
    TreeProbe work = {
        *problem, first * apart, apart, divide_up(problem->first_row + problem->bodies.count, apart) - first,
        tree->team->device->backend->host_memory ? 1 : smaller(GPU_STRIPES, problem->count / 256 + 1)};
    double errors[PROBES] = {0};
    TRY(find_errors(tree, &work, errors + first));
    TRY(comm_reduce(tree->team->comm, errors, PROBES, MPI_DOUBLE, MPI_MAX));
    qsort(errors, probes, sizeof *errors, ascending);
    log_info("Force error against the direct sum, on %s: median %.2g, 99th percentile %.2g.",
             probes > 1 ? label_print("%d bodies", (int)probes).text : "1 body", errors[probes / 2],
             errors[probes * 99 / 100]);
    return OK;
}

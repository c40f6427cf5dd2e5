#include "engine/octree.h"
#include "math/tree.h"

static int64_t group_count(int64_t count) {
    return divide_up(count, TREE_GROUP);
}

double octree_effort(int64_t count) {
    return (double)count * fmin((double)count, 400 * log2((double)count + 1));
}

Status octree_allocate(Octree *tree, const FieldSet *set, TreeProblem law) {
    *tree = (Octree){.set = set, .problem = law};
    TreeProblem *problem = &tree->problem;
    Device *device = set->team->device;
    int64_t count = problem->count = set->total, real = real_bytes(problem->precision);
    TRY(POOL_ALLOCATE(&set->team->pool, tree->groups, set->team->comm->size));
    TRY(POOL_ALLOCATE(&set->team->pool, tree->costs, group_count(count)));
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
    TRY(DEVICE_ALLOCATE(device, scratch, order_scratch_bytes(count)));
    problem->packed = packed;
    problem->cells = cells;
    problem->forces = forces;
    tree->sorting = (OrderKeys){.count = count,
                                .bits = 3 * TREE_DEPTH,
                                .keys = problem->keys,
                                .spare = NULL,
                                .scratch = scratch,
                                .items = problem->order,
                                .spare_items = problem->places};
    return DEVICE_ALLOCATE(device, tree->sorting.spare, count);
}

Status octree_build(Octree *tree, int position) {
    Device *device = tree->set->team->device;
    TRY(fields_gather(tree->set, position, tree->problem.position));
    LAUNCH(device, tree_keys, &tree->problem);
    LAUNCH(device, order_keys, &tree->sorting);
    LAUNCH(device, tree_build, &tree->problem);
    return OK;
}

/* The results do not depend on who finds them, so the shares may follow the costs. */
static void share_groups(Octree *tree) {
    const Team *team = tree->set->team;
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

Status octree_walk(Octree *tree) {
    Team *team = tree->set->team;
    TreeProblem *problem = &tree->problem;
    share_groups(tree);
    LAUNCH(team->device, tree_walk, problem);
    if (team->comm->size == 1) return OK;
    TRY(team_gather(team, problem->forces, (size_t)4 * TREE_GROUP * real_bytes(problem->precision),
                    tree->groups));
    TRY(team_gather(team, problem->costs, sizeof *problem->costs, tree->groups));
    return team_copy(team, tree->costs, problem->costs, group_count(problem->count) * sizeof *tree->costs);
}

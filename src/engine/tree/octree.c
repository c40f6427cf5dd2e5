#include "engine/tree/octree.h"
#include "base/clock.h"
#include "engine/tree/top.h"
#include "math/tree.h"

/* What smooth systems have, for each body or rank. Buffers grow where there are more. */
static const double usual_cells = 0.24, usual_branches = 64;

double octree_effort(int64_t count) {
    return (double)count * fmin((double)count, 300 * log2((double)count + 1));
}

/* They lie in a shell round the rank's own, whose thickness goes as 1 / theta. */
static double usual_imports(const TreeProblem *law, double count) {
    return 11 / law->theta * cbrt(count * count);
}

double octree_import_bytes(const TreeProblem *law, double count) {
    return usual_imports(law, count) *
           ((double)tree_body_bytes(law->precision) + (double)tree_cell_bytes(law->precision) * 2 / 3);
}

Status octree_allocate(Octree *tree, FieldSet *set, TreeProblem law, bool for_some) {
    *tree = (Octree){.problem = law, .branches = {.kind = MEMORY_HOST}, .top = {.kind = MEMORY_HOST}};
    Team *team = set->team;
    int ranks = team->comm->size;
    double room = (double)smaller(fields_room(set, team->comm->rank), set->total),
           others = (double)(set->total - set->rows.count),
           bodies = fmin(usual_imports(&law, room + 1), others),
           cells = fmin(bodies * 2 / 3, usual_cells * others);
    TRY(domain_allocate(&tree->domain, set, (size_t)(room + 1 + bodies) * tree_body_bytes(law.precision)));
    TRY(team_reserve(team, &tree->cells,
                     (size_t)(usual_cells * room + cells + usual_branches * ranks) *
                         tree_cell_bytes(law.precision)));
    TRY(DEVICE_ALLOCATE(team->device, tree->build.level_cells, TREE_DEPTH + 2));
    if (for_some)
        TRY(DEVICE_ALLOCATE(team->device, tree->active,
                            divide_up((int64_t)room, CURVE_BLOCK) * BLOCK_GROUPS));
    if (ranks == 1) return OK;
    if (ranks >> HOLDER_BITS) return FAIL(BAD_INPUT, "the tree takes up to %d ranks", (1 << HOLDER_BITS) - 1);
    TRY(POOL_ALLOCATE(&team->pool, tree->branch_slices, ranks));
    TRY(DEVICE_ALLOCATE(team->device, tree->build.branches, BRANCH_LIMIT));
    tree->build.branch_cells =
        device_allocate(team->device, BRANCH_LIMIT, tree_cell_bytes(law.precision), MEMORY_DEVICE);
    return tree->build.branch_cells
               ? import_allocate(&tree->import, team, &tree->problem, (int64_t)room, cells, bodies)
               : FAILED;
}

/* They are the keys at the ends of the nearest ranks that have any. */
static Status find_ghosts(Octree *tree) {
    Team *team = tree->domain.set->team;
    int rank = team->comm->rank, ranks = team->comm->size;
    const Slice *places = tree->domain.cuts.places;
    SCOPED_POOL pool = {0};
    int64_t ends[2] = {0}, (*all)[2] = NULL, *ghosts = tree->build.ghosts;
    ghosts[0] = ghosts[1] = -1;
    if (ranks == 1) return OK;
    TRY(POOL_ALLOCATE(&pool, all, ranks));
    for (int end = 0; end < 2 && places[rank].count; ++end)
        TRY(team_copy(team, ends + end, tree->domain.list.keys + end * (places[rank].count - 1),
                      sizeof *ends));
    TRY(team_share(team, ends, all, sizeof ends));
    for (int r = 0; r < ranks; ++r) {
        if (places[r].count && r < rank) ghosts[0] = all[r][1];
        if (places[r].count && r > rank && ghosts[1] < 0) ghosts[1] = all[r][0];
    }
    return OK;
}

static void pack(Octree *tree) {
    TreeBuild *work = &tree->build;
    tree->problem.cells = tree->cells.memory;
    work->tree = tree->problem;
    work->capacity = (int64_t)tree->cells.bytes / tree_cell_bytes(tree->problem.precision);
    work->count = tree->problem.bodies.count + 1;
    LAUNCH(tree->domain.set->team->device, tree_pack, work);
}

/* Counts the cells of each level. As many levels as last time are queued before the first look at those. */
static Status split_levels(Octree *tree) {
    Team *team = tree->domain.set->team;
    TreeBuild *work = &tree->build;
    int32_t *counts = tree->level_cells;
    pack(tree);
    work->level = 0;
    do {
        for (int64_t end = smaller(larger(tree->depth, work->level + 2), TREE_DEPTH); work->level < end;
             ++work->level)
            LAUNCH(team->device, tree_split, work);
        TRY(team_copy(team, counts, work->level_cells, (TREE_DEPTH + 2) * sizeof *counts));
    } while (work->level < TREE_DEPTH && counts[work->level]);
    tree->own_cells = 0;
    for (tree->depth = 0; counts[tree->depth]; ++tree->depth) tree->own_cells += counts[tree->depth];
    return tree_check_size(tree->own_cells, 0);
}

static Status build_own(Octree *tree) {
    Team *team = tree->domain.set->team;
    TreeBuild *work = &tree->build;
    if (work->kept)
        pack(tree);
    else
        TRY(split_levels(tree));
    while (tree->own_cells > work->capacity) {
        TRY(team_reserve(team, &tree->cells, tree->own_cells * tree_cell_bytes(tree->problem.precision)));
        TRY(split_levels(tree));
    }
    work->first = tree->cell_count = tree->own_cells;
    for (int level = tree->depth - 1; level >= 0; --level) {
        work->first -= work->count = tree->level_cells[level];
        LAUNCH(team->device, tree_sum, work);
    }
    work->count = tree->problem.blocks * BLOCK_GROUPS;
    if (tree->problem.active) LAUNCH(team->device, tree_mark, work);
    return OK;
}

static Status count_branches(Octree *tree) {
    Team *team = tree->domain.set->team;
    SCOPED_POOL pool = {0};
    int32_t own = 0, *counts = NULL;
    TRY(POOL_ALLOCATE(&pool, counts, team->comm->size));
    if (tree->problem.bodies.count) {
        tree->build.count = 1;
        LAUNCH(team->device, tree_branches, &tree->build);
        TRY(team_copy(team, &own, tree->build.level_cells + TREE_DEPTH + 1, sizeof own));
    }
    TRY(team_share(team, &own, counts, sizeof own));
    for (int r = 0; r < team->comm->size; ++r) slices_append(tree->branch_slices, r, counts[r]);
    return OK;
}

static Status build_top(Octree *tree) {
    Team *team = tree->domain.set->team;
    TRY(count_branches(tree));
    const Slice *slices = tree->branch_slices, own = slices[team->comm->rank];
    int64_t count = slices_end(slices, team->comm->size), bytes = tree_cell_bytes(tree->problem.precision);
    TRY(team_reserve(team, &tree->branches, count * sizeof(TreeBranch)));
    TRY(team_reserve(team, &tree->top, 3 * count * bytes));
    TreeBranch *branches = tree->branches.memory;
    TreeProblem top = tree->problem;
    top.cells = tree->top.memory;
    top.root = (int32_t)tree->cell_count;
    TRY(team_copy(team, branches + own.first, tree->build.branches, own.count * sizeof *branches));
    TRY(team_copy(team, tree_cell(&top, 2 * count + own.first), tree->build.branch_cells, own.count * bytes));
    TRY(team_share_slices(team, branches, sizeof *branches, slices));
    TRY(team_share_slices(team, tree_cell(&top, 2 * count), bytes, slices));
    for (int r = 0; r < team->comm->size; ++r)
        for (int64_t k = 0; r != team->comm->rank && k < slices[r].count; ++k)
            tree_link(&top, 2 * count + slices[r].first + k)->holder = r + 1;
    int64_t cells = top_build(&top, branches, count, 2 * count);
    TRY(tree_check_size(tree->cell_count += cells, 0));
    TRY(team_extend(team, &tree->cells, tree->cell_count * bytes, top.root * bytes));
    tree->problem.cells = tree->cells.memory;
    tree->problem.root = top.root;
    return team_copy(team, tree_cell(&tree->problem, top.root), top.cells, cells * bytes);
}

Status octree_build(Octree *tree, bool kept) {
    const Domain *domain = &tree->domain;
    const Comm *comm = domain->set->team->comm;
    TreeProblem *problem = &tree->problem;
    problem->frame = domain->frame;
    double scale = problem->period > 0 ? problem->period / domain->frame.box : 1;
    for (int k = 0; k < problem->softening.classes; ++k)
        problem->sizes2[k] = softening_size2(&problem->softening, k, domain->frame.shift) * scale * scale;
    problem->list = domain->list;
    problem->active = problem->bodies.step_size ? tree->active : NULL;
    problem->packed = domain->outbox.memory;
    problem->costs = domain->cuts.costs;
    problem->blocks = divide_up(problem->bodies.count, CURVE_BLOCK);
    tree->build.first_block = domain->cuts.places[comm->rank].first / CURVE_BLOCK;
    tree->cell_count = 0;
    tree->build.kept = kept;
    if (!kept) TRY(find_ghosts(tree));
    if (problem->bodies.count) TRY(build_own(tree));
    return comm->size > 1 ? build_top(tree) : OK;
}

Status octree_walk(Octree *tree) {
    Domain *domain = &tree->domain;
    Team *team = domain->set->team;
    TreeProblem *problem = &tree->problem;
    if (team->comm->size > 1)
        TRY(import_all(&tree->import, problem, (Store){.buffer = &tree->cells, .count = tree->cell_count},
                       (Store){.buffer = &domain->outbox, .count = problem->bodies.count + 1},
                       &domain->cuts.seconds));
    double start = clock_now();
    LAUNCH(team->device, tree_walk, problem);
    domain->cuts.seconds += clock_now() - start;
    return OK;
}

/* The walk of the tree in the pair precision. A group's bodies lie in the lanes of a few vectors. */
#include "cpu/pair_law.h"
#include "math/tree.h"

enum { VECTORS = TREE_GROUP / LANES, LIST_LIMIT = 256 };

typedef struct {
    Vector x[3][VECTORS], softening2;
    double total[4][TREE_GROUP];
    const TreeProblem *problem;
    const Real *cells[LIST_LIMIT], *bodies[LIST_LIMIT];
    Real low[3], high[3], diagonal2, theta2;
    int32_t first;
    int cell_count, body_count, cost;
} Walk;

static const Real *point_at(const Walk *walk, int64_t place) {
    return (const Real *)walk->problem->packed + 4 * place;
}

static void bound_group(Walk *walk) {
    for (int c = 0; c < 3; ++c) {
        walk->low[c] = walk->high[c] = point_at(walk, walk->first)[c];
        for (int k = 0; k < TREE_GROUP; ++k) {
            Real x = walk->x[c][k / LANES][k % LANES] =
                point_at(walk, smaller(walk->first + k, walk->problem->count - 1))[c];
            walk->low[c] = x < walk->low[c] ? x : walk->low[c];
            walk->high[c] = x > walk->high[c] ? x : walk->high[c];
        }
        walk->diagonal2 += (walk->high[c] - walk->low[c]) * (walk->high[c] - walk->low[c]);
    }
}

INLINE void offsets_to(const Walk *walk, int v, const Real *point, Vector d[3]) {
    UNROLLED for (int c = 0; c < 3; ++c) d[c] = point[c] - walk->x[c][v];
}

static bool too_near(const Walk *walk, const Real *cell) {
    Real gap2 = 0, reach2 = cell[CELL_REACH] * cell[CELL_REACH];
    for (int c = 0; c < 3; ++c) {
        Real inside = cell[c] < walk->low[c] ? walk->low[c] : cell[c];
        Real gap = cell[c] - (inside > walk->high[c] ? walk->high[c] : inside);
        gap2 += gap * gap;
    }
    if (walk->theta2 * gap2 > reach2) return false;
    if (SPARSE_RATIO * SPARSE_RATIO * reach2 >= walk->theta2 * walk->diagonal2) return true;
    Vector near = {0};
    for (int v = 0; v < VECTORS; ++v) {
        Vector d[3];
        offsets_to(walk, v, cell, d);
        near += keep_where(walk->theta2 * softened_square(d, splat(0)) <= reach2, splat(1));
    }
    return lane_sum(near) > 0;
}

INLINE void feel_lists(Walk *walk, bool with_potential) {
    for (int v = 0; v < VECTORS; ++v) {
        Vector force[4] = {0}, d[3], cell[CELL_REALS];
        const Real *own = point_at(walk, walk->first + v * LANES);
        for (int k = 0; k < walk->cell_count; ++k) {
            offsets_to(walk, v, walk->cells[k], d);
            UNROLLED for (int c = CELL_MASS; c < CELL_REACH; ++c) cell[c] = splat(walk->cells[k][c]);
            add_cell_force(force, d, walk->softening2, cell, with_potential);
        }
        for (int k = 0; k < walk->body_count; ++k) {
            offsets_to(walk, v, walk->bodies[k], d);
            Vector y = lanes_inverse_root(softened_square(d, walk->softening2));
            size_t lane = (size_t)(walk->bodies[k] - own) / 4;
            if (lane < LANES) y = keep_where(lane_numbers() != (Real)lane, y);
            add_body_force(force, d, y, splat(walk->bodies[k][3]), with_potential);
        }
        for (int c = 0; c < 4; ++c)
            for (int lane = 0; lane < LANES; ++lane) walk->total[c][v * LANES + lane] += force[c][lane];
    }
}

static void empty_lists(Walk *walk) {
    if (walk->problem->with_potential)
        feel_lists(walk, true);
    else
        feel_lists(walk, false);
    walk->cost += CELL_COST * walk->cell_count + walk->body_count;
    walk->cell_count = walk->body_count = 0;
}

static void list_leaf(Walk *walk, TreeLink link) {
    for (const Real *body = point_at(walk, link.first); body < point_at(walk, link.first + link.count);
         body += 4) {
        walk->bodies[walk->body_count] = body;
        if ((walk->body_count += body[3] > 0) == LIST_LIMIT) empty_lists(walk);
    }
}

static void walk_group(const TreeProblem *problem, int64_t group) {
    Walk walk = {.problem = problem,
                 .first = (int32_t)group * TREE_GROUP,
                 .softening2 = splat((Real)tree_softening2(problem)),
                 .theta2 = (Real)(problem->theta * problem->theta)};
    bound_group(&walk);
    TreeLink stack[7 * TREE_DEPTH + 8] = {{.children = 1}};
    for (int depth = 1; depth;) {
        TreeLink parent = stack[--depth];
        for (int64_t index = parent.child; index < parent.child + parent.children; ++index) {
            const Real *cell = (const Real *)problem->cells + index * CELL_REALS;
            TreeLink link = problem->links[index];
            if (!(cell[CELL_MASS] > 0)) continue;
            if (link.count > FEW_BODIES && !too_near(&walk, cell)) {
                walk.cells[walk.cell_count++] = cell;
                if (walk.cell_count == LIST_LIMIT) empty_lists(&walk);
            } else if (link.children) {
                stack[depth++] = link;
            } else {
                list_leaf(&walk, link);
            }
        }
    }
    empty_lists(&walk);
    for (int64_t k = 0; k < 4 * (int64_t)TREE_GROUP; ++k)
        ((Real *)problem->forces)[4 * (int64_t)walk.first + k] = (Real)walk.total[k % 4][k / 4];
    problem->costs[group] = walk.cost;
}

void AT_PRECISION(tree_walk)(Stream *stream, const TreeProblem *problem) {
#pragma omp parallel for schedule(dynamic, 4) num_threads(threads_for(stream, problem->groups.count, 4))
    for (int64_t k = 0; k < problem->groups.count; ++k) walk_group(problem, problem->groups.first + k);
}

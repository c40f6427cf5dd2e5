/* The walk of the tree in the pair precision. A group's bodies lie in the lanes of a few vectors. */
#include "cpu/pair_law.h"
#include "math/atomic.h"
#include "math/local_expansion.h"
#include "math/tree.h"

enum { VECTORS = TREE_GROUP / LANES, LIST_LIMIT = 256 };

typedef struct {
    Real values[CELL_REALS];
    TreeLink link;
} Cell;

typedef struct {
    Vector x[3][VECTORS], softening2, local[LOCAL_TERMS];
    double total[4][TREE_GROUP];
    const TreeProblem *problem;
    const Real *cells[LIST_LIMIT], *bodies[LIST_LIMIT], *far[LIST_LIMIT];
    Real low[3], high[3], centre[3], diagonal2, radius, far2, theta2;
    int64_t first, cost;
    int cell_count, body_count, far_count, far_term;
} Walk;

static const Real *point_at(const Walk *walk, int64_t place) {
    return (const Real *)walk->problem->packed + 4 * place;
}

INLINE void offsets_to(const Walk *walk, int v, const Real *point, Vector d[3]) {
    UNROLLED for (int c = 0; c < 3; ++c) d[c] = point[c] - walk->x[c][v];
}

static void bound_group(Walk *walk) {
    for (int c = 0; c < 3; ++c) {
        walk->low[c] = walk->high[c] = point_at(walk, walk->first)[c];
        for (int k = 0; k < TREE_GROUP; ++k) {
            Real x = walk->x[c][k / LANES][k % LANES] =
                point_at(walk, smaller(walk->first + k, walk->problem->bodies.count - 1))[c];
            walk->low[c] = x < walk->low[c] ? x : walk->low[c];
            walk->high[c] = x > walk->high[c] ? x : walk->high[c];
        }
        walk->centre[c] = (walk->low[c] + walk->high[c]) / 2;
        walk->diagonal2 += (walk->high[c] - walk->low[c]) * (walk->high[c] - walk->low[c]);
    }
    Real radius2 = 0;
    for (int v = 0; v < VECTORS; ++v) {
        Vector d[3];
        offsets_to(walk, v, walk->centre, d);
        Vector r2 = softened_square(d, splat(0));
        for (int lane = 0; lane < LANES; ++lane) radius2 = r2[lane] > radius2 ? r2[lane] : radius2;
    }
    walk->radius = (Real)sqrt(radius2);
    walk->far_term = tree_far_term(walk->problem, walk->radius);
    walk->far2 = FAR_RADII * FAR_RADII * radius2;
}

/* Some sibling cells, and the strongest pull above them. */
typedef struct {
    int32_t first, count, strongest;
} Family;

/* What the walk's rules say of each of a family. A doubtful cell is near the box, but may be far from its
 * bodies. */
typedef struct {
    int near[8], doubtful[8];
    int weakness[8]; /* see tree_weakness */
} Verdicts;

#define rough_log(value) _Generic((Real)0, float : rough_log_f32, double : rough_log_f64)(value)

/* The second loop has no branches, so that the compiler makes vectors of it. */
static void judge_family(const Walk *walk, const Cell *cells, Family *family, Verdicts *verdicts) {
    Real x[3][8], mass[8], trace[8], reach[8];
    UNROLLED for (int k = 0; k < 8; ++k) {
        const Real *cell = cells[k < family->count ? k : 0].values;
        UNROLLED for (int c = 0; c < 3; ++c) x[c][k] = cell[c];
        mass[k] = cell[CELL_MASS], trace[k] = cell[CELL_TRACE], reach[k] = cell[CELL_REACH];
    }
    int strongest = family->strongest;
#pragma omp simd reduction(max : strongest)
    for (int k = 0; k < 8; ++k) {
        Real gap2 = 0, distance2 = 0, reach2 = reach[k] * reach[k], clear = reach[k] + walk->radius;
        UNROLLED for (int c = 0; c < 3; ++c) {
            Real below = walk->low[c] - x[c][k], above = x[c][k] - walk->high[c],
                 outside = below > above ? below : above, gap = outside > 0 ? outside : 0;
            gap2 += gap * gap;
            distance2 += (x[c][k] - walk->centre[c]) * (x[c][k] - walk->centre[c]);
        }
        verdicts->near[k] = !(walk->theta2 * gap2 > reach2);
        verdicts->doubtful[k] = SPARSE_RATIO * SPARSE_RATIO * reach2 < walk->theta2 * walk->diagonal2;
        int weakness = tree_weakness(walk->far_term, rough_log(mass[k]), rough_log(distance2)),
            pull = tree_pull(rough_log(mass[k]), rough_log(trace[k]),
                             rough_log(distance2 + walk->softening2[0]));
        verdicts->weakness[k] = distance2 > walk->far2 ? weakness : INT32_MAX;
        pull = ((mass[k] > 0) & (distance2 > clear * clear)) ? pull : NO_PULL;
        strongest = pull > strongest ? pull : strongest;
    }
    family->strongest = strongest;
}

static bool is_near_a_body(const Walk *walk, const Real *cell) {
    Vector near = {0};
    for (int v = 0; v < VECTORS; ++v) {
        Vector d[3];
        offsets_to(walk, v, cell, d);
        near += keep_where(walk->theta2 * softened_square(d, splat(0)) <= cell[CELL_REACH] * cell[CELL_REACH],
                           splat(1));
    }
    return lane_sum(near) > 0;
}

INLINE void feel_lists(Walk *walk, bool with_potential) {
    for (int v = 0; v < VECTORS; ++v) {
        Vector force[4] = {0}, d[3], cell[CELL_REALS];
        const Real *own = point_at(walk, walk->first + v * LANES);
        size_t own_count = larger(smaller(LANES, walk->problem->bodies.count - walk->first - v * LANES), 0);
        for (int k = 0; k < walk->cell_count; ++k) {
            offsets_to(walk, v, walk->cells[k], d);
            UNROLLED for (int c = CELL_MASS; c < CELL_REACH; ++c) cell[c] = splat(walk->cells[k][c]);
            add_cell_force(force, d, walk->softening2, cell, with_potential);
        }
        for (int k = 0; k < walk->body_count; ++k) {
            offsets_to(walk, v, walk->bodies[k], d);
            Vector y = lanes_inverse_root(softened_square(d, walk->softening2));
            size_t lane = (size_t)(walk->bodies[k] - own) / 4;
            if (lane < own_count) y = keep_where(lane_numbers() != (Real)lane, y);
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
    walk->cost += CELL_COST * walk->cell_count + BODY_COST * walk->body_count;
    walk->cell_count = walk->body_count = 0;
}

/* Here a lane has a cell. Those past the end have the last one again, with no mass. */
static void expand_far_cells(Walk *walk) {
    Real planes[CELL_REACH][LIST_LIMIT] __attribute__((aligned(VECTOR_BYTES)));
    int vectors = (int)divide_up(walk->far_count, LANES);
    for (int k = 0; k < vectors * LANES; ++k) {
        const Real *values = walk->far[smaller(k, walk->far_count - 1)];
        UNROLLED for (int c = 0; c < CELL_REACH; ++c) planes[c][k] = values[c];
        if (k >= walk->far_count) planes[CELL_MASS][k] = 0;
    }
    for (int v = 0; v < vectors; ++v) {
        Vector cell[CELL_REALS], d[3];
        UNROLLED for (int c = 0; c < CELL_REACH; ++c) cell[c] = ((const Vector *)planes[c])[v];
        UNROLLED for (int c = 0; c < 3; ++c) d[c] = cell[c] - walk->centre[c];
        add_to_local(walk->local, d, splat(walk->radius), walk->softening2, cell, true);
    }
    walk->cost += FAR_COST * (int64_t)walk->far_count;
    walk->far_count = 0;
}

static void feel_local(Walk *walk) {
    for (int k = 0; k < LOCAL_TERMS; ++k) walk->local[k] = splat(lane_sum(walk->local[k]));
    for (int v = 0; v < VECTORS; ++v) {
        Vector force[4] = {0}, xi[3];
        for (int c = 0; c < 3; ++c)
            xi[c] = (walk->x[c][v] - walk->centre[c]) / (walk->radius > 0 ? walk->radius : 1);
        add_local_force(force, walk->local, xi, splat(walk->radius));
        for (int c = 0; c < 4; ++c)
            for (int lane = 0; lane < LANES; ++lane) walk->total[c][v * LANES + lane] += force[c][lane];
    }
}

static void list_leaf(Walk *walk, TreeLink link) {
    for (const Real *body = point_at(walk, link.first); body < point_at(walk, link.first + link.count);
         body += 4) {
        walk->bodies[walk->body_count] = body;
        if ((walk->body_count += body[3] > 0) == LIST_LIMIT) empty_lists(walk);
    }
}

static void traverse(Walk *walk) {
    Family stack[7 * TREE_DEPTH + 8];
    stack[0] = (Family){.first = walk->problem->root, .count = 1, .strongest = NO_PULL};
    for (int depth = 1; depth;) {
        Family family = stack[--depth];
        const Cell *cells = (const Cell *)walk->problem->cells + family.first;
        Verdicts verdicts;
        judge_family(walk, cells, &family, &verdicts);
        unsigned opened = 0;
        int near_count = walk->cell_count, far_count = walk->far_count;
        for (int k = 0; k < family.count; ++k) {
            const Real *cell = cells[k].values;
            bool pulls = cell[CELL_MASS] > 0, near = verdicts.near[k],
                 far = verdicts.weakness[k] < family.strongest;
            if (verdicts.near[k] & verdicts.doubtful[k]) near = is_near_a_body(walk, cell);
            walk->cells[near_count] = walk->far[far_count] = cell;
            near_count += pulls & !near & !far;
            far_count += pulls & !near & far;
            opened |= (unsigned)(pulls & near) << k;
        }
        walk->cell_count = near_count, walk->far_count = far_count;
        if (near_count > LIST_LIMIT - 8) empty_lists(walk);
        if (far_count > LIST_LIMIT - 8) expand_far_cells(walk);
        for (; opened; opened &= opened - 1) {
            TreeLink link = cells[__builtin_ctz(opened)].link;
            if (link.children)
                stack[depth++] =
                    (Family){.first = link.child, .count = link.children, .strongest = family.strongest};
            else
                list_leaf(walk, link);
        }
    }
}

/* Returns the lowest fault code. */
static uint64_t walk_group(const TreeProblem *problem, int64_t first) {
    Walk walk = {.problem = problem,
                 .first = first,
                 .softening2 = splat((Real)tree_softening2(problem)),
                 .theta2 = (Real)(problem->theta * problem->theta)};
    bound_group(&walk);
    traverse(&walk);
    empty_lists(&walk);
    expand_far_cells(&walk);
    feel_local(&walk);
    atomic_add(problem->costs + first / CURVE_BLOCK, walk.cost);
    uint64_t fault = GRAVITY_NO_FAULT;
    for (int64_t k = 0; k < smaller(TREE_GROUP, problem->bodies.count - first); ++k) {
        double sums[4] = {walk.total[0][k], walk.total[1][k], walk.total[2][k], walk.total[3][k]};
        uint64_t code = tree_store(problem, first + k, sums);
        if (code < fault) fault = code;
    }
    return fault;
}

void AT_PRECISION(tree_walk)(Stream *stream, const TreeProblem *problem) {
    uint64_t fault = *problem->fault;
    int64_t groups = problem->blocks * BLOCK_GROUPS;
#pragma omp parallel for schedule(dynamic, 4) reduction(min \
                                                        : fault) num_threads(threads_for(stream, groups, 4))
    for (int64_t k = 0; k < groups; ++k) {
        int64_t block = tree_block_at(problem, k / BLOCK_GROUPS),
                first = block * CURVE_BLOCK + k % BLOCK_GROUPS * TREE_GROUP;
        uint64_t code = block >= 0 && first < problem->bodies.count ? walk_group(problem, first) : fault;
        if (code < fault) fault = code;
    }
    *problem->fault = fault;
}

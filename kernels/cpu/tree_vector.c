/* The walk of the tree in the pair precision. A group's bodies lie in the lanes of a few vectors. */
#include "cpu/tree_walk.h"
#include "math/local_expansion.h"

typedef struct {
    Vector x[3][VECTORS], size2[VECTORS], local[LOCAL_TERMS], spread[SPREAD_TERMS];
    Vector offsets[VECTORS]; /* of the places, from the first */
    /* The least that is felt, and the span. */
    Real far_sizes[2][LIST_LIMIT] __attribute__((aligned(VECTOR_BYTES)));
    double total[4][TREE_GROUP];
    const TreeProblem *problem;
    const Real *cells[LIST_LIMIT], *bodies[LIST_LIMIT], *far[LIST_LIMIT];
    Real low[3], high[3], centre[3], diagonal2, radius, far2, theta2, least2, most2;
    Real sizes2[SOFTENING_CLASSES], sizes[SOFTENING_CLASSES], most; /* the last two are roots */
    Real mixed2[SOFTENING_CLASSES][SOFTENING_CLASSES];              /* tree_mixed_reach2 */
    Real cell_sizes[3][LIST_LIMIT]; /* mean, base and slope; see tree_mean_size2 */
    int64_t places[TREE_GROUP], cost;
    PairLaw law;
    int cell_count, body_count, far_count, far_term;
} Walk;

static const Real *point_at(const Walk *walk, int64_t place) {
    return (const Real *)walk->problem->packed + 4 * place;
}

INLINE void offsets_to(const Walk *walk, int v, const Real *point, Vector d[3]) {
    UNROLLED for (int c = 0; c < 3; ++c) d[c] = point[c] - walk->x[c][v];
}

/* The last body stands in for those that the group lacks. */
static void find_members(Walk *walk, int64_t group, int size) {
    const TreeProblem *problem = walk->problem;
    for (int k = 0; k < problem->softening.classes; ++k) {
        walk->sizes2[k] = (Real)problem->sizes2[k];
        walk->sizes[k] = (Real)sqrt(problem->sizes2[k]);
        for (int low = 0; low < k; ++low)
            walk->mixed2[low][k] = (Real)tree_mixed_reach2(problem, (TreeLink){.low = low, .high = k},
                                                           walk->law == SPLINE_BY_TYPE);
    }
    walk->least2 = INFINITY;
    for (int k = 0; k < TREE_GROUP; ++k) {
        int64_t place = walk->places[k] = k < size ? tree_member(problem, group, k) : walk->places[k - 1];
        Real size2 = walk->size2[k / LANES][k % LANES] = (Real)tree_own_size2(problem, place);
        walk->offsets[k / LANES][k % LANES] = (Real)(place - walk->places[0]);
        walk->least2 = size2 < walk->least2 ? size2 : walk->least2;
        walk->most2 = size2 > walk->most2 ? size2 : walk->most2;
    }
    walk->most = (Real)sqrt(walk->most2);
}

static void bound_group(Walk *walk) {
    for (int c = 0; c < 3; ++c) {
        walk->low[c] = walk->high[c] = point_at(walk, walk->places[0])[c];
        for (int k = 0; k < TREE_GROUP; ++k) {
            Real x = walk->x[c][k / LANES][k % LANES] = point_at(walk, walk->places[k])[c];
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
    Real reach2[8], distance2[8];
    Real sizes[3][8], felt[2][8]; /* as in a Walk's lists */
} Verdicts;

#define rough_log(value) _Generic((Real)0, float : rough_log_f32, double : rough_log_f64)(value)

/* The second loop has no branches, so that the compiler makes vectors of it. */
INLINE void judge_family(const Walk *walk, const Cell *cells, Family *family, Verdicts *verdicts,
                         bool by_type) {
    Real x[3][8], mass[8], trace[8], reach[8];
    UNROLLED for (int k = 0; k < 8; ++k) {
        const Real *cell = cells[k < family->count ? k : 0].values;
        UNROLLED for (int c = 0; c < 3; ++c) x[c][k] = cell[c];
        mass[k] = cell[CELL_MASS], trace[k] = cell[CELL_TRACE], reach[k] = cell[CELL_REACH];
        verdicts->reach2[k] = reach[k] * reach[k];
        if (!by_type) continue;
        Real mixed2 = walk->mixed2[cells[k < family->count ? k : 0].link.low]
                                  [cells[k < family->count ? k : 0].link.high];
        verdicts->reach2[k] = mixed2 > verdicts->reach2[k] ? mixed2 : verdicts->reach2[k];
    }
    int strongest = family->strongest;
    Real softening2 = walk->law == SPLINE_BY_TYPE ? walk->least2 / 8 : walk->least2;
#pragma omp simd reduction(max : strongest)
    for (int k = 0; k < 8; ++k) {
        Real gap2 = 0, distance2 = 0, reach2 = verdicts->reach2[k], clear = reach[k] + walk->radius;
        UNROLLED for (int c = 0; c < 3; ++c) {
            Real below = walk->low[c] - x[c][k], above = x[c][k] - walk->high[c],
                 outside = below > above ? below : above, gap = outside > 0 ? outside : 0;
            gap2 += gap * gap;
            distance2 += (x[c][k] - walk->centre[c]) * (x[c][k] - walk->centre[c]);
        }
        verdicts->distance2[k] = distance2;
        verdicts->near[k] = !(walk->theta2 * gap2 > reach2);
        verdicts->doubtful[k] = SPARSE_RATIO * SPARSE_RATIO * reach2 < walk->theta2 * walk->diagonal2;
        int weakness = tree_weakness(walk->far_term, rough_log(mass[k]), rough_log(distance2)),
            pull = tree_pull(rough_log(mass[k]), rough_log(trace[k]), rough_log(distance2 + softening2));
        verdicts->weakness[k] = distance2 > walk->far2 ? weakness : INT32_MAX;
        pull = ((mass[k] > 0) & (distance2 > clear * clear)) ? pull : NO_PULL;
        strongest = pull > strongest ? pull : strongest;
    }
    family->strongest = strongest;
}

#define MOST(a, b) ((a) > (b) ? (a) : (b))

/* Finds the cells' sizes, and keeps one out of the local expansion if that cannot have its softening. */
INLINE void judge_sizes(const Walk *walk, const Cell *cells, int count, Verdicts *verdicts) {
    Real low[8], high[8], share[8], clear[8];
    bool spline = walk->law == SPLINE_BY_TYPE;
    UNROLLED for (int k = 0; k < 8; ++k) {
        const Cell *cell = &cells[k < count ? k : 0];
        low[k] = walk->sizes2[cell->link.low], high[k] = walk->sizes2[cell->link.high];
        share[k] = (Real)cell->link.share * ((Real)1 / WHOLE_SHARE);
        clear[k] = cell->values[CELL_REACH] / 2 + MOST(walk->sizes[cell->link.high], walk->most);
    }
    if (spline) {
#pragma omp simd
        for (int k = 0; k < 8; ++k) {
            Real least = walk->radius + clear[k];
            verdicts->sizes[0][k] = low[k] + share[k] * (high[k] - low[k]);
            verdicts->weakness[k] =
                verdicts->distance2[k] > least * least ? verdicts->weakness[k] : INT32_MAX;
        }
        return;
    }
#pragma omp simd
    for (int k = 0; k < 8; ++k) {
        Real part = share[k], mean = low[k] + part * (high[k] - low[k]), base = part * high[k],
             least = MOST(MOST(walk->least2, mean), base + (1 - part) * walk->least2),
             span = MOST(MOST(walk->most2, mean), base + (1 - part) * walk->most2) - least;
        verdicts->sizes[0][k] = mean, verdicts->sizes[1][k] = base, verdicts->sizes[2][k] = 1 - part;
        verdicts->felt[0][k] = least, verdicts->felt[1][k] = span;
        verdicts->weakness[k] =
            8 * span <= walk->theta2 * verdicts->distance2[k] ? verdicts->weakness[k] : INT32_MAX;
    }
}

static bool is_near_a_body(const Walk *walk, const Real *cell, Real reach2) {
    Vector near = {0};
    for (int v = 0; v < VECTORS; ++v) {
        Vector d[3];
        offsets_to(walk, v, cell, d);
        near += keep_where(walk->theta2 * softened_square(d, splat(0)) <= reach2, splat(1));
    }
    return lane_sum(near) > 0;
}

/* A body is taken to be somewhere else, with no mass, in its own lane. */
INLINE void feel_lists(Walk *walk, bool with_potential, PairLaw law) {
    bool spline = law == SPLINE_BY_TYPE,
         by_class = law != ONE_PLUMMER && walk->problem->softening.classes > 1;
    const Real *first = point_at(walk, walk->places[0]);
    for (int v = 0; v < VECTORS; ++v) {
        Vector force[4] = {0}, d[3], cell[CELL_REALS], own = walk->size2[v], size2 = own;
        const Real *lowest = point_at(walk, walk->places[v * LANES]);
        size_t span = point_at(walk, walk->places[v * LANES + LANES - 1]) - lowest;
        for (int k = 0; k < walk->cell_count; ++k) {
            offsets_to(walk, v, walk->cells[k], d);
            UNROLLED for (int c = CELL_MASS; c < CELL_REACH; ++c) cell[c] = splat(walk->cells[k][c]);
            if (by_class) size2 = lanes_larger(own, splat(walk->cell_sizes[0][k]));
            if (law == PLUMMER_BY_TYPE)
                size2 = lanes_larger(
                    size2, multiply_add(splat(walk->cell_sizes[2][k]), own, splat(walk->cell_sizes[1][k])));
            add_cell_force(force, d, size2, spline, cell, with_potential);
        }
        for (int k = 0; k < walk->body_count; ++k) {
            const Real *body = walk->bodies[k];
            Vector mass = splat(body[3]);
            offsets_to(walk, v, body, d);
            if (__builtin_expect((size_t)(body - lowest) <= span, 0)) {
                Mask other = walk->offsets[v] != (Real)(body - first) / 4;
                mass = keep_where(other, mass);
                d[0] += keep_where(~other, splat(1));
            }
            if (by_class) size2 = lanes_larger(own, splat(walk->sizes2[tree_class_of(body + 3)]));
            add_body_force(force, d, size2, spline, mass, with_potential);
        }
        for (int c = 0; c < 4; ++c)
            for (int lane = 0; lane < LANES; ++lane) walk->total[c][v * LANES + lane] += force[c][lane];
    }
}

INLINE void feel_by_law(Walk *walk, bool with_potential) {
    switch (walk->law) {
    case ONE_PLUMMER: feel_lists(walk, with_potential, ONE_PLUMMER); break;
    case PLUMMER_BY_TYPE: feel_lists(walk, with_potential, PLUMMER_BY_TYPE); break;
    case SPLINE_BY_TYPE: feel_lists(walk, with_potential, SPLINE_BY_TYPE); break;
    }
}

static void empty_lists(Walk *walk) {
    if (walk->problem->with_potential)
        feel_by_law(walk, true);
    else
        feel_by_law(walk, false);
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
        if (k >= walk->far_count) planes[CELL_MASS][k] = walk->far_sizes[0][k] = walk->far_sizes[1][k] = 0;
    }
    for (int v = 0; v < vectors; ++v) {
        Vector cell[CELL_REALS], d[3];
        UNROLLED for (int c = 0; c < CELL_REACH; ++c) cell[c] = ((const Vector *)planes[c])[v];
        UNROLLED for (int c = 0; c < 3; ++c) d[c] = cell[c] - walk->centre[c];
        Vector softening2 = splat(walk->law == SPLINE_BY_TYPE ? 0 : walk->least2), span = {0};
        if (walk->law == PLUMMER_BY_TYPE) {
            span = ((const Vector *)walk->far_sizes[1])[v];
            softening2 = ((const Vector *)walk->far_sizes[0])[v] + span / 2;
            add_to_spread(walk->spread, d, softening2, span, cell[CELL_MASS]);
        }
        add_to_local(walk->local, d, splat(walk->radius), softening2, cell, true);
    }
    walk->cost += FAR_COST * (int64_t)walk->far_count;
    walk->far_count = 0;
}

static void feel_local(Walk *walk) {
    for (int k = 0; k < LOCAL_TERMS; ++k) walk->local[k] = splat(lane_sum(walk->local[k]));
    for (int k = 0; k < SPREAD_TERMS; ++k) walk->spread[k] = splat(lane_sum(walk->spread[k]));
    for (int v = 0; v < VECTORS; ++v) {
        Vector force[4] = {0}, xi[3];
        for (int c = 0; c < 3; ++c) xi[c] = walk->x[c][v] - walk->centre[c];
        if (walk->law == PLUMMER_BY_TYPE && walk->most2 > walk->least2)
            add_spread_force(force, walk->spread, xi,
                             (walk->size2[v] - walk->least2) / (walk->most2 - walk->least2) - 0.5F);
        for (int c = 0; c < 3; ++c) xi[c] /= walk->radius > 0 ? walk->radius : 1;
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

INLINE void traverse(Walk *walk, bool by_type) {
    bool spreads = by_type && walk->law == PLUMMER_BY_TYPE;
    Family stack[7 * TREE_DEPTH + 8];
    stack[0] = (Family){.first = walk->problem->root, .count = 1, .strongest = NO_PULL};
    for (int depth = 1; depth;) {
        Family family = stack[--depth];
        const Cell *cells = (const Cell *)walk->problem->cells + family.first;
        Verdicts verdicts;
        judge_family(walk, cells, &family, &verdicts, by_type);
        if (by_type) judge_sizes(walk, cells, family.count, &verdicts);
        unsigned opened = 0;
        int near_count = walk->cell_count, far_count = walk->far_count;
        for (int k = 0; k < family.count; ++k) {
            const Real *cell = cells[k].values;
            bool pulls = cell[CELL_MASS] > 0, near = verdicts.near[k],
                 far = verdicts.weakness[k] < family.strongest;
            if (verdicts.near[k] & verdicts.doubtful[k])
                near = is_near_a_body(walk, cell, verdicts.reach2[k]);
            for (int c = 0; by_type && c < (spreads ? 3 : 1); ++c)
                walk->cell_sizes[c][near_count] = verdicts.sizes[c][k];
            for (int c = 0; spreads && c < 2; ++c) walk->far_sizes[c][far_count] = verdicts.felt[c][k];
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
static uint64_t walk_group(const TreeProblem *problem, int64_t group) {
    int size = tree_group_size(problem, group);
    if (!size) return GRAVITY_NO_FAULT;
    Walk walk = {.problem = problem,
                 .law = pair_law_of(&problem->softening),
                 .theta2 = (Real)(problem->theta * problem->theta)};
    find_members(&walk, group, size);
    bound_group(&walk);
    if (walk.law == ONE_PLUMMER)
        traverse(&walk, false);
    else
        traverse(&walk, true);
    empty_lists(&walk);
    expand_far_cells(&walk);
    feel_local(&walk);
    return store_group(problem, group, walk.places, walk.total, walk.cost);
}

void AT_PRECISION(tree_walk)(Stream *stream, const TreeProblem *problem) {
    walk_groups(stream, problem, walk_group);
}

/* The walk of the tree in a periodic box. A vector's lanes first hold cells or bodies, which are taken
 * relative to the group's centre and tested; and then the group's own bodies, which feel those that are left.
 */
#include "cpu/tree_walk.h"
#include "math/short_range.h"

#if REAL_BITS == 32
typedef int32_t Place;
#else
typedef double Place;
#endif
typedef Place Places __attribute__((vector_size(VECTOR_BYTES), may_alias));

/* Each source is followed by its squared size. Those that the softening may reach fill the list from its
 * start, and the others from its end. */
typedef struct {
    Real sources[LIST_LIMIT][CELL_REALS];
    int soft, hard;
} List;

typedef struct {
    Vector x[3][VECTORS], size2[VECTORS];
    double total[4][TREE_GROUP];
    List cells, bodies;
    const TreeProblem *problem;
    const Real *waiting[LIST_LIMIT]; /* bodies of opened leaves */
    int64_t places[TREE_GROUP], cost;
    Place centre[3], origin[3]; /* the second is the first as the image at hand sees it */
    Real half[3], diagonal2, unit, most2, sizes2[SOFTENING_CLASSES];
    int size, waiting_count;
    bool spline, at_home;
} Walk;

enum { BODY_SIZE = CELL_MASS + 1 };

static const Real *point_at(const Walk *walk, int64_t place) {
    return (const Real *)walk->problem->packed + 4 * place;
}

static Place place_of(const Real *item, int axis) {
    Place place;
    memcpy(&place, item + axis, sizeof place);
    return place;
}

/* The last item fills the lanes that are left. Returns the squared gaps to the group's box. */
INLINE Vector fetch(const Walk *walk, const Real *const *items, int count, Vector x[3]) {
    Place places[3][LANES] __attribute__((aligned(VECTOR_BYTES)));
    Vector gaps[3];
    for (int lane = 0; lane < LANES; ++lane)
        UNROLLED for (int c = 0; c < 3; ++c) places[c][lane] =
            place_of(items[lane < count ? lane : count - 1], c);
    UNROLLED for (int c = 0; c < 3; ++c) {
#if REAL_BITS == 32
        typedef uint32_t Wrapping __attribute__((vector_size(VECTOR_BYTES)));
        x[c] = __builtin_convertvector((Places)((Wrapping) * (Places *)places[c] - (uint32_t)walk->origin[c]),
                                       Vector) *
               walk->unit;
#else
        x[c] = *(Places *)places[c] - walk->origin[c];
#endif
        gaps[c] = lanes_larger(lanes_larger(x[c], -x[c]) - walk->half[c], splat(0));
    }
    return dot_product(gaps, gaps);
}

/* Returns a bit for each image that it must walk. */
static uint32_t bound_group(Walk *walk, int64_t group) {
    const TreeProblem *problem = walk->problem;
    const Real *points[TREE_GROUP];
    uint32_t images = UINT32_MAX;
    for (int k = 0; k < SOFTENING_CLASSES; ++k)
        walk->sizes2[k] = (Real)problem->sizes2[problem->softening.classes > 1 ? k : 0];
    for (int k = 0; k < TREE_GROUP; ++k) {
        walk->places[k] = k < walk->size ? tree_member(problem, group, k) : walk->places[k - 1];
        points[k] = point_at(walk, walk->places[k]);
        Real size2 = walk->size2[k / LANES][k % LANES] = (Real)tree_own_size2(problem, walk->places[k]);
        walk->most2 = size2 > walk->most2 ? size2 : walk->most2;
    }
    for (int c = 0; c < 3; ++c) {
        double low = place_of(points[0], c), high = low;
        for (int k = 1; k < walk->size; ++k) {
            double x = place_of(points[k], c);
            low = x < low ? x : low, high = x > high ? x : high;
        }
        walk->centre[c] = walk->origin[c] = (Place)((low + high) / 2);
        images &= images_in_reach(problem, c, low * walk->unit, high * walk->unit);
    }
    for (int k = 0; k < TREE_GROUP; k += LANES) {
        Vector x[3];
        fetch(walk, points + k, LANES, x);
        for (int c = 0; c < 3; ++c) {
            Vector far = lanes_larger(walk->x[c][k / LANES] = x[c], -x[c]);
            for (int lane = 0; lane < LANES; ++lane)
                walk->half[c] = far[lane] > walk->half[c] ? far[lane] : walk->half[c];
        }
    }
    for (int c = 0; c < 3; ++c) walk->diagonal2 += 4 * walk->half[c] * walk->half[c];
    return images;
}

INLINE void offsets_to(const Walk *walk, int v, const Real *point, Vector d[3]) {
    UNROLLED for (int c = 0; c < 3; ++c) d[c] = point[c] - walk->x[c][v];
}

static void add_to_total(Walk *walk, int v, const Vector force[4]) {
    for (int c = 0; c < 4; ++c)
        for (int lane = 0; lane < LANES; ++lane) walk->total[c][v * LANES + lane] += force[c][lane];
}

/* The group's own bodies are left out of the leaves. Each is taken to be out of its own reach. */
static void feel_group(Walk *walk) {
    for (int v = 0; v < VECTORS; ++v) {
        Vector force[4] = {0}, d[3], numbers = lane_numbers() + (Real)(v * LANES);
        for (int k = 0; k < walk->size; ++k) {
            const Real *mass = point_at(walk, walk->places[k]) + CELL_MASS;
            if (*mass == 0) continue;
            UNROLLED for (int c = 0; c < 3; ++c) d[c] = walk->x[c][k / LANES][k % LANES] - walk->x[c][v];
            d[0] += keep_where(numbers == (Real)k, splat(2));
            add_short_body(force, d, lanes_larger(walk->size2[v], splat(walk->sizes2[tree_class_of(mass)])),
                           walk->spline, splat(*mass), true);
        }
        add_to_total(walk, v, force);
    }
}

INLINE void feel_part(const Walk *walk, int v, Vector force[4], bool soft, bool spline, bool with_potential) {
    const List *cells = &walk->cells, *bodies = &walk->bodies;
    Vector d[3], cell[CELL_REALS], own = walk->size2[v];
    for (int k = soft ? 0 : cells->hard; k < (soft ? cells->soft : LIST_LIMIT); ++k) {
        const Real *source = cells->sources[k];
        offsets_to(walk, v, source, d);
        UNROLLED for (int c = CELL_MASS; c < CELL_REALS; ++c) cell[c] = splat(source[c]);
        add_short_cell(force, d, soft ? lanes_larger(own, cell[CELL_REACH]) : splat(0), spline, cell,
                       with_potential);
    }
    for (int k = soft ? 0 : bodies->hard; k < (soft ? bodies->soft : LIST_LIMIT); ++k) {
        const Real *source = bodies->sources[k];
        offsets_to(walk, v, source, d);
        add_short_body(force, d, soft ? lanes_larger(own, splat(source[BODY_SIZE])) : splat(0), spline,
                       splat(source[CELL_MASS]), with_potential);
    }
}

INLINE void feel_lists(Walk *walk, bool with_potential) {
    for (int v = 0; v < VECTORS; ++v) {
        Vector force[4] = {0};
        if (walk->spline)
            feel_part(walk, v, force, true, true, with_potential);
        else
            feel_part(walk, v, force, true, false, with_potential);
        feel_part(walk, v, force, false, false, with_potential);
        add_to_total(walk, v, (Vector[]){force[0], force[1], force[2], force[3]});
    }
}

static int64_t length_of(const List *list) {
    return list->soft + LIST_LIMIT - list->hard;
}

static void empty_lists(Walk *walk) {
    if (walk->problem->with_potential)
        feel_lists(walk, true);
    else
        feel_lists(walk, false);
    walk->cost += CELL_COST * length_of(&walk->cells) + BODY_COST * length_of(&walk->bodies);
    walk->cells.soft = walk->bodies.soft = 0;
    walk->cells.hard = walk->bodies.hard = LIST_LIMIT;
}

/* Where to write a source. It stays on the list only if it is `felt`, which spares a branch. */
INLINE Real *list_add(const Walk *walk, List *list, bool felt, Real gap2, Real size2) {
    bool soft = !walk->spline | (gap2 < walk->most2) | (gap2 < size2);
    Real *source = list->sources[soft ? list->soft : list->hard - 1];
    list->soft += felt & soft;
    list->hard -= felt & !soft;
    return source;
}

static void list_waiting_bodies(Walk *walk) {
    for (int done = 0; done < walk->waiting_count; done += LANES) {
        int count = (int)smaller(walk->waiting_count - done, LANES);
        Vector x[3], gap2 = fetch(walk, walk->waiting + done, count, x);
        for (int lane = 0; lane < count; ++lane) {
            const Real *mass = walk->waiting[done + lane] + CELL_MASS,
                       size2 = walk->sizes2[tree_class_of(mass)];
            Real *source = list_add(walk, &walk->bodies, isnan(*mass) | ((*mass != 0) & (gap2[lane] < 1)),
                                    gap2[lane], size2);
            UNROLLED for (int c = 0; c < 3; ++c) source[c] = x[c][lane];
            source[CELL_MASS] = *mass, source[BODY_SIZE] = size2;
        }
        if (length_of(&walk->bodies) > LIST_LIMIT - LANES) empty_lists(walk);
    }
    walk->waiting_count = 0;
}

static bool is_member(const Walk *walk, int64_t place) {
    const uint32_t *active = walk->problem->active;
    return place >= walk->places[0] && place <= walk->places[TREE_GROUP - 1] &&
           (!active || active[place / TREE_GROUP] >> place % TREE_GROUP & 1);
}

static void open_leaf(Walk *walk, TreeLink link) {
    bool shares = walk->at_home && link.first <= walk->places[TREE_GROUP - 1] &&
                  link.first + link.count > walk->places[0];
    for (int64_t place = link.first; place < link.first + link.count; ++place) {
        if (shares && is_member(walk, place)) continue;
        walk->waiting[walk->waiting_count++] = point_at(walk, place);
        if (walk->waiting_count == LIST_LIMIT) list_waiting_bodies(walk);
    }
}

static bool is_near_a_body(const Walk *walk, const Real *cell, Real radius2) {
    Vector near = {0}, d[3];
    for (int v = 0; v < VECTORS; ++v) {
        offsets_to(walk, v, cell, d);
        near += keep_where(dot_product(d, d) <= radius2, splat(1));
    }
    return lane_sum(near) > 0;
}

/* Replaces the last few cells on the stack by the children of those that it opens. Returns the new depth. */
static int take_turn(Walk *walk, const Real **stack, int depth) {
    const TreeProblem *problem = walk->problem;
    const Real *cells[LANES];
    int count = (int)smaller(depth, LANES);
    Vector reach = {0}, spread2 = {0}, x[3];
    depth -= count;
    for (int lane = 0; lane < count; ++lane) {
        TreeLink link = ((const Cell *)(cells[lane] = stack[depth + lane]))->link;
        reach[lane] = cells[lane][CELL_REACH];
        spread2[lane] = walk->sizes2[link.high] - walk->sizes2[link.low];
    }
    Vector gap2 = fetch(walk, cells, count, x),
           radius2 =
               short_opening2(reach, lanes_larger(reach * reach, tree_mixed_part(walk->spline) * spread2),
                              splat((Real)(1 / (problem->theta * problem->theta))));
    for (int lane = 0; lane < count; ++lane) {
        const Cell *cell = (const Cell *)cells[lane];
        Real centre[3] = {x[0][lane], x[1][lane], x[2][lane]};
        if (!(cell->values[CELL_MASS] > 0)) continue;
        if (gap2[lane] <= radius2[lane] && (SPARSE_RATIO * SPARSE_RATIO * radius2[lane] >= walk->diagonal2 ||
                                            is_near_a_body(walk, centre, radius2[lane]))) {
            for (int k = 0; k < cell->link.children; ++k)
                stack[depth++] = ((const Cell *)problem->cells)[cell->link.child + k].values;
            if (!cell->link.children) open_leaf(walk, cell->link);
        } else if (gap2[lane] < 1) {
            Real size2 = walk->sizes2[cell->link.low] +
                         (Real)cell->link.share * ((Real)1 / WHOLE_SHARE) * spread2[lane],
                 *source = list_add(walk, &walk->cells, true, gap2[lane], size2);
            memcpy(source, cell->values, sizeof cell->values);
            memcpy(source, centre, sizeof centre);
            source[CELL_REACH] = size2;
        }
    }
    if (length_of(&walk->cells) > LIST_LIMIT - LANES) empty_lists(walk);
    return depth;
}

static void walk_image(Walk *walk, int image) {
    const TreeProblem *problem = walk->problem;
    const Real *stack[8 * LANES * (TREE_DEPTH + 1)];
    walk->at_home = image == OWN_IMAGE;
    for (int c = 0; c < 3; ++c)
        walk->origin[c] =
            REAL_BITS == 32
                ? (Place)((int64_t)walk->centre[c] - image_shift(image, c) * (INT64_C(1) << BOX_BITS))
                : (Place)(walk->centre[c] - image_shift(image, c) * problem->period);
    stack[0] = (const Real *)tree_cell(problem, problem->root);
    for (int depth = 1; depth;) depth = take_turn(walk, stack, depth);
    list_waiting_bodies(walk);
}

/* Its lists are too long to clear for each group. */
static uint64_t walk_group(const TreeProblem *problem, int64_t group) {
    Walk walk;
    if (!(walk.size = tree_group_size(problem, group))) return GRAVITY_NO_FAULT;
    walk.problem = problem;
    walk.spline = problem->softening.kernel == KERNEL_SPLINE;
    walk.unit = REAL_BITS == 32 ? (Real)(problem->period / (1 << BOX_BITS)) : 1;
    walk.cost = walk.waiting_count = walk.cells.soft = walk.bodies.soft = 0;
    walk.cells.hard = walk.bodies.hard = LIST_LIMIT;
    walk.half[0] = walk.half[1] = walk.half[2] = walk.diagonal2 = walk.most2 = 0;
    memset(walk.total, 0, sizeof walk.total);
    uint32_t images = bound_group(&walk, group);
    feel_group(&walk);
    for (; images; images &= images - 1) walk_image(&walk, __builtin_ctz(images));
    empty_lists(&walk);
    return store_group(problem, group, walk.places, walk.total, walk.cost);
}

void AT_PRECISION(tree_walk_in_box)(Stream *stream, const TreeProblem *problem) {
    walk_groups(stream, problem, walk_group);
}

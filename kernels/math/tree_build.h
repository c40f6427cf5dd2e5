/* Building the tree of api/tree.h, a body or a cell at a time. Cells are numbered as threads come by, but
 * nothing that is summed depends on their numbers. */
#pragma once
#include "math/curve.h"
#include "math/levels.h"
#include "math/tree.h"

FORMULA void tree_pack_one(const TreeBuild *work, int64_t place) {
    const TreeProblem *tree = &work->tree;
    double body[4] = {NAN, NAN, NAN, tree->period > 0 ? NAN : 1};
    int which = 0;
    if (place < tree->bodies.count) {
        int64_t i = tree->list.order[place];
        for (int c = 0; c < 3; ++c)
            body[c] = tree->period > 0 ? tree->bodies.position[3 * i + c] * (tree->period / tree->frame.box)
                                       : curve_coordinate(&tree->frame, tree->bodies.position + 3 * i, c);
        body[3] = tree->bodies.mass[i] * power_of_two(tree->mass_shift);
        which = softening_class(&tree->softening, tree->bodies.type, i);
    } else if (!work->kept) {
        int32_t before = work->ghosts[0] >= 0, after = work->ghosts[1] >= 0;
        TreeLink root = {-before, before + (int32_t)place + after, 0, 0, 0, 0, 0, 0};
        *tree_link(tree, 0) = root;
        for (int level = 0; level < TREE_DEPTH + 2; ++level) work->level_cells[level] = level == 0;
    }
    for (int c = 0; c < 3; ++c) tree_set_coordinate(tree, tree_body(tree, place), c, body[c]);
    tree_set_mass(tree, place, body[3], which);
}

FORMULA void tree_mark_one(const TreeBuild *work, int64_t word) {
    const TreeProblem *tree = &work->tree;
    uint32_t bits = 0;
    for (int k = 0; k < TREE_GROUP; ++k) {
        int64_t place = word * TREE_GROUP + k;
        bits |=
            (uint32_t)(place < tree->bodies.count && body_is_active(&tree->bodies, tree->list.order[place]))
            << k;
    }
    tree->active[word] = bits;
}

/* Ghosts have the places −1 and `count`. */
FORMULA int64_t tree_key_at(const TreeBuild *work, int64_t place) {
    int64_t count = work->tree.bodies.count, key = work->tree.list.keys[larger(smaller(place, count - 1), 0)];
    return place < 0 ? work->ghosts[0] : place < count ? key : work->ghosts[1];
}
FORMULA int64_t tree_block_of(const TreeBuild *work, int64_t place) {
    return work->first_block + (place + CURVE_BLOCK) / CURVE_BLOCK - 1;
}
FORMULA int64_t tree_number_at(const TreeBuild *work, int64_t place, bool by_key) {
    return by_key ? tree_key_at(work, place) : tree_block_of(work, place);
}
FORMULA bool tree_has_ghost(const TreeBuild *work, TreeLink link) {
    return link.first < 0 || link.first + link.count > work->tree.bodies.count;
}

/* Where the first octal digit in which two numbers differ lies. */
FORMULA int first_differing_digit(int64_t a, int64_t b) {
    int shift = 0;
    while ((a ^ b) >> shift > 7) shift += 3;
    return shift;
}

/* None, if they do not all fit. */
FORMULA Slice tree_level(const TreeBuild *work) {
    Slice cells = {0, work->level_cells[work->level]};
    for (int above = 0; above < work->level; ++above) cells.first += work->level_cells[above];
    if (cells.first + cells.count > work->capacity) cells.count = 0;
    return cells;
}

SHARED_FORMULA void tree_split_one(const TreeBuild *work, Slice level, int64_t cell) {
    TreeLink link = *tree_link(&work->tree, cell);
    int32_t end = link.first + link.count, bounds[9], children = 0;
    bool by_key = tree_key_at(work, link.first) != tree_key_at(work, end - 1);
    if (tree_block_of(work, link.first) == tree_block_of(work, end - 1) &&
        (link.count <= TREE_LEAF || !by_key))
        return;
    int shift = first_differing_digit(tree_number_at(work, link.first, by_key),
                                      tree_number_at(work, end - 1, by_key));
    /* Seven searches in step, so that their loads overlap. Each ends at the first place of its digit or
     * above. */
    for (int digit = 0; digit < 8; ++digit) bounds[digit] = link.first;
    for (int32_t left = link.count; left; left /= 2)
        for (int digit = 1; digit < 8; ++digit)
            if ((tree_number_at(work, bounds[digit] + left / 2, by_key) >> shift & 7) < digit)
                bounds[digit] += left - left / 2;
    bounds[8] = end;
    for (int digit = 0; digit < 8; ++digit) children += bounds[digit] < bounds[digit + 1];
    int64_t first = level.first + level.count + atomic_add32(&work->level_cells[work->level + 1], children);
    link.child = (int32_t)first;
    link.children = children;
    *tree_link(&work->tree, cell) = link;
    for (int digit = 0; digit < 8; ++digit) {
        TreeLink child = {bounds[digit], bounds[digit + 1] - bounds[digit], 0, 0, 0, 0, 0, 0};
        if (child.count && first < work->capacity) *tree_link(&work->tree, first++) = child;
    }
}

FORMULA void tree_sum_classes(const TreeProblem *tree, TreeLink *link, const char *first, const char *end,
                              int64_t width, double inverse) {
    int low = SOFTENING_CLASSES - 1, high = 0;
    double mean = 0;
    for (const char *part = first; part < end; part += width) {
        double share = real_at(tree->precision, part, CELL_MASS) * inverse;
        if (!(share > 0)) continue;
        TreeLink below = *link;
        if (link->children)
            below = *((const TreeLink *)(part + width) - 1);
        else
            below.low = below.high = tree_class_of(part + CELL_MASS * real_bytes(tree->precision));
        low = (int)smaller(low, below.low);
        high = (int)larger(high, below.high);
        mean += share * tree_mean_size2(tree, below);
    }
    link->low = smaller(low, high);
    link->high = high;
    double span = tree->sizes2[high] - tree->sizes2[link->low];
    link->share =
        span > 0 ? (int)(fmin(fmax((mean - tree->sizes2[low]) / span, 0.0), 1.0) * WHOLE_SHARE + 0.5) : 0;
}

/* A cell's parts are its children or, in a leaf, its bodies, which are cells with no extent. */
FORMULA void tree_sum_cell(const TreeProblem *tree, int64_t cell) {
    Precision precision = tree->precision;
    TreeLink link = *tree_link(tree, cell);
    int64_t width = link.children ? tree_cell_bytes(precision) : tree_body_bytes(precision);
    const char *first = link.children ? tree_cell(tree, link.child) : tree_body(tree, link.first),
               *end = first + width * (link.children ? (int)link.children : link.count);
    double sums[CELL_REALS] = {0};
    for (const char *part = first; part < end; part += width) {
        double mass = real_at(precision, part, CELL_MASS);
        for (int c = 0; c < 3; ++c) sums[c] += mass * tree_coordinate(tree, part, c);
        sums[CELL_MASS] += mass;
    }
    double inverse = sums[CELL_MASS] > 0 ? 1 / sums[CELL_MASS] : 0;
    for (int c = 0; c < 3; ++c) sums[c] *= inverse;
    if (tree->softening.classes > 1) {
        tree_sum_classes(tree, &link, first, end, width, inverse);
        *tree_link(tree, cell) = link;
    }
    for (const char *part = first; part < end; part += width) {
        double share = real_at(precision, part, CELL_MASS) * inverse, d[3];
        if (!(share > 0)) continue;
        for (int c = 0; c < 3; ++c) d[c] = tree_coordinate(tree, part, c) - sums[c];
        double products[6] = {d[0] * d[0], d[1] * d[1], d[2] * d[2], d[0] * d[1], d[0] * d[2], d[1] * d[2]};
        for (int k = 0; k < 6; ++k)
            sums[CELL_XX + k] +=
                share * (3 * products[k] + (link.children ? real_at(precision, part, CELL_XX + k) : 0));
        sums[CELL_REACH] =
            fmax(sums[CELL_REACH], sqrt(products[0] + products[1] + products[2]) +
                                       (link.children ? real_at(precision, part, CELL_REACH) : 0));
    }
    sums[CELL_TRACE] = (sums[CELL_XX] + sums[CELL_YY] + sums[CELL_ZZ]) / 2;
    /* Rounding must not let a body seem to lie outside its own cell. */
    sums[CELL_REACH] += tree->period > 0
                            ? tree_box_rounding(tree)
                            : (precision == F32 ? 0x1p-21 : 0x1p-50) *
                                  (sums[CELL_REACH] + fabs(sums[0]) + fabs(sums[1]) + fabs(sums[2]));
    for (int c = 0; c < 3; ++c) tree_set_coordinate(tree, tree_cell(tree, cell), c, sums[c]);
    for (int k = CELL_MASS; k < CELL_REALS; ++k) set_real(precision, tree_cell(tree, cell), k, sums[k]);
}

FORMULA void tree_sum_one(const TreeBuild *work, int64_t k) {
    if (!tree_has_ghost(work, *tree_link(&work->tree, work->first + k)))
        tree_sum_cell(&work->tree, work->first + k);
}

FORMULA void tree_branches_one(const TreeBuild *work, int64_t item) {
    int64_t bytes = tree_cell_bytes(work->tree.precision);
    int32_t stack[7 * TREE_DEPTH + 1] = {(int32_t)item}, count = 0;
    for (int depth = 1; depth;) {
        int32_t cell = stack[--depth];
        TreeLink link = *tree_link(&work->tree, cell);
        if (tree_has_ghost(work, link)) {
            for (int k = link.children; k--;) stack[depth++] = link.child + k;
            continue;
        }
        TreeBranch branch = {tree_key_at(work, link.first), tree_block_of(work, link.first)};
        tree_copy((char *)work->branch_cells + count * bytes, tree_cell(&work->tree, cell), bytes);
        work->branches[count++] = branch;
    }
    work->level_cells[TREE_DEPTH + 1] = count;
}

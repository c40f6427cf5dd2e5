/* Finding and fetching the other ranks' cells that a rank's groups open, an item of api/tree.h at a time. */
#pragma once
#include "math/scalar_law.h"
#include "math/short_range.h"
#include "math/tree.h"

FORMULA Slice box_children(const TreeImport *work, int level, int64_t box) {
    Slice children = {8 * box, smaller(8, work->level_first[level] - work->level_first[level - 1] - 8 * box)};
    return children;
}

FORMULA void tree_bound_one(const TreeImport *work, int64_t k) {
    const TreeProblem *tree = &work->tree;
    TreeBox box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};
    Slice parts = {0, work->level ? 0 : tree_group_size(tree, k)};
    if (work->level) parts = box_children(work, work->level, k);
    const TreeBox *below = work->boxes + work->level_first[work->level ? work->level - 1 : 0];
    for (int64_t part = parts.first; part < parts.first + parts.count; ++part)
        for (int64_t c = 0, place = work->level ? 0 : tree_member(tree, k, (int)part); c < 3; ++c) {
            double low = work->level ? below[part].low[c]
                                     : tree_coordinate(tree, tree_body(tree, place), (int)c),
                   high = work->level ? below[part].high[c] : low;
            box.low[c] = low < box.low[c] ? low : box.low[c];
            box.high[c] = high > box.high[c] ? high : box.high[c];
        }
    work->boxes[work->level_first[work->level] + k] = box;
}

/* The walk opens a cell for whatever is within this sphere. It is a little larger than the walk's own, in
 * whichever way a device rounds. */
typedef struct {
    double centre[3], radius2;
} Opening;

FORMULA Opening tree_opening(const TreeProblem *tree, const void *cell, TreeLink link) {
    Opening sphere;
    for (int c = 0; c < 3; ++c) sphere.centre[c] = tree_coordinate(tree, cell, c);
    double reach = real_at(tree->precision, cell, CELL_REACH),
           least = tree->precision == F32 ? 0x1p-120 : 0x1p-1000, theta2 = tree->theta * tree->theta;
    double reach2 =
        fmax(reach * reach, tree_mixed_reach2(tree, link, tree->softening.kernel == KERNEL_SPLINE));
    sphere.radius2 = theta2 > least ? (reach2 * 1.0001 + least) / theta2 : INFINITY;
    if (tree->period > 0) {
        double radius =
            sqrt(short_opening2(reach, reach2, 1 / theta2)) * 1.0001 + 2 * tree_box_rounding(tree);
        sphere.radius2 = radius * radius;
    }
    return sphere;
}

FORMULA bool box_is_clear(const TreeBox *box, const Opening *sphere) {
    double gap2 = 0;
    for (int c = 0; c < 3; ++c) {
        double x = sphere->centre[c], inside = x < box->low[c] ? box->low[c] : x,
               gap = x - (inside > box->high[c] ? box->high[c] : inside);
        gap2 += gap * gap;
    }
    return gap2 > sphere->radius2 || box->low[0] > box->high[0];
}

FORMULA double box_diagonal2(const TreeBox *box) {
    double sum = 0;
    for (int c = 0; c < 3; ++c) sum += (box->high[c] - box->low[c]) * (box->high[c] - box->low[c]);
    return sum;
}

/* For a group whose box is not clear of the sphere. */
FORMULA bool group_opens(const TreeImport *work, int64_t group, const Opening *sphere) {
    const TreeProblem *tree = &work->tree;
    if (!(SPARSE_RATIO * SPARSE_RATIO * sphere->radius2 < box_diagonal2(work->boxes + group))) return true;
    for (int k = 0, size = tree_group_size(tree, group); k < size; ++k) {
        int64_t place = tree_member(tree, group, k);
        TreeBox point = {{0}, {0}, 0};
        for (int c = 0; c < 3; ++c)
            point.low[c] = point.high[c] = tree_coordinate(tree, tree_body(tree, place), c);
        if (!box_is_clear(&point, sphere)) return true;
    }
    return false;
}

/* A bit for each child of a box that is not clear of the sphere. They are tested together, so that a GPU
 * waits for memory once. */
FORMULA unsigned children_within(const TreeImport *work, int level, int64_t box, const Opening *sphere) {
    Slice children = box_children(work, level, box);
    const TreeBox *first = work->boxes + work->level_first[level - 1] + children.first;
    unsigned within = 0;
    for (int k = 0; k < 8; ++k)
        within |= (unsigned)!box_is_clear(first + smaller(k, children.count - 1), sphere) << k;
    return within & ((1U << children.count) - 1);
}

/* Whether any group opens the cell. Every one that does is left below a box that waits. A box that is small
 * beside the sphere is taken to open it, and once one has, larger boxes wait whole. So a large cell costs no
 * more than a small one. */
FORMULA bool tree_is_opened(const TreeImport *work, const Opening *sphere) {
    bool opened = false;
    unsigned left[BOX_LEVELS] = {0}; /* of the children of the box that is being searched, by their level */
    int level = work->top_level - 1;
    left[level] = children_within(work, level + 1, 0, sphere);
    for (int64_t parent = 0; level < work->top_level;) {
        if (!left[level]) {
            ++level, parent /= 8;
            continue;
        }
        int64_t k = 8 * parent;
        while (!(left[level] >> k % 8 & 1)) ++k;
        left[level] &= left[level] - 1;
        TreeBox *box = work->boxes + work->level_first[level] + k;
        if (!level) {
            if (!group_opens(work, k, sphere)) continue;
            opened = true, left[0] = 0;
            work->boxes[work->level_first[1] + parent].waits = work->round;
        } else if ((opened && (level <= 2 || box->waits == work->round)) ||
                   box_diagonal2(box) < (opened ? 16 : 0.25) * sphere->radius2) {
            opened = true;
            box->waits = work->round;
        } else {
            left[level - 1] = children_within(work, level, k, sphere);
            --level, parent = k;
        }
    }
    return opened;
}

/* The same for any of its images. */
FORMULA bool tree_is_wanted(const TreeImport *work, const Opening *sphere) {
    if (!(work->tree.period > 0)) return tree_is_opened(work, sphere);
    bool opened = false;
    TreeBox all = work->boxes[work->level_first[work->top_level]];
    for (int image = 0; image < BOX_IMAGES; ++image) {
        Opening moved = *sphere;
        for (int c = 0; c < 3; ++c) moved.centre[c] += image_shift(image, c) * work->tree.period;
        if (!box_is_clear(&all, &moved)) opened |= tree_is_opened(work, &moved);
    }
    return opened;
}

FORMULA int link_kind(TreeLink link) {
    return link.children ? ITEM_CELL : ITEM_BODY;
}
FORMULA int32_t link_items(TreeLink link) {
    return link.children ? (int32_t)link.children : link.count;
}

SHARED_FORMULA void tree_want_one(const TreeImport *work, int64_t k) {
    const TreeProblem *tree = &work->tree;
    const char *cell = tree_cell(tree, work->first + k);
    TreeLink *link = tree_link(tree, work->first + k);
    if (!link->holder) return;
    Opening sphere = tree_opening(tree, cell, *link);
    if (real_at(tree->precision, cell, CELL_MASS) > 0 && tree_is_wanted(work, &sphere)) {
        TreePeer *peer = work->peers + link->holder - 1;
        atomic_add32(&peer->counts[ITEM_REQUEST], 1);
        atomic_add32(&peer->counts[link_kind(*link)], link_items(*link));
    } else {
        link->first = (int32_t)tree->bodies.count;
        link->count = 1;
        link->children = link->holder = 0;
    }
}

SHARED_FORMULA void tree_ask_one(const TreeImport *work, int64_t k) {
    TreeLink *link = tree_link(&work->tree, work->first + k);
    if (!link->holder) return;
    TreePeer *peer = work->peers + link->holder - 1;
    int kind = link_kind(*link);
    int32_t *first = link->children ? &link->child : &link->first;
    TreeRequest request = {*first, link_items(*link), atomic_add32(&peer->counts[kind], link_items(*link)),
                           (uint32_t)kind, (uint32_t)work->rank};
    work->requests[peer->firsts[ITEM_REQUEST] + atomic_add32(&peer->counts[ITEM_REQUEST], 1)] = request;
    *first = peer->firsts[kind] + request.offset;
    link->holder = 0;
}

FORMULA void tree_serve_one(const TreeImport *work, int64_t k) {
    const TreeProblem *tree = &work->tree;
    TreeRequest request = ((const TreeRequest *)work->served[ITEM_REQUEST])[k];
    bool cells = request.kind == ITEM_CELL;
    int64_t bytes = cells ? tree_cell_bytes(tree->precision) : tree_body_bytes(tree->precision);
    char *to = (char *)work->served[request.kind] +
               (work->peers[request.sender].served[request.kind] + request.offset) * bytes;
    tree_copy(to, cells ? tree_cell(tree, request.first) : tree_body(tree, request.first),
              request.count * bytes);
    for (int j = 1; cells && j <= request.count; ++j)
        ((TreeLink *)(to + j * bytes) - 1)->holder = work->rank + 1;
}

SHARED_FORMULA void tree_choose_one(const TreeImport *work, int64_t block) {
    const TreeProblem *tree = &work->tree;
    if (tree->chosen[block] || *(volatile int32_t *)tree->queued >= tree->blocks) return;
    for (int64_t level = 1, k = block; level <= work->top_level; ++level, k /= 8)
        if (work->boxes[work->level_first[level] + k].waits == work->round) return;
    int32_t slot = atomic_add32(tree->queued, 1);
    if (slot >= tree->blocks) return;
    tree->queue[slot] = (int32_t)block;
    tree->chosen[block] = 1;
}

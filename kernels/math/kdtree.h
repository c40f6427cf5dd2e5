/* The formulas of api/kdtree.h. */
#pragma once
#include "api/kdtree.h"
#include "math/router.h"

FORMULA int64_t marks_slot(Marks marks, int64_t item) {
    if (!marks.bits) return item - marks.first;
    uint32_t lower = marks.bits[item >> 5] & ((UINT32_C(1) << (item & 31)) - 1);
#ifdef __CUDA_ARCH__
    return marks.before[item >> 5] + __popc(lower);
#else
    return marks.before[item >> 5] + __builtin_popcount(lower);
#endif
}

SHARED_FORMULA void marks_set(Marks marks, int64_t first, int64_t count) {
    for (int64_t end = first + count; first < end; first = (first | 31) + 1) {
        int64_t length = smaller(end - first, 32 - (first & 31));
        atomic_set_bits(marks.bits + (first >> 5), (uint32_t)(((UINT64_C(1) << length) - 1) << (first & 31)));
    }
}

/* Whole numbers in the order of the reals. */
FORMULA int64_t kd_encode(double value) {
    int64_t bits = (int64_t)bits_of(value);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}
FORMULA double kd_decode(int64_t code) {
    double value;
    code = code < 0 ? code ^ INT64_MAX : code;
    memcpy(&value, &code, sizeof value);
    return value;
}

FORMULA double squared_distance(int dimensions, const double *a, const double *b) {
    double sum = 0;
    for (int axis = 0; axis < dimensions; ++axis) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    return sum;
}

FORMULA const double *kd_box(const KdView *tree, int64_t node) {
    return tree->boxes + 2 * node * tree->dimensions;
}

/* Bounds on the squared distance of any of a node's points, as that is rounded. */
FORMULA double kd_nearest(const KdView *tree, int64_t node, const double *point) {
    const double *ends = kd_box(tree, node);
    double sum = 0;
    for (int axis = 0; axis < tree->dimensions; ++axis, ends += 2) {
        double below = ends[0] - point[axis], above = point[axis] - ends[1];
        double gap = below > above ? below : above;
        sum += gap > 0 ? gap * gap : 0;
    }
    return sum;
}
FORMULA double kd_farthest(const KdView *tree, int64_t node, const double *point) {
    const double *ends = kd_box(tree, node);
    double sum = 0;
    for (int axis = 0; axis < tree->dimensions; ++axis, ends += 2) {
        double gap = fmax(point[axis] - ends[0], ends[1] - point[axis]);
        sum += gap * gap;
    }
    return sum;
}

FORMULA int32_t kd_second(const KdNode *nodes, int32_t node) {
    return nodes[node + 1].end;
}

/* The leaf on whose side of every plane a point is, and the one that has a place. */
FORMULA int32_t kd_leaf_at(const KdView *tree, const double *point) {
    int32_t node = 0;
    for (int axis = 0; (axis = tree->nodes[node].axis) != KD_NO_AXIS;)
        node = axis < tree->dimensions && point[axis] >= tree->nodes[node].plane
                   ? kd_second(tree->nodes, node)
                   : node + 1;
    return node;
}
FORMULA int32_t kd_leaf_of(const KdNode *nodes, int64_t place) {
    int32_t node = 0;
    while (nodes[node].axis != KD_NO_AXIS)
        node = place < nodes[node + 1].first + nodes[node + 1].count ? node + 1 : kd_second(nodes, node);
    return node;
}

SHARED_FORMULA void kd_split_one(const KdSplit *work, int64_t k) {
    if (work->nodes[k] < 0) return;
    const KdStep step = work->steps[work->nodes[k]];
    work->nodes[k] = ~step.next;
    if (step.axis == KD_NO_AXIS) return;
    const double *point = work->points + k * work->width;
    double row = (double)(work->first_row + k);
    int64_t child = step.next + ((step.axis < work->dimensions ? point[step.axis] : row) >= step.plane);
    work->nodes[k] = (int32_t)child;
    atomic_add(work->counts + child, 1);
    int64_t *ends = work->ends + 2 * child * (work->dimensions + 1);
    for (int axis = 0; axis <= work->dimensions; ++axis, ends += 2) {
        double coordinate = axis < work->dimensions ? point[axis] : row;
        raise_to(ends, kd_encode(-coordinate));
        raise_to(ends + 1, kd_encode(coordinate));
    }
}

/* Some of a leaf's points, and the plane that halves their box. */
typedef struct {
    uint8_t *rows;
    int count, axis;
    double plane;
} KdPart;

/* Moves the point nearest the middle to the front, and finds the plane. */
FORMULA void kd_centre_part(const KdTurns *work, const double *points, KdPart *part) {
    double distances[KD_LEAF], widest = -1;
    for (int k = 0; k < part->count; ++k) distances[k] = 0;
    for (int axis = 0; axis < work->dimensions; ++axis) {
        double low = INFINITY, high = -INFINITY;
        for (int k = 0; k < part->count; ++k) {
            double x = points[part->rows[k] * work->width + axis];
            low = x < low ? x : low;
            high = x > high ? x : high;
        }
        for (int k = 0; k < part->count; ++k) {
            double offset = points[part->rows[k] * work->width + axis] - (low / 2 + high / 2);
            distances[k] += offset * offset;
        }
        if (high - low <= widest) continue;
        widest = high - low;
        part->axis = axis;
        part->plane = low / 2 + high / 2;
    }
    int best = 0;
    for (int k = 1; k < part->count; ++k) best = distances[k] < distances[best] ? k : best;
    uint8_t row = part->rows[best];
    part->rows[best] = part->rows[0];
    part->rows[0] = row;
}

/* It goes on splitting the leaf, and each part gives up the point nearest its middle. */
SHARED_FORMULA void kd_turns_one(const KdTurns *work, int64_t number) {
    KdNode *node = work->nodes + number;
    if (node->axis != KD_NO_AXIS) return;
    const double *points = work->points + (node->first - work->first) * work->width;
    uint8_t rows[KD_LEAF] = {0}, counts[KD_LEAF] = {0}; /* the second is of the part that starts there */
    double nearest[KD_LEAF];
    for (int k = 0; k < node->count; ++k) rows[k] = (uint8_t)k, nearest[k] = INFINITY;
    counts[0] = (uint8_t)node->count;
    for (int at = 0; at < node->count; ++at) {
        KdPart part = {rows + at, counts[at], 0, 0};
        kd_centre_part(work, points, &part);
        int row = rows[at], below = at + 1, end = at + part.count;
        int64_t turn = at ? INT32_MAX - (int64_t)(bits_of(nearest[row]) >> 33) : node->turn;
        work->keys[node->first - work->first + row] = turn << 32 | (node->first + row);
        for (int k = at + 1; k < end; ++k) {
            uint8_t other = rows[k];
            const double *point = points + (int64_t)other * work->width;
            double distance = squared_distance(work->dimensions, point, points + (int64_t)row * work->width);
            if (distance < nearest[other]) nearest[other] = distance;
            if (point[part.axis] >= part.plane) continue;
            rows[k] = rows[below];
            rows[below++] = other;
        }
        if (at + 1 < below) counts[at + 1] = (uint8_t)(below - at - 1);
        if (below < end) counts[below] = (uint8_t)(end - below);
    }
    node->lead = rows[0];
}

SHARED_FORMULA void kd_deal_one(const KdDeal *work, int64_t k) {
    const double *query = work->queries + k * work->width;
    if (!work->router.cursor) {
        work->leaves[k] = kd_leaf_at(&work->tree, query);
        work->tickets[k] = (int32_t)atomic_add(work->tallies + work->leaves[k], 1);
        return;
    }
    double along = work->per_query * (double)(work->tallies[work->leaves[k]] + work->tickets[k]) +
                   work->per_place * work->tree.nodes[work->leaves[k]].first;
    int rank = 0;
    for (int last = work->router.ranks - 1; rank < last;)
        if (along < work->ends[(rank + last) / 2])
            last = (rank + last) / 2;
        else
            rank = (rank + last) / 2 + 1;
    int64_t bytes = work->width * (int64_t)sizeof *query;
    double *record = (double *)router_take(&work->router, rank, bytes);
    if (!record) return;
    for (int axis = 0; axis < work->width; ++axis) record[axis] = query[axis];
    work->tickets[k] = (int32_t)(((char *)record - work->router.outbox) / bytes);
}

SHARED_FORMULA void halo_mark_one(const HaloMark *work, int64_t k) {
    if (work->replaces)
        work->items[k] = (int32_t)marks_slot(work->marks, work->items[k]);
    else
        marks_set(work->marks, work->items[k], 1);
}

SHARED_FORMULA void halo_add_one(const HaloAdd *work, int64_t k) {
    for (int64_t word = 0; word < work->words; ++word)
        atomic_add(work->to + (int64_t)work->rows[k] * work->words + word,
                   work->from[k * work->words + word]);
}

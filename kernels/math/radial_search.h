/* The search for a query's nearest points. Both of its walks go outward from the query's own leaf, so what it
 * finds, and in which order, follows from the tree alone. */
#pragma once
#include "math/radial.h"

typedef struct {
    const RadialSearch *work;
    const double *point;
    int64_t place, key; /* of a query that is one of the points */
    bool leads_only;
    int32_t *set;
    double *distances; /* a heap, with the farthest on top */
    double bound;
} Seeker;

FORMULA void replace_farthest(Seeker *self, int32_t slot, double distance) {
    int at = 0, size = self->work->size;
    for (int child = 1; child < size; at = child, child = 2 * at + 1) {
        if (child + 1 < size && self->distances[child + 1] > self->distances[child]) ++child;
        if (self->distances[child] <= distance) break;
        self->set[at] = self->set[child];
        self->distances[at] = self->distances[child];
    }
    self->set[at] = slot;
    self->distances[at] = distance;
    self->bound = self->distances[0];
}

FORMULA void search_leaf(Seeker *self, const KdNode *leaf) {
    const RadialSearch *work = self->work;
    int64_t first = leaf->first + (self->leads_only ? leaf->lead : 0), slot = marks_slot(work->marks, first);
    for (int64_t k = 0; k < (self->leads_only ? 1 : leaf->count); ++k, ++slot) {
        if (work->rule == NEAR_EARLIER ? work->keys[slot] >= self->key : first + k == self->place) continue;
        double distance =
            squared_distance(work->centres.dimensions, self->point, centre_at(&work->centres, slot));
        if (distance < self->bound) replace_farthest(self, (int32_t)slot, distance);
    }
}

SHARED_FORMULA void search_branch(Seeker *self, int32_t node) {
    const KdView *tree = &self->work->tree;
    for (int32_t end = tree->nodes[node].end; node < end;) {
        const KdNode *visited = tree->nodes + node;
        bool passed = (self->leads_only && visited->turn >= self->key >> 32) ||
                      kd_nearest(tree, node, self->point) >= self->bound;
        node = passed ? visited->end : node + 1;
        if (passed || visited->axis != KD_NO_AXIS) continue;
        if (self->work->only_marks)
            marks_set(self->work->marks, visited->first, visited->count);
        else
            search_leaf(self, visited);
    }
}

/* The least node around a leaf that is sure to hold enough. Every lead is earlier than the other points. */
FORMULA int32_t search_enough(const RadialSearch *work, int32_t node) {
    const KdNode *nodes = work->tree.nodes;
    while (node && (work->rule == NEAR_EARLIER ? (nodes[node].end - node + 1) / 2 : nodes[node].count - 1) <
                       work->size)
        node = nodes[node].parent;
    return node;
}

FORMULA const double *search_query(const RadialSearch *work, int64_t query) {
    return work->queries + query * work->step * work->centres.width;
}

SHARED_FORMULA void radial_search_one(const RadialSearch *work, int64_t query) {
    const KdNode *nodes = work->tree.nodes;
    Seeker self = {work,
                   search_query(work, query),
                   work->rule == NEAR_ANY ? -1 : work->first + query * work->step,
                   work->rule == NEAR_EARLIER ? work->own_keys[query] : INT64_MAX,
                   false,
                   work->sets + query * work->pitch,
                   work->distances + query * work->pitch,
                   INFINITY};
    self.leads_only = self.key >> 32 < KD_LATER;
    int32_t node = self.place < 0 ? kd_leaf_at(&work->tree, self.point) : kd_leaf_of(nodes, self.place);
    if (work->only_marks && self.place >= 0) marks_set(work->marks, self.place, 1);
    if (work->only_marks && self.leads_only) return;
    if (work->only_marks)
        self.bound =
            nextafter(kd_farthest(&work->tree, search_enough(work, node), self.point), (double)INFINITY);
    for (int k = 0; k < work->size && !work->only_marks; ++k) self.set[k] = -1, self.distances[k] = INFINITY;
    for (search_branch(&self, node); node; node = nodes[node].parent) {
        int32_t parent = nodes[node].parent;
        search_branch(&self, node == parent + 1 ? kd_second(nodes, parent) : parent + 1);
    }
    for (int k = 0, found = 0; k < work->size && !work->only_marks; ++k) {
        int32_t slot = self.set[k];
        self.set[k] = -1;
        if (slot >= 0) self.set[found++] = slot;
    }
}

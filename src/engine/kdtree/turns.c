/* The order from coarse to fine. Among the leaves it is the maximin order of their middles (Guinness 2018):
 * each is the farthest from all before it. */
#include "engine/kdtree/kdtree.h"

static void find_middle(const KdView *tree, int64_t node, double *middle) {
    const double *ends = kd_box(tree, node);
    for (int axis = 0; axis < tree->dimensions; ++axis, ends += 2) middle[axis] = ends[0] / 2 + ends[1] / 2;
}

static void raise_changes(const KdNode *nodes, double *gaps, int32_t node) {
    while (node) {
        node = nodes[node].parent;
        double gap = fmax(gaps[node + 1], gaps[kd_second(nodes, node)]);
        if (gap == gaps[node]) return;
        gaps[node] = gap;
    }
}

/* A node's gap is the greatest squared distance from a leaf in it to those that are taken, or −1. */
static void take_leaf(const KdView *tree, double *gaps, int32_t taken) {
    double point[tree->dimensions], middle[tree->dimensions];
    find_middle(tree, taken, point);
    gaps[taken] = -1;
    raise_changes(tree->nodes, gaps, taken);
    for (int32_t node = 0; node < tree->nodes->end;) {
        bool passed = kd_nearest(tree, node, point) >= gaps[node];
        if (!passed && tree->nodes[node].axis == KD_NO_AXIS) {
            find_middle(tree, node, middle);
            gaps[node] = fmin(gaps[node], squared_distance(tree->dimensions, point, middle));
            raise_changes(tree->nodes, gaps, node);
        }
        node = passed ? tree->nodes[node].end : node + 1;
    }
}

Status kdtree_take_turns(KdTree *self, int width, const double *points, int64_t *keys) {
    Team *team = self->team;
    KdNode *nodes = self->nodes.host.memory;
    SCOPED_POOL pool = {0};
    double *gaps = NULL;
    TRY(POOL_ALLOCATE(&pool, gaps, nodes->end));
    for (int32_t node = 0; node < nodes->end; ++node) gaps[node] = INFINITY;
    for (int32_t turn = 1; gaps[0] >= 0; ++turn) {
        int32_t node = 0;
        for (;; node = gaps[node + 1] == gaps[node] ? node + 1 : kd_second(nodes, node)) {
            if (!nodes[node].turn) nodes[node].turn = turn;
            if (nodes[node].axis == KD_NO_AXIS) break;
        }
        take_leaf(&self->host, gaps, node);
    }
    TRY(PILE_PUBLISH(&self->nodes, team, self->view.nodes));
    Slice own = self->node_slices[team->comm->rank];
    KdTurns work = {.count = own.count,
                    .nodes = (KdNode *)self->view.nodes + own.first,
                    .dimensions = self->host.dimensions,
                    .width = width,
                    .first = self->own.first,
                    .points = points,
                    .keys = keys};
    LAUNCH(team->device, kd_turns, &work);
    TRY(team_gather(team, (KdNode *)self->view.nodes, sizeof *nodes, self->node_slices));
    return nodes == self->view.nodes ? OK
                                     : team_copy(team, nodes, self->view.nodes, nodes->end * sizeof *nodes);
}

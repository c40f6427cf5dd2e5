/* The cells of the points, which every rank knows, and their moments. */
#include "workloads/rbf/fast/fast.h"

Cube cube_at(const CubeFrame *frame, int level, const int32_t place[3]) {
    double side = ldexp(frame->side, -level);
    Cube cube = {.per_half = 2 / side};
    for (int axis = 0; axis < frame->dimensions; ++axis)
        cube.middle[axis] = frame->corner[axis] + (place[axis] + 0.5) * side;
    return cube;
}

/* NOLINTNEXTLINE(misc-no-recursion): there are at most LEVEL_LIMIT levels */
static Status add_cell(Fast *self, int32_t node, SourceCell cell) {
    const KdTree *tree = &self->cloud->tree;
    const KdNode *nodes = tree->host.nodes;
    int64_t number = self->sources.count;
    Cube cube = cube_at(&tree->frame, cell.level, cell.place);
    cell.first = nodes[node].first;
    cell.count = nodes[node].count;
    TRY(PILE_ADD(&self->sources, tree->team, &cell));
    bool splits = cell.count > tree->cell_limit && cell.level < tree->frame.levels;
    for (int32_t part = node; splits && part < nodes[node].end;) {
        const double *ends = kd_box(&tree->host, part);
        SourceCell child = {.level = cell.level + 1};
        bool whole = true;
        for (int axis = 0; axis < tree->frame.dimensions; ++axis, ends += 2) {
            whole &= (ends[0] >= cube.middle[axis]) == (ends[1] >= cube.middle[axis]);
            child.place[axis] = 2 * cell.place[axis] + (ends[0] >= cube.middle[axis]);
        }
        if (whole) TRY(add_cell(self, part, child));
        part = whole ? nodes[part].end : part + 1;
    }
    ((SourceCell *)self->sources.host.memory)[number].end = (int32_t)self->sources.count;
    return OK;
}

static Status add_parent(Ascent *ascent, Fast *fast, int32_t number) {
    const SourceCell *cells = fast->sources.host.memory;
    SourceParent parent = {number, {-1, -1, -1, -1, -1, -1, -1, -1}};
    for (int32_t child = number + 1; child < cells[number].end; child = cells[child].end) {
        int digit = 0;
        for (int axis = 0; axis < fast->translator.frame.dimensions; ++axis)
            digit = 2 * digit + (cells[child].place[axis] & 1);
        parent.children[digit] = child;
    }
    return PILE_ADD(&ascent->parents, fast->cloud->team, &parent);
}

Status ascent_list(Ascent *ascent, Fast *fast) {
    Team *team = fast->cloud->team;
    SourceCell *cells = fast->sources.host.memory;
    ascent->leaves.count = ascent->parents.count = 0;
    for (int k = 0; k < LEVEL_LIMIT; ascent->level_ends[k++] = ascent->parents.count)
        for (int32_t number = 0, level = LEVEL_LIMIT - 1 - k; number < fast->sources.count;) {
            SourceCell *cell = cells + number;
            if (cell->listed && cell->level == level && cell->end > number + 1)
                TRY(add_parent(ascent, fast, number));
            number = cell->level < level ? number + 1 : cell->end;
        }
    for (int32_t number = 0; number < fast->sources.count; cells[number++].listed = false) {
        const SourceCell *cell = cells + number;
        if (!cell->listed || cell->end > number + 1) continue;
        SourceLeaf leaf = {cube_at(&fast->translator.frame, cell->level, cell->place), number, cell->first,
                           cell->count};
        TRY(PILE_ADD(&ascent->leaves, team, &leaf));
    }
    TRY(PILE_PUBLISH(&ascent->leaves, team, ascent->work.leaves));
    return PILE_PUBLISH(&ascent->parents, team, ascent->work.parents);
}

void ascent_run(Ascent *ascent, const Fast *fast, const double *points, const double *weights,
                double *moments) {
    Device *device = fast->cloud->team->device;
    MultipoleMoments work = ascent->work;
    work.basis = fast->translator.basis;
    work.width = fast->cloud->centres.width;
    work.points = points;
    work.weights = weights;
    work.moments = moments;
    work.count = ascent->leaves.count;
    LAUNCH(device, multipole_leaves, &work);
    for (int64_t k = 0, done = 0; done < ascent->parents.count; done = ascent->level_ends[k++]) {
        work.parents = ascent->work.parents + done;
        work.count = (ascent->level_ends[k] - done) * work.basis.terms;
        LAUNCH(device, multipole_parents, &work);
    }
}

/* A cell is the rank's that has its first place. */
Status fast_open(Fast *self, const Cloud *cloud, Centres kernel) {
    Team *team = cloud->team;
    self->cloud = cloud;
    translator_open(&self->translator, team, kernel, cloud->tree.frame);
    TRY(add_cell(self, 0, (SourceCell){0}));
    TRY(POOL_ALLOCATE(&team->pool, self->source_slices, team->comm->size));
    SourceCell *cells = self->sources.host.memory;
    for (int64_t r = 0, number = 0; r < team->comm->size; ++r) {
        int64_t first = number, end = slices_end(cloud->tree.places, (int)r + 1);
        for (; number < self->sources.count && cells[number].first < end; ++number) {
            cells[number].straddles = cells[number].first + cells[number].count > end;
            cells[number].listed = r == team->comm->rank && !cells[number].straddles;
        }
        self->source_slices[r] = (Slice){first, number - first};
    }
    self->own.work.point_marks.first = cloud->tree.own.first;
    self->own.work.cell_marks.first = self->source_slices[team->comm->rank].first;
    return ascent_list(&self->own, self);
}

Status fast_set_order(Fast *self, int order) {
    Team *team = self->cloud->team;
    TRY(translator_set_order(&self->translator, order));
    buffer_release(&self->moments);
    buffer_release(&self->moments_at_hand);
    buffer_release(&self->expansions);
    size_t bytes =
        self->source_slices[team->comm->rank].count * self->translator.basis.terms * sizeof(double);
    TRY(team_reserve(team, &self->moments, bytes));
    device_fill(team->device, self->moments.memory, 0, bytes);
    return OK;
}

void fast_gather(Fast *self, const double *weights) {
    ascent_run(&self->own, self, self->cloud->centres.points, weights, self->moments.memory);
}

void fast_release(Fast *self) {
    Pile *piles[] = {&self->sources, &self->cells, &self->far, &self->near, &self->tasks};
    Buffer *buffers[] = {&self->moments,          &self->moments_at_hand, &self->expansions,
                         &self->points_at_hand,   &self->weights_at_hand, &self->sorting,
                         &self->translator.values};
    for (size_t k = 0; k < sizeof piles / sizeof(void *); ++k) pile_release(piles[k]);
    for (size_t k = 0; k < sizeof buffers / sizeof(void *); ++k) buffer_release(buffers[k]);
}

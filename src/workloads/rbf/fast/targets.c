/* The cells of some targets, and what each of them sums. */
#include "workloads/rbf/fast/fast.h"
#include <stdlib.h>

/* A source cell that a target cell has not summed yet. One that stays open is of the same level. */
typedef struct {
    int32_t cell, offset[3];
    bool closed;
} Candidate;

typedef struct {
    int level, digit;
    int32_t place[3], parent;
    Slice targets, candidates; /* the second are its parent's, and then its own */
    FarCell far[6 * 6 * 6];
    int far_count;
} Visit;

/* In units of 1 / epsilon: where a kernel has fallen to 0, or below rounding. */
static double reach_of(Radial radial) {
    return radial == RADIAL_SPHERICAL     ? 1
           : radial == RADIAL_GAUSSIAN    ? 6.5
           : radial == RADIAL_EXPONENTIAL ? 42
           : radial == RADIAL_MATERN      ? 128
                                          : INFINITY;
}

/* NOLINTNEXTLINE(misc-no-recursion): there are at most LEVEL_LIMIT levels */
static void want_moments(Fast *self, int32_t number) {
    SourceCell *cells = self->sources.host.memory, *cell = cells + number;
    halo_want(&self->cell_halo, (Slice){number, 1});
    if (!cell->straddles || cell->listed) return;
    cell->listed = true;
    if (cell->end == number + 1) halo_want(&self->point_halo, (Slice){cell->first, cell->count});
    for (int32_t child = number + 1; child < cell->end; child = cells[child].end) want_moments(self, child);
}

/* No polynomial follows the spherical kernel over its kink, so that is summed directly within its range. */
static Status consider(Fast *self, Visit *visit, const Candidate *parent, int32_t number) {
    const Translator *translator = &self->translator;
    const SourceCell *cell = (SourceCell *)self->sources.host.memory + number;
    Candidate child = {.cell = number};
    double side = ldexp(translator->frame.side, -visit->level) * translator->kernel.epsilon, gap2 = 0,
           span2 = 0;
    for (int axis = 0; axis < translator->frame.dimensions; ++axis) {
        int apart = abs(child.offset[axis] =
                            2 * parent->offset[axis] + (cell->place[axis] & 1) - (visit->place[axis] & 1));
        gap2 += apart > 1 ? (double)(apart - 1) * (apart - 1) : 0;
        span2 += (double)(apart + 1) * (apart + 1);
    }
    if (sqrt(gap2) * side >= reach_of(translator->kernel.radial)) return OK;
    bool kinked = translator->kernel.radial == RADIAL_SPHERICAL;
    child.closed = cell->end == number + 1 || (kinked && sqrt(span2) * side <= 1);
    if (gap2 == 0 || kinked) return PILE_ADD(&self->candidates, translator->team, &child);
    FarCell far = translator->by_offset[child.offset[0] + OFFSET_REACH][child.offset[1] + OFFSET_REACH]
                                       [child.offset[2] + OFFSET_REACH];
    int at = visit->far_count++;
    for (; at && visit->far[at - 1].kind > far.kind; --at) visit->far[at] = visit->far[at - 1];
    far.cell = number;
    visit->far[at] = far;
    want_moments(self, number);
    return OK;
}

static Candidate candidate_at(const Fast *self, int64_t k) {
    return ((const Candidate *)self->candidates.host.memory)[k];
}

static Status open_candidates(Fast *self, Visit *visit) {
    const SourceCell *cells = self->sources.host.memory;
    Slice inherited = visit->candidates;
    visit->candidates.first = self->candidates.count;
    for (int64_t k = inherited.first; k < inherited.first + inherited.count; ++k) {
        Candidate parent = candidate_at(self, k);
        if (parent.closed) TRY(PILE_ADD(&self->candidates, self->cloud->team, &parent));
        for (int32_t child = parent.cell + 1; !parent.closed && child < cells[parent.cell].end;
             child = cells[child].end)
            TRY(consider(self, visit, &parent, child));
    }
    visit->candidates.count = self->candidates.count - visit->candidates.first;
    return OK;
}

/* A split pays while more points are near than a third of what full cells all round would hold. */
static bool is_worth_splitting(const Fast *self, const Visit *visit) {
    const KdTree *tree = &self->cloud->tree;
    double points = 0;
    bool open = false;
    for (int64_t k = 0; k < visit->candidates.count; ++k) {
        Candidate candidate = candidate_at(self, visit->candidates.first + k);
        points += ((const SourceCell *)self->sources.host.memory)[candidate.cell].count;
        open |= !candidate.closed;
    }
    return open && visit->level < tree->frame.levels &&
           points > pow(3, tree->frame.dimensions - 1) * tree->cell_limit;
}

static Status finish_leaf(Fast *self, const Visit *visit, TargetCell *cell) {
    Team *team = self->cloud->team;
    cell->near_first = self->near.count;
    for (int64_t k = 0; k < visit->candidates.count; ++k) {
        const SourceCell *source = (const SourceCell *)self->sources.host.memory +
                                   candidate_at(self, visit->candidates.first + k).cell;
        NearPlaces *last = k ? (NearPlaces *)self->near.host.memory + self->near.count - 1 : NULL;
        halo_want(&self->point_halo, (Slice){source->first, source->count});
        if (last && last->first + last->count == source->first)
            last->count += source->count;
        else
            TRY(PILE_ADD(&self->near, team, (&(NearPlaces){source->first, source->count})));
    }
    cell->near_count = (int32_t)(self->near.count - cell->near_first);
    for (int64_t done = 0; done < visit->targets.count; done += MULTIPOLE_TASK) {
        Slice some = slice_piece(visit->targets, done, MULTIPOLE_TASK);
        TargetTask task = {(int32_t)self->cells.count, (int32_t)some.first, (int32_t)some.count};
        TRY(PILE_ADD(&self->tasks, team, &task));
    }
    return OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): there are at most LEVEL_LIMIT levels */
static Status visit_cell(Fast *self, const int64_t *keys, Visit *visit, bool may_split) {
    Team *team = self->cloud->team;
    const CubeFrame *frame = &self->translator.frame;
    TargetCell cell = {.cube = cube_at(frame, visit->level, visit->place),
                       .parent = visit->parent,
                       .digit = visit->digit,
                       .far_first = self->far.count,
                       .far_count = visit->far_count,
                       .has_field = visit->far_count || visit->parent >= 0};
    bool splits = may_split && is_worth_splitting(self, visit);
    if (cell.far_count) translator_assign(&self->translator, visit->level, &cell);
    TRY(pile_add(&self->far, team, visit->far, visit->far_count, sizeof *visit->far));
    if (!splits) TRY(finish_leaf(self, visit, &cell));
    int32_t number = (int32_t)self->cells.count;
    TRY(PILE_ADD(&self->cells, team, &cell));
    for (Slice rest = visit->targets; splits && rest.count;) {
        int shift = (frame->levels - visit->level - 1) * frame->dimensions;
        int64_t prefix = keys[rest.first] >> shift;
        Visit child;
        child.level = visit->level + 1;
        child.digit = (int)(prefix & ((1 << frame->dimensions) - 1));
        child.parent = cell.has_field ? number : -1;
        child.targets =
            (Slice){rest.first, count_below(keys + rest.first, rest.count, (prefix + 1) << shift)};
        child.candidates = visit->candidates;
        child.far_count = 0;
        for (int axis = 0; axis < 3; ++axis)
            child.place[axis] =
                axis < frame->dimensions
                    ? 2 * visit->place[axis] + (child.digit >> (frame->dimensions - 1 - axis) & 1)
                    : 0;
        TRY(open_candidates(self, &child));
        TRY(visit_cell(self, keys, &child, true));
        self->candidates.count = child.candidates.first;
        rest = slice_piece(rest, child.targets.count, rest.count);
    }
    return OK;
}

static Status sort_targets(Fast *self, Queries targets, const int64_t **keys) {
    Team *team = self->cloud->team;
    const CubeFrame *frame = &self->translator.frame;
    int64_t room = divide_up(targets.count, 64) * 64;
    TRY(team_reserve(team, &self->sorting, 24 * room + order_scratch_bytes(room)));
    OrderKeys sorting = {
        .count = targets.count, .bits = frame->levels * frame->dimensions + 1, .keys = self->sorting.memory};
    sorting.spare = sorting.keys + room;
    sorting.items = (int32_t *)(sorting.spare + room);
    sorting.spare_items = sorting.items + room;
    sorting.scratch = sorting.spare_items + room;
    MultipoleKeys work = {targets.count,  *frame,       self->cloud->centres.width,
                          targets.points, sorting.keys, sorting.items};
    LAUNCH(team->device, multipole_keys, &work);
    if (targets.count) LAUNCH(team->device, order_keys, &sorting);
    self->sum.order = sorting.items;
    self->sum.targets = targets.points;
    *keys = sorting.keys;
    if (!device_is_gpu(team->device)) return OK;
    self->host_keys.kind = MEMORY_PINNED;
    TRY(team_reserve(team, &self->host_keys, targets.count * sizeof **keys));
    *keys = self->host_keys.memory;
    return team_copy(team, self->host_keys.memory, sorting.keys, targets.count * sizeof **keys);
}

/* A cell's level shows in its size. */
static Status list_descents(Fast *self) {
    const TargetCell *cells = self->cells.host.memory;
    int top = ilogb(2 / self->translator.frame.side);
    int64_t starts[LEVEL_LIMIT + 1] = {0};
    self->descending.count = 0;
    for (int32_t k = 0; k < self->cells.count; ++k) {
        if (cells[k].parent < 0) continue;
        ++starts[ilogb(cells[k].cube.per_half) - top + 1];
        TRY(PILE_ADD(&self->descending, self->cloud->team, &k));
    }
    for (int level = 0; level < LEVEL_LIMIT; ++level)
        self->level_ends[level] = starts[level + 1] += starts[level];
    for (int32_t k = 0; k < self->cells.count; ++k)
        if (cells[k].parent >= 0)
            ((int32_t *)self->descending.host.memory)[starts[ilogb(cells[k].cube.per_half) - top]++] = k;
    return PILE_PUBLISH(&self->descending, self->cloud->team, self->translation.listed);
}

/* Targets outside the frame sum all the points directly. */
Status fast_aim(Fast *self, Queries targets) {
    const Cloud *cloud = self->cloud;
    const CubeFrame *frame = &self->translator.frame;
    Team *team = cloud->team;
    const int64_t *keys = NULL;
    TRY(sort_targets(self, targets, &keys));
    TRY(halo_begin(&self->point_halo, team, cloud->tree.places));
    TRY(halo_begin(&self->cell_halo, team, self->source_slices));
    self->cells.count = self->far.count = self->near.count = self->tasks.count = self->candidates.count = 0;
    TRY(PILE_ADD(&self->candidates, team, &(Candidate){.closed = self->sources.count == 1}));
    int64_t inside = count_below(keys, targets.count, (int64_t)1 << frame->levels * frame->dimensions);
    Visit root = {.parent = -1, .targets = {0, inside}, .candidates = {0, 1}};
    if (inside) TRY(visit_cell(self, keys, &root, true));
    root.targets = (Slice){inside, targets.count - inside};
    if (root.targets.count) TRY(visit_cell(self, keys, &root, false));
    TRY(list_descents(self));
    if (halo_is_shared(&self->cell_halo)) TRY(ascent_list(&self->joined, self));
    TRY(PILE_PUBLISH(&self->cells, team, self->sum.cells));
    TRY(PILE_PUBLISH(&self->far, team, self->translation.far));
    TRY(PILE_PUBLISH(&self->near, team, self->sum.near));
    TRY(PILE_PUBLISH(&self->tasks, team, self->sum.tasks));
    TRY(halo_plan(&self->point_halo));
    TRY(halo_plan(&self->cell_halo));
    self->translation.cells = self->sum.cells;
    self->sum.point_marks = self->joined.work.point_marks = self->point_halo.marks;
    self->translation.cell_marks = self->joined.work.cell_marks = self->cell_halo.marks;
    self->sum.centres = cloud->centres;
    return halo_fetch(&self->point_halo, cloud->centres.points, 1, cloud->centres.width,
                      &self->points_at_hand, (void *)&self->sum.centres.points);
}

Status fast_sum(Fast *self, const double *weights, double *out, int64_t out_step) {
    Team *team = self->cloud->team;
    TRY(translator_build(&self->translator));
    MultipoleExpansions work = self->translation;
    MultipoleSum sum = self->sum;
    double *moments = NULL;
    sum.basis = work.basis = self->translator.basis;
    TRY(team_reserve(team, &self->expansions, self->cells.count * work.basis.terms * sizeof *out));
    TRY(halo_fetch(&self->point_halo, weights, 1, 1, &self->weights_at_hand, (void *)&sum.weights));
    TRY(halo_fetch(&self->cell_halo, self->moments.memory, 1, work.basis.terms, &self->moments_at_hand,
                   (void *)&moments));
    ascent_run(&self->joined, self, sum.centres.points, sum.weights, moments);
    work.moments = moments;
    work.translations = self->translator.view;
    sum.expansions = work.expansions = self->expansions.memory;
    work.count = self->cells.count;
    LAUNCH(team->device, multipole_translate, &work);
    for (int64_t level = 0, done = 0; done < self->descending.count; done = self->level_ends[level++]) {
        work.listed = self->translation.listed + done;
        work.count = (self->level_ends[level] - done) * work.basis.terms;
        LAUNCH(team->device, multipole_descend, &work);
    }
    sum.out = out;
    sum.out_step = out_step;
    sum.count = self->tasks.count * MULTIPOLE_TASK;
    LAUNCH(team->device, multipole_far, &sum);
    sum.count = self->tasks.count;
    LAUNCH(team->device, multipole_near, &sum);
    return OK;
}

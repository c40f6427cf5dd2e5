#include "workloads/rbf/local.h"
#include "math/radial_local.h"

enum { TASK_GRAIN = 1 << 13, GPU_SLOTS = 4096 };

static void swap(int32_t *a, int32_t *b) {
    int32_t was = *a;
    *a = *b;
    *b = was;
}

/* Quickselect (Hoare 1961): leaves no greater row before rows[place], and no lesser one after it. */
static void select_place(const Samples *samples, int32_t *rows, int64_t count, int64_t axis, int64_t place) {
    for (int64_t low = 0, high = count - 1, turn = 1; low < high; ++turn) {
        int64_t random = (int64_t)(turn * UINT64_C(0x9E3779B97F4A7C15) >> 1);
        double pivot = samples_point(samples, rows[low + random % (high - low + 1)])[axis];
        int64_t i = low, j = high;
        while (i <= j) {
            while (samples_point(samples, rows[i])[axis] < pivot) ++i;
            while (samples_point(samples, rows[j])[axis] > pivot) --j;
            if (i <= j) swap(&rows[i++], &rows[j--]);
        }
        if (j < place) low = i;
        if (place < i) high = j;
    }
}

/* Moves the point nearest the middle to the front, and gives the widest axis. */
static int64_t choose_node(const Samples *samples, int32_t *rows, int64_t count) {
    double middle[samples->dimensions], widest = -1, nearest = INFINITY;
    int64_t chosen_axis = 0, chosen = 0;
    for (int axis = 0; axis < samples->dimensions; ++axis) {
        double low = INFINITY, high = -INFINITY;
        for (int64_t k = 0; k < count; ++k) {
            double x = samples_point(samples, rows[k])[axis];
            low = x < low ? x : low;
            high = x > high ? x : high;
        }
        middle[axis] = low / 2 + high / 2;
        if (high - low > widest) chosen_axis = axis;
        widest = fmax(widest, high - low);
    }
    for (int64_t k = 0; k < count; ++k) {
        double distance = squared_distance(samples->dimensions, middle, samples_point(samples, rows[k]));
        if (distance < nearest) chosen = k;
        nearest = distance < nearest ? distance : nearest;
    }
    swap(rows, rows + chosen);
    return chosen_axis;
}

static int64_t nodes_under(int64_t node, int64_t total) {
    int64_t count = 0;
    for (int64_t first = node, width = 1; first < total; first = 2 * first + 1, width *= 2)
        count += smaller(width, total - first);
    return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree has at most 31 levels */
static void build(const Tree *tree, const Samples *samples, int64_t node, int32_t *rows, int64_t count) {
    if (!count) return;
    int64_t axis = choose_node(samples, rows, count), below = nodes_under(2 * node + 1, samples->count);
    tree->rows[node] = *rows++;
    if (!below) return;
    select_place(samples, rows, count - 1, axis, below - 1);
    tree->planes[node] = (TreePlane){samples_point(samples, rows[below - 1])[axis], axis};
    if (count > TASK_GRAIN) {
#pragma omp task
        build(tree, samples, 2 * node + 1, rows, below);
    } else {
        build(tree, samples, 2 * node + 1, rows, below);
    }
    build(tree, samples, 2 * node + 2, rows + below, count - 1 - below);
}

Status tree_allocate(Tree *tree, Device *device, int64_t count) {
    TRY(HOST_ALLOCATE(device, tree->unplaced, count));
    TRY(HOST_ALLOCATE(device, tree->rows, count));
    return HOST_ALLOCATE(device, tree->planes, count);
}

void tree_build(const Tree *tree, const Samples *samples, int threads) {
    for (int32_t row = 0; row < samples->count; ++row) tree->unplaced[row] = row;
#pragma omp parallel num_threads(threads)
#pragma omp single
    build(tree, samples, 0, tree->unplaced, samples->count);
}

Status local_allocate(RadialLocal *work, const System *system, int64_t capacity, double scratch_bytes) {
    Device *device = system->team->device;
    int64_t slot_values = local_work_values(&system->centres, work->search.pitch, work->columns);
    double fit = scratch_bytes / ((double)slot_values * sizeof(double));
    work->slots = (int64_t)fmax(fmin(fit, device_scale(device, 1, GPU_SLOTS)), 1);
    TRY(DEVICE_ALLOCATE(device, work->search.planes, system->samples.count));
    TRY(DEVICE_ALLOCATE(device, work->search.sets, capacity * work->search.pitch));
    TRY(DEVICE_ALLOCATE(device, work->search.distances, capacity * work->search.pitch));
    TRY(DEVICE_ALLOCATE(device, work->work, work->slots * slot_values));
    if (!work->columns) return DEVICE_ALLOCATE(device, work->anchors, system->centres.monomials);
    TRY(DEVICE_ALLOCATE(device, work->sizes, work->columns));
    return DEVICE_ALLOCATE(device, work->faults, 1);
}

/* Residuals are relative to each column's size, as a root mean square. */
Status local_load(RadialLocal *work, const System *system, const Tree *tree) {
    Team *team = system->team;
    const Samples *samples = &system->samples;
    TRY(TEAM_UPLOAD(team, work->search.planes, tree->planes, samples->count));
    if (!work->columns) return OK;
    for (int c = 0; c < samples->columns; ++c)
        system->rows[c] = fmax(system->sizes[c] / sqrt((double)samples->count), 1e-150);
    TRY(TEAM_UPLOAD(team, work->sizes, system->rows, samples->columns));
    device_fill(team->device, work->faults, 0, sizeof *work->faults);
    work->values = system->weights; /* which a local fit has no other use for */
    return TEAM_UPLOAD(team, system->weights, samples->values, system_length(system));
}

void local_run(RadialLocal *work, const System *system, Queries queries, int64_t first) {
    work->search.centres = system->centres;
    work->search.queries = queries;
    work->search.first = first;
    LAUNCH(system->team->device, radial_search, &work->search);
    LAUNCH(system->team->device, radial_local, work);
}

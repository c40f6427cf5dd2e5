/* The checkpoint of an iterative fit in format 1 has its weights in the order of a balanced k-d tree, level
 * by level, in which each node holds the point nearest the middle of its cell. This builds that tree again.
 */
#include "math/radial.h"
#include "workloads/rbf/fit.h"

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
static void build(int32_t *order, const Samples *samples, int64_t node, int32_t *rows, int64_t count) {
    if (!count) return;
    int64_t axis = choose_node(samples, rows, count), below = nodes_under(2 * node + 1, samples->count);
    order[node] = *rows++;
    if (!below) return;
    select_place(samples, rows, count - 1, axis, below - 1);
    build(order, samples, 2 * node + 1, rows, below);
    build(order, samples, 2 * node + 2, rows + below, count - 1 - below);
}

Status format_1_weights(const Fit *fit, Job *checkpoint, double *weights) {
    const Samples *own = fit->method->samples;
    SCOPED_DEVICE device = device_unplanned(fit->team->device);
    Samples all;
    int32_t *order = NULL, *rows = NULL;
    double *stored = NULL;
    TRY(samples_gather(&all, &device, fit->team->comm, own, own->total));
    TRY(HOST_ALLOCATE(&device, order, all.count));
    TRY(HOST_ALLOCATE(&device, rows, all.count));
    TRY(HOST_ALLOCATE(&device, stored, all.count * all.columns));
    TRY(job_read_dataset(checkpoint, "_weights", ELEMENT_F64, all.count * all.columns, stored));
    for (int32_t row = 0; row < all.count; ++row) rows[row] = row;
    build(order, &all, 0, rows, all.count);
    for (int64_t k = 0; k < all.count * all.columns; ++k) {
        int64_t row = order[k % all.count] - own->first;
        if (row >= 0 && row < own->count) weights[row * all.columns + k / all.count] = stored[k];
    }
    return OK;
}

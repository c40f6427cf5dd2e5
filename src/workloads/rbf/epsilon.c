#include "workloads/rbf/epsilon.h"
#include "base/log.h"
#include "math/radial_local.h"
#include <stdlib.h>

enum { CANDIDATES = 16, PROBE_LIMIT = 1024 };

typedef struct {
    System *system;
    Dense *dense;
    double tolerance;
    int64_t probes; /* points that are left out in turn */
    int32_t rows[PROBE_LIMIT];
    double *weights, *residual;
} Trial;

/* The mean square error, each column's relative to its values. */
static Status score(Trial *trial, double epsilon, double *error) {
    const Samples *samples = &trial->system->samples;
    double relative = 0, diagonal[PROBE_LIMIT];
    bool sound = false;
    *error = INFINITY;
    trial->system->centres.epsilon = epsilon;
    TRY(dense_factor(trial->dense, false, &sound));
    if (sound) TRY(dense_fit(trial->dense, trial->weights, trial->residual, NULL, &relative));
    if (!sound || !(relative < trial->tolerance / 10)) return OK;
    TRY(dense_diagonal(trial->dense, trial->rows, trial->probes, diagonal));
    double sum = 0;
    for (int64_t first = 0; first < system_length(trial->system); first += samples->count) {
        double size = dot_product(samples->values + first, samples->values + first, samples->count) /
                      (double)samples->count;
        for (int64_t k = 0; k < trial->probes && size > 0; ++k)
            if (diagonal[k] > 0) sum += pow(trial->weights[first + trial->rows[k]] / diagonal[k], 2) / size;
    }
    if (!isnan(sum)) *error = sum / (double)(trial->probes * samples->columns);
    return OK;
}

/* Narrows the range, which is in logarithms, to the two sides of its best candidate. */
static Status narrow(Trial *trial, double *middle, double *reach, double *least) {
    Comm *comm = trial->system->team->comm;
    double errors[CANDIDATES + 1] = {0}, first = *middle - *reach, step = 2 * *reach / CANDIDATES;
    Slice own = team_slice(trial->system->team, CANDIDATES + 1);
    for (int64_t k = own.first; k < own.first + own.count; ++k)
        TRY(score(trial, exp(first + (double)k * step), &errors[k]));
    TRY(comm_reduce(comm, errors, CANDIDATES + 1, MPI_DOUBLE, MPI_MAX));
    int best = CANDIDATES;
    for (int k = CANDIDATES - 1; k >= 0; --k) best = errors[k] < errors[best] ? k : best;
    *middle = first + best * step;
    *reach = step;
    *least = errors[best];
    return OK;
}

static double nearest_distance(const Samples *samples, int64_t row) {
    double nearest = INFINITY;
    for (int64_t k = 0; k < samples->count; ++k) {
        double distance = squared_distance(samples->dimensions, samples->points + row * samples->dimensions,
                                           samples->points + k * samples->dimensions);
        if (distance > 0 && distance < nearest) nearest = distance;
    }
    return sqrt(nearest);
}

/* Widths from thirty times the cloud's to a tenth of the points' usual spacing. */
static void first_range(const Trial *trial, double *middle, double *reach) {
    const Samples *samples = &trial->system->samples;
    double extent2 = 0, log_spacing = 0, bounds[RADIAL_DIMENSION_LIMIT][2];
    samples_bounds(samples, *bounds);
    for (int axis = 0; axis < samples->dimensions; ++axis)
        extent2 += pow(bounds[axis][1] - bounds[axis][0], 2);
    for (int64_t k = 0; k < trial->probes; ++k)
        log_spacing += log(nearest_distance(samples, trial->rows[k])) / (double)trial->probes;
    double low = -log(30 * sqrt(extent2)), high = log(10) - log_spacing;
    *middle = extent2 > 0 ? (low + high) / 2 : 0;
    *reach = extent2 > 0 ? (high - low) / 2 : 0;
}

Status epsilon_choose(System *system, Dense *dense, double tolerance) {
    int64_t count = system->samples.count;
    if (count <= system->centres.monomials || count < 2)
        return FAIL(BAD_INPUT, "epsilon=auto has no point to spare for leaving out; give epsilon");
    Trial trial = {system, dense, tolerance, smaller(count, PROBE_LIMIT)};
    for (int64_t k = 0; k < trial.probes; ++k) trial.rows[k] = (int32_t)(k * count / trial.probes);
    TRY(POOL_ALLOCATE(&system->team->pool, trial.weights, system_length(system)));
    TRY(POOL_ALLOCATE(&system->team->pool, trial.residual, system_length(system)));
    double middle = 0, reach = 0, error = 0;
    first_range(&trial, &middle, &reach);
    for (int round = 0; round < 2; ++round) TRY(narrow(&trial, &middle, &reach, &error));
    if (isinf(error))
        return FAIL(FAILED, "the system is ill-conditioned for every epsilon tried; set smoothing above 0, "
                            "or use kernel=thin_plate_spline");
    system->centres.epsilon = exp(middle);
    log_info("epsilon = %.6g has the least leave-one-out error, %.3g of the values' size.", exp(middle),
             sqrt(error));
    return OK;
}

static int by_distance(const void *a, const void *b, void *distances) {
    int32_t first = *(const int32_t *)a, second = *(const int32_t *)b;
    double difference = ((const double *)distances)[first] - ((const double *)distances)[second];
    return difference < 0 ? -1 : difference > 0 ? 1 : first - second;
}

/* The samples are in the tree's order, so the first is in the middle. */
Status epsilon_patch(Samples *patch, Pool *pool, const Samples *samples, int64_t count) {
    int32_t *rows = NULL;
    double *distances = NULL;
    TRY(POOL_ALLOCATE(pool, rows, samples->count));
    TRY(POOL_ALLOCATE(pool, distances, samples->count));
    for (int32_t row = 0; row < samples->count; ++row) {
        rows[row] = row;
        distances[row] = squared_distance(samples->dimensions, samples->points,
                                          samples->points + (int64_t)row * samples->dimensions);
    }
    qsort_r(rows, samples->count, sizeof *rows, by_distance, distances);
    return samples_select(patch, pool, samples, rows, count);
}

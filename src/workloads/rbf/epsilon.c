/* Choosing epsilon by leave-one-out error. At a point, that error is the point's weight over its weight in
 * its own cardinal function (Rippa 1999). */
#include "base/log.h"
#include "math/radial_local.h"
#include "workloads/rbf/fit.h"

enum { CANDIDATES = 16, PROBE_LIMIT = 1024 };

typedef struct {
    System *system;
    Dense *dense;
    double tolerance; /* of a candidate's residual */
    int64_t probes;   /* points that are left out in turn */
    int32_t rows[PROBE_LIMIT];
    double *weights, *residual;
    const double *sizes; /* each column's mean square, over all tests */
} Validation;

/* The mean square error, each column's relative to `sizes`. */
static Status score(Validation *test, double epsilon, double *error) {
    const Samples *samples = &test->system->samples;
    double relative = 0, diagonal[PROBE_LIMIT];
    *error = INFINITY;
    test->system->centres.epsilon = epsilon;
    TRY(dense_fit(test->dense, false, test->weights, test->residual, NULL, &relative));
    if (!(relative < test->tolerance / 10)) return OK;
    TRY(dense_diagonal(test->dense, test->rows, test->probes, diagonal));
    double sum = 0;
    for (int64_t first = 0; first < system_length(test->system); first += samples->count) {
        double size = test->sizes[first / samples->count];
        for (int64_t k = 0; k < test->probes && size > 0; ++k)
            if (diagonal[k] > 0) sum += pow(test->weights[first + test->rows[k]] / diagonal[k], 2) / size;
    }
    if (!isnan(sum)) *error = sum / (double)(test->probes * samples->columns);
    return OK;
}

/* Narrows the range, which is in logarithms, to the two sides of its best candidate. */
static Status narrow(Validation *tests, int count, double *low, double *high, double *best_place,
                     double *least) {
    Team *team = tests->system->team;
    double errors[CANDIDATES + 1] = {0}, first = *low, step = (*high - *low) / CANDIDATES;
    Slice own = team_slice(team, CANDIDATES + 1);
    for (int64_t k = own.first; k < own.first + own.count; ++k)
        for (int t = 0; t < count && isfinite(errors[k]); ++t) {
            double error = 0;
            TRY(score(&tests[t], exp(first + (double)k * step), &error));
            errors[k] += error / count;
        }
    TRY(comm_reduce(team->comm, errors, CANDIDATES + 1, MPI_DOUBLE, MPI_MAX));
    int best = CANDIDATES;
    for (int k = CANDIDATES - 1; k >= 0; --k) best = errors[k] < errors[best] ? k : best;
    *best_place = first + best * step;
    *low = fmax(*low, *best_place - step);
    *high = fmin(*high, *best_place + step);
    *least = errors[best];
    return OK;
}

static double nearest_distance(const Samples *samples, int64_t row) {
    double nearest = INFINITY;
    for (int64_t k = 0; k < samples->count; ++k) {
        double distance =
            squared_distance(samples->dimensions, samples_point(samples, row), samples_point(samples, k));
        if (distance > 0 && distance < nearest) nearest = distance;
    }
    return sqrt(nearest);
}

/* Widens a range to widths from thirty times the cloud's to a tenth of the points' usual spacing. An
 * `iterative` fit cannot take a kernel that is much wider than that spacing. */
static void widen_range(const Validation *test, bool iterative, double *low, double *high) {
    const Samples *samples = &test->system->samples;
    double extent2 = 0, log_spacing = 0, bounds[RADIAL_DIMENSION_LIMIT][2];
    samples_bounds(samples, *bounds);
    for (int axis = 0; axis < samples->dimensions; ++axis)
        extent2 += pow(bounds[axis][1] - bounds[axis][0], 2);
    if (extent2 == 0) return;
    for (int64_t k = 0; k < test->probes; ++k)
        log_spacing += log(nearest_distance(samples, test->rows[k])) / (double)test->probes;
    bool bounded = iterative && test->system->centres.radial < RADIAL_SPHERICAL && samples->smoothing[0] == 0;
    *low = fmin(*low, bounded ? log(0.3) - log_spacing : -log(30 * sqrt(extent2)));
    *high = fmax(*high, log(10) - log_spacing);
}

static Status begin_test(Validation *test, double *sizes, int tests) {
    const System *system = test->system;
    int64_t count = system->samples.count;
    if (count <= system->centres.monomials || count < 2)
        return FAIL(BAD_INPUT, "epsilon=auto has no point to spare for leaving out; give epsilon");
    test->probes = smaller(count, PROBE_LIMIT);
    test->sizes = sizes;
    for (int64_t k = 0; k < test->probes; ++k) test->rows[k] = (int32_t)(k * count / test->probes);
    for (int c = 0; c < system->samples.columns; ++c)
        sizes[c] += pow(system->sizes[c], 2) / (double)(count * tests);
    TRY(POOL_ALLOCATE(&system->team->pool, test->weights, system_length(system)));
    return POOL_ALLOCATE(&system->team->pool, test->residual, system_length(system));
}

/* Fills a patch with the points nearest to one. The samples are in the tree's order, whose fourth level holds
 * the middles of eight equal parts. An insertion sort is enough, as few later points are nearer. */
static Status select_patch(Samples *patch, Pool *pool, const Samples *samples, int which) {
    int64_t count = patch->count;
    const double *middle = samples_point(samples, (PATCH_COUNT - 1 + which) % samples->count);
    int32_t *rows = NULL;
    double *distances = NULL;
    TRY(POOL_ALLOCATE(pool, rows, count + 1));
    TRY(POOL_ALLOCATE(pool, distances, count + 1));
    for (int32_t row = 0; row < samples->count; ++row) {
        double distance = squared_distance(samples->dimensions, middle, samples_point(samples, row));
        int64_t place = smaller(row, count);
        for (; place && distance < distances[place - 1]; --place) {
            rows[place] = rows[place - 1];
            distances[place] = distances[place - 1];
        }
        rows[place] = row;
        distances[place] = distance;
    }
    samples_select(patch, samples, rows, count);
    return OK;
}

Status epsilon_choose(Fit *fit) {
    Pool *pool = &fit->system.team->pool;
    Validation tests[PATCH_COUNT] = {{.system = &fit->system, .dense = &fit->dense}};
    int count = fit->method->kind == FIT_DENSE;
    for (int k = 0; k < fit->method->patches; ++k) {
        tests[count] = (Validation){.system = &fit->patches[count], .dense = &fit->patch_solvers[count]};
        TRY(select_patch(&fit->patches[count].samples, pool, &fit->system.samples, k));
        TRY(system_load(&fit->patches[count], fit->config));
        if (fit->patches[count].trend.determined) TRY(dense_load(&fit->patch_solvers[count++]));
    }
    if (!count)
        return FAIL(BAD_INPUT, "epsilon=auto tries patches of the points, and none determines the "
                               "polynomial; give epsilon");
    double *sizes = NULL, low = INFINITY, high = -INFINITY, best = 0, error = 0;
    TRY(POOL_ALLOCATE(pool, sizes, fit->system.samples.columns));
    for (int t = 0; t < count; ++t) {
        tests[t].tolerance = fit->config->tolerance;
        TRY(begin_test(&tests[t], sizes, count));
        widen_range(&tests[t], fit->method->kind == FIT_ITERATIVE, &low, &high);
    }
    if (low > high) low = high = 0; /* all points are at one place */
    for (int round = 0; round < 2; ++round) TRY(narrow(tests, count, &low, &high, &best, &error));
    if (isinf(error))
        return FAIL(FAILED, "the system is ill-conditioned for every epsilon tried; set smoothing above 0, "
                            "or use kernel=thin_plate_spline");
    fit->system.centres.epsilon = exp(best);
    log_info("epsilon = %.6g has the least leave-one-out error%s, %.3g of the values' spread.", exp(best),
             count > 1 ? " on patches of the points" : "", sqrt(error));
    return OK;
}

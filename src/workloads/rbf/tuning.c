/* Choosing epsilon and the smoothing by leave-one-out error. At a point, that error is the point's weight
 * over its weight in its own cardinal function (Rippa 1999). */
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
} Test;

enum { EPSILON, SMOOTHING };
typedef struct {
    double values[2];
} Setting;

/* The mean square error, each column's relative to `sizes`. */
static Status score(Test *test, const Setting *setting, double *error) {
    const Samples *samples = &test->system->samples;
    double relative = 0, diagonal[PROBE_LIMIT];
    *error = INFINITY;
    test->system->centres.epsilon = setting->values[EPSILON];
    test->system->centres.smoothing_scale = setting->values[SMOOTHING];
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
static Status narrow(Test *tests, int count, int which, double *low, double *high, Setting *setting,
                     double *least) {
    Team *team = tests->system->team;
    double errors[CANDIDATES + 1] = {0}, first = *low, step = (*high - *low) / CANDIDATES;
    Slice own = team_slice(team, CANDIDATES + 1);
    for (int64_t k = own.first; k < own.first + own.count; ++k)
        for (int t = 0; t < count && isfinite(errors[k]); ++t) {
            double error = 0;
            setting->values[which] = exp(first + (double)k * step);
            TRY(score(&tests[t], setting, &error));
            errors[k] += error / count;
        }
    TRY(comm_reduce(team->comm, errors, CANDIDATES + 1, MPI_DOUBLE, MPI_MAX));
    int best = CANDIDATES;
    for (int k = CANDIDATES - 1; k >= 0; --k) best = errors[k] < errors[best] ? k : best;
    double place = first + best * step;
    setting->values[which] = exp(place);
    *low = fmax(*low, place - step);
    *high = fmin(*high, place + step);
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

/* Widens a range: for epsilon, to widths from thirty times the cloud's to a tenth of the points' usual
 * spacing, and for the smoothing, to all from no effect to a flat surface. An iterative fit cannot take a
 * smooth kernel that is much wider than that spacing, unless it is smoothed. */
static void widen_range(const Fit *fit, const Test *test, int which, double epsilon, double *low,
                        double *high) {
    const Samples *samples = &test->system->samples;
    int kernel = fit->config->kernel;
    double extent2 = 0, log_spacing = 0, bounds[RADIAL_DIMENSION_LIMIT][2];
    rows_bounds(samples->points, samples->count, samples->width, samples->dimensions, *bounds);
    for (int axis = 0; axis < samples->dimensions; ++axis)
        extent2 += pow(bounds[axis][1] - bounds[axis][0], 2);
    if (extent2 == 0) return;
    for (int64_t k = 0; k < test->probes; ++k)
        log_spacing += log(nearest_distance(samples, test->rows[k])) / (double)test->probes;
    if (which == SMOOTHING) {
        int power = kernel == RADIAL_QUINTIC ? 5 : radial_is_scale_free(kernel) ? kernel + 1 : 0;
        *low = fmin(*low, power ? power * (log_spacing + log(epsilon)) + log(1e-5) : log(1e-11));
        *high = fmax(*high,
                     (power ? power * log(sqrt(extent2) * epsilon) : 0) + log(10 * (double)samples->count));
        return;
    }
    bool bounded =
        fit->method->kind == FIT_ITERATIVE && !radial_is_rough(fit->config) && samples->smoothing[0] == 0;
    *low = fmin(*low, bounded ? log(0.3) - log_spacing : -log(30 * sqrt(extent2)));
    *high = fmax(*high, log(10) - log_spacing);
}

static Status begin_test(Test *test, double *sizes, int tests, const char *name) {
    const System *system = test->system;
    int64_t count = system->samples.count;
    if (count <= system->centres.monomials || count < 2)
        return FAIL(BAD_INPUT, "%s=auto has no point to spare for leaving out; give %s", name, name);
    test->probes = smaller(count, PROBE_LIMIT);
    test->sizes = sizes;
    for (int64_t k = 0; k < test->probes; ++k) test->rows[k] = (int32_t)(k * count / test->probes);
    for (int c = 0; c < system->samples.columns; ++c)
        sizes[c] += pow(system->sizes[c], 2) / (double)(count * tests);
    TRY(POOL_ALLOCATE(&system->team->pool, test->weights, system_length(system)));
    return POOL_ALLOCATE(&system->team->pool, test->residual, system_length(system));
}

/* A patch is a stretch of the tree's order, whose points lie together. */
static Status find_tests(Fit *fit, Test *tests, int *count, const char *name) {
    const Method *method = fit->method;
    tests[0] = (Test){.system = &fit->system, .dense = &fit->dense};
    *count = method->kind == FIT_DENSE;
    for (int64_t k = 0; k < method->patches; ++k) {
        System *patch = &fit->patches[*count];
        tests[*count] = (Test){.system = patch, .dense = &fit->patch_solvers[*count]};
        int64_t first =
            (method->samples->total - method->patch) * (2 * k + 1) / (2 * (int64_t)method->patches);
        TRY(cloud_copy_patch(&fit->cloud, first, &patch->samples));
        TRY(system_load(patch, fit->config));
        if (patch->trend.determined) TRY(dense_load(&fit->patch_solvers[(*count)++]));
    }
    if (!*count)
        return FAIL(BAD_INPUT,
                    "%s=auto tries patches of the points, and none determines the polynomial; give %s", name,
                    name);
    double *sizes = NULL;
    TRY(POOL_ALLOCATE(&fit->team->pool, sizes, method->columns));
    for (int t = 0; t < *count; ++t) {
        tests[t].tolerance = fit->config->tolerance;
        TRY(begin_test(&tests[t], sizes, *count, name));
    }
    return OK;
}

/* Where both are to be chosen, they take turns. */
Status tuning_choose(Fit *fit) {
    RbfConfig *config = fit->config;
    const bool wanted[2] = {config->epsilon == 0, isnan(config->smoothing_scale)};
    Test tests[PATCH_COUNT];
    Setting setting = {{config->epsilon, wanted[SMOOTHING] ? 1e-2 : config->smoothing_scale}};
    int count = 0;
    double error = 0;
    TRY(find_tests(fit, tests, &count, wanted[EPSILON] ? "epsilon" : "smoothing"));
    for (int turn = 0; turn < (wanted[EPSILON] && wanted[SMOOTHING] ? 4 : 2); ++turn) {
        double low = INFINITY, high = -INFINITY;
        if (!wanted[turn % 2]) continue;
        for (int t = 0; t < count; ++t)
            widen_range(fit, &tests[t], turn % 2, setting.values[EPSILON], &low, &high);
        if (low > high) low = high = 0; /* all points are at one place */
        for (int round = 0; round < 2; ++round)
            TRY(narrow(tests, count, turn % 2, &low, &high, &setting, &error));
    }
    if (isinf(error))
        return FAIL(FAILED, "the system is ill-conditioned for every %s",
                    wanted[SMOOTHING]
                        ? "smoothing tried; use kernel=thin_plate_spline"
                        : "epsilon tried; set smoothing above 0, or use kernel=thin_plate_spline");
    config->epsilon = setting.values[EPSILON];
    config->smoothing_scale = setting.values[SMOOTHING];
    for (int which = EPSILON; which <= SMOOTHING; ++which)
        if (wanted[which])
            log_info("%s = %.6g has the least leave-one-out error%s, %.3g of the values' spread.",
                     which ? "smoothing" : "epsilon", setting.values[which],
                     count > 1 ? " on patches of the points" : "", sqrt(error));
    return OK;
}

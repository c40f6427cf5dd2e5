/* Leave-one-out errors: each point's value, less its estimate from the others. */
#include "base/log.h"
#include "math/exact.h"
#include "math/radial.h"
#include "workloads/rbf/fit.h"
#include <inttypes.h>

/* Unless all are asked for, a fit of more points than the first is checked at about as many as the second. */
enum { ALL_LIMIT = 1024, DENSE_SAMPLE = 256, PLANE_NEIGHBOURS = 64, SPACE_NEIGHBOURS = 100 };

int validation_neighbors(const Method *method) {
    const Samples *samples = method->samples;
    int64_t usual = larger(samples->dimensions > 2 ? SPACE_NEIGHBOURS : PLANE_NEIGHBOURS,
                           3 * (int64_t)trend_monomials(samples->dimensions, method->degree));
    return (int)larger(smaller(method->kind == FIT_LOCAL ? method->neighbors : usual, samples->total - 1), 1);
}

/* Of some points: NaN where the others do not determine the polynomial. */
typedef struct {
    int64_t count;
    double *errors;    /* [count, columns] */
    double *variances; /* of the errors, over the sill */
} LeftOut;

static int64_t stride_of(const Fit *fit, int64_t sample) {
    int64_t total = fit->method->samples->total;
    return fit->config->cross_validate || total <= ALL_LIMIT ? 1 : total / sample;
}

static Status make_room(LeftOut *found, Pool *pool, int64_t count, int columns) {
    found->count = count;
    TRY(POOL_ALLOCATE(pool, found->errors, count * columns));
    return POOL_ALLOCATE(pool, found->variances, count);
}

/* A point's error is its weight, over its weight in its own cardinal function (Rippa 1999). */
static Status leave_out_densely(Fit *fit, Pool *pool, LeftOut *found) {
    const System *system = &fit->system;
    int columns = fit->method->samples->columns;
    int64_t total = system->samples.count, stride = stride_of(fit, DENSE_SAMPLE);
    Slice own = team_slice(fit->team, total);
    bool shared = fit->config->cross_validate || fit->method->with_variance;
    if (!shared) own = (Slice){0, fit->dense.factored.order ? divide_up(total, stride) : 0};
    if (shared && stride > 1) own = team_slice(fit->team, divide_up(total, stride));
    int32_t *rows = NULL;
    TRY(POOL_ALLOCATE(pool, rows, own.count));
    TRY(make_room(found, pool, own.count, columns));
    for (int64_t k = 0; k < own.count; ++k) rows[k] = (int32_t)((own.first + k) * stride);
    if (own.count) TRY(dense_diagonal(&fit->dense, rows, own.count, found->variances));
    for (int64_t k = 0; k < own.count; ++k) {
        double leverage = 0;
        for (int m = 0; m < system->centres.monomials; ++m)
            leverage += pow(trend_column(&system->trend, m)[rows[k]], 2);
        found->variances[k] = leverage < 1 - 1e-9 ? 1 / found->variances[k] : NAN;
        for (int c = 0; c < columns; ++c)
            found->errors[k * columns + c] = fit->weights[c * total + rows[k]] * found->variances[k];
    }
    fit->validation.rows = own;
    fit->validation.errors = found->errors;
    return OK;
}

/* Solves at every so many of this rank's places, into `out` on the device: the estimates, then the variances.
 */
static Status estimate_places(Fit *fit, Slice places, int64_t stride, double *out) {
    Neighbours *neighbours = &fit->neighbours;
    const RadialLocal before = neighbours->work;
    RadialLocal *work = &neighbours->work;
    work->columns = fit->method->samples->columns;
    work->estimate = out;
    work->variance = out + places.count * work->columns;
    work->search.size = fit->validation.neighbors = validation_neighbors(fit->method);
    work->search.rule = NEAR_OTHERS;
    work->search.count = places.count;
    work->search.first = places.first;
    work->search.step = stride;
    work->search.queries = centre_at(&fit->cloud.centres, places.first - fit->cloud.tree.own.first);
    device_fill(fit->team->device, work->variance, 0, places.count * sizeof *out);
    TRY(neighbours_begin(neighbours, &fit->cloud));
    TRY(neighbours_solve(neighbours, &fit->cloud, NULL));
    neighbours->work = before;
    device_fill(fit->team->device, work->faults, 0, sizeof *work->faults);
    return neighbours_release(neighbours);
}

static Status leave_out_locally(Fit *fit, Pool *pool, LeftOut *found) {
    const Cloud *cloud = &fit->cloud;
    const Samples *samples = fit->method->samples;
    SCOPED_DEVICE device = device_unplanned(fit->team->device);
    int64_t stride = stride_of(fit, ALL_LIMIT), columns = samples->columns,
            first = divide_up(cloud->tree.own.first, stride);
    Slice places = {first * stride, divide_up(cloud->tree.own.first + cloud->count, stride) - first};
    double *out = NULL, *own = NULL;
    TRY(make_room(found, pool, places.count, samples->columns));
    TRY(DEVICE_ALLOCATE(&device, out, places.count * (columns + 1)));
    TRY(HOST_ALLOCATE(&device, own, cloud->count));
    TRY(estimate_places(fit, places, stride, out));
    TRY(team_copy(fit->team, found->errors, out, places.count * columns * sizeof *out));
    TRY(team_copy(fit->team, found->variances, out + places.count * columns, places.count * sizeof *out));
    for (int64_t c = 0; c <= columns; ++c) {
        TRY(team_copy(fit->team, own,
                      c < columns ? cloud->values + c * cloud->count : cloud->centres.smoothing,
                      cloud->count * sizeof *own));
        for (int64_t k = 0, row = places.first - cloud->tree.own.first; k < places.count; ++k, row += stride)
            if (c < columns)
                found->errors[k * columns + c] = own[row] - found->errors[k * columns + c];
            else
                found->variances[k] += own[row] * cloud->centres.smoothing_scale;
    }
    if (!fit->config->cross_validate) return OK;
    fit->validation.rows = (Slice){samples->first, samples->count};
    TRY(POOL_ALLOCATE(pool, fit->validation.errors, samples->count * columns));
    TRY(TEAM_UPLOAD(fit->team, out, found->errors, places.count * columns));
    return kdtree_to_rows(&cloud->tree, out, samples->columns, fit->validation.errors, columns);
}

enum { COUNT, SQUARES, Z_SQUARES, VALUES, VALUE_SQUARES, SUMS };

/* Gives how many points have an error, and the values' standard deviation. */
static Status summarise(Fit *fit, const LeftOut *found, int column, double *count, double *spread) {
    const Samples *samples = fit->method->samples;
    Slice own = samples_own(samples, fit->team->comm, method_is_split(fit->method));
    const double *values = samples->values + column * samples->count + own.first;
    ExactSum sums[SUMS] = {0};
    for (int64_t k = 0; k < found->count; ++k) {
        double error = found->errors[k * samples->columns + column];
        if (!isfinite(error)) continue;
        exact_add(&sums[COUNT], 1);
        exact_add(&sums[SQUARES], error * error);
        exact_add(&sums[Z_SQUARES], error * error / found->variances[k]);
    }
    for (int64_t k = 0; k < own.count; ++k) exact_add(&sums[VALUES], values[k]);
    TRY(team_reduce(fit->team, sums, VALUE_SQUARES * EXACT_WORDS, MPI_INT64_T, MPI_SUM));
    double mean = exact_value(&sums[VALUES]) / (double)samples->total;
    for (int64_t k = 0; k < own.count; ++k) exact_add(&sums[VALUE_SQUARES], pow(values[k] - mean, 2));
    TRY(team_reduce(fit->team, &sums[VALUE_SQUARES], EXACT_WORDS, MPI_INT64_T, MPI_SUM));
    *count = exact_value(&sums[COUNT]);
    *spread = sqrt(exact_value(&sums[VALUE_SQUARES]) / (double)(samples->total - 1));
    fit->validation.rmse[column] = sqrt(exact_value(&sums[SQUARES]) / *count);
    fit->validation.mean_squared_z[column] = exact_value(&sums[Z_SQUARES]) / *count / fit->config->sill;
    return OK;
}

static void report(const Fit *fit, int column, double count, double spread) {
    enum { SHOWN_COLUMNS = 3, LEAST_TO_WARN = 20 };
    const Samples *samples = fit->method->samples;
    double rmse = fit->validation.rmse[column], z = fit->validation.mean_squared_z[column];
    if (!count || column >= SHOWN_COLUMNS) return;
    log_info("Leave-one-out RMSE%s: %.4g at %s%s, where the values' spread is %.4g%s.",
             samples->columns > 1 ? label_print(" of column %d", column + 1).text : "", rmse,
             label_count((int64_t)count, "point").text,
             fit->method->kind == FIT_ITERATIVE
                 ? label_print(", each from its %d nearest", fit->validation.neighbors).text
                 : "",
             spread, isnan(z) ? "" : label_print("; mean squared z %.3g", z).text);
    if (!column && fit->config->cross_validate && count < (double)samples->total)
        log_warning("%s no leave-one-out error, as the others do not determine the polynomial there; the "
                    "RMSE is of the rest",
                    count + 1 == (double)samples->total
                        ? "1 point has"
                        : label_print("%.0f points have", (double)samples->total - count).text);
    bool tuned = fit->config->chooses_smoothing > 0 || fit->config->variogram != NO_CHOICE;
    /* The mean of the others misses by a little more than the spread. */
    if (!column && count >= LEAST_TO_WARN && rmse > 1.05 * spread && spread > 0)
        log_warning("this surface predicts a left-out value worse than the mean does, by an RMSE of %.4g "
                    "against %.4g%s",
                    rmse, spread, tuned ? "" : "; try smoothing=auto, or variogram=fit");
}

Status validation_run(Fit *fit) {
    int columns = fit->method->samples->columns;
    Pool *pool = &fit->team->pool;
    LeftOut found = {0};
    TRY(method_is_split(fit->method) ? leave_out_locally(fit, pool, &found)
                                     : leave_out_densely(fit, pool, &found));
    TRY(POOL_ALLOCATE(pool, fit->validation.rmse, columns));
    TRY(POOL_ALLOCATE(pool, fit->validation.mean_squared_z, columns));
    for (int c = 0; c < (fit->config->cross_validate ? columns : smaller(columns, 3)); ++c) {
        double count = 0, spread = 0;
        TRY(summarise(fit, &found, c, &count, &spread));
        report(fit, c, count, spread);
    }
    return OK;
}

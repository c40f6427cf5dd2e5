/* Evaluating a fit, a batch of queries at a time. */
#include "engine/convert.h"
#include "workloads/rbf/fit.h"
#include <inttypes.h>

Status estimator_allocate(Fit *fit) {
    Estimator *self = &fit->estimator;
    const Method *method = fit->method;
    const Geometry *geometry = &fit->config->geometry;
    Device *device = fit->team->device;
    int64_t batch = fit->sizes.batch, width = method->samples->width, monomials = fit_centres(fit)->monomials;
    self->trend.columns = method->columns;
    TRY(DEVICE_ALLOCATE(device, self->queries, batch * geometry->given));
    TRY(DEVICE_ALLOCATE(device, self->estimate, batch * method->columns));
    if (geometry->drifts) TRY(DEVICE_ALLOCATE(device, self->drift, batch * geometry->drifts));
    if (geometry->drifts || geometry->sphere || geometry->stretched) {
        TRY(DEVICE_ALLOCATE(device, self->placed, batch * width));
        TRY(DEVICE_ALLOCATE(device, self->stray, 1));
    }
    if (method->with_variance) TRY(DEVICE_ALLOCATE(device, self->variance, batch));
    if (method->kind == FIT_LOCAL) return OK;
    int64_t square = method->with_variance * monomials * monomials;
    TRY(DEVICE_ALLOCATE(device, self->kriging.basis, 2 * square));
    self->kriging.corner = device->counting ? NULL : self->kriging.basis + square;
    self->kriging.variance = self->variance;
    TRY(DEVICE_ALLOCATE(device, self->trend.frame, 2 * width));
    return DEVICE_ALLOCATE(device, self->trend.coefficients, fit_coefficients(fit));
}

Status estimator_load(Fit *fit) {
    Estimator *self = &fit->estimator;
    if (fit->method->kind == FIT_LOCAL) return OK;
    self->trend.centres = *fit_centres(fit);
    if (fit->method->with_variance) TRY(dense_load_variance(&fit->dense, &self->kriging));
    TRY(TEAM_UPLOAD(fit->team, self->trend.frame,
                    method_is_split(fit->method) ? fit->cloud.frame : fit->system.trend.frame,
                    2 * (int64_t)self->trend.centres.width));
    return TEAM_UPLOAD(fit->team, self->trend.coefficients, fit->coefficients, fit_coefficients(fit));
}

Status estimator_check(const Fit *fit, Slice rows, const double *values, int columns, double limit,
                       int64_t *index, double *value) {
    Team *team = fit->team;
    Findings found;
    RowsConvert work = {.count = rows.count * columns,
                        .columns = 1,
                        .from = view_of(values, ELEMENT_F64, 1),
                        .checks = true,
                        .low = -limit,
                        .high = limit};
    *index = -1;
    TRY(convert_run(team, work, &found));
    if (!found.has[FOUND_REFUSED]) return OK;
    SCOPED_POOL pool = {0};
    double *host = NULL;
    int64_t k = 0;
    TRY(POOL_ALLOCATE(&pool, host, work.count));
    TRY(team_copy(team, host, values, work.count * sizeof *host));
    while (fabs(host[k]) <= limit) ++k;
    *index = k / columns;
    *value = host[k];
    return OK;
}

Label estimator_query_label(const Fit *fit, Slice rows, int64_t index) {
    const KrigingPlace *place = &fit->estimator.place;
    int dimensions = place->geometry.given;
    Label label = label_print("query %" PRId64 " (counted from 0), at (", rows.first + index);
    double point[RADIAL_DIMENSION_LIMIT] = {0};
    if (team_copy(fit->team, point, place->points + index * place->point_step, dimensions * sizeof *point) !=
        OK)
        return label_print("query %" PRId64, rows.first + index);
    for (int axis = 0; axis < dimensions; ++axis)
        text_append(label.text, sizeof label.text, "%.9g%s", point[axis], axis + 1 < dimensions ? ", " : ")");
    return label;
}

static Status place_queries(Fit *fit, Slice rows, Queries *queries) {
    Estimator *self = &fit->estimator;
    int64_t stray = 0;
    *queries = (Queries){rows.count, self->placed ? self->placed : self->place.points};
    if (!self->placed) return OK;
    self->place.count = rows.count;
    self->place.out = self->placed;
    self->place.stray = self->stray;
    device_fill(fit->team->device, self->stray, 0, sizeof stray);
    LAUNCH(fit->team->device, kriging_place, &self->place);
    TRY(team_copy(fit->team, &stray, self->stray, sizeof stray));
    const char *origin = fit->method->inputs->targets.origin;
    return stray ? geometry_refuse(origin ? origin : "queries", rows.first + rows.count - stray) : OK;
}

static Status solve_nearby(Fit *fit, Queries queries, double *estimate, double *variance) {
    RadialLocal *work = &fit->neighbours.work;
    work->estimate = estimate;
    work->variance = variance;
    work->search.count = queries.count;
    work->search.queries = queries.points;
    work->search.step = 1;
    TRY(neighbours_begin(&fit->neighbours, &fit->cloud));
    return neighbours_solve(&fit->neighbours, &fit->cloud, NULL);
}

/* Queries are answered where the points near them are. */
static Status answer_split(Fit *fit, Queries queries, bool fast, double *estimate, double *variance) {
    Estimator *self = &fit->estimator;
    int columns = fit->method->columns;
    bool local = fit->method->kind == FIT_LOCAL, deals = (local || fast) && fit->team->comm->size > 1;
    double *answers = estimate, *variances = variance;
    if (deals) {
        TRY(dealer_send(&self->dealer, &fit->cloud.tree, fit->cloud.centres.width, &queries));
        TRY(team_reserve(fit->team, &self->answers,
                         queries.count * (columns + !!variance) * sizeof *answers));
        answers = self->answers.memory;
        variances = variance ? answers + queries.count * columns : NULL;
    }
    TRY(local ? solve_nearby(fit, queries, answers, variances)
              : product_evaluate(&fit->iterative.product, fit->iterative.weights, queries, fast, answers));
    if (deals) TRY(dealer_reply(&self->dealer, answers, columns, estimate));
    return deals && variance ? dealer_reply(&self->dealer, variances, 1, variance) : OK;
}

static Status judge_local(Fit *fit, Slice rows, const double *estimate) {
    int64_t found[2], bad = -1; /* as LocalFaults */
    double residual = 0;
    TRY(team_total(fit->team, found, fit->neighbours.work.faults, 2, MPI_INT64_T, MPI_MAX));
    if (found[1]) TRY(estimator_check(fit, rows, estimate, fit->method->columns, INFINITY, &bad, &residual));
    if (bad >= 0)
        return FAIL(BAD_INPUT,
                    "the %d points nearest %s, do not determine a polynomial of degree %d%s; raise "
                    "neighbors, or lower degree",
                    fit->method->neighbors, estimator_query_label(fit, rows, bad).text, fit->method->degree,
                    fit->config->geometry.drifts ? " and the drift, which may be constant there"
                                                 : ": they are collinear, or on one plane or curve");
    if (found[1]) TRY(comm_agree(fit->team->comm, OK));
    memcpy(&residual, found, sizeof residual);
    fit->residual = fit->recalled ? fmax(fit->residual, residual) : residual;
    return fit->residual > fit->config->tolerance ? fit_refuse(fit, fit->residual) : OK;
}

Status estimator_evaluate(Fit *fit, Slice rows, KrigingPlace queries, bool many, bool with_variance,
                          double *estimate) {
    Estimator *self = &fit->estimator;
    Device *device = fit->team->device;
    FitKind kind = fit->method->kind;
    double *variance = with_variance ? self->variance : NULL;
    self->place = queries;
    self->place.geometry = fit->config->geometry;
    self->trend.out = estimate;
    TRY(place_queries(fit, rows, &self->trend.queries));
    if (kind == FIT_DENSE) system_sum(&fit->system, self->trend.queries, estimate);
    if (kind != FIT_DENSE)
        TRY(answer_split(fit, self->trend.queries, many && fit->iterative.product.order, estimate, variance));
    if (kind == FIT_LOCAL) TRY(judge_local(fit, rows, estimate));
    if (kind != FIT_LOCAL) LAUNCH(device, radial_trend, &self->trend);
    self->kriging.trend = self->trend;
    if (variance && kind == FIT_DENSE) dense_variance(&fit->dense, self->kriging);
    VectorBlend in_units = {.count = rows.count,
                            .vectors.count = 1,
                            .kept = fit->config->sill,
                            .factors = {fit->config->nugget},
                            .out = variance};
    if (variance && rbf_is_kriging(fit->config)) LAUNCH(device, vectors_blend, &in_units);
    if (fit->waves) realisations_add(fit, self->trend.queries, estimate);
    return team_wait(fit->team);
}

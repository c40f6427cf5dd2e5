#include "workloads/rbf/fit.h"
#include "base/clock.h"
#include "base/log.h"

/* Columns of the inverse at once, for a validation that nobody has asked for. */
enum { FEW_COLUMNS = 32 };

static int leading_rank(const Team *team) {
    int leader = 0;
    for (int r = 1; r < team->comm->size; ++r) leader = team->shares[r] > team->shares[leader] ? r : leader;
    return leader;
}

/* One rank's factors are enough, unless all need them for variances or to share the errors. */
static bool factors_here(const Fit *fit) {
    return fit->method->with_variance || fit->config->cross_validate ||
           fit->team->comm->rank == leading_rank(fit->team);
}

static Status allocate_dense(Fit *fit) {
    const Method *method = fit->method;
    Device *device = fit->team->device;
    Samples samples = *method->samples;
    if (samples.count < samples.total || method->columns > samples.columns)
        TRY(samples_allocate(&samples, device, method->samples, samples.total, method->columns));
    TRY(system_allocate(&fit->system, fit->team, &samples, method->degree, fit->sizes.tile_values));
    TRY(HOST_ALLOCATE(device, fit->weights, system_length(&fit->system)));
    TRY(HOST_ALLOCATE(device, fit->scratch, system_length(&fit->system)));
    if (method->given || !(factors_here(fit) || method->tunes)) return OK;
    bool many = method->with_variance || method->tunes || fit->config->cross_validate;
    return dense_allocate(&fit->dense, &fit->system,
                          many ? INT32_MAX
                               : larger(method->columns, (int64_t)method->validates * FEW_COLUMNS));
}

/* What grows as it is needed is only counted: the tree, and the points at hand with their cells. */
static Status allocate_split(Fit *fit) {
    const Method *method = fit->method;
    const Samples *samples = method->samples;
    Team *team = fit->team;
    TRY(cloud_allocate(&fit->cloud, team, samples, method->degree, method->columns));
    double scratch_bytes = fit->sizes.scratch_bytes / 2, room = (double)fit->cloud.room;
    if (method->kind == FIT_LOCAL)
        TRY(neighbours_allocate(&fit->neighbours, &fit->cloud, method->neighbors, method->columns,
                                2 * scratch_bytes));
    else if (method->validates)
        TRY(neighbours_allocate(&fit->neighbours, &fit->cloud, validation_neighbors(method), samples->columns,
                                scratch_bytes));
    if (method->kind == FIT_ITERATIVE)
        TRY(iterative_allocate(&fit->iterative, &fit->cloud, fit->config, samples->total, !method->given,
                               device_is_gpu(team->device) ? fit->sizes.tile_values : 0, scratch_bytes));
    if (!team->device->counting) return OK;
    double at_hand = team->comm->size > 1 ? 24.0 * (samples->width + 2) : 8.0 * samples->width;
    double bytes = kdtree_bytes(samples->total, fit->cloud.room, samples->dimensions) + room * at_hand;
    return device_allocate(team->device, (int64_t)bytes, 1, MEMORY_DEVICE) ? OK : FAILED;
}

Status fit_allocate(Fit *fit, const Method *method, FitSizes sizes, Team *team) {
    *fit = (Fit){.method = method, .config = method->config, .team = team, .sizes = sizes};
    TRY(method_is_split(method) ? allocate_split(fit) : allocate_dense(fit));
    TRY(HOST_ALLOCATE(team->device, fit->coefficients, fit_coefficients(fit)));
    if (fit->config->matern) TRY(DEVICE_ALLOCATE(team->device, fit->matern, MATERN_VALUES));
    for (int k = 0; k < method->patches; ++k) {
        Samples patch;
        TRY(samples_allocate(&patch, team->device, method->samples, method->patch, method->columns));
        TRY(system_allocate(&fit->patches[k], team, &patch, method->degree, 0));
        TRY(dense_allocate(&fit->patch_solvers[k], &fit->patches[k], INT32_MAX));
    }
    TRY(realisations_allocate(fit));
    return estimator_allocate(fit);
}

Status fit_get_weights(Fit *fit, double *rows) {
    int columns = fit->method->columns;
    if (!method_is_split(fit->method)) transpose(fit->weights, columns, fit->system.samples.count, rows);
    for (int c = 0; method_is_split(fit->method) && c < columns; ++c)
        TRY(kdtree_to_rows(&fit->cloud.tree, fit->iterative.weights + c * fit->cloud.count, 1, rows + c,
                           columns));
    return OK;
}

Status fit_set_weights(Fit *fit, const double *rows, int order) {
    int columns = fit->method->columns;
    if (!method_is_split(fit->method)) transpose(rows, fit->system.samples.count, columns, fit->weights);
    for (int c = 0; method_is_split(fit->method) && c < columns; ++c)
        TRY(kdtree_to_places(&fit->cloud.tree, rows + c, columns, 1,
                             fit->iterative.weights + c * fit->cloud.count));
    fit->config->earlier_order = order;
    return OK;
}

static Status read_earlier(Fit *fit) {
    const Array *arrays = fit->method->inputs->arrays, *weights = &arrays[RBF_WEIGHTS],
                *polynomial = &arrays[RBF_POLYNOMIAL];
    const Samples *samples = fit->method->samples;
    int64_t columns = fit->method->columns;
    if (weights->rows != samples->total * columns || polynomial->rows != fit_coefficients(fit))
        return FAIL(BAD_INPUT, "fit: %s is damaged: its weights or its polynomial do not match its points",
                    fit->config->fit);
    SCOPED_POOL pool = {0};
    double *rows = NULL;
    TRY(POOL_ALLOCATE(&pool, rows, samples->count * columns));
    TRY(array_read(weights, (Slice){samples->first * columns, samples->count * columns}, rows));
    fit->residual = fit->config->earlier_residual;
    TRY(array_read(polynomial, (Slice){0, polynomial->rows}, fit->coefficients));
    return fit_set_weights(fit, rows, fit->config->earlier_order);
}

static Status load_dense(Fit *fit) {
    System *system = &fit->system;
    size_t bytes = system_length(system) * sizeof(double);
    if (fit->waves) samples_copy(&system->samples, 0, fit->method->samples, NULL, system->samples.count);
    TRY(system_load(system, fit->config));
    if (fit->waves) {
        TRY(team_copy(fit->team, system->product, system->samples.values, bytes));
        realisations_perturb(fit, &system->centres, system->product);
        TRY(team_copy(fit->team, system->samples.values, system->product, bytes));
        system_find_sizes(system, fit->config->tolerance);
    }
    return fit->dense.system ? dense_load(&fit->dense) : OK;
}

static Status load_split(Fit *fit) {
    Cloud *cloud = &fit->cloud;
    double start = clock_now();
    TRY(cloud_load(cloud, fit->method->samples, fit->config));
    if (fit->waves) realisations_perturb(fit, &cloud->centres, cloud->values);
    TRY(cloud_find_trend(cloud, fit->config, fit->method->inputs->arrays[RBF_POINTS].origin));
    if (fit->neighbours.capacity) TRY(neighbours_load(&fit->neighbours, cloud));
    if (fit->method->kind == FIT_LOCAL) buffer_release(&cloud->basis);
    fit->seconds = clock_now() - start;
    log_detail("The tree took %s.", label_duration(fit->seconds).text);
    return OK;
}

Status fit_load(Fit *fit) {
    if (fit->matern) TRY(TEAM_UPLOAD(fit->team, fit->matern, fit->config->matern, MATERN_VALUES));
    fit->config->device_matern = fit->matern;
    TRY(method_is_split(fit->method) ? load_split(fit) : load_dense(fit));
    return fit->method->given ? read_earlier(fit) : OK;
}

Status fit_refuse(const Fit *fit, double residual) {
    const RbfConfig *config = fit->config;
    Label miss = isfinite(residual) ? label_print("misses its own data by %.3g of their size", residual)
                                    : label_print("has no solution");
    const char *remedy = rbf_is_kriging(config) ? "or use a rougher kernel, such as exponential"
                         : radial_is_scale_free(config->kernel)
                             ? "remove points that nearly coincide, use neighbors, or raise tolerance"
                         : fit->method->tunes
                             ? "give a larger epsilon, or use kernel=thin_plate_spline"
                             : "raise epsilon or use epsilon=auto, or use kernel=thin_plate_spline";
    return FAIL(
        FAILED, "the fit %s, and tolerance is %g: the system is %s %s, %s", miss.text, config->tolerance,
        fit->method->kind == FIT_ITERATIVE ? "too ill-conditioned for the iterative solver; use solver=dense,"
                                           : "ill-conditioned;",
        rbf_is_kriging(config) ? "raise nugget"
        : config->is_smoothed  ? "raise smoothing"
                               : "set smoothing above 0",
        remedy);
}

static Status fit_densely(Fit *fit) {
    const System *system = &fit->system;
    Comm *comm = system->team->comm;
    if (factors_here(fit)) {
        TRY(dense_fit(&fit->dense, false, fit->weights, fit->scratch, fit->coefficients, &fit->residual));
        if (isinf(fit->residual))
            TRY(dense_fit(&fit->dense, true, fit->weights, fit->scratch, fit->coefficients, &fit->residual));
        if (fit->residual > fit->config->tolerance) return fit_refuse(fit, fit->residual);
    }
    int leader = leading_rank(system->team);
    bool pivoted = fit->dense.factored.pivots;
    TRY(comm_broadcast(comm, &pivoted, sizeof pivoted, leader));
    TRY(comm_broadcast(comm, &fit->residual, sizeof fit->residual, leader));
    TRY(comm_broadcast(comm, fit->coefficients, system_coefficients(system) * sizeof(double), leader));
    for (int64_t first = 0; first < system_length(system); first += system->samples.count)
        TRY(comm_broadcast(comm, fit->weights + first, system->samples.count * sizeof(double), leader));
    fit->dense.factored.order = factors_here(fit) ? system->samples.count : 0;
    if (pivoted)
        log_warning("Cholesky's method broke down, as the matrix is not numerically definite; the fit used "
                    "LU instead");
    return OK;
}

Status fit_begin(Fit *fit) {
    RbfConfig *config = fit->config;
    fit->begun = true;
    if (rbf_is_untuned(config)) TRY(tuning_choose(fit));
    fit_centres(fit)->epsilon = config->epsilon;
    fit_centres(fit)->smoothing_scale = config->smoothing_scale;
    if (fit->method->kind != FIT_ITERATIVE) return fit->method->kind == FIT_DENSE ? fit_densely(fit) : OK;
    TRY(iterative_begin(&fit->iterative, config));
    return fit->method->fast && config->earlier_order >= 0
               ? product_hasten(&fit->iterative.product, config, config->earlier_order)
               : OK;
}

/* For weights that were found before. An order of −1 stands for a fit that has given the fast product up. */
static Status take_up(Fit *fit) {
    const Method *method = fit->method;
    Iterative *iterative = &fit->iterative;
    fit_centres(fit)->epsilon = fit->config->epsilon;
    fit_centres(fit)->smoothing_scale = fit->config->smoothing_scale;
    if (!method->fast || fit->config->earlier_order < 0 || (method->queries < FAST_QUERIES && method->given))
        return OK;
    TRY(product_hasten(&iterative->product, fit->config, fit->config->earlier_order));
    if (!iterative->product.order) return OK;
    return product_verify(&iterative->product, iterative->weights, fit->config->tolerance,
                          (int)smaller(SAMPLED_ROWS, method->samples->total), iterative->scratch, NULL);
}

static Status iterate(Fit *fit, bool *done) {
    TRY(iterative_advance(&fit->iterative, fit->coefficients, done));
    fit->residual = fit->iterative.estimate;
    return *done && !(fit->residual <= fit->config->tolerance) ? fit_refuse(fit, fit->residual) : OK;
}

/* A variance and a validation need the factors, which no checkpoint holds. */
Status fit_advance(Fit *fit, bool *done) {
    const Method *method = fit->method;
    double start = clock_now();
    bool refits = method->kind == FIT_DENSE && (method->with_variance || fit->config->cross_validate);
    bool known = method->given || (fit->recalled && !refits);
    *done = known || method->kind != FIT_ITERATIVE;
    TRY(known ? take_up(fit) : fit->begun ? iterate(fit, done) : fit_begin(fit));
    fit->finished = *done;
    fit->seconds += clock_now() - start;
    if (!*done) return OK;
    if (method->kind != FIT_LOCAL && !known)
        log_info("Fitted in %s, with a residual of %.2g.", label_duration(fit->seconds).text, fit->residual);
    if (method->validates && (!known || fit->config->cross_validate)) TRY(validation_run(fit));
    if (method->kind != FIT_DENSE) return OK;
    return team_copy(fit->team, fit->system.weights, fit->weights,
                     system_length(&fit->system) * sizeof(double));
}

#include "workloads/rbf/trend.h"
#include "math/radial_local.h"

double trend_monomials(int dimensions, int64_t degree) {
    double count = degree >= 0;
    for (int k = 1; k <= degree; ++k) count = count * (dimensions + k) / k;
    return count;
}

/* Each row never falls, and they are in the order of a dictionary. */
static void list_factors(int dimensions, int degree, int monomials, int32_t *factors) {
    for (int32_t *row = factors + degree; row < factors + (int64_t)monomials * degree; row += degree) {
        memcpy(row, row - degree, degree * sizeof *row);
        int used = 0;
        while (used < degree && row[used] >= 0) ++used;
        int raised = used - 1;
        while (raised >= 0 && row[raised] == dimensions - 1) --raised;
        int axis = raised < 0 ? 0 : row[raised] + 1;
        for (int k = raised < 0 ? 0 : raised; k < used + (raised < 0); ++k) row[k] = axis;
    }
}

Status trend_list_terms(Centres *terms, Pool *pool, const Samples *samples, int degree) {
    int plain = (int)trend_monomials(samples->dimensions, degree),
        drifts = samples->width - samples->dimensions;
    int32_t *factors = NULL;
    *terms = (Centres){.dimensions = samples->dimensions,
                       .width = samples->width,
                       .monomials = plain + drifts,
                       .factor_count = (int)larger(degree, drifts > 0)};
    int64_t count = (int64_t)terms->monomials * terms->factor_count;
    TRY(POOL_ALLOCATE(pool, factors, count));
    terms->factors = memset(factors, -1, count * sizeof *factors);
    if (degree > 0) list_factors(samples->dimensions, degree, plain, factors);
    for (int64_t k = 0; k < drifts; ++k)
        factors[(plain + k) * terms->factor_count] = samples->dimensions + (int)k;
    return OK;
}

Status centres_allocate(Centres *centres, Device *device, const Centres *terms, int64_t count) {
    *centres = *terms;
    centres->count = count;
    TRY(DEVICE_ALLOCATE(device, centres->factors, (int64_t)terms->monomials * terms->factor_count));
    TRY(DEVICE_ALLOCATE(device, centres->points, count * terms->width));
    return DEVICE_ALLOCATE(device, centres->smoothing, count);
}

Status centres_load(Centres *centres, Team *team, const Centres *terms, const RbfConfig *config) {
    centres->radial = (Radial)config->kernel;
    centres->epsilon = config->epsilon;
    centres->smoothing_scale = config->smoothing_scale;
    centres->table = config->device_matern;
    return TEAM_UPLOAD(team, centres->factors, terms->factors,
                       (int64_t)terms->monomials * terms->factor_count);
}

/* A large mean must not make a poor fit of the rest look good. But no fit can be closer than the values' own
 * rounding, and with no polynomial a constant is all that there is to fit. */
double trend_size(const Centres *terms, double norm, double spread, double tolerance) {
    return spread == 0 && !terms->monomials ? norm : fmax(spread, fmin(1e-13 / tolerance, 1) * norm);
}

Status trend_allocate(Trend *trend, Device *device, const Samples *samples, int degree) {
    *trend = (Trend){0};
    TRY(trend_list_terms(&trend->terms, &device->buffers, samples, degree));
    TRY(POOL_ALLOCATE(&device->buffers, trend->frame, 2 * (int64_t)samples->width));
    return HOST_ALLOCATE(device, trend->basis,
                         (samples->count + trend->terms.monomials) * trend->terms.monomials);
}

void trend_load(Trend *trend, const Samples *samples) {
    int width = samples->width, monomials = trend->terms.monomials;
    int64_t rows = (trend->count = samples->count) + monomials;
    rows_bounds(samples->points, samples->count, width, width, trend->frame);
    for (double *ends = trend->frame; ends < trend->frame + 2 * (int64_t)width; ends += 2)
        frame_axis(ends[0], ends[1], ends);
    for (int m = 0; m < monomials; ++m) {
        for (int64_t i = 0; i < samples->count; ++i)
            trend->basis[m * rows + i] =
                monomial_at(&trend->terms, trend->frame, m, samples_point(samples, i));
        for (int k = 0; k < monomials; ++k) trend->basis[m * rows + samples->count + k] = k == m;
    }
    trend->determined =
        orthonormalise(trend->basis, rows, samples->count, monomials, frame_noise(width, trend->frame));
}

Status trend_refuse(const Centres *terms, int degree, const char *origin) {
    const char *flat = terms->dimensions == 1   ? "at too few places"
                       : degree > 1             ? "on one curve or surface of that degree"
                       : terms->dimensions == 2 ? "on one line (collinear)"
                                                : "in one plane (coplanar)";
    if (terms->width > terms->dimensions)
        return FAIL(
            BAD_INPUT,
            "%s and the drift do not determine a polynomial of degree %d with that drift; leave out any "
            "column of it that is constant, or follows from the others or from the coordinates",
            origin, degree);
    return FAIL(BAD_INPUT,
                "%s does not determine a polynomial of degree %d, as all its points lie %s; use a kernel "
                "that needs a lower degree, such as linear, or drop a coordinate",
                origin, degree, flat);
}

Status trend_check(const Samples *samples, int degree, const char *origin) {
    SCOPED_DEVICE device = device_unplanned(samples->memory->device); /* the plan refuses what does not fit */
    Trend trend;
    TRY(trend_allocate(&trend, &device, samples, degree));
    trend_load(&trend, samples);
    return trend.determined ? OK : trend_refuse(&trend.terms, degree, origin);
}

/* A second pass takes out what rounding left of a large mean. */
void trend_remove(const Trend *trend, int64_t columns, double *vectors, double *coefficients) {
    int monomials = trend->terms.monomials;
    if (coefficients) memset(coefficients, 0, monomials * columns * sizeof *coefficients);
    for (int64_t c = 0; c < columns; ++c, vectors += trend->count)
        for (int turn = 0; turn < 2 * monomials; ++turn) {
            int m = turn % monomials;
            const double *column = trend_column(trend, m);
            double overlap = dot_product(column, vectors, trend->count);
            for (int64_t i = 0; i < trend->count; ++i) vectors[i] -= overlap * column[i];
            for (int k = 0; coefficients && k <= m; ++k)
                coefficients[k * columns + c] += overlap * column[trend->count + k];
        }
}

#include "workloads/rbf/trend.h"
#include "math/radial_local.h"

double trend_monomials(int dimensions, int64_t degree) {
    double count = degree >= 0;
    for (int k = 1; k <= degree; ++k) count = count * (dimensions + k) / k;
    return count;
}

/* Each row never falls, and they are in the order of a dictionary. */
static void list_factors(int dimensions, int degree, int monomials, int32_t *factors) {
    for (int k = 0; k < degree; ++k) factors[k] = -1;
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

Status trend_allocate(Trend *trend, Device *device, const Samples *samples, int degree) {
    int dimensions = samples->dimensions, monomials = (int)trend_monomials(dimensions, degree);
    int32_t *factors = NULL;
    TRY(POOL_ALLOCATE(&device->buffers, factors, monomials * larger(degree, 0)));
    if (degree > 0) list_factors(dimensions, degree, monomials, factors);
    *trend = (Trend){
        .terms = {.dimensions = dimensions, .degree = degree, .monomials = monomials, .factors = factors}};
    TRY(POOL_ALLOCATE(&device->buffers, trend->frame, 2 * (int64_t)dimensions));
    return HOST_ALLOCATE(device, trend->basis, (samples->count + monomials) * monomials);
}

void trend_load(Trend *trend, const Samples *samples) {
    int dimensions = samples->dimensions, monomials = trend->terms.monomials;
    int64_t rows = (trend->count = samples->count) + monomials;
    samples_bounds(samples, trend->frame);
    for (double *ends = trend->frame; ends < trend->frame + 2 * (int64_t)dimensions; ends += 2)
        frame_axis(ends[0], ends[1], ends);
    for (int m = 0; m < monomials; ++m) {
        for (int64_t i = 0; i < samples->count; ++i)
            trend->basis[m * rows + i] =
                monomial_at(&trend->terms, trend->frame, m, samples->points + i * dimensions);
        for (int k = 0; k < monomials; ++k) trend->basis[m * rows + samples->count + k] = k == m;
    }
    trend->determined =
        orthonormalise(trend->basis, rows, samples->count, monomials, frame_noise(dimensions, trend->frame));
}

Status trend_check(const Samples *samples, int degree, const char *origin) {
    Device device = device_view(samples->set.team->device);
    device.budget = SIZE_MAX; /* the plan refuses what does not fit */
    Trend trend;
    Status status = trend_allocate(&trend, &device, samples, degree);
    if (status == OK) trend_load(&trend, samples);
    device_release_all(&device);
    if (status != OK || trend.determined) return status;
    const char *flat = samples->dimensions == 1   ? "at too few places"
                       : degree > 1               ? "on one curve or surface of that degree"
                       : samples->dimensions == 2 ? "on one line (collinear)"
                                                  : "in one plane (coplanar)";
    return FAIL(BAD_INPUT,
                "%s does not determine a polynomial of degree %d, as all its points lie %s; use a kernel "
                "that needs a lower degree, such as linear, or drop a coordinate",
                origin, degree, flat);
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

/* The pivots of an elimination on Q. */
Status trend_anchors(const Trend *trend, int32_t *rows) {
    SCOPED_POOL pool = {0};
    double *rest = NULL;
    int64_t count = trend->count, monomials = trend->terms.monomials;
    TRY(POOL_ALLOCATE(&pool, rest, count * monomials));
    for (int m = 0; m < monomials; ++m) {
        double *column = memcpy(rest + m * count, trend_column(trend, m), count * sizeof *rest);
        for (int k = 0; k < m; ++k) {
            double factor = column[rows[k]] / rest[k * count + rows[k]];
            for (int64_t i = 0; i < count; ++i) column[i] -= factor * rest[k * count + i];
        }
        rows[m] = 0;
        for (int32_t i = 1; i < count; ++i)
            if (fabs(column[i]) > fabs(column[rows[m]])) rows[m] = i;
    }
    return OK;
}

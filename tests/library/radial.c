#include "support.h"

enum { POINTS = 40, QUERIES = 25 };

static double gaussian(const double *a, const double *b) {
    return exp(-9 * (pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2)));
}

/* Gauss and Jordan's elimination, of the smoothed kernel matrix beside a query's kernel values. */
static void find_influence(const double *x, const double *query, double smoothing, double *influence) {
    double rows[POINTS][POINTS + 1];
    for (int i = 0; i < POINTS; ++i)
        for (int j = 0; j <= POINTS; ++j)
            rows[i][j] = gaussian(x + 2 * i, j < POINTS ? x + 2 * j : query) + (i == j ? smoothing : 0);
    for (int k = 0; k < POINTS; ++k)
        for (int i = 0; i < POINTS; ++i)
            for (int j = POINTS; i != k && j > k; --j) rows[i][j] -= rows[i][k] / rows[k][k] * rows[k][j];
    for (int i = 0; i < POINTS; ++i) influence[i] = rows[i][POINTS] / rows[i][i];
}

static void check_kriging(const char *settings, bool with_variance) {
    const double smoothing = 0.01, *x = noise(2 * POINTS, 1), *y = noise(2 * POINTS, 2),
                 *at = noise(2 * QUERIES, 3 + rank);
    double *mean = zeros(2 * QUERIES), *spread = zeros(QUERIES), influence[POINTS];
    for (int q = 0; q < QUERIES; ++q) {
        find_influence(x, at + 2 * q, smoothing, influence);
        spread[q] = 1;
        for (int i = 0; i < POINTS; ++i) {
            for (int c = 0; c < 2; ++c) mean[2 * q + c] += influence[i] * y[2 * i + c];
            spread[q] -= influence[i] * gaussian(x + 2 * i, at + 2 * q);
        }
    }
    simgpu_rbf *fit = NULL;
    simgpu_array points = place(SIMGPU_F64, x, 2 * POINTS), values = place(SIMGPU_F64, y, 2 * POINTS),
                 queries = place(SIMGPU_F64, at, 2 * QUERIES), estimate = blank(2 * QUERIES),
                 variance = with_variance ? blank(QUERIES) : simgpu_none();
    SUCCEEDS(simgpu_rbf_fit(context, settings, 2, 2, points, values, simgpu_f64(&smoothing, 1), &fit));
    /* The fit needs the caller's arrays no longer, and ranks evaluate as often as they like. */
    SUCCEEDS(simgpu_copy(context, points, simgpu_f64(zeros(2 * POINTS), 2 * POINTS)));
    SUCCEEDS(simgpu_copy(context, values, points));
    for (int turn = 0; turn <= rank; ++turn) SUCCEEDS(simgpu_rbf_evaluate(fit, queries, estimate, variance));
    MATCHES(estimate, mean, 1e-7);
    if (with_variance) MATCHES(variance, spread, 1e-7);
    simgpu_rbf_destroy(fit);
    begin_case(NULL); /* the stand-in slows down until all its memory is freed */
}

#define GAUSSIAN "kernel=gaussian epsilon=3 degree=-1 "

TEST(each_method_matches_elimination) {
    /* Its many small kernels take the stand-in seconds. */
    if (!backend_is("standin")) check_kriging(GAUSSIAN "solver=iterative tolerance=1e-10", false);
    check_kriging(GAUSSIAN "with_variance=true", true);
    check_kriging(GAUSSIAN "with_variance=true", false);
    check_kriging(GAUSSIAN "neighbors=40 with_variance=true", true);
}

static void check_plane(const char *settings, int64_t count) {
    double *x = noise(2 * POINTS, 1), *at = noise(2 * count, 2), *y = zeros(POINTS), *plane = zeros(count);
    for (int i = 0; i < POINTS; ++i) y[i] = 1 + 2 * x[2 * i] - x[2 * i + 1];
    for (int64_t q = 0; q < count; ++q) plane[q] = 1 + 2 * at[2 * q] - at[2 * q + 1];
    simgpu_rbf *fit = NULL;
    simgpu_array points = place(SIMGPU_F64, x, 2 * POINTS), values = place(SIMGPU_F64, y, POINTS),
                 queries = place(SIMGPU_F64, at, 2 * count), estimate = blank(count), none = simgpu_none();
    SUCCEEDS(simgpu_rbf_fit(context, settings, 2, 1, points, values, none, &fit));
    SUCCEEDS(simgpu_rbf_evaluate(fit, queries, estimate, none));
    MATCHES(estimate, plane, 1e-8);
    simgpu_rbf_destroy(fit);
    begin_case(NULL);
}

TEST(a_plane_is_reproduced) {
    check_plane(NULL, QUERIES);
    check_plane("neighbors=10", QUERIES);
    check_plane("kernel=multiquadric epsilon=auto degree=1", QUERIES);
    check_plane("neighbors=10", 0);
    if (ranks == 1) check_plane(NULL, 300001); /* more than one batch */
}

TEST(a_fit_of_no_points_is_zero) {
    simgpu_rbf *fit = NULL;
    simgpu_array none = simgpu_none(), queries = place(SIMGPU_F64, noise(6, 1), 6), estimate = blank(3);
    SUCCEEDS(simgpu_rbf_fit(context, NULL, 2, 1, none, none, none, &fit));
    SUCCEEDS(simgpu_rbf_evaluate(fit, none, none, none));
    SUCCEEDS(simgpu_rbf_evaluate(fit, queries, estimate, none));
    MATCHES(estimate, zeros(3), 0);
    simgpu_rbf_destroy(fit);
}

TEST(bad_fits_are_refused) {
    simgpu_rbf *fit = NULL;
    simgpu_array points = place(SIMGPU_F64, noise(10, 1), 10), five = place(SIMGPU_F64, noise(5, 2), 5),
                 three = place(SIMGPU_F64, zeros(3), 3), same = place(SIMGPU_F64, zeros(10), 10),
                 unknown = blank(5), none = simgpu_none();
    REFUSED("values has 3",
            simgpu_rbf_fit(context, NULL, 2, 1, points, rank == ranks - 1 ? three : five, none, &fit));
    assert_null(fit);
    REFUSED("points has 10", simgpu_rbf_fit(context, NULL, 3, 1, points, three, none, &fit));
    REFUSED("smoothing", simgpu_rbf_fit(context, NULL, 2, 1, points, five, three, &fit));
    REFUSED("values", simgpu_rbf_fit(context, NULL, 2, 1, points, unknown, none, &fit));
    REFUSED("points", simgpu_rbf_fit(context, NULL, 2, 1, same, five, none, &fit));
    REFUSED("dimensions", simgpu_rbf_fit(context, NULL, 0, 1, points, five, none, &fit));
    REFUSED("grid", simgpu_rbf_fit(context, "grid=4", 2, 1, points, five, none, &fit));
    REFUSED("epsilon", simgpu_rbf_fit(context, "kernel=gaussian", 2, 1, points, five, none, &fit));
    if (ranks > 1)
        REFUSED("same",
                simgpu_rbf_fit(context, NULL, 2, 1, rank ? points : none, rank ? five : none, none, &fit));
}

TEST(bad_queries_are_refused) {
    simgpu_rbf *fit = NULL;
    simgpu_array points = place(SIMGPU_F64, noise(10, 1), 10), values = place(SIMGPU_F64, noise(5, 2), 5),
                 five = blank(5), three = blank(3), unknown = blank(10), none = simgpu_none();
    SUCCEEDS(simgpu_rbf_fit(context, "neighbors=4", 2, 1, points, values, none, &fit));
    REFUSED("queries has 5", simgpu_rbf_evaluate(fit, values, three, none));
    REFUSED("estimate has 3", simgpu_rbf_evaluate(fit, points, three, none));
    REFUSED("with_variance", simgpu_rbf_evaluate(fit, points, five, five));
    REFUSED("queries has nan", simgpu_rbf_evaluate(fit, unknown, five, none));
    SUCCEEDS(simgpu_rbf_evaluate(fit, points, five, none));
    MATCHES(five, noise(5, 2), 1e-9);
    simgpu_rbf_destroy(fit);
}

static double found(simgpu_rbf *fit, const char *name) {
    double value = 0;
    SUCCEEDS(simgpu_rbf_read(fit, name, simgpu_f64(&value, 1), NULL));
    return value;
}

/* The values follow their drift exactly, so every estimate does, and no error is left. */
TEST(a_split_kriging_is_evaluated_by_each_rank) {
    enum { MANY = 2100 };
    if (backend_is("standin")) return;
    double *x = noise(3 * MANY, 1), *at = noise(3 * QUERIES, 2 + rank), *y = zeros(MANY),
           *wanted = zeros(QUERIES);
    for (int i = 0; i < MANY; ++i) y[i] = 1 + 2 * x[3 * i + 2];
    for (int q = 0; q < QUERIES; ++q) wanted[q] = 1 + 2 * at[3 * q + 2];
    simgpu_rbf *fit = NULL;
    simgpu_array estimate = blank(QUERIES), none = simgpu_none();
    int64_t count = 0;
    SUCCEEDS(simgpu_rbf_fit(
        context, "kernel=exponential sill=2 range=0.1 drifts=1 solver=iterative cross_validate=true", 3, 1,
        place(SIMGPU_F64, x, 3 * MANY), place(SIMGPU_F64, y, MANY), none, &fit));
    for (int turn = 0; turn <= rank; ++turn)
        SUCCEEDS(simgpu_rbf_evaluate(fit, place(SIMGPU_F64, at, 3 * QUERIES), estimate, none));
    MATCHES(estimate, wanted, 1e-9);
    SUCCEEDS(simgpu_rbf_read(fit, "error", none, &count));
    double figures[] = {(double)count, found(fit, "epsilon"), found(fit, "rmse"), found(fit, "order") > 0};
    const double expected[] = {MANY, 10, 0, 1};
    MATCHES(place(SIMGPU_F64, figures, 4), expected, 1e-9);
    simgpu_rbf_destroy(fit);
    begin_case(NULL);
}

SUBJECT(radial, CASE(each_method_matches_elimination), CASE(a_plane_is_reproduced),
        CASE(a_fit_of_no_points_is_zero), CASE(a_split_kriging_is_evaluated_by_each_rank),
        CASE(bad_fits_are_refused), CASE(bad_queries_are_refused))

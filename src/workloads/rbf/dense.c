#include "workloads/rbf/dense.h"
#include "math/radial_local.h"

enum { REFINEMENT_LIMIT = 3 };

/* As in BLAS: c ← alpha a b + beta c, where a is m × k and b is k × n. A T in `form` transposes that one. */
static void gemm(const Dense *dense, const char form[2], int64_t m, int64_t n, int64_t k, double alpha,
                 const double *a, const double *b, double beta, double *c) {
    MatrixFactor left = {.values = a, .rows = form[0] == 'T' ? k : m, .transposed = form[0] == 'T'};
    MatrixFactor right = {.values = b, .rows = form[1] == 'T' ? n : k, .transposed = form[1] == 'T'};
    MatrixProduct product = {.rows = m,
                             .columns = n,
                             .inner = k,
                             .left = left,
                             .right = right,
                             .scale = alpha,
                             .kept = beta,
                             .out = c};
    LAUNCH(dense->system->team->device, matrix_multiply, &product);
}

/* Fills the matrix with K + smoothing, among the first so many points. */
static void fill_matrix(const Dense *dense, int64_t count) {
    const Centres *centres = &dense->system->centres;
    RadialMatrix kernel = {.centres = *centres,
                           .queries = {count, centres->points},
                           .smooths = true,
                           .out = dense->factored.matrix};
    kernel.centres.count = count;
    LAUNCH(dense->system->team->device, radial_matrix, &kernel);
}

Status dense_allocate(Dense *dense, const System *system, int64_t columns) {
    Team *team = system->team;
    int64_t count = system->samples.count, monomials = system->centres.monomials;
    /* With few points, only many columns at once are worth a launch. */
    int64_t width = smaller(larger(larger(count / 32, (1 << 15) / count), 64), 1024);
    width = smaller(columns, width);
    *dense = (Dense){.system = system, .width = width};
    TRY(DEVICE_ALLOCATE(team->device, dense->factored.matrix, count * count));
    TRY(DEVICE_ALLOCATE(team->device, dense->factored.breakdown, 1));
    TRY(DEVICE_ALLOCATE(team->device, dense->factored.sides, 2 * count * width));
    TRY(DEVICE_ALLOCATE(team->device, dense->pivots, count));
    TRY(DEVICE_ALLOCATE(team->device, dense->thin, 3 * count * monomials));
    TRY(DEVICE_ALLOCATE(team->device, dense->small, (2 * monomials + 1) * width));
    TRY(HOST_ALLOCATE(team->device, dense->host_thin, count * larger(monomials, width)));
    TRY(POOL_ALLOCATE(&team->pool, dense->host_small, (2 * monomials + 1) * width));
    return POOL_ALLOCATE(&team->pool, dense->corner, monomials * monomials);
}

Status dense_load(Dense *dense) {
    const System *system = dense->system;
    int64_t count = dense->factored.order = system->samples.count, monomials = system->centres.monomials;
    for (int m = 0; m < 2 * monomials; ++m) /* Q, on both sides of V */
        TRY(team_copy(system->team, dense->thin + (m < monomials ? m : m + monomials) * count,
                      trend_column(&system->trend, (int)(m % monomials)), count * sizeof(double)));
    return OK;
}

/* σ is the mean of the rest of A's spectrum, so that it does not worsen the condition. */
static double choose_sigma(const Dense *dense) {
    const System *system = dense->system;
    int64_t count = system->samples.count, monomials = system->centres.monomials;
    double trace = (double)count * radial_at_zero(system->centres.radial), removed = 0;
    for (int64_t i = 0; i < count; ++i)
        trace += system->centres.smoothing_scale * system->samples.smoothing[i];
    for (int m = 0; m < monomials; ++m) removed += dense->corner[m * monomials + m];
    double sigma = count > monomials ? fabs(trace - removed) / (double)(count - monomials) : fabs(removed);
    return sigma > 0 ? sigma : 1;
}

/* A = K − Q Vᵀ − V Qᵀ, with V = K Q − Q (Qᵀ K Q + σ) / 2. */
static Status project_matrix(Dense *dense) {
    const System *system = dense->system;
    Team *team = system->team;
    int64_t count = system->samples.count, monomials = system->centres.monomials;
    double *matrix = dense->factored.matrix, *middle = dense->thin + count * monomials,
           *host = dense->host_thin;
    gemm(dense, "NN", count, monomials, count, 1, matrix, dense->thin, 0, middle);
    TRY(team_copy(team, host, middle, count * monomials * sizeof *host));
    for (int64_t k = 0; k < monomials * monomials; ++k)
        dense->corner[k] = dot_product(trend_column(&system->trend, (int)(k % monomials)),
                                       host + k / monomials * count, count);
    dense->sigma = choose_sigma(dense);
    for (int64_t k = 0; k < monomials * monomials; ++k) {
        const double *column = trend_column(&system->trend, (int)(k % monomials));
        double half = (dense->corner[k] + (k % monomials == k / monomials ? dense->sigma : 0)) / 2,
               *to = host + k / monomials * count;
        for (int64_t i = 0; i < count; ++i) to[i] -= half * column[i];
    }
    TRY(team_copy(team, middle, host, count * monomials * sizeof *host));
    gemm(dense, "NT", count, count, 2 * monomials, -1, dense->thin, middle, 1, matrix);
    return OK;
}

static Status dense_factor(Dense *dense, bool pivoting, bool *sound) {
    Team *team = dense->system->team;
    fill_matrix(dense, dense->system->centres.count);
    TRY(project_matrix(dense));
    dense->factored.pivots = pivoting ? dense->pivots : NULL;
    LAUNCH(team->device, matrix_factor, &dense->factored);
    int32_t breakdown = 0;
    TRY(team_copy(team, &breakdown, dense->factored.breakdown, sizeof breakdown));
    *sound = !breakdown;
    return OK;
}

static void solve_sides(const Dense *dense, int64_t columns) {
    MatrixSystem solving = dense->factored;
    solving.columns = columns;
    LAUNCH(dense->system->team->device, matrix_solve, &solving);
}

Status dense_warm_up(const Dense *dense) {
    const System *system = dense->system;
    Device *device = system->team->device;
    if (!device_is_gpu(device)) return OK;
    int64_t count = smaller(system->samples.count, 2048), monomials = system->centres.monomials;
    double *matrix = dense->factored.matrix, *spare = dense->thin + system->samples.count * monomials;
    Dense few = *dense;
    few.factored.order = count;
    fill_matrix(dense, count);
    gemm(dense, "NN", count, monomials, count, 1, matrix, dense->thin, 0, spare);
    gemm(dense, "NT", count, count, monomials, 1, dense->thin, dense->thin, 1, matrix);
    LAUNCH(device, matrix_factor, &few.factored);
    solve_sides(&few, 1);
    return team_wait(system->team);
}

/* Replaces values at the points by their weights, on the host. */
static Status dense_solve(const Dense *dense, int64_t columns, double *vectors) {
    const System *system = dense->system;
    int64_t count = system->samples.count;
    trend_remove(&system->trend, columns, vectors, NULL);
    for (int64_t first = 0; first < columns; first += dense->width) {
        int64_t width = smaller(dense->width, columns - first);
        TRY(team_copy(system->team, dense->factored.sides, vectors + first * count,
                      width * count * sizeof *vectors));
        solve_sides(dense, width);
        TRY(team_copy(system->team, vectors + first * count, dense->factored.sides,
                      width * count * sizeof *vectors));
    }
    trend_remove(&system->trend, columns, vectors, NULL);
    return OK;
}

/* Each turn of refinement solves for the residual again, and is kept if it halves that. */
Status dense_fit(Dense *dense, bool pivoting, double *weights, double *residual, double *coefficients,
                 double *relative) {
    SCOPED_POOL pool = {0};
    const System *system = dense->system;
    int64_t length = system_length(system), terms = system_coefficients(system);
    bool sound = false;
    *relative = INFINITY;
    TRY(dense_factor(dense, pivoting, &sound));
    if (!sound) return OK;
    TRY(dense_solve(dense, system->samples.columns,
                    memcpy(weights, system->samples.values, length * sizeof *weights)));
    TRY(system_residual(system, weights, residual, coefficients, relative));
    double *tried = NULL, better = 0;
    TRY(POOL_ALLOCATE(&pool, tried, length + terms));
    for (int turn = 0; *relative > 1e-11 && turn < REFINEMENT_LIMIT; ++turn) {
        TRY(dense_solve(dense, system->samples.columns, residual));
        for (int64_t k = 0; k < length; ++k) tried[k] = weights[k] + residual[k];
        TRY(system_residual(system, tried, residual, tried + length, &better));
        if (!(better < *relative / 2)) break;
        *relative = better;
        memcpy(weights, tried, length * sizeof *tried);
        if (coefficients) memcpy(coefficients, tried + length, terms * sizeof *tried);
    }
    return OK;
}

Status dense_diagonal(const Dense *dense, const int32_t *rows, int64_t count, double *diagonal) {
    int64_t order = dense->factored.order;
    for (int64_t first = 0; first < count; first += dense->width) {
        int64_t width = smaller(dense->width, count - first);
        double *units = memset(dense->host_thin, 0, width * order * sizeof *units);
        for (int64_t k = 0; k < width; ++k) units[k * order + rows[first + k]] = 1;
        TRY(dense_solve(dense, width, units));
        for (int64_t k = 0; k < width; ++k) diagonal[first + k] = units[k * order + rows[first + k]];
    }
    return OK;
}

/* Let k be the kernel at a query, Q t the least weights that reproduce polynomials there, and C = Qᵀ K Q.
 * The variance is φ(0) − 2 tᵀ Qᵀ k + tᵀ C t − gᵀ A⁻¹ g,
 * where g = Π (k − K Q t) = k − Q (Qᵀ k − (C − σ) t / 2) − V t. */
static void variance_of_some(const Dense *dense, RadialVariance work) {
    const System *system = dense->system;
    Device *device = system->team->device;
    int64_t count = system->samples.count, monomials = system->centres.monomials, width = work.count;
    double *sides = dense->factored.sides, *copy = sides + count * width;
    RadialMatrix kernel = {
        .centres = system->centres, .queries = {count, system->centres.points}, .out = sides};
    kernel.centres.count = width;
    kernel.centres.points = work.trend.queries.points;
    LAUNCH(device, radial_matrix, &kernel);
    gemm(dense, "TN", monomials, width, count, 1, dense->thin, sides, 0, copy);
    work.overlaps = copy;
    LAUNCH(device, radial_variance, &work);
    gemm(dense, "NN", count, width, 2 * monomials, -1, dense->thin, work.factors, 1, sides);
    device_copy(device, copy, sides, count * width * sizeof *copy);
    solve_sides(dense, width);
    MatrixDots dots = {.rows = count, .columns = width, .first = sides, .second = copy, .out = dense->small};
    LAUNCH(device, matrix_dots, &dots);
    work.dots = dots.out;
    LAUNCH(device, radial_variance, &work);
}

Status dense_load_variance(const Dense *dense, RadialVariance *work) {
    const System *system = dense->system;
    int64_t monomials = system->centres.monomials;
    work->sigma = dense->sigma;
    work->factors = dense->small;
    for (int m = 0; m < monomials; ++m)
        TRY(TEAM_UPLOAD(system->team, work->basis + m * monomials,
                        trend_column(&system->trend, m) + system->trend.count, monomials));
    return TEAM_UPLOAD(system->team, work->corner, dense->corner, monomials * monomials);
}

void dense_variance(const Dense *dense, RadialVariance work) {
    for (int64_t left = work.trend.queries.count; left; left -= work.count) {
        work.count = smaller(dense->width, left);
        variance_of_some(dense, work);
        work.trend.queries.points += work.count * work.trend.centres.width;
        work.variance += work.count;
    }
}

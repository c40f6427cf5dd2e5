/* Choosing which way a job is fitted, and how a rank spends its memory on that. */
#include "workloads/rbf/fit.h"
#include <inttypes.h>
#include <math.h>

enum {
    LEAST_TILE = 1 << 10,
    MOST_TILE = 1 << 23,
    MOST_SCRATCH = 1 << 28,
    MOST_BATCH = 1 << 22,
    PATCH_LIMIT = 384,
    NEIGHBOR_LIMIT = 1 << 14
};

static Status allocate_least(void *method, Team *team) {
    return fit_allocate(&(Fit){0}, method, (FitSizes){.tile_values = LEAST_TILE, .batch = 1}, team);
}

/* What is left after the least of everything goes in quarters to the tile, to local solves, and to queries on
 * the device and on the host. */
Status method_allocate(const Method *method, Fit *fit, Team *team) {
    const Samples *samples = method->samples;
    const Comm *comm = team->comm;
    double least = 0;
    TRY(team_count(team->device, comm->rank, comm->size, team->shares, allocate_least, (void *)method,
                   &least));
    double query = (samples->dimensions + samples->columns + 1.0) * sizeof(double) + 12.0 * method->neighbors;
    double quarter = fmax((double)team->device->budget - least, 0) / 4,
           own = ceil(team->shares[comm->rank] * (double)method->queries);
    double most = fmax((double)samples->count, own), pairs = most * (double)samples->count;
    /* Local fits never sum over all points. */
    double tile = method->kind == FIT_LOCAL
                      ? 0
                      : fmin(fmin(quarter / 8, MOST_TILE), samples->columns > 1 ? pairs : pairs / 1024);
    FitSizes sizes = {.tile_values = (int64_t)fmax(tile, LEAST_TILE),
                      .batch = (int64_t)fmax(fmin(fmin(quarter / query, MOST_BATCH), own), 1),
                      .scratch_bytes = fmin(fmin(quarter, MOST_SCRATCH), most * 4096)};
    return fit_allocate(fit, method, sizes, team);
}

/* Of the weakest device that counts. */
typedef struct {
    double budget, flops, pairs; /* the last two in a second */
    double dense_bytes;
} Limits;

/* Round figures. Where there is a GPU, it is what counts. */
static Status find_limits(const Method *dense, Limits *limits) {
    const Team *team = dense->samples->set.team;
    const Device *device = team->device;
    int gpus = device_is_gpu(device);
    TRY(comm_reduce(team->comm, &gpus, 1, MPI_INT, MPI_SUM));
    *limits = (Limits){.budget = INFINITY, .flops = INFINITY, .pairs = INFINITY};
    if (!gpus || device_is_gpu(device)) {
        *limits = (Limits){.budget = (double)device->budget,
                           .flops = device_scale(device, 3e10, 3e13),
                           .pairs = device_scale(device, 5e8, 6e11)};
        if (team_count(device, 0, 1, (double[]){1}, allocate_least, (void *)dense, &limits->dense_bytes) !=
            OK)
            limits->dense_bytes = INFINITY;
    }
    TRY(comm_reduce(team->comm, limits, 3, MPI_DOUBLE, MPI_MIN));
    limits->pairs *= gpus ? gpus : team->comm->size;
    return comm_reduce(team->comm, &limits->dense_bytes, 1, MPI_DOUBLE, MPI_MAX);
}

/* A dense fit is more exact, and the only sure one for smooth kernels, so it is kept unless it is slow. */
static bool prefers_dense(const Method *method, Limits limits) {
    double count = (double)method->samples->count, dense = count * count * count / 3 / limits.flops,
           iterative = 25 * count * count * method->samples->columns / limits.pairs;
    bool rough = method->config->kernel <= RADIAL_CUBIC || method->config->kernel >= RADIAL_SPHERICAL;
    return limits.dense_bytes <= limits.budget && (!rough || dense < fmax(iterative, 5));
}

static Status check_counts(const RbfConfig *config, int64_t count, double monomials) {
    if (monomials > MONOMIAL_LIMIT)
        return FAIL(BAD_INPUT, "degree=%" PRId64 " makes %.3g monomials; the limit is %d", config->degree,
                    monomials, MONOMIAL_LIMIT);
    int64_t used = rbf_is_local(config) ? smaller(config->neighbors, count) : count;
    if (used > NEIGHBOR_LIMIT && rbf_is_local(config))
        return FAIL(BAD_INPUT, "neighbors=%" PRId64 ": the limit is %d; leave it out for a global fit",
                    config->neighbors, NEIGHBOR_LIMIT);
    if ((double)used >= monomials) return OK;
    return FAIL(BAD_INPUT,
                "a polynomial of degree %" PRId64 " needs at least %.0f points, but %s %" PRId64
                "; give more, or lower degree",
                config->degree, monomials, used < count ? "neighbors is" : "the job has", used);
}

Status method_choose(Method *method, RbfConfig *config, const Inputs *inputs, const Samples *samples,
                     int64_t queries) {
    int64_t count = samples->count;
    double monomials = trend_monomials(inputs->dimensions, config->degree);
    TRY(check_counts(config, count, monomials));
    *method = (Method){.kind = FIT_DENSE,
                       .config = config,
                       .inputs = inputs,
                       .samples = samples,
                       .degree = (int)config->degree,
                       .queries = queries,
                       .with_variance = config->with_variance,
                       .chooses_epsilon = config->epsilon == 0};
    Limits limits;
    TRY(find_limits(method, &limits));
    if (rbf_is_local(config)) {
        method->kind = FIT_LOCAL;
        method->neighbors = (int)smaller(config->neighbors, count);
    } else if (inputs_have_weights(inputs, config)) {
        method->kind = FIT_GIVEN;
    } else {
        bool only_dense =
            config->with_variance || config->degree < radial_least_degree((Radial)config->kernel);
        if (config->solver == SOLVER_AUTO)
            config->solver = only_dense || prefers_dense(method, limits) ? SOLVER_DENSE : SOLVER_ITERATIVE;
        method->kind = config->solver == SOLVER_DENSE ? FIT_DENSE : FIT_ITERATIVE;
    }
    if (method->kind != FIT_DENSE && method->chooses_epsilon) {
        int64_t fitting = smaller(PATCH_LIMIT, (int64_t)sqrt(limits.budget / 48 / PATCH_COUNT));
        method->patch = smaller(count, larger(fitting, 4 * (int64_t)monomials + 16));
        method->patches = method->patch < count ? PATCH_COUNT : 1;
    }
    if (method->kind != FIT_DENSE || limits.dense_bytes <= limits.budget) return OK;
    return FAIL(BAD_INPUT, "a dense fit of %" PRId64 " points needs %s, but the budget is %s; %s", count,
                label_bytes(limits.dense_bytes).text, label_bytes(limits.budget).text,
                config->with_variance ? "a variance needs one, unless neighbors is given"
                                      : "use solver=iterative, or neighbors");
}

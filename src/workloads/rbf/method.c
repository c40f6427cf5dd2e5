/* Choosing which way a job is fitted, and how a rank spends its memory on that. */
#include "workloads/rbf/fit.h"
#include <inttypes.h>

enum {
    LEAST_TILE = 1 << 10,
    MOST_TILE = 1 << 23,
    MOST_SCRATCH = 1 << 28,
    MOST_BATCH = 1 << 22,
    PATCH_LIMIT = 384,
    NEIGHBOR_LIMIT = 1 << 14,
    CHEAP_NEIGHBORS = 128,   /* to validate unasked */
    FAST_IN_PLANE = 1 << 11, /* points from which the fast product pays */
    FAST_IN_SPACE = 1 << 13
};

static Status allocate_least(void *method, Team *team) {
    Fit *fit = NULL;
    TRY(POOL_ALLOCATE(&team->pool, fit, 1));
    return fit_allocate(fit, method, (FitSizes){.tile_values = LEAST_TILE, .batch = 1}, team);
}

/* What is left after the least of everything goes in quarters to the tile, to local solves, and to queries;
 * and the last to what grows as it is needed. */
Status method_allocate(const Method *method, Fit *fit, Team *team) {
    const Samples *samples = method->samples;
    const Comm *comm = team->comm;
    double least = 0, share = team->shares[comm->rank];
    TRY(team_count(team->device, comm->rank, comm->size, team->shares, allocate_least, (void *)method,
                   &least));
    int copies = method_is_split(method) && comm->size > 1 ? 4 : 1; /* of queries that are dealt out */
    double query = 8.0 * (2 * samples->width + method->columns + 1) * copies + (method->fast ? 128 : 0);
    double quarter = fmax((double)team->device->budget - least, 0) / 4,
           own = ceil(share * (double)method->queries);
    double most = fmax((double)samples->total * (method_is_split(method) ? share : 1), own),
           pairs = most * (double)samples->total;
    double tile = method->fast                                      ? most
                  : method->columns > 1 && !method_is_split(method) ? pairs
                                                                    : pairs / 1024;
    double batch =
        fmin(fmin(own, fmax(own / copies, LEAST_TILE)), (double)MOST_BATCH * (method->fast ? 4 : 1));
    FitSizes sizes = {.tile_values = (int64_t)fmax(fmin(fmin(quarter / 8, MOST_TILE), tile), LEAST_TILE),
                      .batch = (int64_t)fmax(fmin(quarter / query, batch), 1),
                      .scratch_bytes = fmin(fmin(quarter, MOST_SCRATCH), most * 1024)};
    TRY(fit_allocate(fit, method, sizes, team));
    if (!method->fast || !team->device->counting) return OK;
    /* The fast product is only counted, and only as far as it fits: the direct one can take its place. */
    double bytes = fmin(product_expected_bytes(&fit->cloud, method->config, samples->total, sizes.batch),
                        device_spare_bytes(team->device));
    return bytes < 1 || device_allocate(team->device, (int64_t)bytes, 1, MEMORY_DEVICE) ? OK : FAILED;
}

/* Of the weakest device that counts. */
typedef struct {
    double budget, flops, pairs; /* the last two in a second */
    double dense_bytes;
} Limits;

/* Round figures. Where there is a GPU, it is what counts. */
static Status find_limits(const Method *dense, const Team *team, Limits *limits) {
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
    double count = (double)method->samples->total, dense = count * count * count / 3 / limits.flops,
           iterative = 25 * count * count * method->columns / limits.pairs;
    return limits.dense_bytes <= limits.budget &&
           (!radial_is_rough(method->config) || dense < fmax(iterative, 5));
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

static void choose_kind(Method *method, Limits limits) {
    RbfConfig *config = method->config;
    const Samples *samples = method->samples;
    if (rbf_is_local(config)) {
        method->kind = FIT_LOCAL;
        method->neighbors = (int)smaller(config->neighbors, samples->total);
        return;
    }
    bool only_dense = config->with_variance || config->degree < radial_least_degree((Radial)config->kernel);
    if (config->solver == SOLVER_AUTO)
        config->solver = only_dense || prefers_dense(method, limits) ? SOLVER_DENSE : SOLVER_ITERATIVE;
    method->kind = config->solver == SOLVER_DENSE ? FIT_DENSE : FIT_ITERATIVE;
    const Array *weights = &method->inputs->arrays[RBF_WEIGHTS];
    method->given = array_given(weights) && !config->with_variance &&
                    !(config->fit && config->realisations > 0) &&
                    !(config->cross_validate && method->kind == FIT_DENSE);
    method->fast = method->kind == FIT_ITERATIVE && samples->dimensions <= 3 &&
                   config->product != PRODUCT_DIRECT &&
                   (config->product == PRODUCT_FAST ||
                    samples->total >= (samples->dimensions > 2 ? FAST_IN_SPACE : FAST_IN_PLANE));
}

Status method_choose(Method *method, Team *team, RbfConfig *config, const Inputs *inputs, Samples *samples,
                     int64_t queries) {
    int64_t count = samples->total;
    double monomials = trend_monomials(samples->dimensions, config->degree) + inputs->drifts;
    TRY(check_counts(config, count, monomials));
    *method = (Method){.kind = FIT_DENSE,
                       .config = config,
                       .inputs = inputs,
                       .samples = samples,
                       .degree = (int)config->degree,
                       .columns = samples->columns + (int)larger(config->realisations, 0),
                       .queries = queries,
                       .with_variance = config->with_variance,
                       .tunes = rbf_is_untuned(config),
                       .validates = true};
    Limits limits;
    TRY(find_limits(method, team, &limits));
    choose_kind(method, limits);
    if (config->cross_validate && (double)count <= fmax(monomials, 1))
        return FAIL(BAD_INPUT, "cross_validate has no point to spare for leaving out");
    method->validates = config->cross_validate || (method->kind != FIT_ITERATIVE && !method->given &&
                                                   method->neighbors <= CHEAP_NEIGHBORS &&
                                                   (double)count > fmax(monomials, 1) && config->reports);
    if (method->kind != FIT_DENSE && method->tunes) {
        int64_t fitting = smaller(PATCH_LIMIT, (int64_t)sqrt(limits.budget / 48 / PATCH_COUNT));
        method->patch = smaller(count, larger(fitting, 4 * (int64_t)monomials + 16));
        method->patches = method->patch < count ? PATCH_COUNT : 1;
    }
    if (method->kind != FIT_DENSE || method->given || limits.dense_bytes <= limits.budget) return OK;
    return FAIL(BAD_INPUT, "a dense fit of %" PRId64 " points needs %s, but the budget is %s; %s", count,
                label_bytes(limits.dense_bytes).text, label_bytes(limits.budget).text,
                config->with_variance ? "a variance needs one, unless neighbors is given"
                                      : "use solver=iterative, or neighbors");
}

#include "workloads/rbf/method.h"
#include "math/radial_local.h"
#include "workloads/rbf/epsilon.h"
#include "workloads/rbf/iterative.h"
#include <inttypes.h>

enum {
    LEAST_TILE = 1 << 10,
    MOST_TILE = 1 << 23,
    MOST_SCRATCH = 1 << 28,
    MOST_BATCH = 1 << 22,
    PATCH_LIMIT = 384,
    NEIGHBOR_LIMIT = 1 << 14
};

const char *method_name(const Method *method) {
    static const char *const names[] = {"a dense fit", "an iterative fit", "local fits", "an earlier fit"};
    return names[method->kind];
}

static double fit_bytes(const Method *method, double share, double scratch_bytes) {
    const Centres *shape = &method->shape;
    double count = (double)shape->count, patch = (double)method->patch;
    double bytes = system_bytes(count, shape->dimensions, method->columns) +
                   (double)shape->monomials * (4.0 * shape->degree + 8.0 * method->columns) +
                   16.0 * shape->dimensions;
    /* The host's samples, tree and vectors count too, as they are a CPU rank's memory. */
    bytes += 8 * count * (2.0 * (shape->dimensions + 1) + 5.0 * method->columns + 2.0 * shape->monomials + 3);
    if (method->kind == FIT_DENSE)
        return bytes + dense_bytes(count, shape->monomials, method->columns,
                                   method->with_variance || method->chooses_epsilon);
    if (method->patch)
        bytes += PATCH_COUNT * (system_bytes(patch, shape->dimensions, method->columns) +
                                dense_bytes(patch, shape->monomials, method->columns, true));
    if (method->kind == FIT_LOCAL)
        return bytes + scratch_bytes +
               local_bytes(shape,
                           (LocalSizes){method->neighbors, method->neighbors, method->columns, .slots = 1});
    if (method->kind == FIT_GIVEN) return bytes;
    return bytes + preconditioner_bytes(shape, method->columns, share, scratch_bytes) +
           ITERATIVE_VECTORS * count * method->columns * sizeof(double);
}

/* What is left after the least of everything goes in quarters to the tile, to local solves and to queries. */
Allowance method_allowance(const Method *method, double share, double budget) {
    double query =
        (method->shape.dimensions + method->columns + 1.0) * sizeof(double) + 12.0 * method->neighbors;
    double quarter = fmax(budget - fit_bytes(method, share, 0) - 8.0 * LEAST_TILE - query, 0) / 4,
           own = ceil(share * (double)method->queries);
    double most = fmax((double)method->shape.count, own), pairs = most * (double)method->shape.count;
    Allowance allowance = {
        (int64_t)fmax(fmin(fmin(quarter / 8, MOST_TILE), method->columns > 1 ? pairs : pairs / 1024),
                      LEAST_TILE),
        (int64_t)fmax(fmin(fmin(quarter / query, MOST_BATCH), own), 1)};
    if (method->kind == FIT_LOCAL || method->kind == FIT_ITERATIVE)
        allowance.scratch_bytes = fmin(fmin(quarter, MOST_SCRATCH), most * 4096);
    allowance.bytes = fit_bytes(method, share, allowance.scratch_bytes) +
                      8.0 * (double)allowance.tile_values + query * (double)allowance.batch;
    return allowance;
}

typedef struct {
    double budget, flops, pairs; /* of one device, a second */
} Strength;

/* Round figures. Where there is a GPU, it is what counts. */
static Status find_strength(Comm *comm, const Device *device, Strength *strength) {
    int gpus = !device->backend->host_memory, mine = gpus;
    TRY(comm_reduce(comm, &gpus, 1, MPI_INT, MPI_SUM));
    *strength =
        mine ? (Strength){0, 3e13, 6e11} : (Strength){0, 3e10 * device->threads, 5e8 * device->threads};
    strength->budget = (double)device->budget;
    if (gpus && !mine) *strength = (Strength){INFINITY, INFINITY, INFINITY};
    TRY(comm_reduce(comm, strength, 3, MPI_DOUBLE, MPI_MIN));
    strength->pairs *= gpus ? gpus : comm->size;
    return OK;
}

/* A dense fit is more exact, and the only sure one for smooth kernels, so it is kept unless it is slow. */
static bool prefers_dense(const Method *method, const RbfConfig *config, Strength strength) {
    double count = (double)method->shape.count, dense = count * count * count / 3 / strength.flops,
           iterative = 25 * count * count * method->columns / strength.pairs;
    bool rough = config->kernel <= RADIAL_CUBIC || config->kernel >= RADIAL_SPHERICAL;
    return method_allowance(method, 1, strength.budget).bytes <= strength.budget &&
           (!rough || dense < fmax(iterative, 5));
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

Status method_choose(Method *method, RbfConfig *config, const Inputs *inputs, int64_t count, int64_t queries,
                     Comm *comm, const Device *device) {
    double monomials = trend_monomials(inputs->dimensions, config->degree);
    TRY(check_counts(config, count, monomials));
    *method = (Method){FIT_DENSE,
                       {.dimensions = inputs->dimensions,
                        .degree = (int)config->degree,
                        .monomials = (int)monomials,
                        .count = count},
                       inputs->columns,
                       0,
                       queries,
                       config->with_variance,
                       config->epsilon == 0};
    Strength strength;
    TRY(find_strength(comm, device, &strength));
    if (rbf_is_local(config)) {
        method->kind = FIT_LOCAL;
        method->neighbors = (int)smaller(config->neighbors, count);
    } else if (inputs_have_weights(inputs, config)) {
        method->kind = FIT_GIVEN;
    } else {
        bool only_dense =
            config->with_variance || config->degree < radial_least_degree((Radial)config->kernel);
        if (config->solver == SOLVER_AUTO)
            config->solver =
                only_dense || prefers_dense(method, config, strength) ? SOLVER_DENSE : SOLVER_ITERATIVE;
        method->kind = config->solver == SOLVER_DENSE ? FIT_DENSE : FIT_ITERATIVE;
    }
    if (method->kind != FIT_DENSE && method->chooses_epsilon)
        method->patch =
            smaller(count, larger(smaller(PATCH_LIMIT, (int64_t)sqrt(strength.budget / 48 / PATCH_COUNT)),
                                  4 * (int64_t)monomials + 16));
    double bytes = method_allowance(method, 1, strength.budget).bytes;
    if (method->kind != FIT_DENSE || bytes <= strength.budget) return OK;
    return FAIL(BAD_INPUT, "a dense fit of %" PRId64 " points needs %s, but the budget is %s; %s", count,
                label_bytes(bytes).text, label_bytes(strength.budget).text,
                config->with_variance ? "a variance needs one, unless neighbors is given"
                                      : "use solver=iterative, or neighbors");
}

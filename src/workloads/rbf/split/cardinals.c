#include "workloads/rbf/split/cardinals.h"

enum { COARSE_POINTS = 256, PLANE_NEIGHBOURS = 30, SLOPED_NEIGHBOURS = 40, SPACE_NEIGHBOURS = 50 };

/* In space, the unsmoothed linear kernel is the Green's function of ∇⁴, whose cardinal functions annul slopes
 * too. Local ones that do so need fewer points, and the iterations then hardly grow with n. */
Status cardinals_allocate(Cardinals *self, const Cloud *cloud, const RbfConfig *config,
                          double scratch_bytes) {
    Device *device = cloud->team->device;
    const Centres *terms = &cloud->terms;
    bool sloped = config->kernel == RADIAL_LINEAR && !config->is_smoothed && terms->dimensions == 3 &&
                  terms->monomials == 1;
    int size = (int)larger(sloped                  ? SLOPED_NEIGHBOURS
                           : terms->dimensions > 2 ? SPACE_NEIGHBOURS
                                                   : PLANE_NEIGHBOURS,
                           3 * (int64_t)terms->monomials);
    TRY(neighbours_allocate(&self->neighbours, cloud, size, 0, scratch_bytes));
    self->neighbours.work.more_monomials = sloped * SLOPES;
    TRY(DEVICE_ALLOCATE(device, self->neighbours.factors, 1 + SLOPES));
    TRY(coarse_allocate(&self->coarse, cloud, larger(COARSE_POINTS, size)));
    RadialSearch *search = &self->neighbours.work.search;
    TRY(DEVICE_ALLOCATE(device, search->sets, cloud->room * search->pitch));
    TRY(DEVICE_ALLOCATE(device, search->distances, cloud->room * search->pitch));
    self->rows = (SparseRows){.pitch = search->pitch, .slots = search->sets, .entries = search->distances};
    TRY(DEVICE_ALLOCATE(device, self->rows.peak, 1));
    return DEVICE_ALLOCATE(device, self->limbs, 2 * cloud->room);
}

/* The place of the greatest value in size; the first of equal ones. */
static Status find_pivot(Cloud *cloud, const double *vector, int64_t *pivot) {
    SCOPED_POOL pool = {0};
    double *values = NULL, greatest = -1;
    TRY(POOL_ALLOCATE(&pool, values, cloud->count));
    TRY(team_copy(cloud->team, values, vector, cloud->count * sizeof *values));
    for (int64_t k = 0; k < cloud->count; ++k)
        if (fabs(values[k]) > greatest) greatest = fabs(values[k]), *pivot = cloud->tree.own.first + k;
    double all = greatest;
    TRY(team_reduce(cloud->team, &all, 1, MPI_DOUBLE, MPI_MAX));
    if (greatest < all) *pivot = INT64_MAX;
    return team_reduce(cloud->team, pivot, 1, MPI_INT64_T, MPI_MIN);
}

/* Anchors determine the polynomial well: they are the pivots of an elimination on Q. Row m of `mixes` makes
 * the column m that is left, from Q's. */
static Status find_anchors(Cloud *cloud, int32_t *anchors) {
    int64_t monomials = cloud->terms.monomials;
    const double *basis = cloud->basis.memory;
    SCOPED_POOL pool = {0};
    double *mixes = NULL, *row = NULL;
    TRY(POOL_ALLOCATE(&pool, mixes, monomials * monomials));
    TRY(POOL_ALLOCATE(&pool, row, monomials));
    for (int64_t m = 0; m < monomials; ++m) mixes[m * monomials + m] = 1;
    for (int64_t m = 0, pivot = 0; m < monomials; ++m) {
        const double *mix = mixes + m * monomials;
        cloud_blend(cloud, cloud_spare(cloud), 0, cloud_vectors(cloud, basis, m + 1), mix);
        TRY(find_pivot(cloud, cloud_spare(cloud), &pivot));
        anchors[m] = (int32_t)pivot;
        double own = 0;
        for (int64_t k = 0; k < monomials; own += mix[k] * row[k], ++k)
            TRY(cloud_pick(cloud, basis + k * cloud->count, 1, &pivot, 1, row + k));
        for (double *later = mixes + (m + 1) * monomials; later < mixes + monomials * monomials;
             later += monomials) {
            double there = 0;
            for (int64_t k = 0; k < monomials; ++k) there += later[k] * row[k];
            for (int64_t k = 0; k <= m; ++k) later[k] -= there / own * mix[k];
        }
    }
    return OK;
}

/* The keys borrow the limbs' memory. */
static Status solve_all(Cardinals *self, Cloud *cloud, const RbfConfig *config) {
    Team *team = cloud->team;
    Neighbours *neighbours = &self->neighbours;
    RadialSearch *search = &neighbours->work.search;
    const KdNode *nodes = cloud->tree.host.nodes;
    int32_t anchors[MONOMIAL_LIMIT];
    int64_t *keys = self->limbs;
    TRY(find_anchors(cloud, anchors));
    TRY(TEAM_UPLOAD(team, neighbours->work.anchors, anchors, cloud->terms.monomials));
    TRY(TEAM_UPLOAD(team, neighbours->factors, ((int32_t[]){-1, 0, 1, 2}), 1 + SLOPES));
    TRY(kdtree_take_turns(&cloud->tree, cloud->centres.width, cloud->centres.points, keys));
    TRY(coarse_find(&self->coarse, cloud, anchors, keys, config->matern));
    TRY(neighbours_begin(neighbours, cloud));
    for (int m = 0; m < cloud->terms.monomials; ++m) halo_want(&neighbours->halo, (Slice){anchors[m], 1});
    for (const KdNode *node = nodes; node < nodes + nodes->end; ++node)
        if (node->axis == KD_NO_AXIS) halo_want(&neighbours->halo, (Slice){node->first + node->lead, 1});
    search->rule = NEAR_EARLIER;
    search->count = cloud->count;
    search->queries = cloud->centres.points;
    search->first = cloud->tree.own.first;
    search->step = 1;
    TRY(neighbours_solve(neighbours, cloud, keys));
    return neighbours_release(neighbours);
}

Status cardinals_find(Cardinals *self, Cloud *cloud, const RbfConfig *config) {
    Team *team = cloud->team;
    TRY(solve_all(self, cloud, config));
    self->rows.terms = cloud->tree.total + 1;
    TRY(halo_begin(&self->halo, team, cloud->tree.places));
    if (!halo_is_shared(&self->halo)) return OK;
    HaloMark work = {.count = cloud->count * self->rows.pitch,
                     .items = (int32_t *)self->rows.slots,
                     .marks = self->halo.marks};
    TRY(halo_publish(&self->halo));
    LAUNCH(team->device, halo_mark, &work);
    TRY(halo_plan(&self->halo));
    work.replaces = true;
    LAUNCH(team->device, halo_mark, &work);
    return team_reserve(team, &self->limbs_at_hand, 2 * self->halo.count * sizeof *self->limbs);
}

/* The rows' products borrow `out`. */
Status cardinals_apply(Cardinals *self, Cloud *cloud, const double *vector, double *out) {
    Team *team = cloud->team;
    bool shared = halo_is_shared(&self->halo);
    SparseRows work = self->rows;
    work.count = cloud->count;
    work.products = work.out = out;
    work.limbs = shared ? self->limbs_at_hand.memory : self->limbs;
    TRY(halo_fetch(&self->halo, vector, 1, 1, &self->vector, (void *)&work.vector));
    device_fill(team->device, work.peak, 0, sizeof *work.peak);
    device_fill(team->device, work.limbs, 0, 2 * self->halo.count * sizeof *work.limbs);
    LAUNCH(team->device, sparse_multiply, &work);
    if (shared) TRY(team_combine(team, work.peak, 1, MPI_INT64_T, MPI_MAX));
    LAUNCH(team->device, sparse_scatter, &work);
    if (shared) device_fill(team->device, self->limbs, 0, 2 * cloud->count * sizeof *work.limbs);
    if (shared) TRY(halo_add_back(&self->halo, work.limbs, 2, self->limbs));
    work.limbs = self->limbs;
    LAUNCH(team->device, sparse_finish, &work);
    TRY(coarse_add(&self->coarse, cloud, vector, out));
    return cloud_detrend(cloud, out, NULL);
}

#include "workloads/rbf/split/product.h"
#include "base/log.h"
#include "math/radial.h"

/* In space, the terms of one more order would not fit the shared memory of every card. */
enum { CHUNK_LIMIT = 1 << 20, SPACE_ORDER_LIMIT = 19 };

Status product_allocate(Product *self, Cloud *cloud, int64_t total, int64_t work_values) {
    Team *team = cloud->team;
    int64_t chunk =
        divide_up(smaller(total / team->comm->size / 4 + 1, CHUNK_LIMIT), RADIAL_STRETCH) * RADIAL_STRETCH;
    *self = (Product){.cloud = cloud,
                      .chunk = team->comm->size > 1 ? smaller(chunk, total) : total,
                      .work_values = work_values};
    TRY(DEVICE_ALLOCATE(team->device, self->work, work_values));
    if (team->comm->size == 1) return OK;
    TRY(POOL_ALLOCATE(&team->pool, self->slices, team->comm->size));
    TRY(DEVICE_ALLOCATE(team->device, self->chunk_points, self->chunk * cloud->centres.width));
    return DEVICE_ALLOCATE(team->device, self->chunk_weights,
                           self->chunk * smaller(cloud->columns, RADIAL_COLUMNS));
}

/* Gives every rank the rows of a chunk. */
static Status share_chunk(Product *self, Slice chunk, const double *own, int words, double *all) {
    Team *team = self->cloud->team;
    const KdTree *tree = &self->cloud->tree;
    for (int r = 0; r < team->comm->size; ++r)
        slices_append(self->slices, r, slice_common(chunk, tree->places[r]).count);
    Slice part = self->slices[team->comm->rank];
    if (part.count)
        device_copy(team->device, all + part.first * words,
                    own + (chunk.first + part.first - tree->own.first) * words,
                    part.count * words * sizeof *own);
    return team_gather(team, all, words * sizeof *own, self->slices);
}

static Status sum_directly(Product *self, const double *weights, Queries queries, double *out,
                           int64_t out_step, int64_t column_step) {
    const Cloud *cloud = self->cloud;
    bool shared = cloud->team->comm->size > 1;
    RadialSum sum = {.centres = cloud->centres,
                     .queries = queries,
                     .weight_step = self->chunk,
                     .out_step = out_step,
                     .column_step = column_step,
                     .work = self->work,
                     .work_values = self->work_values};
    for (int64_t done = 0; done < cloud->tree.total; done += self->chunk, sum.adds = true) {
        Slice chunk = slice_piece((Slice){0, cloud->tree.total}, done, self->chunk);
        sum.centres.count = chunk.count;
        if (shared) sum.centres.points = self->chunk_points;
        if (shared)
            TRY(share_chunk(self, chunk, cloud->centres.points, cloud->centres.width, self->chunk_points));
        for (int first = 0; first < cloud->columns; first += RADIAL_COLUMNS) {
            sum.columns = (int)smaller(RADIAL_COLUMNS, cloud->columns - first);
            sum.weights = shared ? self->chunk_weights : weights + first * cloud->count;
            sum.out = out + first * column_step;
            for (int c = 0; shared && c < sum.columns; ++c)
                TRY(share_chunk(self, chunk, weights + (first + c) * cloud->count, 1,
                                self->chunk_weights + c * self->chunk));
            LAUNCH(cloud->team->device, radial_sum, &sum);
        }
    }
    return OK;
}

Status product_give_up(Product *self, const char *why) {
    log_warning("the fast product %s, so the job goes on with the direct one, whose time grows as n^2", why);
    self->order = 0;
    TRY(team_wait(self->cloud->team));
    fast_release(&self->fast);
    return OK;
}

static Status set_order(Product *self, int order, double more_bytes) {
    Team *team = self->cloud->team;
    bool fits = fast_more_bytes(&self->fast, order) + more_bytes <= device_spare_bytes(team->device);
    TRY(team_reduce(team, &fits, 1, MPI_C_BOOL, MPI_LAND));
    self->order = order;
    self->gathered = NULL;
    return fits ? fast_set_order(&self->fast, order)
                : product_give_up(self, "does not fit the memory budget");
}

static int order_limit(const Cloud *cloud) {
    return cloud->terms.dimensions > 2 ? SPACE_ORDER_LIMIT : MULTIPOLE_ORDER_LIMIT;
}

static int usual_order(const Cloud *cloud, const RbfConfig *config) {
    double order = round(-log10(config->tolerance) * (cloud->terms.dimensions > 2 ? 1.6 : 2));
    return (int)fmin(fmax(order, 6), order_limit(cloud));
}

double product_expected_bytes(const Cloud *cloud, const RbfConfig *config, int64_t total, int64_t queries) {
    int ranks = cloud->team->comm->size;
    double dealt =
        ranks > 1 ? 8.0 * (2 * cloud->centres.width + 2 * cloud->columns + 1) * (double)queries : 0;
    return dealt + fast_expected_bytes(cloud, (Centres){.radial = (Radial)config->kernel}, total,
                                       larger(queries, cloud->room), usual_order(cloud, config));
}

Status product_hasten(Product *self, const RbfConfig *config, int order) {
    Cloud *cloud = self->cloud;
    Centres kernel = cloud->centres;
    kernel.table = config->matern;
    TRY(fast_open(&self->fast, cloud, kernel));
    if (order < 1) order = usual_order(cloud, config);
    return set_order(self, (int)smaller(order, order_limit(cloud)), fast_first_aim_bytes(&self->fast, order));
}

Status product_refine(Product *self, int more) {
    int order = (int)smaller(self->order + more, order_limit(self->cloud));
    return order > self->order
               ? set_order(self, order, 0)
               : product_give_up(self, "cannot reach tolerance, as the weights cancel too much");
}

Status product_multiply(Product *self, const double *weights, double *out) {
    const Cloud *cloud = self->cloud;
    Queries own = {cloud->count, cloud->centres.points};
    if (!self->order) return sum_directly(self, weights, own, out, 1, cloud->count);
    if (!self->aimed) TRY(fast_aim(&self->fast, own));
    self->aimed = true;
    self->gathered = NULL;
    for (int c = 0; c < cloud->columns; ++c) {
        fast_gather(&self->fast, weights + c * cloud->count);
        TRY(fast_sum(&self->fast, weights + c * cloud->count, out + c * cloud->count, 1));
    }
    return OK;
}

void product_sample(const Cloud *cloud, int rows, int64_t *places) {
    for (int64_t k = 0; k < rows; ++k) places[k] = (2 * k + 1) * cloud->tree.total / (2 * (int64_t)rows);
}

static Status sum_sample(Product *self, const double *weights, const int64_t *places, int rows,
                         double *sums) {
    Cloud *cloud = self->cloud;
    Slice own;
    TRY(cloud_pick_own(cloud, cloud->centres.points, cloud->centres.width, places, rows, &own));
    TRY(team_reserve(cloud->team, &self->sums, own.count * cloud->columns * sizeof *sums));
    double *parts = self->sums.memory;
    TRY(sum_directly(self, weights, (Queries){own.count, cloud->picked.memory}, parts, 1, own.count));
    for (int64_t c = 0; c < cloud->columns; ++c)
        TRY(cloud_share(cloud, parts + c * own.count, 1, own, rows, sums + c * rows));
    return OK;
}

/* The worst column's error, as a norm over all the points, relative to its size. */
static Status compare(Cloud *cloud, const double *out, const int64_t *places, int rows, const double *sums,
                      double *errors, double *worst) {
    *worst = 0;
    for (int64_t c = 0; c < cloud->columns; ++c, errors += rows, sums += rows) {
        double squares = 0;
        TRY(cloud_pick(cloud, out + c * cloud->count, 1, places, rows, errors));
        for (int k = 0; k < rows; ++k) squares += pow(errors[k] = sums[k] - errors[k], 2);
        *worst = residual_worse(*worst, sqrt(squares * (double)cloud->tree.total / rows), cloud->sizes[c]);
    }
    return OK;
}

/* Each order more divides the error by about 5, until rounding is all that is left. */
Status product_verify(Product *self, const double *weights, double tolerance, int rows, double *out,
                      double *errors) {
    Cloud *cloud = self->cloud;
    SCOPED_POOL pool = {0};
    int64_t places[SAMPLED_ROWS], length = (int64_t)rows * cloud->columns;
    double *sums = NULL;
    TRY(POOL_ALLOCATE(&pool, sums, length));
    if (!errors) TRY(POOL_ALLOCATE(&pool, errors, length));
    product_sample(cloud, rows, places);
    if (self->order) TRY(sum_sample(self, weights, places, rows, sums));
    for (double error = INFINITY, before = INFINITY; self->order; before = error) {
        TRY(product_multiply(self, weights, out));
        TRY(compare(cloud, out, places, rows, sums, errors, &error));
        log_detail("At order %d, the fast product is off by %.2g.", self->order, error);
        bool spent = self->order == order_limit(cloud) || !(error < before / 1.5);
        if (error <= tolerance * (spent ? 0.6 : 0.25)) return OK;
        TRY(product_refine(
            self, spent ? 0 : (int)fmin(ceil(log(error / tolerance * 8) / log(5)), MULTIPOLE_ORDER_LIMIT)));
    }
    memset(errors, 0, length * sizeof *errors);
    return product_multiply(self, weights, out);
}

Status product_evaluate(Product *self, const double *weights, Queries queries, bool fast, double *out) {
    const Cloud *cloud = self->cloud;
    if (!fast) return sum_directly(self, weights, queries, out, cloud->columns, 1);
    self->aimed = false;
    TRY(fast_aim(&self->fast, queries));
    for (int c = 0; c < cloud->columns; ++c, weights += cloud->count) {
        if (self->gathered != weights) fast_gather(&self->fast, weights);
        self->gathered = weights;
        TRY(fast_sum(&self->fast, weights, out + c, cloud->columns));
    }
    return OK;
}

#include "workloads/rbf/split/iterative.h"
#include "base/clock.h"
#include "base/log.h"
#include <inttypes.h>

/* Steps in which the residual must halve, and between two looks at the fast product's error on so many rows.
 */
enum { PATIENCE = 60, WATCH_STEPS = 16, WATCHED_ROWS = 256 };

Status iterative_allocate(Iterative *self, Cloud *cloud, const RbfConfig *config, int64_t total, bool solves,
                          int64_t work_values, double scratch_bytes) {
    Team *team = cloud->team;
    int64_t length = cloud->room * cloud->columns;
    *self = (Iterative){.cloud = cloud};
    TRY(product_allocate(&self->product, cloud, total, work_values));
    TRY(DEVICE_ALLOCATE(team->device, self->weights, length));
    TRY(DEVICE_ALLOCATE(team->device, self->scratch, length));
    if (!solves) return OK;
    TRY(DEVICE_ALLOCATE(team->device, self->residual, length));
    TRY(DEVICE_ALLOCATE(team->device, self->direction, length));
    TRY(POOL_ALLOCATE(&team->pool, self->energies, cloud->columns));
    return cardinals_allocate(&self->cardinals, cloud, config, scratch_bytes);
}

static Status estimate_residual(Iterative *self) {
    Cloud *cloud = self->cloud;
    self->estimate = 0;
    for (int c = 0; c < cloud->columns; ++c) {
        double norm2 = 0;
        TRY(cloud_dot(cloud, self->residual + c * cloud->count, self->residual + c * cloud->count, &norm2));
        self->estimate = residual_worse(self->estimate, sqrt(norm2), cloud->sizes[c]);
    }
    if (!(self->estimate < self->best / 2)) return OK;
    self->best = self->estimate;
    self->last_gain = self->iterations;
    return OK;
}

static void add_smoothing(const Iterative *self, const double *weights, double *out) {
    const Cloud *cloud = self->cloud;
    VectorBlend work = {.count = cloud->count,
                        .vectors = cloud_vectors(cloud, weights, 1),
                        .kept = 1,
                        .factors = {cloud->centres.smoothing_scale},
                        .times = cloud->centres.smoothing,
                        .out = out};
    LAUNCH(cloud->team->device, vectors_blend, &work);
}

/* The residual, from K w in the scratch. */
static Status renew(Iterative *self, double *coefficients) {
    Cloud *cloud = self->cloud;
    for (int64_t c = 0, first = 0; c < cloud->columns; ++c, first += cloud->count) {
        add_smoothing(self, self->weights + first, self->scratch + first);
        cloud_add(cloud, self->residual + first, 0, 1, cloud->values + first);
        cloud_add(cloud, self->residual + first, 1, -1, self->scratch + first);
        TRY(cloud_detrend(cloud, self->residual + first, coefficients ? coefficients + c : NULL));
        self->energies[c] = 0;
    }
    return estimate_residual(self);
}

static Status start_from_nothing(Iterative *self) {
    const Cloud *cloud = self->cloud;
    double *vectors[] = {self->weights, self->direction, self->scratch};
    for (int k = 0; k < 3; ++k)
        device_fill(cloud->team->device, vectors[k], 0, cloud->count * cloud->columns * sizeof(double));
    self->best = INFINITY;
    return renew(self, NULL);
}

Status iterative_begin(Iterative *self, const RbfConfig *config) {
    double start = clock_now();
    self->tolerance = config->tolerance;
    TRY(cardinals_find(&self->cardinals, self->cloud, config));
    log_detail("The preconditioner took %s.", label_duration(clock_now() - start).text);
    return start_from_nothing(self);
}

/* The system is definite, so a direction that it has no curvature along shows a product that is too coarse.
 */
static Status take_step(Iterative *self, bool *sound) {
    Cloud *cloud = self->cloud;
    for (int64_t c = 0, first = 0; c < cloud->columns; ++c, first += cloud->count) {
        double energy = 0;
        TRY(cardinals_apply(&self->cardinals, cloud, self->residual + first, self->scratch + first));
        TRY(cloud_dot(cloud, self->residual + first, self->scratch + first, &energy));
        cloud_add(cloud, self->direction + first, self->energies[c] > 0 ? energy / self->energies[c] : 0, 1,
                  self->scratch + first);
        self->energies[c] = energy;
    }
    TRY(product_multiply(&self->product, self->direction, self->scratch));
    for (int64_t c = 0, first = 0; c < cloud->columns; ++c, first += cloud->count) {
        double curvature = 0;
        add_smoothing(self, self->direction + first, self->scratch + first);
        TRY(cloud_detrend(cloud, self->scratch + first, NULL));
        TRY(cloud_dot(cloud, self->direction + first, self->scratch + first, &curvature));
        *sound &= curvature > 0 || !(self->energies[c] > 0);
        double length = curvature > 0 ? self->energies[c] / curvature : 0;
        cloud_add(cloud, self->weights + first, 1, length, self->direction + first);
        cloud_add(cloud, self->residual + first, 1, -length, self->scratch + first);
    }
    ++self->iterations;
    return estimate_residual(self);
}

/* The fast product gives the residual at every point, and the direct sum corrects that at the sampled ones.
 */
Status iterative_restart(Iterative *self, double *coefficients) {
    Cloud *cloud = self->cloud;
    SCOPED_POOL pool = {0};
    int rows = (int)smaller(SAMPLED_ROWS, cloud->tree.total), order = self->product.order;
    int64_t places[SAMPLED_ROWS];
    double *errors = NULL, residual[SAMPLED_ROWS];
    TRY(POOL_ALLOCATE(&pool, errors, (int64_t)rows * cloud->columns));
    TRY(product_verify(&self->product, self->weights, self->tolerance, rows, self->scratch, errors));
    if (order != self->product.order) self->best = INFINITY;
    TRY(renew(self, coefficients));
    product_sample(cloud, rows, places);
    for (int64_t c = 0; self->product.order && c < cloud->columns; ++c) {
        double squares = 0;
        TRY(cloud_pick(cloud, self->residual + c * cloud->count, 1, places, rows, residual));
        for (int k = 0; k < rows; ++k) squares += pow(residual[k] - errors[c * rows + k], 2);
        self->estimate =
            residual_worse(self->estimate, sqrt(squares * (double)cloud->tree.total / rows), cloud->sizes[c]);
    }
    return OK;
}

/* Steps with too low an order have solved another system, so the recurrence starts again. */
static Status watch_order(Iterative *self, bool sound) {
    int order = self->product.order;
    if (!order || (sound && self->iterations > 1 && self->iterations % WATCH_STEPS)) return OK;
    if (!sound) TRY(product_refine(&self->product, 3));
    TRY(product_verify(&self->product, self->weights, self->tolerance,
                       (int)smaller(WATCHED_ROWS, self->cloud->tree.total), self->scratch, NULL));
    if (order == self->product.order) return OK;
    self->best = INFINITY;
    TRY(renew(self, NULL));
    return self->estimate < 1 ? OK : start_from_nothing(self);
}

/* The recurrence drifts from the true residual, so only that can end the fit. */
Status iterative_advance(Iterative *self, double *coefficients, bool *ended) {
    double start = clock_now(), goal = self->tolerance * (self->product.order ? 0.7 : 1);
    bool sound = true;
    if (self->estimate > goal) TRY(take_step(self, &sound));
    (clock_now() - start > 0.5 ? log_info : log_detail)("Iteration %" PRId64 ": residual %.2g.",
                                                        self->iterations, self->estimate);
    bool stuck = self->iterations - self->last_gain > PATIENCE || !(self->estimate < 1e30),
         fast = self->product.order;
    *ended = false;
    if (self->estimate > goal && !stuck) return watch_order(self, sound);
    TRY(iterative_restart(self, coefficients));
    *ended = self->estimate <= self->tolerance || (stuck && !fast);
    if (*ended || !stuck) return OK;
    if (self->product.order) TRY(product_give_up(&self->product, "has not brought the residual down"));
    return start_from_nothing(self);
}

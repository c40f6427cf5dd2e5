/* Preconditioned conjugate gradients (Hestenes and Stiefel 1952) among the weights with Pᵀ w = 0, for all
 * columns at once. Every rank holds the same vectors, and computes its own rows of each product.
 *
 * The preconditioner is an approximate inverse in the tree's order (Faul, Goodsell and Powell 2005). The true
 * one is Σ u uᵀ, where u is a point's cardinal function among the points before it, over the root of its own
 * weight. Here the first few hundred terms are an exact solve, and each later u uses only the nearest such
 * points. */
#include "base/clock.h"
#include "base/log.h"
#include "io/hdf5/dataset.h"
#include "math/radial_local.h"
#include "workloads/rbf/fit.h"
#include <inttypes.h>

enum { COARSE_POINTS = 256, PLANE_NEIGHBOURS = 30, SPACE_NEIGHBOURS = 50, CAPACITY_LIMIT = 1 << 17 };

Status iterative_allocate(Fit *fit) {
    Iterative *self = &fit->iterative;
    const System *system = &fit->system;
    Team *team = system->team;
    const Centres *centres = &system->centres;
    int size = (int)larger(centres->dimensions > 2 ? SPACE_NEIGHBOURS : PLANE_NEIGHBOURS,
                           3 * (int64_t)centres->monomials);
    int pitch = size + 1 + centres->monomials;
    double scratch_bytes = fit->sizes.scratch_bytes / 2;
    double capacity = fmin(scratch_bytes / 12 / pitch, (double)smaller(CAPACITY_LIMIT, centres->count));
    int64_t first = smaller(centres->count, larger(COARSE_POINTS, 2 * (int64_t)size));
    int64_t coarse = first + centres->monomials;
    *self = (Iterative){.local = {.search = {.size = size, .pitch = pitch}},
                        .capacity = (int64_t)fmax(capacity, 1),
                        .rows = team_slice(team, centres->count - first),
                        .first_later = first};
    self->rows.first += first;
    TRY(HOST_ALLOCATE(team->device, self->residual, system_length(system)));
    TRY(HOST_ALLOCATE(team->device, self->direction, system_length(system)));
    TRY(HOST_ALLOCATE(team->device, self->energies, system->samples.columns));
    TRY(local_allocate(&self->local, system, self->capacity, scratch_bytes));
    TRY(HOST_ALLOCATE(team->device, self->sets, self->rows.count * pitch));
    TRY(HOST_ALLOCATE(team->device, self->cardinals, self->rows.count * pitch));
    if (team->comm->rank != 0) return OK;
    TRY(POOL_ALLOCATE(&team->pool, self->coarse_rows, coarse));
    TRY(HOST_ALLOCATE(team->device, self->coarse_vectors, coarse * system->samples.columns));
    TRY(system_allocate(&self->coarse, team, &system->samples, coarse, centres->degree, 0));
    return dense_allocate(&self->coarse_solver, &self->coarse, false);
}

/* The anchors join the first points, so that these determine the polynomial. */
static Status build_coarse(Iterative *self, const System *system, const RbfConfig *config,
                           const int32_t *anchors) {
    int64_t count = 0, first = self->first_later;
    for (; count < first; ++count) self->coarse_rows[count] = (int32_t)count;
    for (int m = 0; m < system->centres.monomials; ++m)
        if (anchors[m] >= first) self->coarse_rows[count++] = anchors[m];
    samples_select(&self->coarse.samples, &system->samples, self->coarse_rows, count);
    for (int64_t k = 0; k < count; ++k) /* A flat kernel needs a little smoothing. */
        self->coarse.samples.smoothing[k] += 1e-12 * fabs(radial_value(system->centres.radial, 0));
    TRY(system_load(&self->coarse, config));
    TRY(dense_load(&self->coarse_solver));
    bool sound = false;
    TRY(dense_factor(&self->coarse_solver, false, &sound));
    return sound ? OK : dense_factor(&self->coarse_solver, true, &sound);
}

static void estimate_residual(Iterative *self, const System *system) {
    self->estimate = system_relative_norm(system, self->residual);
    if (!(self->estimate < self->best / 2)) return;
    self->best = self->estimate;
    self->last_gain = self->iterations;
}

Status iterative_begin(Fit *fit) {
    Iterative *self = &fit->iterative;
    const System *system = &fit->system;
    Team *team = system->team;
    int32_t anchors[MONOMIAL_LIMIT];
    TRY(trend_anchors(&system->trend, anchors));
    TRY(local_load(&self->local, system, &fit->tree));
    TRY(TEAM_UPLOAD(team, self->local.anchors, anchors, system->centres.monomials));
    for (int64_t done = 0, pitch = self->local.search.pitch; done < self->rows.count;
         done += self->capacity) {
        Slice rows = slice_piece(self->rows, done, self->capacity);
        local_run(&self->local, system, (Queries){rows.count, centre_at(&system->centres, rows.first)},
                  rows.first);
        TRY(team_copy(team, self->sets + done * pitch, self->local.search.sets,
                      rows.count * pitch * sizeof *self->sets));
        TRY(team_copy(team, self->cardinals + done * pitch, self->local.search.distances,
                      rows.count * pitch * sizeof *self->cardinals));
    }
    self->best = INFINITY;
    trend_remove(&system->trend, system->samples.columns,
                 memcpy(self->residual, system->samples.values, system_length(system) * sizeof(double)),
                 NULL);
    estimate_residual(self, system);
    return self->coarse_rows ? build_coarse(self, system, fit->config, anchors) : OK;
}

static Status add_coarse(const Iterative *self, int64_t all, double *out) {
    int64_t count = self->coarse.samples.count;
    for (int64_t k = 0; k < system_length(&self->coarse); ++k)
        self->coarse_vectors[k] = self->residual[k / count * all + self->coarse_rows[k % count]];
    TRY(dense_solve(&self->coarse_solver, self->coarse.samples.columns, self->coarse_vectors));
    for (int64_t k = 0; k < system_length(&self->coarse); ++k)
        out[k / count * all + self->coarse_rows[k % count]] += self->coarse_vectors[k];
    return OK;
}

static Status precondition(const Iterative *self, const System *system, double *out) {
    const double *residual = self->residual;
    int64_t count = system->samples.count, pitch = self->local.search.pitch;
    memset(out, 0, system_length(system) * sizeof *out);
    if (self->coarse_rows) TRY(add_coarse(self, count, out));
    for (int64_t first = 0; first < system_length(system); first += count) {
        for (int64_t row = 0; row < self->rows.count * pitch; row += pitch) {
            const int32_t *set = self->sets + row;
            const double *weights = self->cardinals + row;
            double overlap = 0;
            for (int k = 0; k < pitch; ++k) overlap += weights[k] * residual[first + set[k]];
            for (int k = 0; k < pitch; ++k) out[first + set[k]] += weights[k] * overlap;
        }
        TRY(team_reduce(system->team, out + first, (int)count, MPI_DOUBLE, MPI_SUM));
    }
    trend_remove(&system->trend, system->samples.columns, out, NULL);
    return OK;
}

static Status take_step(Iterative *self, const System *system, double *weights, double *scratch) {
    int64_t count = system->samples.count, columns = system->samples.columns;
    TRY(precondition(self, system, scratch));
    for (int64_t c = 0, first = 0; c < columns; ++c, first += count) {
        double energy = dot_product(self->residual + first, scratch + first, count),
               kept = self->energies[c] > 0 ? energy / self->energies[c] : 0;
        for (int64_t k = first; k < first + count; ++k)
            self->direction[k] = scratch[k] + kept * self->direction[k];
        self->energies[c] = energy;
    }
    TRY(system_multiply(system, self->direction, true, scratch));
    trend_remove(&system->trend, columns, scratch, NULL);
    for (int64_t c = 0, first = 0; c < columns; ++c, first += count) {
        double curvature = dot_product(self->direction + first, scratch + first, count),
               length = curvature > 0 ? self->energies[c] / curvature : 0;
        for (int64_t k = first; k < first + count; ++k) {
            weights[k] += length * self->direction[k];
            self->residual[k] -= length * scratch[k];
        }
    }
    ++self->iterations;
    estimate_residual(self, system);
    return OK;
}

/* The recurrence drifts from the true residual, so only that can end the fit. */
Status iterative_advance(Fit *fit, bool *done) {
    Iterative *self = &fit->iterative;
    double start = clock_now(), tolerance = fit->config->tolerance;
    if (self->estimate > tolerance) TRY(take_step(self, &fit->system, fit->weights, fit->scratch));
    (clock_now() - start > 0.5 ? log_info : log_detail)("Iteration %" PRId64 ": residual %.2g.",
                                                        self->iterations, self->estimate);
    bool stuck = self->iterations - self->last_gain > 60 || !(self->estimate < 1e30);
    if (self->estimate > tolerance && !stuck) return OK;
    TRY(system_residual(&fit->system, fit->weights, true, self->residual, fit->coefficients, &fit->residual));
    memset(self->energies, 0, fit->system.samples.columns * sizeof *self->energies);
    estimate_residual(self, &fit->system);
    *done = fit->residual <= tolerance;
    return *done || !stuck ? OK : fit_refuse(fit, fit->residual);
}

Status iterative_remember(const Fit *fit, Output *checkpoint) {
    const Iterative *self = &fit->iterative;
    const System *system = &fit->system;
    TRY(output_shared(checkpoint, "_weights", ELEMENT_F64, system_length(system), fit->weights));
    TRY(output_shared(checkpoint, "_residual", ELEMENT_F64, system_length(system), self->residual));
    TRY(output_shared(checkpoint, "_direction", ELEMENT_F64, system_length(system), self->direction));
    TRY(output_shared(checkpoint, "_energies", ELEMENT_F64, system->samples.columns, self->energies));
    TRY(output_integer(checkpoint, "/", "_iterations", self->iterations));
    TRY(output_integer(checkpoint, "/", "_last_gain", self->last_gain));
    return output_real(checkpoint, "/", "_best", self->best);
}

Status iterative_recall(Fit *fit, Job *checkpoint) {
    Iterative *self = &fit->iterative;
    const System *system = &fit->system;
    /* A checkpoint of version 0.1.0 may have more points, as it keeps repeats apart. Then start afresh. */
    if (dataset_count(checkpoint->file, "_weights") > system_length(system)) return OK;
    TRY(job_read_dataset(checkpoint, "_weights", ELEMENT_F64, system_length(system), fit->weights));
    TRY(job_read_dataset(checkpoint, "_residual", ELEMENT_F64, system_length(system), self->residual));
    TRY(job_read_dataset(checkpoint, "_direction", ELEMENT_F64, system_length(system), self->direction));
    TRY(job_read_dataset(checkpoint, "_energies", ELEMENT_F64, system->samples.columns, self->energies));
    TRY(job_integer(checkpoint, "_iterations", &self->iterations));
    TRY(job_integer(checkpoint, "_last_gain", &self->last_gain));
    TRY(job_real(checkpoint, "_best", &self->best));
    estimate_residual(self, system);
    return OK;
}

#include "workloads/rbf/preconditioner.h"
#include "math/radial_local.h"

enum { COARSE_POINTS = 256, PLANE_NEIGHBOURS = 30, SPACE_NEIGHBOURS = 50, CAPACITY_LIMIT = 1 << 17 };

Status preconditioner_allocate(Preconditioner *self, const System *system, double scratch_bytes) {
    Team *team = system->team;
    const Centres *centres = &system->centres;
    int size = (int)larger(centres->dimensions > 2 ? SPACE_NEIGHBOURS : PLANE_NEIGHBOURS,
                           3 * (int64_t)centres->monomials);
    int pitch = size + 1 + centres->monomials;
    double capacity = fmin(scratch_bytes / 2 / 12 / pitch, (double)smaller(CAPACITY_LIMIT, centres->count));
    int64_t first = smaller(centres->count, larger(COARSE_POINTS, 2 * (int64_t)size));
    int64_t coarse = first + centres->monomials;
    *self = (Preconditioner){.system = system,
                             .sizes = {.size = size, .pitch = pitch, .capacity = (int64_t)fmax(capacity, 1)},
                             .first_later = first,
                             .rows = team_slice(team, centres->count - first)};
    self->rows.first += first;
    TRY(local_allocate(&self->local, system, self->sizes, scratch_bytes / 2));
    TRY(HOST_ALLOCATE(team->device, self->sets, self->rows.count * pitch));
    TRY(HOST_ALLOCATE(team->device, self->weights, self->rows.count * pitch));
    if (team->comm->rank != 0) return OK;
    TRY(POOL_ALLOCATE(&team->pool, self->coarse_rows, coarse));
    TRY(HOST_ALLOCATE(team->device, self->coarse_vectors, coarse * system->samples.columns));
    TRY(system_allocate(&self->coarse, team, &system->samples, coarse, centres->degree, 0));
    return dense_allocate(&self->coarse_solver, &self->coarse, false);
}

/* The anchors join the first points, so that these determine the polynomial. */
static Status build_coarse(Preconditioner *self, const RbfConfig *config, const int32_t *anchors) {
    const System *system = self->system;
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

Status preconditioner_build(Preconditioner *self, const Tree *tree, const RbfConfig *config) {
    const System *system = self->system;
    Team *team = system->team;
    int32_t anchors[MONOMIAL_LIMIT];
    TRY(trend_anchors(&system->trend, anchors));
    TRY(local_load(&self->local, system, tree));
    TRY(TEAM_UPLOAD(team, self->local.anchors, anchors, system->centres.monomials));
    for (int64_t done = 0, pitch = self->sizes.pitch; done < self->rows.count; done += self->sizes.capacity) {
        Slice rows = slice_piece(self->rows, done, self->sizes.capacity);
        local_run(&self->local, system, (Queries){rows.count, centre_at(&system->centres, rows.first)},
                  rows.first);
        TRY(team_copy(team, self->sets + done * pitch, self->local.search.sets,
                      rows.count * pitch * sizeof *self->sets));
        TRY(team_copy(team, self->weights + done * pitch, self->local.search.distances,
                      rows.count * pitch * sizeof *self->weights));
    }
    return self->coarse_rows ? build_coarse(self, config, anchors) : OK;
}

static Status add_coarse(const Preconditioner *self, const double *residual, double *out) {
    int64_t count = self->coarse.samples.count, all = self->system->samples.count;
    for (int64_t k = 0; k < system_length(&self->coarse); ++k)
        self->coarse_vectors[k] = residual[k / count * all + self->coarse_rows[k % count]];
    TRY(dense_solve(&self->coarse_solver, self->coarse.samples.columns, self->coarse_vectors));
    for (int64_t k = 0; k < system_length(&self->coarse); ++k)
        out[k / count * all + self->coarse_rows[k % count]] += self->coarse_vectors[k];
    return OK;
}

Status preconditioner_apply(const Preconditioner *self, const double *residual, double *out) {
    const System *system = self->system;
    int64_t count = system->samples.count;
    memset(out, 0, system_length(system) * sizeof *out);
    if (self->coarse_rows) TRY(add_coarse(self, residual, out));
    for (int64_t first = 0; first < system_length(system); first += count) {
        for (int64_t row = 0; row < self->rows.count * self->sizes.pitch; row += self->sizes.pitch) {
            const int32_t *set = self->sets + row;
            const double *weights = self->weights + row;
            double overlap = 0;
            for (int k = 0; k < self->sizes.pitch; ++k) overlap += weights[k] * residual[first + set[k]];
            for (int k = 0; k < self->sizes.pitch; ++k) out[first + set[k]] += weights[k] * overlap;
        }
        TRY(team_reduce(system->team, out + first, (int)count, MPI_DOUBLE, MPI_SUM));
    }
    trend_remove(&system->trend, system->samples.columns, out, NULL);
    return OK;
}

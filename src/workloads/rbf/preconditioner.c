#include "workloads/rbf/preconditioner.h"
#include "math/radial_local.h"

enum { COARSE_POINTS = 256, PLANE_NEIGHBOURS = 30, SPACE_NEIGHBOURS = 50, CAPACITY_LIMIT = 1 << 17 };

static LocalSizes sizes_for(const Centres *centres, double scratch_bytes) {
    int size = (int)larger(centres->dimensions > 2 ? SPACE_NEIGHBOURS : PLANE_NEIGHBOURS,
                           3 * (int64_t)centres->monomials),
        pitch = size + 1 + centres->monomials;
    return (LocalSizes){
        size, pitch,
        .capacity = (int64_t)fmax(
            fmin(scratch_bytes / 2 / 12 / pitch, (double)smaller(CAPACITY_LIMIT, centres->count)), 1),
        .slots = 1};
}

static int64_t first_later(const Centres *centres, LocalSizes sizes) {
    return smaller(centres->count, larger(COARSE_POINTS, 2 * (int64_t)sizes.size));
}

double preconditioner_bytes(const Centres *centres, int columns, double share, double scratch_bytes) {
    LocalSizes sizes = sizes_for(centres, scratch_bytes);
    double coarse = (double)(first_later(centres, sizes) + centres->monomials);
    return local_bytes(centres, sizes) + scratch_bytes / 2 +
           share * (double)centres->count * sizes.pitch * 12 +
           system_bytes(coarse, centres->dimensions, columns) +
           dense_bytes(coarse, centres->monomials, columns, false);
}

/* The anchors join the first points, so that these determine the polynomial. */
static Status create_coarse(Preconditioner *self, const RbfConfig *config, int64_t first,
                            const int32_t *anchors) {
    const System *system = self->system;
    Team *team = system->team;
    int64_t count = 0;
    TRY(POOL_ALLOCATE(&team->pool, self->coarse_rows, first + system->centres.monomials));
    for (; count < first; ++count) self->coarse_rows[count] = (int32_t)count;
    for (int m = 0; m < system->centres.monomials; ++m)
        if (anchors[m] >= first) self->coarse_rows[count++] = anchors[m];
    Samples samples;
    TRY(samples_select(&samples, &team->pool, &system->samples, self->coarse_rows, count));
    for (int64_t k = 0; k < count; ++k)
        samples.smoothing[k] += 1e-12 * fabs(radial_value(system->centres.radial, 0)); /* for a flat kernel */
    TRY(POOL_ALLOCATE(&team->pool, self->coarse_vectors, count * samples.columns));
    TRY(system_create(&self->coarse, team, &samples, config, 0));
    TRY(dense_create(&self->coarse_solver, &self->coarse, false));
    bool sound = false;
    TRY(dense_factor(&self->coarse_solver, false, &sound));
    return sound ? OK : dense_factor(&self->coarse_solver, true, &sound);
}

static Status find_cardinals(Preconditioner *self, RadialLocal *work, int64_t capacity) {
    const System *system = self->system;
    Team *team = system->team;
    TRY(POOL_ALLOCATE(&team->pool, self->sets, self->rows.count * self->pitch));
    TRY(POOL_ALLOCATE(&team->pool, self->weights, self->rows.count * self->pitch));
    for (int64_t done = 0; done < self->rows.count; done += capacity) {
        Slice rows = slice_piece(self->rows, done, capacity);
        local_run(work, system, (Queries){rows.count, centre_at(&system->centres, rows.first)}, rows.first);
        TRY(team_copy(team, self->sets + done * self->pitch, work->search.sets,
                      rows.count * self->pitch * sizeof *self->sets));
        TRY(team_copy(team, self->weights + done * self->pitch, work->search.distances,
                      rows.count * self->pitch * sizeof *self->weights));
    }
    return OK;
}

Status preconditioner_create(Preconditioner *self, const System *system, const Tree *tree,
                             const RbfConfig *config, double scratch_bytes) {
    Team *team = system->team;
    const Centres *centres = &system->centres;
    LocalSizes sizes = sizes_for(centres, scratch_bytes);
    sizes.slots = local_slots(centres, sizes, team->device, scratch_bytes / 2);
    int64_t first = first_later(centres, sizes);
    *self = (Preconditioner){system, sizes.pitch, team_slice(team, centres->count - first)};
    self->rows.first += first;

    int32_t *anchors = NULL;
    RadialLocal work;
    TRY(POOL_ALLOCATE(&team->pool, anchors, centres->monomials));
    TRY(trend_anchors(&system->trend, anchors));
    TRY(local_create(&work, system, tree, sizes));
    TRY(TEAM_UPLOAD(team, work.anchors, anchors, centres->monomials));
    TRY(find_cardinals(self, &work, sizes.capacity));
    return team->comm->rank == 0 ? create_coarse(self, config, first, anchors) : OK;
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
        for (int64_t row = 0; row < self->rows.count * self->pitch; row += self->pitch) {
            const int32_t *set = self->sets + row;
            const double *weights = self->weights + row;
            double overlap = 0;
            for (int k = 0; k < self->pitch; ++k) overlap += weights[k] * residual[first + set[k]];
            for (int k = 0; k < self->pitch; ++k) out[first + set[k]] += weights[k] * overlap;
        }
        TRY(team_reduce(system->team, out + first, (int)count, MPI_DOUBLE, MPI_SUM));
    }
    trend_remove(&system->trend, system->samples.columns, out, NULL);
    return OK;
}

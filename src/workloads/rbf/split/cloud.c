#include "workloads/rbf/split/cloud.h"
#include "math/exact.h"
#include "math/radial.h"

Status cloud_allocate(Cloud *self, Team *team, const Samples *samples, int degree, int columns) {
    *self = (Cloud){.team = team, .room = kdtree_room(team, samples->total), .columns = columns};
    TRY(trend_list_terms(&self->terms, &team->pool, samples, degree));
    TRY(centres_allocate(&self->centres, team->device, &self->terms, self->room));
    int64_t monomials = self->terms.monomials;
    TRY(DEVICE_ALLOCATE(team->device, self->values, self->room * columns));
    TRY(DEVICE_ALLOCATE(team->device, self->device_frame, 2 * (int64_t)samples->width));
    TRY(POOL_ALLOCATE(&team->pool, self->frame, 2 * (int64_t)samples->width));
    TRY(POOL_ALLOCATE(&team->pool, self->sizes, columns));
    TRY(POOL_ALLOCATE(&team->pool, self->inverse, monomials * monomials));
    return team_reserve(team, &self->basis, (monomials + 1) * self->room * sizeof(double));
}

Status cloud_load(Cloud *self, const Samples *samples, const RbfConfig *config) {
    KdTree *tree = &self->tree;
    TRY(kdtree_build(tree, self->team, samples->dimensions, samples->width, samples->points,
                     (Slice){samples->first, samples->count}));
    self->centres.count = self->count = tree->own.count;
    TRY(centres_load(&self->centres, self->team, &self->terms, config));
    TRY(kdtree_to_places(tree, samples->points, samples->width, samples->width,
                         (double *)self->centres.points));
    TRY(kdtree_to_places(tree, samples->smoothing, 1, 1, (double *)self->centres.smoothing));
    for (int c = 0; c < samples->columns; ++c)
        TRY(kdtree_to_places(tree, samples->values + c * samples->count, 1, 1,
                             self->values + c * self->count));
    TRY(rows_bounds_of_all(self->team->comm, samples->points, samples->count, samples->width, samples->width,
                           self->frame));
    for (double *ends = self->frame; ends < self->frame + 2 * (int64_t)samples->width; ends += 2)
        frame_axis(ends[0], ends[1], ends);
    return TEAM_UPLOAD(self->team, self->device_frame, self->frame, 2 * (int64_t)samples->width);
}

/* Each leaf's part is summed in order, and the parts exactly. */
static Status cloud_dots(Cloud *self, Vectors vectors, const double *other, double *dots) {
    Team *team = self->team;
    Slice nodes = self->tree.node_slices[team->comm->rank];
    SCOPED_POOL pool = {0};
    double *parts = NULL;
    int64_t most = smaller(vectors.count, BLEND_LIMIT) * nodes.count;
    TRY(POOL_ALLOCATE(&pool, parts, most));
    TRY(team_reserve(team, &self->parts, most * sizeof *parts));
    VectorDots work = {.node_count = nodes.count,
                       .nodes = self->tree.view.nodes + nodes.first,
                       .first = self->tree.own.first,
                       .vectors = vectors,
                       .other = other,
                       .parts = self->parts.memory};
    for (int64_t done = 0; done < vectors.count; done += BLEND_LIMIT) {
        int count = (int)smaller(BLEND_LIMIT, vectors.count - done);
        ExactSum sums[BLEND_LIMIT] = {0};
        work.count = count * nodes.count;
        if (done) work.vectors.values = vectors.values + done * vectors.length;
        LAUNCH(team->device, vectors_dots, &work);
        TRY(team_copy(team, parts, work.parts, work.count * sizeof *parts));
        for (int v = 0; v < count; ++v)
            for (int64_t k = v * nodes.count; k < (v + 1) * nodes.count; ++k)
                if (parts[k] != 0) exact_add(&sums[v], parts[k]);
        TRY(team_reduce(team, sums, count * EXACT_WORDS, MPI_INT64_T, MPI_SUM));
        for (int v = 0; v < count; ++v) dots[done + v] = exact_value(&sums[v]);
    }
    return OK;
}

void cloud_blend(const Cloud *self, double *out, double kept, Vectors vectors, const double *factors) {
    VectorBlend work = {.count = self->count, .vectors = vectors, .kept = kept, .out = out};
    for (int64_t done = 0; !done || done < vectors.count; done += BLEND_LIMIT, work.kept = 1) {
        work.vectors.count = smaller(BLEND_LIMIT, vectors.count - done);
        if (done) work.vectors.values = vectors.values + done * vectors.length;
        for (int v = 0; v < work.vectors.count; ++v) work.factors[v] = factors[done + v];
        LAUNCH(self->team->device, vectors_blend, &work);
    }
}

Status cloud_dot(Cloud *self, const double *first, const double *second, double *dot) {
    return cloud_dots(self, cloud_vectors(self, first, 1), second, dot);
}

void cloud_add(const Cloud *self, double *out, double kept, double factor, const double *vector) {
    cloud_blend(self, out, kept, cloud_vectors(self, vector, 1), &factor);
}

/* Takes out the first so many columns of Q. A second pass takes out what rounding left of a large mean. */
static Status project(Cloud *self, int count, double *vector, double *coefficients, int64_t step) {
    Vectors basis = cloud_vectors(self, self->basis.memory, count);
    double overlaps[count + 1];
    for (int pass = 0; count && pass < 2; ++pass) {
        TRY(cloud_dots(self, basis, vector, overlaps));
        for (int64_t m = 0; m < count; overlaps[m] = -overlaps[m], ++m)
            for (int k = 0; coefficients && k <= m; ++k)
                coefficients[k * step] += overlaps[m] * self->inverse[m * self->terms.monomials + k];
        cloud_blend(self, vector, 1, basis, overlaps);
    }
    return OK;
}

Status cloud_detrend(Cloud *self, double *vector, double *coefficients) {
    for (int64_t m = 0; coefficients && m < self->terms.monomials; ++m) coefficients[m * self->columns] = 0;
    return project(self, self->terms.monomials, vector, coefficients, self->columns);
}

static Status find_size(Cloud *self, int column, double tolerance) {
    const double *values = self->values + column * self->count;
    double *rest = cloud_spare(self), norm2 = 0, spread2 = 0, sum = 0;
    TRY(cloud_dot(self, values, values, &norm2));
    cloud_add(self, rest, 0, 1, values);
    TRY(cloud_detrend(self, rest, NULL));
    for (int pass = 0; pass < 2; ++pass) {
        TRY(cloud_dot(self, NULL, rest, &sum));
        cloud_add(self, rest, 1, -sum / (double)self->tree.total, NULL);
    }
    TRY(cloud_dot(self, rest, rest, &spread2));
    self->sizes[column] = trend_size(&self->terms, sqrt(norm2), sqrt(spread2), tolerance);
    return OK;
}

/* Gram and Schmidt's method. */
Status cloud_find_trend(Cloud *self, const RbfConfig *config, const char *origin) {
    int monomials = self->terms.monomials;
    RadialTrend work = {.centres = self->centres,
                        .queries = {self->count, self->centres.points},
                        .frame = self->device_frame,
                        .out = self->basis.memory};
    LAUNCH(self->team->device, radial_trend, &work);
    for (int m = 0; m < monomials; ++m) {
        double *column = work.out + m * self->count, *inverse = self->inverse + (int64_t)m * monomials,
               before = 0, after = 0;
        TRY(cloud_dot(self, column, column, &before));
        TRY(project(self, m, column, inverse, 1));
        TRY(cloud_dot(self, column, column, &after));
        if (!(sqrt(after) > frame_noise(self->terms.width, self->frame) * sqrt(before)))
            return trend_refuse(&self->terms, (int)config->degree, origin);
        cloud_blend(self, column, 1 / sqrt(after), (Vectors){0}, NULL);
        for (int k = 0; k <= m; ++k) inverse[k] = (k < m ? -inverse[k] : 1) / sqrt(after);
    }
    for (int c = 0; c < self->columns; ++c) TRY(find_size(self, c, config->tolerance));
    return OK;
}

Status cloud_pick_own(Cloud *self, const double *column, int words, const int64_t *places, int64_t count,
                      Slice *own) {
    Team *team = self->team;
    SCOPED_POOL pool = {0};
    int32_t *rows = NULL;
    own->first = count_below(places, count, self->tree.own.first);
    own->count = count_below(places, count, self->tree.own.first + self->count) - own->first;
    TRY(POOL_ALLOCATE(&pool, rows, own->count));
    for (int64_t k = 0; k < own->count; ++k)
        rows[k] = (int32_t)(places[own->first + k] - self->tree.own.first);
    TRY(team_reserve(team, &self->picks, own->count * sizeof *rows));
    TRY(team_reserve(team, &self->picked, own->count * words * sizeof *column));
    TRY(team_copy(team, self->picks.memory, rows, own->count * sizeof *rows));
    RowsCopy copy = {.count = own->count,
                     .words = words,
                     .from = (const int64_t *)column,
                     .to = self->picked.memory,
                     .from_rows = self->picks.memory};
    LAUNCH(team->device, rows_copy, &copy);
    return OK;
}

/* The other ranks add zeros to a number's bits. */
Status cloud_share(Cloud *self, const double *part, int words, Slice own, int64_t count, double *out) {
    memset(out, 0, count * words * sizeof *out);
    TRY(team_copy(self->team, out + own.first * words, part, own.count * words * sizeof *out));
    return team_reduce(self->team, out, (int)(count * words), MPI_INT64_T, MPI_SUM);
}

Status cloud_pick(Cloud *self, const double *column, int words, const int64_t *places, int64_t count,
                  double *out) {
    Slice own;
    TRY(cloud_pick_own(self, column, words, places, count, &own));
    return cloud_share(self, self->picked.memory, words, own, count, out);
}

Status cloud_copy_patch(Cloud *self, int64_t first, Samples *patch) {
    Slice held = slice_common((Slice){first, patch->count}, self->tree.own);
    Slice own = {held.count ? held.first - first : 0, held.count};
    int64_t row = held.count ? held.first - self->tree.own.first : 0;
    TRY(cloud_share(self, centre_at(&self->centres, row), patch->width, own, patch->count, patch->points));
    TRY(cloud_share(self, self->centres.smoothing + row, 1, own, patch->count, patch->smoothing));
    for (int c = 0; c < patch->columns; ++c)
        TRY(cloud_share(self, self->values + c * self->count + row, 1, own, patch->count,
                        patch->values + c * patch->count));
    return OK;
}

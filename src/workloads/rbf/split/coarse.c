#include "workloads/rbf/split/coarse.h"
#include "math/radial_local.h"
#include <stdlib.h>

Status coarse_allocate(Coarse *self, const Cloud *cloud, int64_t count) {
    Team *team = cloud->team;
    self->count = count += cloud->terms.monomials;
    TRY(POOL_ALLOCATE(&team->pool, self->places, count));
    TRY(POOL_ALLOCATE(&team->pool, self->given, count));
    TRY(POOL_ALLOCATE(&team->pool, self->sums, count));
    return DEVICE_ALLOCATE(team->device, self->rows, count);
}

static int by_value(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* An insertion sort is enough, as few later keys are less. */
static Status choose_places(Coarse *self, Cloud *cloud, int64_t *keys) {
    Team *team = cloud->team;
    SCOPED_POOL pool = {0};
    int64_t count = self->count = smaller(self->count, cloud->tree.total), *least = NULL, *all = NULL;
    TRY(POOL_ALLOCATE(&pool, least, count + 1));
    TRY(POOL_ALLOCATE(&pool, all, count * team->comm->size));
    for (int64_t k = 0; k < count; ++k) least[k] = INT64_MAX;
    for (int64_t row = 0; row < cloud->count; ++row) {
        int64_t at = count;
        for (; at && keys[row] < least[at - 1]; --at) least[at] = least[at - 1];
        least[at] = keys[row];
    }
    TRY(team_share(team, least, all, count * sizeof *least));
    qsort(all, count * team->comm->size, sizeof *all, by_value);
    for (int64_t k = 0; k < count; ++k) self->places[k] = all[k] & INT32_MAX;
    qsort(self->places, count, sizeof *self->places, by_value);
    for (int64_t row = 0; row < cloud->count; ++row)
        if (keys[row] <= all[count - 1]) keys[row] &= INT32_MAX;
    return OK;
}

/* A flat kernel needs a little smoothing. */
static Status invert(Coarse *self, Cloud *cloud, const double *table) {
    SCOPED_POOL pool = {0};
    int64_t count = self->count;
    int32_t *set = NULL;
    double *points = NULL, *work = NULL;
    TRY(POOL_ALLOCATE(&cloud->team->pool, self->inverse, count * count));
    TRY(POOL_ALLOCATE(&pool, set, count));
    TRY(POOL_ALLOCATE(&pool, points, count * cloud->terms.width));
    TRY(POOL_ALLOCATE(&pool, work, local_work_values(&cloud->terms, 0, count, count)));
    TRY(cloud_pick(cloud, cloud->centres.points, cloud->terms.width, self->places, count, points));
    TRY(cloud_pick(cloud, cloud->centres.smoothing, 1, self->places, count, self->given));
    for (int32_t k = 0; k < count; ++k) set[k] = k;
    Centres centres = cloud->centres;
    centres.table = table;
    centres.factors = cloud->terms.factors;
    centres.points = points;
    centres.smoothing = self->given;
    Patch patch = {&centres, set, points, count};
    if (patch_begin(&patch, work, 1e-12 * fabs(radial_at_zero(centres.radial)))) {
        double *sides = patch.matrix + patch.order * patch.order;
        for (int64_t k = 0; k < count; ++k) sides[k * patch.order + k] = 1;
        eliminate(patch.matrix, patch.order, patch.order + count);
        for (int64_t k = 0; k < count; ++k)
            memcpy(self->inverse + k * count, sides + k * patch.order, count * sizeof *sides);
    }
    return TEAM_UPLOAD(cloud->team, self->rows, set, count);
}

Status coarse_find(Coarse *self, Cloud *cloud, const int32_t *anchors, int64_t *keys, const double *table) {
    SCOPED_POOL pool = {0};
    int64_t *held = NULL;
    TRY(POOL_ALLOCATE(&pool, held, cloud->count));
    TRY(team_copy(cloud->team, held, keys, cloud->count * sizeof *keys));
    for (int m = 0; m < cloud->terms.monomials; ++m) {
        int64_t row = anchors[m] - cloud->tree.own.first;
        if (row >= 0 && row < cloud->count) held[row] = anchors[m];
    }
    TRY(choose_places(self, cloud, held));
    TRY(TEAM_UPLOAD(cloud->team, keys, held, cloud->count));
    return invert(self, cloud, table);
}

Status coarse_add(const Coarse *self, Cloud *cloud, const double *vector, double *out) {
    Team *team = cloud->team;
    Slice own;
    TRY(cloud_pick(cloud, vector, 1, self->places, self->count, self->given));
    TRY(cloud_pick_own(cloud, out, 1, self->places, self->count, &own));
    TRY(team_copy(team, self->sums, cloud->picked.memory, own.count * sizeof *out));
    for (int64_t j = 0; j < self->count; ++j)
        for (int64_t k = 0; k < own.count; ++k)
            self->sums[k] += self->inverse[j * self->count + own.first + k] * self->given[j];
    TRY(team_copy(team, cloud->picked.memory, self->sums, own.count * sizeof *out));
    RowsCopy copy = {.count = own.count,
                     .words = 1,
                     .from = cloud->picked.memory,
                     .to = (int64_t *)out,
                     .from_rows = self->rows,
                     .to_rows = cloud->picks.memory};
    LAUNCH(team->device, rows_copy, &copy);
    return OK;
}

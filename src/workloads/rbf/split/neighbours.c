#include "workloads/rbf/split/neighbours.h"
#include "math/radial_local.h"

enum { GPU_SLOTS = 4096, GPU_CAPACITY = 1 << 17, THREAD_CAPACITY = 128 };

Status neighbours_allocate(Neighbours *self, const Cloud *cloud, int size, int columns,
                           double scratch_bytes) {
    Device *device = cloud->team->device;
    int pitch = columns ? size : size + 1 + cloud->centres.monomials;
    int64_t slot_values = local_work_values(&cloud->centres, columns ? 0 : SLOPES, pitch, columns);
    double slots = scratch_bytes / 2 / ((double)slot_values * sizeof(double)),
           queries = scratch_bytes / 2 / 12 / pitch;
    *self = (Neighbours){
        .work = {.search = {.size = size, .pitch = pitch},
                 .slots = (int64_t)fmax(fmin(slots, device_scale(device, 1, GPU_SLOTS)), 1),
                 .columns = columns},
        .capacity = columns
                        ? (int64_t)fmax(fmin(queries, device_scale(device, THREAD_CAPACITY, GPU_CAPACITY)), 1)
                        : GPU_CAPACITY};
    RadialLocal *work = &self->work;
    TRY(DEVICE_ALLOCATE(device, work->work, work->slots * slot_values));
    if (!columns) return DEVICE_ALLOCATE(device, work->anchors, cloud->centres.monomials);
    TRY(DEVICE_ALLOCATE(device, work->search.sets, self->capacity * pitch));
    TRY(DEVICE_ALLOCATE(device, work->search.distances, self->capacity * pitch));
    TRY(DEVICE_ALLOCATE(device, work->sizes, columns));
    return DEVICE_ALLOCATE(device, work->faults, 1);
}

/* Residuals are relative to each column's size, as a root mean square. */
Status neighbours_load(Neighbours *self, const Cloud *cloud) {
    SCOPED_POOL pool = {0};
    double *sizes = NULL;
    TRY(POOL_ALLOCATE(&pool, sizes, self->work.columns));
    for (int c = 0; c < self->work.columns; ++c)
        sizes[c] = fmax(cloud->sizes[c] / sqrt((double)cloud->tree.total), 1e-150);
    device_fill(cloud->team->device, self->work.faults, 0, sizeof *self->work.faults);
    return TEAM_UPLOAD(cloud->team, self->work.sizes, sizes, self->work.columns);
}

Status neighbours_begin(Neighbours *self, const Cloud *cloud) {
    return halo_begin(&self->halo, cloud->team, cloud->tree.places);
}

static Status fetch(Neighbours *self, const Cloud *cloud, const int64_t *keys) {
    RadialSearch *search = &self->work.search;
    Centres *centres = &search->centres;
    Halo *halo = &self->halo;
    *centres = cloud->centres;
    if (self->work.more_monomials) centres->factors = self->factors, centres->factor_count = 1;
    search->tree = cloud->tree.view;
    search->marks = halo->marks;
    search->own_keys = keys;
    RadialSearch marking = *search;
    marking.only_marks = true;
    TRY(halo_publish(halo));
    if (halo_is_shared(halo)) LAUNCH(cloud->team->device, radial_search, &marking);
    TRY(halo_plan(halo));
    centres->count = halo->count;
    TRY(halo_fetch(halo, centres->points, 1, centres->width, &self->points, (void *)&centres->points));
    TRY(halo_fetch(halo, centres->smoothing, 1, 1, &self->smoothing, (void *)&centres->smoothing));
    return keys ? halo_fetch(halo, keys, 1, 1, &self->keys, (void *)&search->keys)
                : halo_fetch(halo, cloud->values, self->work.columns, 1, &self->values,
                             (void *)&self->work.values);
}

Status neighbours_solve(Neighbours *self, const Cloud *cloud, const int64_t *keys) {
    TRY(fetch(self, cloud, keys));
    const RadialSearch *all = &self->work.search;
    for (int64_t done = 0; done < all->count; done += self->capacity) {
        RadialLocal work = self->work;
        work.search.count = smaller(self->capacity, all->count - done);
        work.search.queries = search_query(all, done);
        work.search.first += done * all->step;
        if (work.estimate) work.estimate += done * work.columns;
        if (work.variance) work.variance += done;
        if (keys) {
            work.search.own_keys += done;
            work.search.sets += done * all->pitch;
            work.search.distances += done * all->pitch;
        }
        LAUNCH(cloud->team->device, radial_search, &work.search);
        LAUNCH(cloud->team->device, radial_local, &work);
    }
    return OK;
}

Status neighbours_release(Neighbours *self) {
    TRY(team_wait(self->halo.team));
    halo_release(&self->halo);
    buffer_release(&self->points);
    buffer_release(&self->smoothing);
    buffer_release(&self->values);
    buffer_release(&self->keys);
    return OK;
}

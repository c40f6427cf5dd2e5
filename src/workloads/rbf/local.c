#include "workloads/rbf/local.h"
#include "math/radial_local.h"

enum { GPU_SLOTS = 4096 };

int64_t local_slots(const Centres *centres, LocalSizes sizes, const Device *device, double scratch_bytes) {
    double each = (double)local_work_values(centres, sizes.pitch, sizes.columns) * sizeof(double);
    return (int64_t)fmax(
        fmin(scratch_bytes / each, device->backend->host_memory ? device->threads : GPU_SLOTS), 1);
}

double local_bytes(const Centres *centres, LocalSizes sizes) {
    return (double)centres->count * sizeof(TreePlane) +
           (double)sizes.capacity * sizes.pitch * (sizeof(int32_t) + sizeof(double)) +
           ((double)sizes.slots * (double)local_work_values(centres, sizes.pitch, sizes.columns) +
            sizes.columns + centres->monomials + 2) *
               sizeof(double);
}

/* Residuals are relative to each column's size, as a root mean square. */
static Status upload_values(RadialLocal *work, const System *system) {
    Team *team = system->team;
    const Samples *samples = &system->samples;
    double *sizes = NULL;
    TRY(POOL_ALLOCATE(&team->pool, sizes, samples->columns));
    for (int c = 0; c < samples->columns; ++c)
        sizes[c] = fmax(system->sizes[c] / sqrt((double)samples->count), 1e-150);
    TRY(TEAM_UPLOAD(team, work->sizes, sizes, samples->columns));
    TRY(TEAM_UPLOAD(team, work->faults, &(LocalFaults){0}, 1));
    work->values = system->weights; /* which a local fit has no other use for */
    return team_copy(team, system->weights, samples->values, system_length(system) * sizeof(double));
}

Status local_create(RadialLocal *work, const System *system, const Tree *tree, LocalSizes sizes) {
    Team *team = system->team;
    *work = (RadialLocal){
        {.size = sizes.size, .pitch = sizes.pitch}, .slots = sizes.slots, .columns = sizes.columns};
    TRY(TEAM_UPLOAD(team, work->search.planes, tree->planes, system->samples.count));
    TRY(DEVICE_ALLOCATE(team->device, work->search.sets, sizes.capacity * sizes.pitch));
    TRY(DEVICE_ALLOCATE(team->device, work->search.distances, sizes.capacity * sizes.pitch));
    TRY(DEVICE_ALLOCATE(team->device, work->work,
                        sizes.slots * local_work_values(&system->centres, sizes.pitch, sizes.columns)));
    return sizes.columns ? upload_values(work, system) : OK;
}

void local_run(RadialLocal *work, const System *system, Queries queries, int64_t first) {
    work->search.centres = system->centres;
    work->search.queries = queries;
    work->search.first = first;
    LAUNCH(system->team->device, radial_search, &work->search);
    LAUNCH(system->team->device, radial_local, work);
}

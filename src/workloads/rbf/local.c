#include "workloads/rbf/local.h"
#include "math/radial_local.h"

enum { GPU_SLOTS = 4096 };

int64_t local_slots(const Centres *centres, LocalSizes sizes, const Device *device, double scratch_bytes) {
    double each = (double)local_work_values(centres, sizes.pitch, sizes.columns) * sizeof(double);
    return (int64_t)fmax(fmin(scratch_bytes / each, device_scale(device, 1, GPU_SLOTS)), 1);
}

Status local_allocate(RadialLocal *work, const System *system, LocalSizes sizes) {
    Device *device = system->team->device;
    *work = (RadialLocal){
        .search = {.size = sizes.size, .pitch = sizes.pitch}, .slots = sizes.slots, .columns = sizes.columns};
    TRY(DEVICE_ALLOCATE(device, work->search.planes, system->samples.count));
    TRY(DEVICE_ALLOCATE(device, work->search.sets, sizes.capacity * sizes.pitch));
    TRY(DEVICE_ALLOCATE(device, work->search.distances, sizes.capacity * sizes.pitch));
    TRY(DEVICE_ALLOCATE(device, work->work,
                        sizes.slots * local_work_values(&system->centres, sizes.pitch, sizes.columns)));
    if (!sizes.columns) return DEVICE_ALLOCATE(device, work->anchors, system->centres.monomials);
    TRY(DEVICE_ALLOCATE(device, work->sizes, sizes.columns));
    return DEVICE_ALLOCATE(device, work->faults, 1);
}

/* Residuals are relative to each column's size, as a root mean square. */
Status local_load(RadialLocal *work, const System *system, const Tree *tree) {
    Team *team = system->team;
    const Samples *samples = &system->samples;
    TRY(TEAM_UPLOAD(team, work->search.planes, tree->planes, samples->count));
    if (!work->columns) return OK;
    for (int c = 0; c < samples->columns; ++c)
        system->rows[c] = fmax(system->sizes[c] / sqrt((double)samples->count), 1e-150);
    TRY(TEAM_UPLOAD(team, work->sizes, system->rows, samples->columns));
    device_fill(team->device, work->faults, 0, sizeof *work->faults);
    work->values = system->weights; /* which a local fit has no other use for */
    return TEAM_UPLOAD(team, system->weights, samples->values, system_length(system));
}

void local_run(RadialLocal *work, const System *system, Queries queries, int64_t first) {
    work->search.centres = system->centres;
    work->search.queries = queries;
    work->search.first = first;
    LAUNCH(system->team->device, radial_search, &work->search);
    LAUNCH(system->team->device, radial_local, work);
}

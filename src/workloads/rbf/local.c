#include "workloads/rbf/local.h"
#include "math/radial_local.h"

enum { GPU_SLOTS = 4096 };

Status local_allocate(RadialLocal *work, const System *system, int64_t capacity, double scratch_bytes) {
    Device *device = system->team->device;
    int64_t slot_values = local_work_values(&system->centres, work->search.pitch, work->columns);
    double fit = scratch_bytes / ((double)slot_values * sizeof(double));
    work->slots = (int64_t)fmax(fmin(fit, device_scale(device, 1, GPU_SLOTS)), 1);
    TRY(DEVICE_ALLOCATE(device, work->search.planes, system->samples.count));
    TRY(DEVICE_ALLOCATE(device, work->search.sets, capacity * work->search.pitch));
    TRY(DEVICE_ALLOCATE(device, work->search.distances, capacity * work->search.pitch));
    TRY(DEVICE_ALLOCATE(device, work->work, work->slots * slot_values));
    if (!work->columns) return DEVICE_ALLOCATE(device, work->anchors, system->centres.monomials);
    TRY(DEVICE_ALLOCATE(device, work->sizes, work->columns));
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

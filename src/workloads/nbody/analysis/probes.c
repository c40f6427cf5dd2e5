#include "engine/pick.h"
#include "workloads/nbody/analysis/analysis.h"

Status probes_allocate(Probes *self, const BodySystem *bodies) {
    *self = (Probes){.bodies = bodies};
    TRY(DEVICE_ALLOCATE(bodies->team->device, self->work.probes, INT64_C(3) * PICK_LIMIT));
    return DEVICE_ALLOCATE(bodies->team->device, self->work.sums, (int64_t)PROBE_SUMS * PICK_LIMIT);
}

Status probes_pick(const Probes *self, const double *column, const int64_t *rows, int count,
                   double (*values)[3]) {
    const BodyColumns *own = &self->bodies->columns;
    return pick_vectors(self->bodies->team,
                        (PickedFrom){.vectors = column, .width = 3, .count = own->count, .rows = own->rows},
                        rows, count, self->work.probes, values);
}

Status probes_sum(Probes *self, const int64_t *rows, int count, double (*sums)[PROBE_SUMS]) {
    Team *team = self->bodies->team;
    BodiesRounding *work = &self->work;
    double places[PICK_LIMIT][3];
    work->bodies = self->bodies->columns;
    work->softening = self->bodies->law.softening;
    work->count = count;
    int64_t types[PICK_LIMIT] = {0};
    PickedFrom own_types = {.vectors = (const double *)work->bodies.type,
                            .width = 1,
                            .count = work->bodies.count,
                            .rows = work->bodies.rows};
    if (work->softening.classes > 1) TRY(pick_vectors(team, own_types, rows, count, work->probes, types));
    for (int k = 0; k < count; ++k) work->classes[k] = work->softening.class_of[types[k]];
    TRY(probes_pick(self, work->bodies.position, rows, count, places));
    TRY(team_copy(team, work->probes, places, count * sizeof *places));
    device_fill(team->device, work->sums, 0, count * sizeof *sums);
    LAUNCH(team->device, bodies_probe, work);
    return team_total(team, sums, work->sums, PROBE_SUMS * count, MPI_DOUBLE, MPI_SUM);
}

#include "workloads/rbf/iterative.h"
#include "io/hdf5/dataset.h"
#include "math/radial_local.h"

static double norm(const double *vector, int64_t count) {
    return sqrt(dot_product(vector, vector, count));
}

static void estimate_residual(Iterative *self) {
    const System *system = self->preconditioner.system;
    const Samples *samples = &system->samples;
    self->estimate = 0;
    for (int c = 0; c < samples->columns; ++c) {
        double miss = norm(self->residual + c * samples->count, samples->count);
        if (miss != 0)
            self->estimate = isnan(miss) ? INFINITY : fmax(self->estimate, miss / system->sizes[c]);
    }
    if (!(self->estimate < self->best / 2)) return;
    self->best = self->estimate;
    self->last_gain = self->iterations;
}

Status iterative_allocate(Iterative *self, const System *system, double *weights, double scratch_bytes) {
    Device *device = system->team->device;
    self->weights = weights;
    TRY(HOST_ALLOCATE(device, self->residual, system_length(system)));
    TRY(HOST_ALLOCATE(device, self->direction, system_length(system)));
    TRY(HOST_ALLOCATE(device, self->scratch, system_length(system)));
    TRY(HOST_ALLOCATE(device, self->energies, system->samples.columns));
    return preconditioner_allocate(&self->preconditioner, system, scratch_bytes);
}

Status iterative_begin(Iterative *self, const Tree *tree, const RbfConfig *config) {
    const System *system = self->preconditioner.system;
    const Samples *samples = &system->samples;
    TRY(preconditioner_build(&self->preconditioner, tree, config));
    self->best = INFINITY;
    trend_remove(&system->trend, samples->columns,
                 memcpy(self->residual, samples->values, system_length(system) * sizeof(double)), NULL);
    estimate_residual(self);
    return OK;
}

void iterative_restart(Iterative *self) {
    memset(self->energies, 0, self->preconditioner.system->samples.columns * sizeof *self->energies);
    estimate_residual(self);
}

Status iterative_step(Iterative *self) {
    const System *system = self->preconditioner.system;
    int64_t count = system->samples.count, columns = system->samples.columns;
    TRY(preconditioner_apply(&self->preconditioner, self->residual, self->scratch));
    for (int64_t c = 0, first = 0; c < columns; ++c, first += count) {
        double energy = dot_product(self->residual + first, self->scratch + first, count),
               kept = self->energies[c] > 0 ? energy / self->energies[c] : 0;
        for (int64_t k = first; k < first + count; ++k)
            self->direction[k] = self->scratch[k] + kept * self->direction[k];
        self->energies[c] = energy;
    }
    TRY(system_multiply(system, self->direction, true, self->scratch));
    trend_remove(&system->trend, columns, self->scratch, NULL);
    for (int64_t c = 0, first = 0; c < columns; ++c, first += count) {
        double curvature = dot_product(self->direction + first, self->scratch + first, count),
               length = curvature > 0 ? self->energies[c] / curvature : 0;
        for (int64_t k = first; k < first + count; ++k) {
            self->weights[k] += length * self->direction[k];
            self->residual[k] -= length * self->scratch[k];
        }
    }
    ++self->iterations;
    estimate_residual(self);
    return OK;
}

typedef struct {
    const char *name;
    double *values;
    int64_t count;
} Kept;

enum { KEPT = 4 };

static void list_kept(const Iterative *self, Kept kept[KEPT]) {
    const System *system = self->preconditioner.system;
    kept[0] = (Kept){.name = "_weights", .values = self->weights, .count = system_length(system)};
    kept[1] = (Kept){.name = "_residual", .values = self->residual, .count = system_length(system)};
    kept[2] = (Kept){.name = "_direction", .values = self->direction, .count = system_length(system)};
    kept[3] = (Kept){.name = "_energies", .values = self->energies, .count = system->samples.columns};
}

Status iterative_remember(const Iterative *self, Output *checkpoint) {
    Kept kept[KEPT];
    list_kept(self, kept);
    for (int k = 0; k < KEPT; ++k)
        TRY(output_shared(checkpoint, kept[k].name, ELEMENT_F64, kept[k].count, kept[k].values));
    TRY(output_integer(checkpoint, "/", "_iterations", self->iterations));
    TRY(output_integer(checkpoint, "/", "_last_gain", self->last_gain));
    return output_real(checkpoint, "/", "_best", self->best);
}

Status iterative_recall(Iterative *self, Job *checkpoint) {
    Kept kept[KEPT];
    list_kept(self, kept);
    /* Version 0.1.0 kept repeated points apart, and the fit of the merged ones starts afresh. */
    if (dataset_count(checkpoint->file, kept[0].name) > kept[0].count) return OK;
    for (int k = 0; k < KEPT; ++k)
        TRY(dataset_read_all(checkpoint, kept[k].name, ELEMENT_F64, kept[k].count, kept[k].values));
    TRY(job_integer(checkpoint, "_iterations", &self->iterations));
    TRY(job_integer(checkpoint, "_last_gain", &self->last_gain));
    TRY(job_real(checkpoint, "_best", &self->best));
    estimate_residual(self);
    return OK;
}

#include "workloads/rbf/iterative.h"
#include "io/hdf5/dataset.h"
#include "math/radial_local.h"

static void estimate_residual(Iterative *self) {
    self->estimate = system_relative_norm(self->preconditioner.system, self->residual);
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

Status iterative_remember(const Iterative *self, Output *checkpoint) {
    const System *system = self->preconditioner.system;
    TRY(output_shared(checkpoint, "_weights", ELEMENT_F64, system_length(system), self->weights));
    TRY(output_shared(checkpoint, "_residual", ELEMENT_F64, system_length(system), self->residual));
    TRY(output_shared(checkpoint, "_direction", ELEMENT_F64, system_length(system), self->direction));
    TRY(output_shared(checkpoint, "_energies", ELEMENT_F64, system->samples.columns, self->energies));
    TRY(output_integer(checkpoint, "/", "_iterations", self->iterations));
    TRY(output_integer(checkpoint, "/", "_last_gain", self->last_gain));
    return output_real(checkpoint, "/", "_best", self->best);
}

Status iterative_recall(Iterative *self, Job *checkpoint) {
    const System *system = self->preconditioner.system;
    /* A checkpoint of version 0.1.0 may have more points, as it keeps repeats apart. Then start afresh. */
    if (dataset_count(checkpoint->file, "_weights") > system_length(system)) return OK;
    TRY(job_read_dataset(checkpoint, "_weights", ELEMENT_F64, system_length(system), self->weights));
    TRY(job_read_dataset(checkpoint, "_residual", ELEMENT_F64, system_length(system), self->residual));
    TRY(job_read_dataset(checkpoint, "_direction", ELEMENT_F64, system_length(system), self->direction));
    TRY(job_read_dataset(checkpoint, "_energies", ELEMENT_F64, system->samples.columns, self->energies));
    TRY(job_integer(checkpoint, "_iterations", &self->iterations));
    TRY(job_integer(checkpoint, "_last_gain", &self->last_gain));
    TRY(job_real(checkpoint, "_best", &self->best));
    estimate_residual(self);
    return OK;
}

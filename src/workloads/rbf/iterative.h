/* Preconditioned conjugate gradients (Hestenes and Stiefel 1952) among the weights with Pᵀ w = 0, for all
 * columns at once. Every rank holds the same vectors, and computes its own rows of each product. */
#pragma once
#include "io/hdf5/output.h"
#include "workloads/rbf/preconditioner.h"

typedef struct {
    Preconditioner preconditioner;
    double *weights, *residual, *direction, *scratch;
    double *energies; /* [columns]: residual × preconditioned residual; 0 to start afresh */
    int64_t iterations, last_gain;
    double estimate, best; /* of the relative residual */
} Iterative;

/* `weights` are the caller's, and start at 0. The team owns the rest. */
LOCAL Status iterative_allocate(Iterative *self, const System *system, double *weights, double scratch_bytes);
LOCAL Status iterative_begin(Iterative *self, const Tree *tree, const RbfConfig *config);
COLLECTIVE Status iterative_step(Iterative *self);
/* Call it once `residual` has been replaced by the true one. */
LOCAL void iterative_restart(Iterative *self);

/* Its whole state, in a checkpoint. */
COLLECTIVE Status iterative_remember(const Iterative *self, Output *checkpoint);
LOCAL Status iterative_recall(Iterative *self, Job *checkpoint);

static inline bool iterative_is_stuck(const Iterative *self) {
    return self->iterations - self->last_gain > 60 || !(self->estimate < 1e30);
}

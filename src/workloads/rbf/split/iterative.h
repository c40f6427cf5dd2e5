/* Preconditioned conjugate gradients (Hestenes and Stiefel 1952) among the weights with Pᵀ w = 0, for all the
 * columns of a cloud at once. */
#pragma once
#include "workloads/rbf/split/cardinals.h"
#include "workloads/rbf/split/product.h"

/* The team owns its memory, and it must stay where it is. */
typedef struct {
    Cloud *cloud;
    Product product;
    Cardinals cardinals;
    double *weights, *residual, *direction, *scratch; /* [columns, count] */
    double *energies; /* [columns], on the host: residual × preconditioned residual; 0 to start afresh */
    int64_t iterations, last_gain;
    double estimate, best; /* of the relative residual */
    double tolerance;
} Iterative;

/* Unless it `solves`, it only holds weights that are given. */
LOCAL Status iterative_allocate(Iterative *self, Cloud *cloud, const RbfConfig *config, int64_t total,
                                bool solves, int64_t work_values, double scratch_bytes);
/* From weights of 0. */
COLLECTIVE Status iterative_begin(Iterative *self, const RbfConfig *config);
/* From the present ones. `coefficients` gets the polynomial that goes with them, on the host. */
COLLECTIVE Status iterative_restart(Iterative *self, double *coefficients);

/* Takes a step. Once it has `ended`, `estimate` is the true residual, which may be above the tolerance. */
COLLECTIVE Status iterative_advance(Iterative *self, double *coefficients, bool *ended);

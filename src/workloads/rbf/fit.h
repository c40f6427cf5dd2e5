/* Finding the weights and the polynomial, in whichever way, and checking them at the points. */
#pragma once
#include "workloads/rbf/iterative.h"
#include "workloads/rbf/method.h"

typedef struct {
    const Method *method;
    RbfConfig *config;
    Allowance allowance;
    Tree tree; /* if the method needs one; the system is then in its order */
    System system;
    Dense dense;
    Iterative iterative;
    double *weights, *scratch; /* [columns, count] */
    double *coefficients;      /* [monomials, columns] */
    double residual, seconds;
    bool begun;
} Fit;

/* These are collective. The team owns the memory. */
Status fit_create(Fit *fit, const Method *method, RbfConfig *config, const Samples *samples,
                  const Inputs *inputs, Team *team);
/* Does some of the work, and says whether that was all. The weights of a global fit are then on the device.
 */
Status fit_advance(Fit *fit, bool *done);

/* Before the first fit_advance, takes up an iterative fit where a checkpoint left it. */
Status fit_recall(Fit *fit, Job *checkpoint);

/* The error for a residual above the tolerance. */
Status fit_refuse(const Fit *fit, double residual);

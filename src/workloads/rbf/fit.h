/* Finding the weights and the polynomial, in whichever way, and checking them at the points. */
#pragma once
#include "workloads/rbf/iterative.h"

typedef enum { FIT_DENSE, FIT_ITERATIVE, FIT_LOCAL, FIT_GIVEN } FitKind;

typedef struct {
    FitKind kind;
    RbfConfig *config;
    const Inputs *inputs;
    const Samples *samples; /* in the input's order */
    int degree, neighbors;
    int64_t queries;
    bool with_variance, chooses_epsilon;
    int64_t patch; /* points on which epsilon is chosen, unless a dense fit uses all */
} Method;

/* How one rank spends what is left of its budget. */
typedef struct {
    int64_t tile_values, batch; /* the second in queries */
    double scratch_bytes;       /* for local solves */
} FitSizes;

typedef struct {
    const Method *method;
    RbfConfig *config;
    FitSizes sizes;
    Tree tree; /* if the method needs one; the system is then in its order */
    System system;
    Dense dense;
    System *patches;
    Dense *patch_solvers;
    Iterative iterative;
    double *weights, *scratch; /* [columns, count] */
    double *coefficients;      /* [monomials, columns] */
    double residual, seconds;
    bool begun, finished, recalled; /* the last: a checkpoint held the finished fit */
} Fit;

/* The team owns the memory. */
LOCAL Status fit_allocate(Fit *fit, const Method *method, FitSizes sizes, Team *team);
LOCAL Status fit_load(Fit *fit);
/* Does some of the work, and says whether that was all. A global fit's weights are then on the device. */
COLLECTIVE Status fit_advance(Fit *fit, bool *done);

/* A checkpoint holds a finished fit, which any method can take up, or an iterative one as far as it has come.
 * The second comes before the first fit_advance. */
COLLECTIVE Status fit_remember(Fit *fit, Output *checkpoint);
COLLECTIVE Status fit_recall(Fit *fit, Job *checkpoint);

/* Fills `scratch` with the weights as results have them: [count, columns], in the input's order. */
LOCAL void fit_order_weights(Fit *fit);

/* The error for a residual above the tolerance. */
LOCAL Status fit_refuse(const Fit *fit, double residual);

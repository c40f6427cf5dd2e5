/* Finding the weights and the polynomial, in whichever way, checking them at the points, and evaluating them.
 * The team owns all memory. */
#pragma once
#include "workloads/rbf/dense.h"
#include "workloads/rbf/local.h"

enum { PATCH_COUNT = 8 };

typedef enum { FIT_DENSE, FIT_ITERATIVE, FIT_LOCAL, FIT_GIVEN } FitKind;

typedef struct {
    FitKind kind;
    RbfConfig *config;
    const Inputs *inputs;
    const Samples *samples; /* in the input's order */
    int degree, neighbors;
    int64_t queries;
    bool with_variance, chooses_epsilon;
    int patches;   /* of the points, on which epsilon is chosen unless a dense fit uses all */
    int64_t patch; /* points in each */
} Method;

/* How one rank spends what is left of its budget. */
typedef struct {
    int64_t tile_values, batch; /* the second in queries */
    double scratch_bytes;       /* for local solves */
} FitSizes;

typedef struct {
    double *residual, *direction;
    double *energies; /* [columns]: residual × preconditioned residual; 0 to start afresh */
    int64_t iterations, last_gain;
    double estimate, best; /* of the relative residual */

    /* The preconditioner. */
    RadialLocal local;
    int64_t capacity;    /* for points at once */
    int64_t first_later; /* the points before it are solved exactly */
    Slice rows;          /* this rank's later points */
    int32_t *sets;       /* [rows.count, pitch], on the host like their weights in the cardinal functions */
    double *cardinals;
    int32_t *coarse_rows;
    System coarse;
    Dense coarse_solver;
    double *coarse_vectors;
} Iterative;

typedef struct {
    double *queries, *estimate, *variance; /* on the device */
    RadialVariance kriging;
    RadialTrend trend;
    RadialLocal local;
} Estimator;

typedef struct {
    const Method *method;
    RbfConfig *config;
    FitSizes sizes;
    Tree tree; /* if the method needs one; the system is then in its order */
    System system;
    Dense dense;
    System patches[PATCH_COUNT];
    Dense patch_solvers[PATCH_COUNT];
    Iterative iterative;
    Estimator estimator;
    double *weights, *scratch; /* [columns, count] */
    double *coefficients;      /* [monomials, columns] */
    double residual, seconds;
    bool begun, finished, recalled; /* the last: a checkpoint held the finished fit */
} Fit;

/* method.c. The first settles `solver`, and the second allocates a fit within the budget. */
COLLECTIVE Status method_choose(Method *method, RbfConfig *config, const Inputs *inputs,
                                const Samples *samples, int64_t queries);
LOCAL Status method_allocate(const Method *method, Fit *fit, Team *team);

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

/* epsilon.c. The ranks share the candidates. */
COLLECTIVE Status epsilon_choose(Fit *fit);

/* iterative.c: the parts of the calls above for that method. */
LOCAL Status iterative_allocate(Fit *fit);
LOCAL Status iterative_begin(Fit *fit);
COLLECTIVE Status iterative_advance(Fit *fit, bool *done);
COLLECTIVE Status iterative_remember(const Fit *fit, Output *checkpoint);
LOCAL Status iterative_recall(Fit *fit, Job *checkpoint);

/* estimator.c. Load it once the fit is finished. */
LOCAL Status estimator_allocate(Fit *fit);
LOCAL Status estimator_load(Fit *fit);
/* From queries to estimates on the device, up to a batch of them; `rows` numbers them in messages. */
LOCAL Status estimator_evaluate(Fit *fit, Slice rows, const double *queries, double *estimate);
/* Finds the first of a batch's values on the device that is beyond the limit, and its row; or a row of −1. */
LOCAL Status estimator_check(const Fit *fit, Slice rows, const double *values, int columns, double limit,
                             int64_t *index, double *value);
/* Names one of the last batch's queries in a message. */
LOCAL Label estimator_query_label(const Fit *fit, Slice rows, int64_t index);

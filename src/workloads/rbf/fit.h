/* Finding the weights and the polynomial, in whichever way, checking them at the points, and evaluating them.
 * The team owns all memory. */
#pragma once
#include "engine/kdtree/dealer.h"
#include "io/hdf5/output.h"
#include "workloads/rbf/dense.h"
#include "workloads/rbf/split/iterative.h"

enum { PATCH_COUNT = 8, FAST_QUERIES = 256 /* fewer are summed directly */ };

typedef enum { FIT_DENSE, FIT_ITERATIVE, FIT_LOCAL } FitKind;

typedef struct {
    FitKind kind;
    RbfConfig *config;
    const Inputs *inputs;
    Samples *samples; /* a dense fit has all on every rank */
    int degree, neighbors;
    int columns; /* the values', and one for each realisation */
    int64_t queries;
    bool given; /* the weights are an earlier fit's */
    bool fast, with_variance, tunes;
    bool validates; /* on some of the points at least */
    int patches;    /* of the points, on which it is tuned unless a dense fit uses all */
    int64_t patch;  /* points in each */
} Method;

static inline bool method_is_split(const Method *method) {
    return method->kind != FIT_DENSE;
}

/* How one rank spends what is left of its budget. */
typedef struct {
    int64_t tile_values, batch; /* the second in queries */
    double scratch_bytes;       /* for local solves */
} FitSizes;

typedef struct {
    double *queries, *drift, *placed, *estimate, *variance; /* on the device */
    int64_t *stray;
    KrigingPlace place; /* of the last batch */
    RadialVariance kriging;
    RadialTrend trend;
    Dealer dealer;
    Buffer answers;
} Estimator;

/* Leave-one-out errors, on the host. */
typedef struct {
    Slice rows;     /* that this rank has, of the input's */
    double *errors; /* [rows, columns] */
    double *rmse;   /* [columns], like the next; NULL until they are found */
    double *mean_squared_z;
    int neighbors; /* that each point is estimated from, or 0 for all */
} Validation;

/* It must stay where it is. */
typedef struct {
    const Method *method;
    RbfConfig *config;
    Team *team;
    FitSizes sizes;

    System system; /* a dense fit has these */
    Dense dense;
    double *weights, *scratch; /* [columns, count] */

    Cloud cloud; /* and the others these */
    Iterative iterative;
    Neighbours neighbours;

    System patches[PATCH_COUNT];
    Dense patch_solvers[PATCH_COUNT];
    Estimator estimator;
    Validation validation;
    double *matern; /* on the device, like the next */
    PlaneWaves *waves;
    double *coefficients; /* [monomials, columns] */
    double residual, seconds;
    bool begun, finished, recalled; /* the last: a checkpoint held the finished fit */
} Fit;

static inline Centres *fit_centres(Fit *fit) {
    return method_is_split(fit->method) ? &fit->cloud.centres : &fit->system.centres;
}
static inline int64_t fit_coefficients(Fit *fit) {
    return (int64_t)fit_centres(fit)->monomials * fit->method->columns;
}

/* method.c. The first settles `solver`, and the second allocates a fit within the budget. */
COLLECTIVE Status method_choose(Method *method, Team *team, RbfConfig *config, const Inputs *inputs,
                                Samples *samples, int64_t queries);
LOCAL Status method_allocate(const Method *method, Fit *fit, Team *team);

LOCAL Status fit_allocate(Fit *fit, const Method *method, FitSizes sizes, Team *team);
COLLECTIVE Status fit_load(Fit *fit);
/* Settles epsilon and the smoothing, and sets an iteration up or does a dense fit. */
COLLECTIVE Status fit_begin(Fit *fit);
/* Does some of the work, and says whether that was all. A global fit's weights are then on the device. */
COLLECTIVE Status fit_advance(Fit *fit, bool *done);

/* These move the weights as results have them: [rows, columns] on the host, for the rows of the method's
 * samples. The second also takes the order of the fast product that served them, or 0. */
COLLECTIVE Status fit_get_weights(Fit *fit, double *rows);
COLLECTIVE Status fit_set_weights(Fit *fit, const double *rows, int order);

/* The error for a residual above the tolerance. */
LOCAL Status fit_refuse(const Fit *fit, double residual);

/* checkpoint.c. A checkpoint holds a finished fit, which any method can take up, or an iterative one as far
 * as it has come. The second comes before the first fit_advance. */
COLLECTIVE Status fit_remember(Fit *fit, Output *checkpoint);
COLLECTIVE Status fit_recall(Fit *fit, Job *checkpoint);
/* format_1.c. Gives such a checkpoint's weights, as fit_get_weights does. */
COLLECTIVE Status format_1_weights(const Fit *fit, Job *checkpoint, double *weights);

/* tuning.c. Chooses epsilon, the smoothing or both, into the config. The ranks share the candidates. */
COLLECTIVE Status tuning_choose(Fit *fit);

/* kriging/validation.c. It follows the fit, and prints what it finds. */
LOCAL int validation_neighbors(const Method *method);
COLLECTIVE Status validation_run(Fit *fit);

/* kriging/realisations.c. The first fills the columns that follow the values, at some centres on the device.
 * The second turns the estimates of those columns into realisations. */
LOCAL Status realisations_allocate(Fit *fit);
LOCAL void realisations_perturb(const Fit *fit, const Centres *centres, double *values);
LOCAL void realisations_add(const Fit *fit, Queries queries, double *estimate);

/* estimator.c. Load it once the fit is finished. */
LOCAL Status estimator_allocate(Fit *fit);
LOCAL Status estimator_load(Fit *fit);
/* From up to a batch of queries to estimates on the device, and to the estimator's variances if it is asked.
 * Only the points, drifts and steps of `queries` count, and `rows` numbers them in messages. It is collective
 * for a fit that is split. */
COLLECTIVE Status estimator_evaluate(Fit *fit, Slice rows, KrigingPlace queries, bool many,
                                     bool with_variance, double *estimate);
/* Finds the first of a batch's values on the device that is beyond the limit, and its row; or a row of −1. */
LOCAL Status estimator_check(const Fit *fit, Slice rows, const double *values, int columns, double limit,
                             int64_t *index, double *value);
/* Names one of the last batch's queries in a message. */
LOCAL Label estimator_query_label(const Fit *fit, Slice rows, int64_t index);

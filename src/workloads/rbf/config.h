/* The parameters and arrays of the rbf workload. */
#pragma once
#include "api/kriging.h"
#include "io/job/resolve.h"
#include <math.h>

typedef enum { SOLVER_AUTO, SOLVER_DENSE, SOLVER_ITERATIVE } Solver;
enum { PRODUCT_AUTO, PRODUCT_FAST, PRODUCT_DIRECT };
enum { SURFACE_FLAT, SURFACE_SPHERE };
#define RADIALS                                                                                            \
    "linear|thin_plate_spline|cubic|quintic|multiquadric|inverse_multiquadric|inverse_quadratic|gaussian|" \
    "spherical|exponential|matern"

typedef struct {
    int kernel, solver, product, generate, variogram, surface;
    double epsilon; /* 0 for auto */
    double tolerance, nu, sill, range, nugget, cutoff, cell;
    int64_t degree, neighbors, bins, realisations, chooses_smoothing;
    List grid, bounds, anisotropy;
    const char *fit, *missing;
    int64_t count, dimensions, query_count, seed;
    bool with_variance, cross_validate;
    bool keeps_repeats; /* smoothed ones stay apart, so that `neighbors` counts them as SciPy does */

    /* What follows from those. */
    bool smooths_evenly; /* each row has a smoothing of 1, before repeats are merged */
    bool is_smoothed;
    bool reports;      /* somebody reads what it prints */
    int earlier_order; /* of the fast product, where the weights were found before; −1 if it was given up */
    double earlier_residual;
    double smoothing_scale;               /* of the samples' own; NaN until it is chosen */
    const double *matern, *device_matern; /* its table, or NULL */
    Geometry geometry;
} RbfConfig;

enum {
    RBF_POINTS,
    RBF_VALUES,
    RBF_SMOOTHING,
    RBF_DRIFT,
    RBF_QUERIES,
    RBF_QUERY_DRIFT,
    RBF_ESTIMATE,
    RBF_AXIS,
    RBF_VARIANCE,
    RBF_REALISATION,
    RBF_WEIGHTS,
    RBF_POLYNOMIAL,
    RBF_ARRAYS
};
extern const Parameter rbf_parameters[];
extern const Field rbf_arrays[];

/* Below this degree the system need not be definite. */
LOCAL int radial_least_degree(Radial radial);

/* Gives epsilon and degree the kernel's defaults. */
LOCAL Status rbf_settle_kernel(RbfConfig *config, Job *job);

static inline bool rbf_is_local(const RbfConfig *config) {
    return config->neighbors != NO_INTEGER;
}
static inline bool rbf_is_kriging(const RbfConfig *config) {
    return config->variogram != NO_CHOICE || !isnan(config->sill);
}
static inline bool rbf_is_untuned(const RbfConfig *config) {
    return config->epsilon == 0 || isnan(config->smoothing_scale);
}
/* Whether its matrix is well enough conditioned for iteration to be sure. */
static inline bool radial_is_rough(const RbfConfig *config) {
    return config->kernel == RADIAL_MATERN
               ? config->nu <= 1.5
               : config->kernel <= RADIAL_CUBIC || config->kernel >= RADIAL_SPHERICAL;
}
/* Whether epsilon only scales the function. */
static inline bool radial_is_scale_free(int radial) {
    return radial <= RADIAL_QUINTIC;
}

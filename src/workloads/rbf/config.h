/* The parameters and arrays of the rbf workload. */
#pragma once
#include "api/radial.h"
#include "io/job/resolve.h"

typedef enum { SOLVER_AUTO, SOLVER_DENSE, SOLVER_ITERATIVE } Solver;
#define RADIALS                                                                                            \
    "linear|thin_plate_spline|cubic|quintic|multiquadric|inverse_multiquadric|inverse_quadratic|gaussian|" \
    "spherical|exponential"

typedef struct {
    int kernel, solver, generate;
    double epsilon; /* 0 for auto */
    double tolerance;
    int64_t degree, neighbors;
    bool with_variance;
    List grid, bounds;
    const char *fit, *missing;
    int64_t count, dimensions, query_count, seed;
    bool keeps_repeats; /* smoothed ones stay apart, so that `neighbors` counts them as SciPy does */
} RbfConfig;

enum {
    RBF_POINTS,
    RBF_VALUES,
    RBF_SMOOTHING,
    RBF_QUERIES,
    RBF_ESTIMATE,
    RBF_AXIS,
    RBF_VARIANCE,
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
/* Whether epsilon only scales the function. */
static inline bool radial_is_scale_free(int radial) {
    return radial <= RADIAL_QUINTIC;
}

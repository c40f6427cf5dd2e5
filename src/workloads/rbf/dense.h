/* A system solved by factoring its matrix on one device. K itself is definite for few kernels. But with
 * Π = I − Q Qᵀ, the matrix A = Π K Π + σ Q Qᵀ is definite for all, and differs from K by a low rank. */
#pragma once
#include "workloads/rbf/system.h"

typedef struct {
    const System *system;
    MatrixSystem factored;
    int64_t *pivots;
    int64_t width; /* columns that `sides` holds, and as many again for a copy */
    double sigma;
    double *thin, *small; /* on the device: [Q, V, Q], and [2 monomials + 1, width] */
    double *host_thin, *host_small;
    double *corner; /* Qᵀ K Q, on the host */
} Dense;

/* For up to so many columns at once: of values, of the inverse's diagonal, or for variances. The team owns
 * the memory. */
LOCAL Status dense_allocate(Dense *dense, const System *system, int64_t columns);
/* It follows system_load. */
LOCAL Status dense_load(Dense *dense);

/* Has a GPU load the libraries' kernels, which takes longer than most fits. */
LOCAL Status dense_warm_up(const Dense *dense);

/* Factors with the system's present epsilon, by Cholesky's method or with `pivoting` by LU, and solves for
 * the samples' values. `residual` is scratch, and `relative` infinite after a breakdown. */
LOCAL Status dense_fit(Dense *dense, bool pivoting, double *weights, double *residual, double *coefficients,
                       double *relative);

/* The weight of each of these points in its own cardinal function. */
LOCAL Status dense_diagonal(const Dense *dense, const int32_t *rows, int64_t count, double *diagonal);

/* The kriging variance. The first fills in what comes from the factored system, given room on the device. */
LOCAL Status dense_load_variance(const Dense *dense, RadialVariance *work);
LOCAL void dense_variance(const Dense *dense, RadialVariance work);

/* Radial basis functions, in f64. Points and queries are [count, dimensions]. */
#pragma once
#include "api/types.h"

#define RADIAL_KERNELS(K)              \
    K(radial_sum, RadialSum)           \
    K(radial_matrix, RadialMatrix)     \
    K(radial_trend, RadialTrend)       \
    K(radial_variance, RadialVariance) \
    K(radial_search, RadialSearch)     \
    K(radial_local, RadialLocal)

/* In the order of the `kernel` parameter's choices. */
#define RADIAL_FUNCTIONS(F) \
    F(LINEAR)               \
    F(THIN_PLATE)           \
    F(CUBIC)                \
    F(QUINTIC)              \
    F(MULTIQUADRIC) F(INVERSE_MULTIQUADRIC) F(INVERSE_QUADRATIC) F(GAUSSIAN) F(SPHERICAL) F(EXPONENTIAL)
#define RADIAL_NAME(name) RADIAL_##name,
typedef enum { RADIAL_FUNCTIONS(RADIAL_NAME) } Radial;
#undef RADIAL_NAME

enum { RADIAL_DIMENSION_LIMIT = 1024 };

typedef struct {
    Radial radial;
    double epsilon;
    int dimensions, degree, monomials;
    const int32_t *factors; /* [monomials, degree]: the axes whose coordinates each multiplies, or −1 */
    int64_t count;
    const double *points, *smoothing;
} Centres;

typedef struct {
    int64_t count;
    const double *points;
} Queries;

/* radial_sum: sets out[query × out_step] to the weighted sum over the centres. A GPU that has few queries
 * splits the centres too, as far as `work` allows. */
typedef struct {
    Centres centres;
    Queries queries;
    const double *weights;
    double *out;
    int64_t out_step;
    double *work;
    int64_t work_values;
} RadialSum;

/* radial_matrix: fills [centres, queries]. With `smooths`, the two are the same, and the diagonal gains the
 * smoothing. */
typedef struct {
    Centres centres;
    Queries queries;
    bool smooths;
    double *out;
} RadialMatrix;

/* radial_trend: adds the polynomial to `out`, which is [queries, columns]. */
typedef struct {
    Centres centres;
    Queries queries;
    const double *frame; /* [dimensions, 2]: each coordinate is taken less the first, and over the second */
    int columns;
    const double *coefficients; /* [monomials, columns] */
    double *out;
} RadialTrend;

/* radial_variance: the polynomial's part of each query's kriging variance; or, with `dots`, the rest. See
 * dense_variance for the symbols. */
typedef struct {
    int64_t count;
    RadialTrend trend;            /* which has the queries */
    const double *basis, *corner; /* [monomials, monomials]: R⁻¹ by columns, and C */
    double sigma;
    const double *overlaps; /* [count, monomials]: Qᵀ k */
    double *factors;        /* [count, 2 monomials]: those of Q and of V in g */
    const double *dots;     /* gᵀ A⁻¹ g, or NULL */
    double *variance;
} RadialVariance;

/* Node i of a k-d tree holds centre i, and has the children 2 i + 1 below the plane and 2 i + 2 above it. */
typedef struct {
    double place;
    int64_t axis;
} TreePlane;

/* radial_search: finds each query's nearest centres, in no order. If the queries are the centres from `first`
 * on, each sees only those before it; otherwise `first` is −1. */
typedef struct {
    Centres centres;
    Queries queries;
    const TreePlane *planes;
    int64_t first;
    int size, pitch;
    int32_t *sets;     /* [queries, pitch], of which `size` are filled */
    double *distances; /* likewise; scratch */
} RadialSearch;

/* What radial_local found wrong. It only raises these, which start at 0. */
typedef struct {
    int64_t residual; /* the bits of the largest */
    int64_t flat; /* counted back from the end, the first query whose set does not determine the polynomial */
} LocalFaults;

/* radial_local: interpolates on the set that a search found for each query. That gives `estimate` and
 * `variance`; or, for a search among earlier centres, the query's cardinal function over the root of its own
 * coefficient. For that the set gains the query and, if the polynomial needs them, the anchors; the weights
 * replace the distances. */
typedef struct {
    RadialSearch search;
    double *work; /* local_work_values for each slot */
    int64_t slots;

    int columns;
    const double *values;        /* [columns, centres] */
    const double *sizes;         /* [columns]: what residuals are relative to */
    double *estimate, *variance; /* [queries, columns]; [queries], or NULL */
    LocalFaults *faults;

    const int32_t *anchors; /* [monomials] */

} RadialLocal;

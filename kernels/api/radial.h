/* Radial basis functions, in f64. Points and queries are rows of `width`: coordinates, and then any drifts.
 */
#pragma once
#include "api/kdtree.h"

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
    F(MULTIQUADRIC)         \
    F(INVERSE_MULTIQUADRIC) F(INVERSE_QUADRATIC) F(GAUSSIAN) F(SPHERICAL) F(EXPONENTIAL) F(MATERN)
#define RADIAL_NAME(name) RADIAL_##name,
typedef enum { RADIAL_FUNCTIONS(RADIAL_NAME) } Radial;
#undef RADIAL_NAME

enum { RADIAL_DIMENSION_LIMIT = 1024 };

/* Matérn's function is a table of Chebyshev series, four for each power of two of the squared distance. */
enum {
    MATERN_LOW = -96,
    MATERN_HIGH = 14,
    MATERN_TERMS = 12,
    MATERN_VALUES = 4 * (MATERN_HIGH - MATERN_LOW) * MATERN_TERMS
};

typedef struct {
    Radial radial;
    double epsilon;
    const double *table; /* Matérn's */
    int dimensions, width, monomials, factor_count;
    const int32_t *factors; /* [monomials, factor_count]: which of a row's numbers each multiplies, or −1 */
    int64_t count;
    const double *points, *smoothing;
    double smoothing_scale; /* which multiplies that */
} Centres;

typedef struct {
    int64_t count;
    const double *points;
} Queries;

/* radial_sum: sets out[query × out_step + column × column_step] to the weighted sum over the centres, or
 * `adds` that. Each stretch of centres is summed by itself, and those sums in turn, so the bits are the same
 * however the stretches are shared out. A GPU with few queries takes as many at once as `work` allows. */
enum { RADIAL_STRETCH = 1024, RADIAL_COLUMNS = 8 };
typedef struct {
    Centres centres;
    Queries queries;
    int columns; /* up to RADIAL_COLUMNS */
    bool adds;
    const double *weights;
    double *out;
    int64_t weight_step, out_step, column_step;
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

/* radial_trend: adds the polynomial to `out`, which is [queries, columns]. With no coefficients, it fills
 * [monomials, queries] with those. */
typedef struct {
    Centres centres;
    Queries queries;
    const double *frame; /* [width, 2]: each number is taken less the first, and over the second */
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

/* A query may be one of the points, and then sees only the others, or only those with earlier turns. */
typedef enum { NEAR_ANY, NEAR_OTHERS, NEAR_EARLIER } NearRule;

/* radial_search: finds the slots of each query's nearest centres, and fills up with −1. With `only_marks`, it
 * marks the places that it will need at hand for that, but for the leads. */
typedef struct {
    int64_t count;
    const double *queries;
    int64_t step, first; /* rows from one query to the next, and the first one's place */
    const int64_t *own_keys;
    NearRule rule;
    bool only_marks;
    KdView tree;
    Marks marks;
    Centres centres; /* at hand, like their keys */
    const int64_t *keys;
    int size, pitch;
    int32_t *sets;     /* [queries, pitch], of which `size` are filled */
    double *distances; /* likewise; scratch */
} RadialSearch;

/* What radial_local found wrong. It only raises these, which start at 0. */
typedef struct {
    int64_t residual; /* the bits of the largest */
    int64_t flat;     /* a set does not determine the polynomial, and its estimate is NaN */
} LocalFaults;

/* radial_local: interpolates on the set that a search found for each query. That gives `estimate` and
 * `variance`; or, for a search among earlier centres, the query's cardinal function over the root of its own
 * coefficient. For that the set gains the query and, if the polynomial needs them, the anchors; the weights
 * replace the distances, and places the slots. A point of turn 0 has no function. */
typedef struct {
    RadialSearch search;
    double *work; /* local_work_values for each slot */
    int64_t slots;

    int columns;
    const double *values;        /* [columns, centres] */
    const double *sizes;         /* [columns]: what residuals are relative to */
    double *estimate, *variance; /* [queries, columns]; [queries], or NULL */
    LocalFaults *faults;

    const int32_t *anchors; /* [monomials]: their places */
    int more_monomials; /* that follow in the factors, and that a function also annuls if its set allows */
} RadialLocal;

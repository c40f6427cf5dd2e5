/* The polynomial part, on the host. Its monomials are in SciPy's order, on coordinates scaled to [−1, 1], and
 * any drifts follow them. */
#pragma once
#include "workloads/rbf/samples.h"

enum { MONOMIAL_LIMIT = 2048 };

typedef struct {
    Centres terms; /* only its dimensions, width, monomials and factors */
    double *frame; /* see RadialTrend */
    int64_t count;
    /* [monomials, count + monomials]: a column of Q, then of R⁻¹. P = Q R is the monomials at the points. */
    double *basis;
    bool determined; /* by the points; if not, the basis is of no use */
} Trend;

LOCAL double trend_monomials(int dimensions, int64_t degree);

/* Fills in those terms. The pool owns the factors. */
LOCAL Status trend_list_terms(Centres *terms, Pool *pool, const Samples *samples, int degree);

/* Centres on the device, for so many points. The second gives them all but their points and smoothing. */
LOCAL Status centres_allocate(Centres *centres, Device *device, const Centres *terms, int64_t count);
LOCAL Status centres_load(Centres *centres, Team *team, const Centres *terms, const RbfConfig *config);

/* What a column's residual is relative to, from its norm and that of what its polynomial and its mean leave.
 */
LOCAL double trend_size(const Centres *terms, double norm, double spread, double tolerance);

/* The worst relative residual, with one more column. */
static inline double residual_worse(double worst, double norm, double size) {
    return norm == 0 ? worst : isnan(norm) ? INFINITY : fmax(worst, norm / size);
}

/* For up to as many points as the samples have. */
LOCAL Status trend_allocate(Trend *trend, Device *device, const Samples *samples, int degree);
LOCAL void trend_load(Trend *trend, const Samples *samples);

/* Refuses samples that do not determine the polynomial. */
LOCAL Status trend_check(const Samples *samples, int degree, const char *origin);
LOCAL Status trend_refuse(const Centres *terms, int degree, const char *origin);

static inline const double *trend_column(const Trend *trend, int monomial) {
    return trend->basis + monomial * (trend->count + trend->terms.monomials);
}

/* Subtracts the best polynomial from each column, and gives its [monomials, columns] unless that is NULL. */
LOCAL void trend_remove(const Trend *trend, int64_t columns, double *vectors, double *coefficients);

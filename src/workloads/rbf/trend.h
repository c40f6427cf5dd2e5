/* The polynomial part, on the host. Its monomials are in SciPy's order, on coordinates scaled to [−1, 1]. */
#pragma once
#include "workloads/rbf/samples.h"

enum { MONOMIAL_LIMIT = 2048 };

typedef struct {
    Centres terms; /* only its dimensions, degree, monomials and factors */
    double *frame; /* see RadialTrend */
    int64_t count;
    /* [monomials, count + monomials]: a column of Q, then of R⁻¹. P = Q R is the monomials at the points. */
    double *basis;
    bool determined; /* by the points; if not, the basis is of no use */
} Trend;

LOCAL double trend_monomials(int dimensions, int64_t degree);

/* For up to as many points as the samples have. */
LOCAL Status trend_allocate(Trend *trend, Device *device, const Samples *samples, int degree);
LOCAL void trend_load(Trend *trend, const Samples *samples);

/* Refuses samples that do not determine the polynomial. */
LOCAL Status trend_check(const Samples *samples, int degree, const char *origin);

static inline const double *trend_column(const Trend *trend, int monomial) {
    return trend->basis + monomial * (trend->count + trend->terms.monomials);
}

/* Subtracts the best polynomial from each column, and gives its [monomials, columns] unless that is NULL. */
LOCAL void trend_remove(const Trend *trend, int64_t columns, double *vectors, double *coefficients);

/* As many rows as there are monomials, which determine the polynomial well. */
LOCAL Status trend_anchors(const Trend *trend, int32_t *rows);

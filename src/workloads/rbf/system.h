/* The interpolation problem on samples that one rank has: (K + smoothing) w + P c = values, with Pᵀ w = 0. K
 * is never stored here. Vectors are [columns, count] on the host. */
#pragma once
#include "workloads/rbf/trend.h"

typedef struct {
    Team *team;
    Samples samples;
    Trend trend;
    Centres centres;
    double *sizes;   /* [columns]: the norms that residuals are relative to */
    double *weights; /* on the device, like the next two: what system_sum takes */
    double *product, *tile;
    int64_t tile_values;
    double *rows; /* [count, columns], on the host */
} System;

/* The team owns the memory, but for the samples'. */
LOCAL Status system_allocate(System *system, Team *team, const Samples *samples, int degree,
                             int64_t tile_values);
LOCAL Status system_load(System *system, const RbfConfig *config);
/* Again, after its values have changed. */
LOCAL void system_find_sizes(System *system, double tolerance);

static inline int64_t system_coefficients(const System *system) {
    return (int64_t)system->centres.monomials * system->samples.columns;
}
static inline int64_t system_length(const System *system) {
    return system->samples.count * system->samples.columns;
}

/* Queues the radial part at some queries, into [queries, columns] on the device. */
LOCAL void system_sum(const System *system, Queries queries, double *out);

/* What the weights miss at the points once the best polynomial is added, and its relative norm. It also gives
 * that polynomial, unless `coefficients` is NULL. */
LOCAL Status system_residual(const System *system, const double *weights, double *residual,
                             double *coefficients, double *relative);

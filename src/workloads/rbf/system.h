/* The interpolation problem on some samples: (K + smoothing) w + P c = values, with Pᵀ w = 0. K is never
 * stored here. Vectors are [columns, count] on the host. */
#pragma once
#include "comm/team.h"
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
    double *rows;  /* [count, columns], on the host */
    Slice *slices; /* of the rows of a shared product */
} System;

/* For the samples as they are or, unless `count` is 0, for up to so many that are selected into its own. The
 * team owns the memory. */
LOCAL Status system_allocate(System *system, Team *team, const Samples *samples, int64_t count, int degree,
                             int64_t tile_values);
LOCAL Status system_load(System *system, const RbfConfig *config);

static inline int64_t system_coefficients(const System *system) {
    return (int64_t)system->centres.monomials * system->samples.columns;
}
static inline int64_t system_length(const System *system) {
    return system->samples.count * system->samples.columns;
}

/* Queues the radial part at some queries, into [queries, columns] on the device. */
LOCAL void system_sum(const System *system, Queries queries, double *out);

/* (K + smoothing) × weights. If it is `shared`, each rank computes its slice of the rows, and the call is
 * collective. */
COLLECTIVE Status system_multiply(const System *system, const double *weights, bool shared, double *out);

/* The worst column's norm over its size. */
LOCAL double system_relative_norm(const System *system, const double *residual);

/* What the weights miss at the points once the best polynomial is added, and its relative norm. It also gives
 * that polynomial, unless `coefficients` is NULL. */
COLLECTIVE Status system_residual(const System *system, const double *weights, bool shared, double *residual,
                                  double *coefficients, double *relative);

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
    double *rows; /* [count, columns], on the host */
    Slice *slices;
} System;

/* Of device memory, but for the tile. */
double system_bytes(double count, int dimensions, int columns);
/* The team owns the memory; the samples must last as long. */
Status system_create(System *system, Team *team, const Samples *samples, const RbfConfig *config,
                     int64_t tile_values);

static inline Queries system_points(const System *system) {
    return (Queries){system->centres.count, system->centres.points};
}
static inline int64_t system_length(const System *system) {
    return system->samples.count * system->samples.columns;
}

/* Queues the radial part at some queries, into [queries, columns] on the device. */
void system_sum(const System *system, Queries queries, double *out);

/* (K + smoothing) × weights. If it is `shared`, each rank computes its slice of the rows, and the call is
 * collective. */
Status system_multiply(const System *system, const double *weights, bool shared, double *out);

/* What the weights miss at the points once the best polynomial is added, which is given too unless
 * `coefficients` is NULL. `relative` is the worst column's norm over its size. */
Status system_residual(const System *system, const double *weights, bool shared, double *residual,
                       double *coefficients, double *relative);

/* Samples that are split over the ranks' devices, in the order of a tree, and the algebra of vectors over
 * them. A vector has a value for each of this rank's places. No result depends on the ranks. */
#pragma once
#include "engine/kdtree/kdtree.h"
#include "workloads/rbf/trend.h"

/* The team owns its memory, and it must stay where it is. */
typedef struct {
    Team *team;
    KdTree tree;
    int64_t count, room;
    int columns;
    Centres terms, centres;       /* the first is on the host, and has no points */
    double *values;               /* [columns, count] */
    double *sizes;                /* [columns], on the host: the norms that residuals are relative to */
    Buffer basis;                 /* [monomials + 1, count]: Q, where P = Q R, and one vector to spare */
    double *inverse;              /* [monomials, monomials], on the host: the columns of R⁻¹ */
    double *frame, *device_frame; /* see RadialTrend */
    Buffer parts, picks, picked;
} Cloud;

LOCAL Status cloud_allocate(Cloud *self, Team *team, const Samples *samples, int degree, int columns);
/* The first takes the samples' own columns. The second follows once all are there. */
COLLECTIVE Status cloud_load(Cloud *self, const Samples *samples, const RbfConfig *config);
COLLECTIVE Status cloud_find_trend(Cloud *self, const RbfConfig *config, const char *origin);

static inline Vectors cloud_vectors(const Cloud *self, const double *values, int64_t count) {
    return (Vectors){values, count, self->count};
}
static inline double *cloud_spare(const Cloud *self) {
    return (double *)self->basis.memory + self->centres.monomials * self->count;
}

/* See VectorBlend. `factors` are on the host. */
LOCAL void cloud_blend(const Cloud *self, double *out, double kept, Vectors vectors, const double *factors);
/* A dot product, to the host; and a blend with one vector. */
COLLECTIVE Status cloud_dot(Cloud *self, const double *first, const double *second, double *dot);
LOCAL void cloud_add(const Cloud *self, double *out, double kept, double factor, const double *vector);

/* Subtracts the best polynomial, and gives its coefficients, `columns` apart, unless that is NULL. */
COLLECTIVE Status cloud_detrend(Cloud *self, double *vector, double *coefficients);

/* Gives every rank's host the rows, of so many words, at some rising places. */
COLLECTIVE Status cloud_pick(Cloud *self, const double *column, int words, const int64_t *places,
                             int64_t count, double *out);
/* Its two halves: this rank's part of those rows, into `picked`; and sharing such a part. */
LOCAL Status cloud_pick_own(Cloud *self, const double *column, int words, const int64_t *places,
                            int64_t count, Slice *own);
COLLECTIVE Status cloud_share(Cloud *self, const double *part, int words, Slice own, int64_t count,
                              double *out);

/* Fills samples that every rank has with as many places as they have rows, from `first` on. */
COLLECTIVE Status cloud_copy_patch(Cloud *self, int64_t first, Samples *patch);

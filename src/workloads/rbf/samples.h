/* The measurements, which every rank holds on its host. */
#pragma once
#include "engine/fields.h"
#include "workloads/rbf/inputs.h"

typedef struct {
    FieldSet set; /* whose columns the rest are */
    int64_t count;
    int dimensions, columns;
    double *points;    /* [count, dimensions] */
    double *smoothing; /* [count] */
    double *values;    /* [columns, count], like every vector over the points */
} Samples;

static inline const double *samples_point(const Samples *samples, int64_t row) {
    return samples->points + row * samples->dimensions;
}

/* `fields` are the job's, with their true columns. */
LOCAL Status samples_allocate(Samples *samples, Team *team, const Field *fields, int64_t count);
/* Allocates and reads them. Rows with a gap are counted and left out, and points at one place become one. */
LOCAL Status samples_read(Samples *samples, Team *team, const Inputs *inputs, const RbfConfig *config,
                          int64_t *gaps);
LOCAL void samples_select(Samples *chosen, const Samples *samples, const int32_t *rows, int64_t count);

/* Fills [dimensions, 2] with the least and the greatest coordinates. */
LOCAL void samples_bounds(const Samples *samples, double *bounds);

/* `to` is [columns, rows] where `from` is [rows, columns]. */
static inline void transpose(const double *from, int64_t rows, int64_t columns, double *to) {
    for (int64_t i = 0; i < rows; ++i)
        for (int64_t c = 0; c < columns; ++c) to[c * rows + i] = from[i * columns + c];
}

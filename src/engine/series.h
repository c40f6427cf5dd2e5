/* Quantities recorded as a run goes. The first rank keeps the rows, and the others only count them. */
#pragma once
#include "io/hdf5/output.h"
#include "io/job/job.h"

/* A table of these ends with {0}. A width above 1 is a vector, unless it has `bins`. */
typedef struct {
    const char *name;
    int width;
    bool integer, bins;
    bool late; /* newer than some checkpoints, whose rows get NaN */
} SeriesColumn;

enum { SERIES_WIDTH_LIMIT = 1088 };

typedef struct {
    const SeriesColumn *columns;
    int width;
    bool keeps;
    int64_t count, capacity, last_step;
    double *rows; /* [count, 1 + width]: the step, then the values. Its owner frees it. */
} Series;

/* Of one of its numbers, in a table. */
LOCAL Label series_heading(const SeriesColumn *column, int part);

LOCAL Series series_start(const SeriesColumn *columns, bool keeps);
LOCAL Status series_add(Series *series, int64_t step, const double *values);
/* Drops the last row if it is that step's. */
LOCAL void series_forget(Series *series, int64_t step);
/* Replaces the rows by those before `step` that a file holds, and gives the step of its first. */
LOCAL Status series_restore(Series *series, const Job *file, int64_t step, int64_t *first_step);
/* Writes the group /series. */
COLLECTIVE Status series_save(const Series *series, Output *output);

/* Quantities recorded as a run goes. The first rank keeps the rows, and writes each to a CSV file at once. */
#pragma once
#include "io/folder/folder.h"
#include "io/hdf5/output.h"
#include "io/job/job.h"

/* A table of these ends with {0}. A width above 1 is a vector, with CSV columns NAME_x, NAME_y and NAME_z. */
typedef struct {
    const char *name;
    int width;
    bool integer;
} SeriesColumn;

enum { SERIES_WIDTH_LIMIT = 64 };

typedef struct {
    const SeriesColumn *columns;
    int width;
    int64_t count, capacity;
    double *rows;      /* [count, 1 + width]: the step, then the values */
    int64_t csv_bytes; /* of its whole lines */
    FILE *csv;
    Pool pool;
    const char *csv_path;
} Series;

/* `folder` is NULL on the other ranks. Close it even if this fails. */
Status series_open(Series *series, const SeriesColumn *columns, const Folder *folder);
/* Notes the whole file in the journal of a job that has stopped, so that a later edit shows. */
Status series_vouch(const Series *series, const Folder *folder);
void series_close(Series *series);

Status series_add(Series *series, int64_t step, const double *values);
/* Adds the rows before `step` that a file holds, and gives the step of its first. */
Status series_restore(Series *series, const Job *file, int64_t step, int64_t *first_step);
/* Writes the group /series. Collective. */
Status series_save(const Series *series, Output *output);

/* What a workload that takes steps leaves on the way: series, frames and snapshots. All of it is collective.
 */
#pragma once
#include "app/run.h"
#include "io/pictures/xdmf.h"

typedef struct {
    Run *run;
    bool speaks; /* this rank writes the files that are not HDF5 */
    double row[SERIES_WIDTH_LIMIT];
    Series series;
    Xdmf xdmf;
} Records;

/* Writes what is due at the first step or, for a run that resumes, puts the folder back as it was at that
 * step. Close it even if this fails. */
Status records_open(Records *self);
void records_close(Records *self);

/* Writes what is due at this step, once `row` is filled. */
Status records_add(Records *self);
/* Adds the state and the series so far to a checkpoint or a result. */
Status records_save(Records *self, Output *output);

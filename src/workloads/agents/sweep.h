/* The runs of an ensemble: for each row of the sweep, all its replicates. */
#pragma once
#include "workloads/agents/model.h"

enum { SWEEP_COLUMN_LIMIT = MODEL_LIST_LIMIT + MODEL_KIND_LIMIT + 3 };

typedef struct {
    int64_t rows, replicates, seed;
    int columns;
    const Parameter *parameters[SWEEP_COLUMN_LIMIT];
    double *values; /* [rows, columns] */
    const char *origin;
} Sweep;

/* `array` is NULL or not given if there are only replicates. The swept rows of `table` are no longer written
 * to outputs. The job owns the memory. */
LOCAL Status sweep_open(Sweep *self, Job *job, AgentsConfig *config, const Parameter *table,
                        const Array *array);
/* Gives a config the values of a row. */
LOCAL Status sweep_apply(const Sweep *self, int64_t row, AgentsConfig *config);
LOCAL int64_t sweep_seed(const Sweep *self, int64_t run);
/* A row may be corrected until all its runs are done. The second refuses any other change, and takes the runs
 * of a corrected row off `done`. */
COLLECTIVE Status sweep_remember(const Sweep *self, int64_t done, Output *checkpoint);
LOCAL Status sweep_recall(const Sweep *self, Job *checkpoint, int64_t *done);
/* Adds which run it was to the message of a failure. */
LOCAL Status sweep_blame(const Sweep *self, int64_t run, Status status);

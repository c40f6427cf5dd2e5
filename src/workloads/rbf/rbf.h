/* The state of an rbf job. A caller that keeps it open may bring its own queries to the fit. */
#pragma once
#include "engine/batches.h"
#include "workloads/rbf/fit.h"
#include "workloads/workload.h"

typedef struct {
    RbfConfig config;
    Inputs inputs;
    Method method;
    Samples samples;
    Fit fit;
    Batches batches;
    int64_t skipped; /* queries that an earlier run has stored */
    OutputArray estimate, variance;
    double *csv_places, *csv_estimate, *csv_variance; /* the rows that the table is at */
} Rbf;

/* export.c. Makes the datasets that batches go into. */
COLLECTIVE Status export_begin(Rbf *self, Output *output);
/* The hook `save`: the fit, with all that `fit=` needs; a grid's axes; and /run's figures. */
COLLECTIVE Status export_fit(void *state, Output *output);
/* The hook `view`: estimate.csv and any estimate.png, from the estimates in the result. */
LOCAL Status export_views(void *state, Csv *table, Picture *picture);

/* The state of an rbf job. A caller that keeps it open may bring its own queries to the fit. */
#pragma once
#include "engine/batches.h"
#include "workloads/rbf/fit.h"
#include "workloads/rbf/kriging/variogram.h"
#include "workloads/workload.h"

typedef struct {
    RbfConfig config;
    Inputs inputs;
    Method method;
    Samples samples;
    int readers; /* the ranks among which the samples are sliced */
    Variogram variogram;
    Fit fit;
    Batches batches;
    int64_t skipped; /* queries that an earlier run has stored */
    OutputArray estimate, variance, realisation;
    double *csv_places, *csv_estimate, *csv_variance; /* the rows that the table is at */
} Rbf;

/* export.c. Makes the datasets that batches go into. */
COLLECTIVE Status export_begin(Rbf *self, Output *output);
LOCAL Status export_batch(Rbf *self, Slice rows);
/* The hook `save`: the fit, with all that `fit=` needs; a grid's axes; and /run's figures. */
COLLECTIVE Status export_fit(void *state, Output *output);

/* views.c. The plan's views, and the hooks `view` and `print_view`. */
LOCAL const char *views_list(const Rbf *self);
LOCAL Status views_find(void *state, Csv *table, Picture *picture);
LOCAL Status views_print_raster(void *state, const char *name, FILE *file);

/* What a job writes: its estimates, the fit, and the views. */
#pragma once
#include "io/pictures/picture.h"
#include "io/tables/csv.h"
#include "workloads/rbf/fit.h"

typedef struct {
    const Method *method;
    OutputArray estimate, variance;
    double *csv_places, *csv_estimate, *csv_variance; /* the rows that the table is at */
} Results;

/* Makes the datasets that batches go into. */
COLLECTIVE Status export_begin(Results *results, const Method *method, Output *output);
/* The fit, with all that `fit=` needs; a grid's axes; and /run's figures. */
COLLECTIVE Status export_fit(Fit *fit, Output *output);

/* estimate.csv and estimate.png, where the job has them, from the estimates in the result. */
LOCAL Status export_views(Results *results, Csv *table, Picture *picture);
/* Their names, as a plan has them. */
LOCAL const char *export_names(const Method *method);

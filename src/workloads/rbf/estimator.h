/* Evaluating a fit, a batch of queries at a time. */
#pragma once
#include "engine/batches.h"
#include "io/hdf5/output.h"
#include "workloads/rbf/fit.h"
#include "workloads/rbf/targets.h"

typedef struct {
    Fit *fit;
    const Targets *targets;
    Batches batches;
    double *queries, *estimate; /* on the device */
    double *host_queries, *host_estimate, *host_variance;
    RadialTrend trend;
    RadialLocal local;
    OutputArray estimate_output, variance_output;
} Estimator;

/* The team owns the memory. */
LOCAL Status estimator_allocate(Estimator *self, Fit *fit);
/* It follows the fit. */
LOCAL Status estimator_take_fit(Estimator *self);
/* Plans a job's rounds, and makes their datasets. */
COLLECTIVE Status estimator_begin(Estimator *self, const Targets *targets, Output *output);

LOCAL Status estimator_load(Estimator *self, int64_t round);
LOCAL Status estimator_compute(Estimator *self, int64_t round);
LOCAL Status estimator_store(Estimator *self, int64_t round);

/* What estimator_compute does, from `queries` into `estimate`; `rows` numbers them in messages. */
LOCAL Status estimator_evaluate(Estimator *self, Slice rows);

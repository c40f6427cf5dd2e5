/* Evaluating a fit, a batch of queries at a time. */
#pragma once
#include "io/output.h"
#include "workloads/rbf/fit.h"
#include "workloads/rbf/targets.h"

typedef struct {
    Fit *fit;
    const Targets *targets;
    int64_t round_size, rounds; /* a round's queries, which the ranks share */
    double *queries, *estimate; /* on the device */
    double *host_queries, *host_estimate, *host_variance;
    RadialTrend trend;
    RadialLocal local;
    OutputArray estimate_output, variance_output;
} Estimator;

/* These two are collective, and follow the fit. The team owns the memory. */
Status estimator_create(Estimator *self, Fit *fit, const Targets *targets);
Status estimator_begin(Estimator *self, Output *output, bool has_column_axis);

Status estimator_load(Estimator *self, int64_t round);
Status estimator_compute(Estimator *self, int64_t round);
Status estimator_store(Estimator *self, int64_t round);

/* What estimator_compute does, for the queries that are loaded; `rows` numbers them in messages. */
Status estimator_evaluate(Estimator *self, Slice rows);

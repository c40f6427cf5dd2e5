/* Evaluating a fit, a batch of queries at a time. */
#pragma once
#include "workloads/rbf/fit.h"

typedef struct {
    Fit *fit;
    double *queries, *estimate; /* on the device */
    double *host_queries, *host_estimate, *host_variance;
    RadialTrend trend;
    RadialLocal local;
} Estimator;

/* The team owns the memory. */
LOCAL Status estimator_allocate(Estimator *self, Fit *fit);
/* Call it once the fit is finished. */
LOCAL Status estimator_take_fit(Estimator *self);

/* From `queries` into `estimate`; `rows` numbers them in messages. */
LOCAL Status estimator_evaluate(Estimator *self, Slice rows);
/* Names one of those queries in a message. */
LOCAL Label estimator_query_label(const Estimator *self, Slice rows, int64_t index);

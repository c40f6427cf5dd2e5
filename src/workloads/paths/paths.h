/* The state of a paths job. */
#pragma once
#include "engine/batches.h"
#include "engine/staging.h"
#include "workloads/paths/batch.h"
#include "workloads/paths/model.h"
#include "workloads/workload.h"

enum { QUOTE_PRICE, QUOTE_ERROR, QUOTE_VOLATILITY, QUOTE_VALUES }; /* the arrays from PATHS_PRICE on */

typedef struct {
    PathsConfig config;
    bool ring_is_given;
    Array *xi;
    PathBatch batch, totals; /* their sums are on the device, and those of all ranks on the host */
    Team *team;
    BatchRoom room;
    /* Of chunks: first those that only add to the sums, then the stored ones. */
    Batches summing, storing;
    Staging staging;
    OutputArray output;
    double (*quotes)[QUOTE_VALUES]; /* [maturities, strikes] */
} Paths;

/* results.c: the hooks `save`, which also fills the quotes, and `view`, which shows them. */
COLLECTIVE Status results_save(void *state, Output *output);
LOCAL Status results_view(void *state, Csv *table, Picture *picture);

/* What follows from the sums over all paths: the results over time, and the prices of calls. */
#pragma once
#include "api/paths.h"
#include "io/hdf5/output.h"
#include "io/tables/csv.h"
#include "workloads/paths/config.h"

enum { QUOTE_PRICE, QUOTE_ERROR, QUOTE_VOLATILITY, QUOTE_VALUES }; /* the arrays from PATHS_PRICE on */

typedef struct {
    const PathsConfig *config;
    const Array *xi;
    PathBatch totals;               /* with the sums of all ranks, on the host */
    double (*quotes)[QUOTE_VALUES]; /* [maturities, strikes] */
} Results;

/* It also fills the quotes, which the table then shows. */
COLLECTIVE Status results_save(const Results *self, Output *output);
LOCAL Csv results_smile(const Results *self);

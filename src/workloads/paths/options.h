/* Prices of calls, from the sums over all paths. */
#pragma once
#include "api/paths.h"
#include "io/hdf5/output.h"
#include "io/tables/csv.h"
#include "workloads/paths/config.h"

enum { QUOTE_PRICE, QUOTE_ERROR, QUOTE_VOLATILITY, QUOTE_VALUES }; /* the arrays from PATHS_PRICE on */

typedef struct {
    const PathsConfig *config;
    double (*quotes)[QUOTE_VALUES]; /* [maturities, strikes] */
} Smile;

/* Fills the quotes and writes them. `totals` points at the sums of all ranks, on the host. */
COLLECTIVE Status smile_save(const Smile *smile, const PathBatch *totals, const Array *xi, Output *output);
LOCAL Csv smile_table(const Smile *smile);

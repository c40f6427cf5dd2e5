/* Prices of calls, from the sums over all paths. */
#pragma once
#include "api/paths.h"
#include "workloads/paths/config.h"

typedef struct {
    double price, error, volatility;
} Quote;

/* `totals` points at the sums of all ranks, on the host. `variance` is the mean of xi up to the maturity. */
LOCAL Quote option_quote(const PathBatch *totals, const PathsConfig *config, int maturity, int strike,
                         double variance);

/* The parameters and arrays of the paths workload. */
#pragma once
#include "io/job/resolve.h"

typedef enum { FGN, FBM, FOU, RBERGOMI } Process;
#define PROCESSES "fgn|fbm|fou|rbergomi"

typedef struct {
    int process, precision;
    double hurst, t_end;
    int64_t steps, count, keep, seed, ring;
    double theta, mu, sigma, x0;
    double eta, rho;
    List barrier, strike, maturity;
} PathsConfig;

enum {
    PATHS_XI,
    PATHS_PATHS,
    PATHS_TIME,
    PATHS_MEAN,
    PATHS_VARIANCE,
    PATHS_SURVIVAL,
    PATHS_MEAN_MAXIMUM,
    PATHS_PRICE,
    PATHS_PRICE_ERROR,
    PATHS_IMPLIED_VOL
};
extern const Parameter paths_parameters[];
extern const Field paths_arrays[];

/* Checks them as a whole, gives the defaults that depend on others, and empties unused lists. */
LOCAL Status paths_settle(PathsConfig *config, Job *job, Array *xi);

/* The forward variance xi is one value, one for each step up to t_end, or a table of times and values. This
 * gives its mean over each of so many steps up to `end`. */
LOCAL Status curve_means(const PathsConfig *config, const Array *xi, double end, int64_t steps,
                         double *means);

static inline double paths_time(const PathsConfig *config, int64_t step) {
    return config->t_end * ((double)step / (double)config->steps);
}

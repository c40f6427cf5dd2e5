/* The forward variance of rough Bergomi: one value, one for each step up to t_end, or a table of times and
 * values. */
#pragma once
#include "workloads/paths/config.h"

/* Tells these apart, and reads every value to check it. */
LOCAL Status curve_settle(const PathsConfig *config, Array *xi);

/* Its mean over each of so many steps up to `end`. */
LOCAL Status curve_means(const PathsConfig *config, const Array *xi, double end, int64_t steps,
                         double *means);

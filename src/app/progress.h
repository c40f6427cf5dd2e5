/* Progress, with the rate and the time left: a bar on a terminal, and else lines at growing intervals. */
#pragma once
#include "base/status.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t first, last;
    const char *noun, *unit;
    bool bar;
    double start, next; /* by clock_now */
} ProgressBar;

LOCAL ProgressBar progress_start(int64_t first, int64_t last, const char *noun, const char *rate_unit);
LOCAL void progress_update(ProgressBar *progress, int64_t step, double rate);

#pragma once
#include <time.h>

/* Seconds of wall time since some fixed moment. */
static inline double clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* One turn of a polling loop that has waited so long. Short waits spin; long ones leave the core to others,
 * and overshoot by a hundredth at most. */
static inline void clock_pause(double waited) {
    if (waited < 0.02) return;
    struct timespec pause = {0, waited < 1 ? (long)(waited * 2e6) : 2000000};
    nanosleep(&pause, NULL);
}

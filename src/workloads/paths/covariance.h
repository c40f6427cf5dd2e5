/* The covariances of the noise that drives a path, for steps of length 1. With fractional Brownian motion B
 * and a decay a = theta dt, step k's noise is ∫ exp(−a (k + 1 − s)) dB(s) over it. That is what an
 * Ornstein-Uhlenbeck process gains in the step, exactly; and with a = 0 it is fractional Gaussian noise. */
#pragma once
#include "base/status.h"
#include <stdint.h>

enum { NOISE_ORDERS = 32 };

typedef struct {
    double hurst;
    double variance, next;        /* at lags 0 and 1 */
    double moments[NOISE_ORDERS]; /* of orders 2, 4, … */
} Noise;

LOCAL Noise noise_of(double hurst, double decay);
LOCAL double noise_correlation(const Noise *noise, int64_t lag);

/* A universe of matter, curvature and a cosmological constant. */
#pragma once
#include "base/status.h"
#include <stdbool.h>

typedef struct {
    double matter, lambda;
    double rate; /* Hubble's, today */
} Expansion;

/* Whether it grows from nothing to that scale factor. */
LOCAL bool expansion_reaches(const Expansion *self, double scale);
LOCAL double expansion_rate(const Expansion *self, double scale);

/* ∫ da / (aⁿ H), from a scale factor on for so much of its logarithm. With p = a² dx/dt, a kick has n = 2 and
 * a drift n = 3 (Quinn et al. 1997). */
enum { KICK_POWER = 2, DRIFT_POWER = 3 };
LOCAL double expansion_integral(const Expansion *self, int power, double from, double length);

/* The growing modes of first and second order, where the first is 1 today, and their slopes in ln a. */
typedef struct {
    double first, first_slope, second, second_slope;
} Growth;

LOCAL Growth expansion_growth(const Expansion *self, double scale);

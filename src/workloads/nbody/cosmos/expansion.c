#include "workloads/nbody/cosmos/expansion.h"
#include <math.h>

static double curvature_of(const Expansion *self) {
    return 1 - self->matter - self->lambda;
}

/* a³ H², over today's H². */
static double energy_at(const Expansion *self, double scale) {
    return self->matter + scale * (curvature_of(self) + self->lambda * scale * scale);
}

bool expansion_reaches(const Expansion *self, double scale) {
    double slowest = sqrt(-curvature_of(self) / (3 * self->lambda));
    return energy_at(self, scale) > 0 && energy_at(self, fmin(slowest, scale)) > 0;
}

double expansion_rate(const Expansion *self, double scale) {
    return self->rate * sqrt(energy_at(self, scale) / (scale * scale * scale));
}

/* Gauss and Legendre's rule of five nodes. */
double expansion_integral(const Expansion *self, int power, double from, double length) {
    static const double nodes[] = {-0.9061798459386640, -0.5384693101056831, 0, 0.5384693101056831,
                                   0.9061798459386640},
                        weights[] = {0.2369268850561891, 0.4786286704993665, 0.5688888888888889,
                                     0.4786286704993665, 0.2369268850561891};
    double sum = 0;
    for (int k = 0; k < 5; ++k) {
        double scale = from * exp(length * (1 + nodes[k]) / 2);
        sum += weights[k] / ((power == DRIFT_POWER ? scale * scale : scale) * expansion_rate(self, scale));
    }
    return sum * length / 2;
}

/* Their rates of change with ln a (Bouchet et al. 1995). */
static Growth growth_slopes(const Expansion *self, double scale, Growth at) {
    double energy = energy_at(self, scale), pull = 1.5 * self->matter / energy,
           drag = 2 - pull - curvature_of(self) * scale / energy;
    return (Growth){at.first_slope, pull * at.first - drag * at.first_slope, at.second_slope,
                    pull * (at.second - at.first * at.first) - drag * at.second_slope};
}

static Growth moved(Growth at, Growth slopes, double length) {
    return (Growth){at.first + length * slopes.first, at.first_slope + length * slopes.first_slope,
                    at.second + length * slopes.second, at.second_slope + length * slopes.second_slope};
}

/* By Runge and Kutta's rule, from a time when only matter counted. */
static Growth grown_to(const Expansion *self, double scale) {
    enum { STEPS = 4096 };
    double start = fmin(scale, 1e-9), step = log(scale / start) / STEPS;
    Growth at = {start, start, -3.0 / 7 * start * start, -6.0 / 7 * start * start};
    for (int k = 0; k < STEPS; ++k) {
        double now = start * exp(k * step), middle = now * exp(step / 2);
        Growth first = growth_slopes(self, now, at),
               second = growth_slopes(self, middle, moved(at, first, step / 2)),
               third = growth_slopes(self, middle, moved(at, second, step / 2)),
               fourth = growth_slopes(self, now * exp(step), moved(at, third, step));
        at = moved(moved(moved(moved(at, first, step / 6), second, step / 3), third, step / 3), fourth,
                   step / 6);
    }
    return at;
}

Growth expansion_growth(const Expansion *self, double scale) {
    Growth at = grown_to(self, scale);
    double today = grown_to(self, 1).first;
    return (Growth){at.first / today, at.first_slope / today, at.second / (today * today),
                    at.second_slope / (today * today)};
}

/* With p = 2H, the covariance at lag k is half the mean of the second difference |k + v|^p + |k − v|^p − 2
 * k^p under a measure on v in [0, 1]: a mass exp(−a) at 1, and the density a exp(−a) sinh(a (1 − v)). This
 * comes from integrating the covariance of dB by parts, twice. */
#include "workloads/paths/covariance.h"
#include <float.h>
#include <math.h>

static void add_mass(Noise *noise, long double v, long double mass) {
    long double power = 2 * noise->hurst, moment = mass;
    noise->variance += (double)(mass * powl(v, power));
    noise->next += (double)(mass * (expm1l(power * log1pl(v)) + expm1l(power * log1pl(-v))) / 2);
    for (int k = 0; k < NOISE_ORDERS; ++k) noise->moments[k] += (double)(moment *= v * v);
}

/* Tanh-sinh quadrature (Takahasi and Mori 1974) handles the singular ends. The density ends near 50 / a. */
Noise noise_of(double hurst, double decay) {
    enum { NODES = 256, NODES_A_UNIT = 64 };
    Noise noise = {.hurst = hurst};
    long double a = decay, end = fminl(1, 50 / a);
    add_mass(&noise, 1, expl(-a));
    for (int node = -NODES; decay > 0 && node <= NODES; ++node) {
        long double t = (long double)node / NODES_A_UNIT, u = M_PI * sinhl(t), v = end / (1 + expl(-u)),
                    width = end * M_PI * coshl(t) / (2 + 2 * coshl(u)) / NODES_A_UNIT;
        add_mass(&noise, v, width * a / 2 * expl(-a * v) * -expm1l(-2 * a * (1 - v)));
    }
    return noise;
}

/* The second difference cancels at long lags, so from lag 2 on its binomial series stands for it. */
double noise_correlation(const Noise *noise, int64_t lag) {
    if (lag < 2) return lag ? noise->next / noise->variance : 1;
    double power = 2 * noise->hurst, k = (double)lag, sum = 0, factor = 1;
    for (int order = 2; order <= 2 * NOISE_ORDERS; order += 2) {
        factor *= (power - (order - 2)) * (power - (order - 1)) / (order * (order - 1) * k * k);
        double term = factor * noise->moments[order / 2 - 1];
        sum += term;
        if (fabs(term) <= DBL_EPSILON * fabs(sum)) break;
    }
    return pow(k, power) * sum / noise->variance;
}

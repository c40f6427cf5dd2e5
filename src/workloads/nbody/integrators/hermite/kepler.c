/* Kepler's equation in the universal variable s, with ds = dt / r (Stumpff 1959). */
#include "workloads/nbody/integrators/hermite/kepler.h"

/* Gives s^k c_k(β s²) for k up to 3: by the series at a small part of the argument, and then by doubling. */
static void stumpff(double beta, double s, double g[4]) {
    double z = beta * s * s, c2 = 1, c3 = 1;
    int quarters = 0;
    for (; fabs(z) > 0.25 && quarters < 512; ++quarters) z /= 4;
    for (int k = 8; k >= 1; --k) {
        c2 = 1 - z * c2 / ((2 * k + 1) * (2 * k + 2));
        c3 = 1 - z * c3 / ((2 * k + 2) * (2 * k + 3));
    }
    for (c2 /= 2, c3 /= 6; quarters--; z *= 4) {
        double c1 = 1 - z * c3;
        c3 = (c2 + (1 - z * c2) * c3) / 4;
        c2 = c1 * c1 / 2;
    }
    g[0] = 1 - z * c2;
    g[1] = s * (1 - z * c3);
    g[2] = s * s * c2;
    g[3] = s * s * s * c3;
}

/* Newton's method, within bounds that it falls back on halving. */
static void solve(double mu, double r, double closing, double beta, double time, double g[4]) {
    double low = 0, high = beta > 0 ? 2 * M_PI / sqrt(beta) : INFINITY,
           s = fmin(time / r, 1 / sqrt(fabs(beta)));
    for (int turn = 0; turn < 200; ++turn) {
        stumpff(beta, s, g);
        double late = r * g[1] + closing * g[2] + mu * g[3] - time,
               next = s - late / (r * g[0] + closing * g[1] + mu * g[2]);
        *(late <= 0 ? &low : &high) = s;
        if (fabs(next - s) <= 0x1p-51 * s || high - low <= 0x1p-51 * s) return;
        s = next > low && next < fmin(high, 2 * s) ? next : fmin((low + high) / 2, 2 * s);
    }
}

void kepler_advance(Group *pair, double G, double time) {
    Member *members = pair->members;
    double x[3], v[3], g[4], mu = G * pair->centre.mass;
    for (int c = 0; c < 3; ++c)
        x[c] = members[1].x[c] - members[0].x[c], v[c] = members[1].v[c] - members[0].v[c];
    double r = norm_of(x), closing = inner_product(x, v), beta = 2 * mu / r - square_of(v);
    solve(mu, r, closing, beta, beta > 0 ? fmod(time, 2 * M_PI * (mu / beta) / sqrt(beta)) : time, g);
    double end = r * g[0] + closing * g[1] + mu * g[2];
    for (int c = 0; c < 3; ++c) {
        double apart = x[c] + ((r * g[1] + closing * g[2]) * v[c] - mu / r * g[2] * x[c]),
               speed = v[c] - mu / end * (g[1] / r * x[c] + g[2] * v[c]);
        for (int k = 0; k < 2; ++k) {
            double arm = (k ? members[0].mass : -members[1].mass) / pair->centre.mass;
            members[k].x[c] = arm * apart;
            members[k].v[c] = arm * speed;
        }
    }
}

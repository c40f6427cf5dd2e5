/* The steps of api/radau.h, for any number of bodies that take them together. Before including this, declare
 * a type RadauForces. Then define radau_accelerate for it. */
#pragma once
#include "api/radau.h"
#include "math/scalar_law.h"

#ifdef __CUDACC__
#define RADAU_FORMULA static __device__ __forceinline__
#else
#define RADAU_FORMULA static inline __attribute__((always_inline))
#endif

/* The low parts are what rounding has left out of the sums (Kahan 1965). */
typedef struct RadauBody {
    double x[3], v[3], x_low[3], v_low[3], a[3], g[RADAU_NODES][3];
    double moved[3]; /* since the step began; kept apart from x, so that close pairs keep their digits */
    double pull[3], forces; /* there: the acceleration, and the sum of its terms' sizes */
} RadauBody;

/* Fills each body's `pull` and `forces`, so much time into the step. */
RADAU_FORMULA void radau_accelerate(RadauForces *forces, RadauBody *bodies, double time);

/* Adds a source at `d` from a body, for a unit mass. */
RADAU_FORMULA void radau_pair(const Softening *softening, int which, const double d[3], double *strength,
                              double *size) {
    double y = 0, parts[SPLINE_PARTS];
    bool soft = soften(d, softening_size2(softening, which, 0), softening->kernel == KERNEL_SPLINE, OF_SECOND,
                       &y, parts);
    *size = soft ? y * y * parts[OF_FORCE] : y * y;
    *strength = *size * y;
}

RADAU_FORMULA void radau_feel_external(const External *external, RadauBody *body) {
    double x[3] = {body->x[0] + body->moved[0], body->x[1] + body->moved[1], body->x[2] + body->moved[2]};
    ExternalForce outer = external_at(external, x, NULL, 0);
    UNROLLED for (int c = 0; c < 3; ++c) body->pull[c] = outer.acceleration[c];
    body->forces = external->count ? norm_of(outer.acceleration) : 0;
}

RADAU_FORMULA double sum_of_terms(const double weights[RADAU_NODES], const RadauBody *body, int c) {
    double sum = 0;
    UNROLLED for (int k = RADAU_NODES - 1; k >= 0; --k) sum = lanes_fma(weights[k], body->g[k][c], sum);
    return sum;
}

/* Newton's divided difference, from how far the acceleration at a node is from the first. */
RADAU_FORMULA double difference_at(const RadauTables *tables, int n, const RadauBody *body, int c,
                                   double change) {
    change *= tables->divisor[n][0];
    UNROLLED for (int k = 0; k < RADAU_NODES; ++k) if (k < n) change =
        (change - body->g[k][c]) * tables->divisor[n][k + 1];
    return change;
}

/* Guesses the g of a step from those of the last, which began `shift` of its own lengths earlier. */
RADAU_FORMULA void radau_predict(const RadauTables *tables, RadauBody *body, double shift, double ratio) {
    UNROLLED for (int c = 0; c < 3; ++c) {
        double values[RADAU_NODES + 1];
        UNROLLED for (int n = 0; n <= RADAU_NODES; ++n) {
            double tau = shift + (n < RADAU_NODES ? ratio * tables->node[n] : 0),
                   sum = body->g[RADAU_NODES - 1][c];
            UNROLLED for (int k = RADAU_NODES - 2; k >= 0; --k) sum =
                lanes_fma(sum, tau - tables->node[k], body->g[k][c]);
            values[n] = ratio <= 4 ? sum * tau : 0;
        }
        UNROLLED for (int n = 0; n < RADAU_NODES; ++n) body->g[n][c] =
            difference_at(tables, n, body, c, values[n] - values[RADAU_NODES]);
    }
}

/* One pass over the nodes. Returns the greatest change of a velocity's gain, over h times the body's forces.
 */
RADAU_FORMULA double radau_sweep(const RadauTables *tables, RadauForces *forces, RadauBody *bodies, int count,
                                 double h) {
    double worst = 0;
    UNROLLED for (int n = 0; n < RADAU_NODES; ++n) {
        double tau = tables->node[n];
        for (RadauBody *body = bodies; body < bodies + count; ++body)
            UNROLLED for (int c = 0; c < 3; ++c) body->moved[c] =
                body->x_low[c] + h * (tau * body->v[c] + h * (tau * tau / 2 * body->a[c] +
                                                              sum_of_terms(tables->position[n], body, c)));
        radau_accelerate(forces, bodies, tau * h);
        for (RadauBody *body = bodies; body < bodies + count; ++body) {
            double change = 0;
            UNROLLED for (int c = 0; c < 3; ++c) {
                double g = difference_at(tables, n, body, c, body->pull[c] - body->a[c]);
                change += fabs(g - body->g[n][c]);
                body->g[n][c] = g;
            }
            change *= fabs(tables->velocity[n]);
            if (!(change <= worst * body->forces)) worst = change / body->forces;
        }
    }
    return worst;
}

/* The criterion of Pham, Rein and Spiegel (2024) for ε = 1e-9, over h. The sum of the forces' sizes stands
 * for the acceleration, so that it is sound where they cancel. That misses a weak but quick force, which
 * shows in the last term. So does rounding, which is why that term can shorten a step only so far. */
RADAU_FORMULA double radau_next_step(const RadauTables *tables, const RadauBody *bodies, int count) {
    double least2 = INFINITY, last2 = 0;
    for (const RadauBody *body = bodies; body < bodies + count; ++body) {
        double slope[3], curvature[3], last[3];
        if (!(body->forces > 0)) continue;
        UNROLLED for (int c = 0; c < 3; ++c) {
            slope[c] = sum_of_terms(tables->slope, body, c) / body->forces;
            curvature[c] = sum_of_terms(tables->curvature, body, c) / body->forces;
            last[c] = body->g[RADAU_NODES - 1][c] / body->forces;
        }
        last2 = fmax(last2, square_of(last));
        least2 = fmin(least2, 2 / (square_of(slope) + norm_of(curvature)));
    }
    double usual = 0.175 * sqrt(least2);
    return fmin(usual, fmax(sqrt(sqrt(sqrt(sqrt(1e-16 / last2)))), usual / 6));
}

/* Of bodies that step together. */
typedef struct RadauPace {
    double wanted, last; /* the size of the next step, or 0 to find one; and the last step, or 0 */
    double longest;
    int64_t evaluations;
    bool rough; /* the force may jump, as it does in a cusp or a thin disc */
} RadauPace;

/* The passes end once the next would change nothing, or only rounding is left. */
RADAU_FORMULA bool radau_converge(const RadauTables *tables, RadauForces *forces, RadauBody *bodies,
                                  int count, double h, RadauPace *pace) {
    double before = 0;
    for (int pass = 0; pass < 12; ++pass) {
        double change = radau_sweep(tables, forces, bodies, count, h);
        pace->evaluations += RADAU_NODES;
        if (!isfinite(change)) return false;
        if (change < 1e-16 || (pass && change * change < 1e-17 * before)) return true;
        if (pass > 1 && change >= before) return change < 1e-8;
        before = change;
    }
    return false;
}

/* No node lies in the last 2% of a step, so a jump there shows only in the force at its end. */
RADAU_FORMULA bool radau_ends_smoothly(const RadauTables *tables, RadauForces *forces, RadauBody *bodies,
                                       int count, double h) {
    bool smooth = true;
    for (RadauBody *body = bodies; body < bodies + count; ++body)
        UNROLLED for (int c = 0; c < 3; ++c) body->moved[c] =
            body->x_low[c] +
            h * (body->v[c] + h * (body->a[c] / 2 + sum_of_terms(tables->position[RADAU_NODES], body, c)));
    radau_accelerate(forces, bodies, h);
    for (const RadauBody *body = bodies; body < bodies + count; ++body) UNROLLED for (int c = 0; c < 3; ++c) {
            double sum = 0;
            UNROLLED for (int k = RADAU_NODES - 1; k >= 0; --k) sum =
                lanes_fma(sum, 1 - tables->node[k], body->g[k][c]);
            smooth &= fabs(body->a[c] + sum - body->pull[c]) <= 1e-5 * body->forces;
        }
    return smooth;
}

/* A step that hardly changes the speeds may cross a jump, which no step could resolve. Its force is then the
 * first. */
RADAU_FORMULA bool radau_take_jump(RadauBody *bodies, int count, double h) {
    double speed2 = 0;
    for (const RadauBody *body = bodies; body < bodies + count; ++body)
        speed2 = fmax(speed2, square_of(body->v));
    for (const RadauBody *body = bodies; body < bodies + count; ++body)
        if (!(fabs(h) * (body->forces + norm_of(body->a)) <= 0x1p-36 * sqrt(speed2))) return false;
    for (RadauBody *body = bodies; body < bodies + count; ++body) memset(body->g, 0, sizeof body->g);
    return true;
}

/* Finds the g of the next step, which is an equal part of the time that is `left`. Returns it, or 0 if it
 * would be below the floor. A first step is very short, and each is at most four times the last. */
RADAU_FORMULA double radau_solve(const RadauTables *tables, RadauForces *forces, RadauBody *bodies, int count,
                                 double left, RadauPace *pace) {
    for (RadauBody *body = bodies; body < bodies + count; ++body)
        UNROLLED for (int c = 0; c < 3; ++c) body->moved[c] = body->x_low[c];
    radau_accelerate(forces, bodies, 0);
    ++pace->evaluations;
    for (RadauBody *body = bodies; body < bodies + count; ++body)
        UNROLLED for (int c = 0; c < 3; ++c) body->a[c] = body->pull[c];
    if (pace->wanted == 0) pace->wanted = pace->longest * 0x1p-24;
    for (double shift = 1; pace->wanted >= pace->longest * power_of_two(-RADAU_FLOOR); shift = 0) {
        double h = left - (left - left / ceil(fabs(left) / pace->wanted));
        for (RadauBody *body = bodies; body < bodies + count; ++body)
            radau_predict(tables, body, shift, pace->last != 0 ? h / pace->last : INFINITY);
        bool converged = radau_converge(tables, forces, bodies, count, h, pace);
        double ratio = converged ? radau_next_step(tables, bodies, count) : 0.25;
        if (pace->rough && ratio >= 0.5 && !radau_ends_smoothly(tables, forces, bodies, count, h))
            ratio = 0.25;
        if (pace->rough && ratio < 0.5 && radau_take_jump(bodies, count, h)) ratio = 4;
        pace->last = converged ? h : 0;
        pace->wanted = fmin(fmin(ratio * fabs(h), 4 * pace->wanted), pace->longest);
        if (ratio >= 0.5) return h;
    }
    return 0;
}

RADAU_FORMULA void add_compensated(double *sum, double *low, double term) {
    double was = *sum;
    term += *low;
    *sum = was + term;
    *low = term - (*sum - was);
}

RADAU_FORMULA void radau_finish(const RadauTables *tables, RadauBody *body, double h) {
    UNROLLED for (int c = 0; c < 3; ++c) {
        double bent = body->a[c] / 2 + sum_of_terms(tables->position[RADAU_NODES], body, c);
        add_compensated(&body->x[c], &body->x_low[c], h * (body->v_low[c] + h * bent));
        add_compensated(&body->x[c], &body->x_low[c], h * body->v[c]);
        add_compensated(&body->v[c], &body->v_low[c], h * sum_of_terms(tables->velocity, body, c));
        add_compensated(&body->v[c], &body->v_low[c], h * body->a[c]);
    }
}

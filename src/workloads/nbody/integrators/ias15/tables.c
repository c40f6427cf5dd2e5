/* The scheme's constants, from their definitions. */
#include "workloads/nbody/integrators/ias15/tables.h"

/* Its roots in (0, 1) are the nodes: the sum of Legendre's polynomials of degrees 7 and 8. */
static long double node_polynomial(long double tau) {
    long double x = 2 * tau - 1, before = 1, value = x;
    for (int n = 1; n <= RADAU_NODES; ++n) {
        long double next = ((2 * n + 1) * x * value - n * before) / (n + 1);
        before = value;
        value = next;
    }
    return before + value;
}

static void find_nodes(double nodes[RADAU_NODES + 1]) {
    enum { PARTS = 64 };
    for (int k = 1, found = 0; k < PARTS && found < RADAU_NODES; ++k) {
        long double low = (long double)k / PARTS, high = (long double)(k + 1) / PARTS;
        if (node_polynomial(low) * node_polynomial(high) > 0) continue;
        for (int halving = 0; halving < 64; ++halving) {
            long double middle = (low + high) / 2;
            *(node_polynomial(low) * node_polynomial(middle) > 0 ? &low : &high) = middle;
        }
        nodes[found++] = (double)low;
    }
    nodes[RADAU_NODES] = 1;
}

/* `basis` has the coefficients of τ, τ² and so on in the polynomial of g[k]. */
static void fill_column(Ias15Tables *tables, int k, const long double basis[RADAU_NODES]) {
    RadauTables *steps = &tables->steps;
    long double velocity = 0, slope = 0, curvature = 0;
    for (int j = 0; j < RADAU_NODES; ++j) {
        velocity += basis[j] / (j + 2);
        slope += basis[j] * (j + 1);
        curvature += basis[j] * (j + 1) * j;
        tables->track[j][k] = (double)(basis[j] / ((j + 2) * (j + 3)));
    }
    steps->velocity[k] = (double)velocity;
    steps->slope[k] = (double)slope;
    steps->curvature[k] = (double)curvature;
    for (int n = 0; n <= RADAU_NODES; ++n) {
        long double tau = steps->node[n], sum = 0;
        for (int j = RADAU_NODES - 1; j >= 0; --j) sum = sum * tau + basis[j] / ((j + 2) * (j + 3));
        steps->position[n][k] = (double)(sum * tau * tau * tau);
        if (n < RADAU_NODES)
            steps->divisor[n][k] = k <= n ? (double)(1 / (tau - (k ? steps->node[k - 1] : 0))) : 0;
    }
}

void ias15_tables(Ias15Tables *tables) {
    long double basis[RADAU_NODES] = {1};
    find_nodes(tables->steps.node);
    for (int k = 0; k < RADAU_NODES; ++k) {
        fill_column(tables, k, basis);
        for (int j = RADAU_NODES - 1; j >= 0; --j)
            basis[j] = (j ? basis[j - 1] : 0) - basis[j] * tables->steps.node[k];
    }
}

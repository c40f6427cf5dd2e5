/* The pair terms of the tree and of Hermite's scheme. Before including this, define PAIR_FORMULA to begin a
 * function, and make `Lanes` a real or a vector of them, with lanes_fma and lanes_inverse_root for it. */
#pragma once
#include "api/hermite.h"
#include "api/tree.h"

PAIR_FORMULA Lanes softened_square(const Lanes d[3], Lanes softening2) {
    return lanes_fma(d[2], d[2], lanes_fma(d[1], d[1], lanes_fma(d[0], d[0], softening2)));
}

PAIR_FORMULA Lanes dot_product(const Lanes a[3], const Lanes b[3]) {
    return lanes_fma(a[0], b[0], lanes_fma(a[1], b[1], a[2] * b[2]));
}

PAIR_FORMULA void turn_by_moments(Lanes turned[3], const Lanes cell[CELL_REALS], const Lanes u[3]) {
    turned[0] = lanes_fma(cell[CELL_XX], u[0], lanes_fma(cell[CELL_XY], u[1], cell[CELL_XZ] * u[2]));
    turned[1] = lanes_fma(cell[CELL_XY], u[0], lanes_fma(cell[CELL_YY], u[1], cell[CELL_YZ] * u[2]));
    turned[2] = lanes_fma(cell[CELL_XZ], u[0], lanes_fma(cell[CELL_YZ], u[1], cell[CELL_ZZ] * u[2]));
}

/* `d` leads to the source and `y` is 1 / r. `force` is Σ m d / r³, and then Σ m / r. Nothing goes as r⁻³,
 * which f32 could not hold for both near and far bodies. */
PAIR_FORMULA void add_body_force(Lanes force[4], const Lanes d[3], Lanes y, Lanes mass, bool with_potential) {
    Lanes near = mass * y, strength = near * y;
    for (int c = 0; c < 3; ++c) force[c] = lanes_fma(strength, d[c] * y, force[c]);
    if (with_potential) force[3] += near;
}

/* The softened kernel's own expansion, to second order. */
PAIR_FORMULA void add_cell_force(Lanes force[4], const Lanes d[3], Lanes softening2,
                                 const Lanes cell[CELL_REALS], bool with_potential) {
    Lanes y = lanes_inverse_root(softened_square(d, softening2)), y2 = y * y, zero = {0};
    Lanes u[3] = {d[0] * y, d[1] * y, d[2] * y}, turned[3];
    turn_by_moments(turned, cell, u);
    Lanes along = dot_product(u, turned), strength = cell[CELL_MASS] * y2,
          radial = lanes_fma(y2, lanes_fma(along, zero + 2.5F, -cell[CELL_TRACE]), zero + 1);
    for (int c = 0; c < 3; ++c)
        force[c] = lanes_fma(strength, lanes_fma(radial, u[c], -y2 * turned[c]), force[c]);
    if (with_potential)
        force[3] += cell[CELL_MASS] * y * (1 + y2 * (along / 2 - cell[CELL_TRACE] * (1 / (zero + 3))));
}

/* `w` is the source's velocity less the target's.  */
PAIR_FORMULA void add_force_and_jerk(Lanes sums[HERMITE_SUMS], const Lanes d[3], const Lanes w[3], Lanes y,
                                     Lanes mass) {
    Lanes y2 = y * y, near = mass * y, strength = near * y2,
          closing = -3 * y2 * lanes_fma(d[2], w[2], lanes_fma(d[1], w[1], d[0] * w[0]));
    for (int c = 0; c < 3; ++c) {
        sums[SUM_ACCELERATION + c] = lanes_fma(strength, d[c], sums[SUM_ACCELERATION + c]);
        sums[SUM_JERK + c] = lanes_fma(strength, lanes_fma(closing, d[c], w[c]), sums[SUM_JERK + c]);
    }
    sums[SUM_POTENTIAL] += near;
    sums[SUM_TIDE] += strength;
}

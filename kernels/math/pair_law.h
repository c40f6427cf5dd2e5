/* The pair terms of the tree and of Hermite's scheme. Before including this, define PAIR_FORMULA to begin a
 * function, and make `Lanes` a real or a vector of them, with lanes_fma and lanes_inverse_root for it. */
#pragma once
#include "api/hermite.h"
#include "api/tree.h"

PAIR_FORMULA Lanes softened_square(const Lanes d[3], Lanes softening2) {
    return lanes_fma(d[2], d[2], lanes_fma(d[1], d[1], lanes_fma(d[0], d[0], softening2)));
}

/* `d` leads to the source and `y` is 1 / r. `force` is Σ m d / r³, and then Σ m / r. */
PAIR_FORMULA void add_body_force(Lanes force[4], const Lanes d[3], Lanes y, Lanes mass, bool with_potential) {
    Lanes near = mass * y, strength = near * (y * y);
    for (int c = 0; c < 3; ++c) force[c] = lanes_fma(strength, d[c], force[c]);
    if (with_potential) force[3] += near;
}

/* The softened kernel's own expansion, to second order. */
PAIR_FORMULA void add_cell_force(Lanes force[4], const Lanes d[3], Lanes softening2,
                                 const Lanes cell[CELL_REALS], bool with_potential) {
    Lanes y = lanes_inverse_root(softened_square(d, softening2)), y2 = y * y, zero = {0};
    Lanes turned[3] = {lanes_fma(cell[CELL_XX], d[0], lanes_fma(cell[CELL_XY], d[1], cell[CELL_XZ] * d[2])),
                       lanes_fma(cell[CELL_XY], d[0], lanes_fma(cell[CELL_YY], d[1], cell[CELL_YZ] * d[2])),
                       lanes_fma(cell[CELL_XZ], d[0], lanes_fma(cell[CELL_YZ], d[1], cell[CELL_ZZ] * d[2]))};
    Lanes along = y2 * lanes_fma(d[0], turned[0], lanes_fma(d[1], turned[1], d[2] * turned[2]));
    Lanes radial = lanes_fma(y2, lanes_fma(along, zero + 2.5F, -cell[CELL_TRACE]), zero + 1),
          near = cell[CELL_MASS] * y, strength = near * y2;
    for (int c = 0; c < 3; ++c)
        force[c] = lanes_fma(strength, lanes_fma(radial, d[c], -y2 * turned[c]), force[c]);
    if (with_potential) force[3] += near * (1 + y2 * (along / 2 - cell[CELL_TRACE] * (1 / (zero + 3))));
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

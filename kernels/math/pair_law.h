/* The pair terms of all but the symmetric direct sum. Before including this, define PAIR_FORMULA to begin a
 * function, and make `Lanes` a real or a vector of them, with LANES_OF for a constant, lanes_fma,
 * lanes_inverse_root, lanes_if_below and lanes_any_below. */
#pragma once
#include "api/hermite.h"
#include "api/tree.h"
#include "math/unrolled.h"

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

PAIR_FORMULA Lanes lanes_larger(Lanes a, Lanes b) {
    return lanes_if_below(a, b, b, a);
}

/* The cubic spline (Monaghan and Lattanzio 1985), as GADGET softens with it (Springel et al. 2001). These are
 * its potential and its first three derivatives by r², each over Newton's. */
enum { OF_POTENTIAL, OF_FORCE, OF_SECOND, OF_THIRD, SPLINE_PARTS };

/* At q of its reach. */
PAIR_FORMULA Lanes spline_part(int part, Lanes q) {
    const double inner[SPLINE_PARTS][7] = {{0, 2.8, 0, -16.0 / 3, 0, 9.6, -6.4},
                                           {0, 0, 0, 32.0 / 3, 0, -38.4, 32},
                                           {0, 0, 0, 0, 0, 25.6, -32},
                                           {0, 0, 0, 0, 0, 0, 6.4}},
                 outer[SPLINE_PARTS][7] = {{-1.0 / 15, 3.2, 0, -32.0 / 3, 16, -9.6, 32.0 / 15},
                                           {-1.0 / 15, 0, 0, 64.0 / 3, -48, 38.4, -32.0 / 3},
                                           {-1.0 / 15, 0, 0, 0, 16, -25.6, 32.0 / 3},
                                           {-1.0 / 15, 0, 0, 0, 3.2, 0, -32.0 / 15}};
    Lanes near = LANES_OF(inner[part][6]), far = LANES_OF(outer[part][6]);
    UNROLLED for (int k = 5; k >= 0; --k) {
        near = lanes_fma(near, q, LANES_OF(inner[part][k]));
        far = lanes_fma(far, q, LANES_OF(outer[part][k]));
    }
    return lanes_if_below(q, LANES_OF(1), lanes_if_below(q, LANES_OF(0.5), near, far), LANES_OF(1));
}

/* Gives 1 / r, softened if the law is Plummer's. Returns whether the spline changes any lane, and then gives
 * its first so many parts. `size2` is softening_size2. The spline is flat in its very middle, so r is kept
 * from 0 there. */
PAIR_FORMULA bool soften(const Lanes d[3], Lanes size2, bool spline, int count, Lanes *y,
                         Lanes parts[SPLINE_PARTS]) {
    Lanes r2 = softened_square(d, spline ? LANES_OF(0) : size2);
    if (!spline || !lanes_any_below(r2, size2)) {
        *y = lanes_inverse_root(r2);
        return false;
    }
    r2 = lanes_larger(r2, size2 * LANES_OF(0x1p-40));
    *y = lanes_inverse_root(r2);
    Lanes q = r2 * *y * lanes_inverse_root(size2);
    UNROLLED for (int part = 0; part < SPLINE_PARTS; ++part) parts[part] =
        part < count ? spline_part(part, q) : q;
    return true;
}

/* `d` leads to the source. `force` is Σ m d / r³, and then Σ m / r. Nothing goes as r⁻³, which f32 could not
 * hold for both near and far bodies. */
PAIR_FORMULA void add_body_force(Lanes force[4], const Lanes d[3], Lanes size2, bool spline, Lanes mass,
                                 bool with_potential) {
    Lanes y, parts[SPLINE_PARTS];
    bool soft = soften(d, size2, spline, OF_SECOND, &y, parts);
    Lanes near = mass * y, strength = near * y;
    if (soft) strength = near * parts[OF_FORCE] * y, near *= parts[OF_POTENTIAL];
    for (int c = 0; c < 3; ++c) force[c] = lanes_fma(strength, d[c] * y, force[c]);
    if (with_potential) force[3] += near;
}

/* A kernel's own expansion, to second order. Unless it is `soft`, its parts are all 1. */
PAIR_FORMULA void add_multipole(Lanes force[4], const Lanes d[3], Lanes y, bool soft,
                                const Lanes parts[SPLINE_PARTS], const Lanes cell[CELL_REALS],
                                bool with_potential) {
    Lanes one = LANES_OF(1), third = 1 / LANES_OF(3);
    Lanes u[3] = {d[0] * y, d[1] * y, d[2] * y}, turned[3], y2 = y * y, trace = cell[CELL_TRACE];
    turn_by_moments(turned, cell, u);
    Lanes along = dot_product(u, turned), strength = cell[CELL_MASS] * y2, across = y2,
          radial = lanes_fma(y2, lanes_fma(along, LANES_OF(2.5), -trace), one),
          depth = 1 + y2 * (along / 2 - trace * third);
    if (soft) {
        across *= parts[OF_SECOND];
        radial = lanes_fma(y2, lanes_fma(along * parts[OF_THIRD], LANES_OF(2.5), -trace * parts[OF_SECOND]),
                           parts[OF_FORCE]);
        depth = parts[OF_POTENTIAL] + y2 * (along * parts[OF_SECOND] / 2 - trace * parts[OF_FORCE] * third);
    }
    for (int c = 0; c < 3; ++c)
        force[c] = lanes_fma(strength, lanes_fma(radial, u[c], -across * turned[c]), force[c]);
    if (with_potential) force[3] += cell[CELL_MASS] * y * depth;
}

PAIR_FORMULA void add_cell_force(Lanes force[4], const Lanes d[3], Lanes size2, bool spline,
                                 const Lanes cell[CELL_REALS], bool with_potential) {
    Lanes y, parts[SPLINE_PARTS];
    bool soft = soften(d, size2, spline, SPLINE_PARTS, &y, parts);
    add_multipole(force, d, y, soft, parts, cell, with_potential);
}

/* `w` is the source's velocity less the target's. `y` and any `parts` are from soften. */
PAIR_FORMULA void add_force_and_jerk(Lanes sums[HERMITE_SUMS], const Lanes d[3], const Lanes w[3], Lanes y,
                                     Lanes mass, const Lanes *parts) {
    Lanes y2 = y * y, near = mass * y, strength = near * y2,
          closing = -3 * y2 * lanes_fma(d[2], w[2], lanes_fma(d[1], w[1], d[0] * w[0]));
    if (parts) {
        strength = near * parts[OF_FORCE] * y2;
        closing *= parts[OF_SECOND] / parts[OF_FORCE];
        near *= parts[OF_POTENTIAL];
    }
    for (int c = 0; c < 3; ++c) {
        sums[SUM_ACCELERATION + c] = lanes_fma(strength, d[c], sums[SUM_ACCELERATION + c]);
        sums[SUM_JERK + c] = lanes_fma(strength, lanes_fma(closing, d[c], w[c]), sums[SUM_JERK + c]);
    }
    sums[SUM_POTENTIAL] += near;
    sums[SUM_TIDE] += strength;
}

/* The field of far cells about a group's centre, as a polynomial (Greengard and Rokhlin 1987; here Cartesian,
 * as in Dehnen 2002, so that it holds for the softened kernel). Masses go to the fourth order, and second
 * moments to the second. Include math/pair_law.h first.
 *
 * With ξ the offset over the group's radius, Σ m / r is the first coefficient plus the radius times the other
 * terms, whose gradient in ξ is the force. So every coefficient is of the size of a force, or less. */
#pragma once

/* Each kind but two has three terms: as it is named, and with the axes turned once and twice. */
enum {
    LOCAL_1,
    LOCAL_X,
    LOCAL_XX = LOCAL_X + 3,
    LOCAL_XY = LOCAL_XX + 3,
    LOCAL_XXX = LOCAL_XY + 3,
    LOCAL_XXY = LOCAL_XXX + 3,
    LOCAL_XXZ = LOCAL_XXY + 3,
    LOCAL_XYZ = LOCAL_XXZ + 3,
    LOCAL_XXXX,
    LOCAL_XXXY = LOCAL_XXXX + 3,
    LOCAL_XXXZ = LOCAL_XXXY + 3,
    LOCAL_XXYY = LOCAL_XXXZ + 3,
    LOCAL_XXYZ = LOCAL_XXYY + 3,
    LOCAL_TERMS = LOCAL_XXYZ + 3
};

#define ADD_PRODUCT(term, a, b) local[term] = lanes_fma(a, b, local[term])

/* `d` leads from the centre to the cell. Constant factors of the higher orders are left to add_local_force.
 */
PAIR_FORMULA void add_to_local(Lanes local[LOCAL_TERMS], const Lanes d[3], Lanes radius, Lanes softening2,
                               const Lanes cell[CELL_REALS], bool with_potential) {
    Lanes y = lanes_inverse_root(softened_square(d, softening2)), y2 = y * y, zero = {0};
    Lanes u[3] = {d[0] * y, d[1] * y, d[2] * y}, turned[3], uu[3], skewed[3];
    turn_by_moments(turned, cell, u);
    Lanes along = y2 * dot_product(u, turned), trace = y2 * cell[CELL_TRACE], ratio = radius * y;
    Lanes first = cell[CELL_MASS] * y2, second = first * ratio, third = second * ratio,
          fourth = third * ratio;
    if (with_potential) local[LOCAL_1] += cell[CELL_MASS] * y * (1 + (along / 2 - trace * (1 / (zero + 3))));

    Lanes radial = lanes_fma(along, zero + 2.5F, 1 - trace), small = second * y2,
          stretch = second * lanes_fma(along, zero + 8.75F, lanes_fma(trace, zero - 2.5F, zero + 1.5F));
    UNROLLED for (int x = 0; x < 3; ++x) {
        uu[x] = u[x] * u[x];
        skewed[x] = lanes_fma(stretch, u[x], -5 * small * turned[x]);
        ADD_PRODUCT(LOCAL_X + x, first, lanes_fma(radial, u[x], -y2 * turned[x]));
    }
    UNROLLED for (int x = 0; x < 3; ++x) {
        int n = (x + 1) % 3, z = (x + 2) % 3;
        local[LOCAL_XX + x] +=
            lanes_fma(u[x], skewed[x], lanes_fma(small / 2, cell[CELL_XX + x], second * radial / -2));
        ADD_PRODUCT(LOCAL_XY + x, u[x], skewed[n]);
        ADD_PRODUCT(LOCAL_XY + x, u[n], skewed[x]);
        ADD_PRODUCT(LOCAL_XY + x, small, cell[x == 0 ? CELL_XY : x == 1 ? CELL_YZ : CELL_XZ]);

        Lanes fives = lanes_fma(uu[x], zero + 5, zero - 1), sevens = lanes_fma(uu[x], zero + 7, zero - 3);
        ADD_PRODUCT(LOCAL_XXX + x, third * u[x], fives - 2);
        ADD_PRODUCT(LOCAL_XXY + x, third * u[n], fives);
        ADD_PRODUCT(LOCAL_XXZ + x, third * u[z], fives);

        ADD_PRODUCT(LOCAL_XXXX + x, fourth,
                    lanes_fma(uu[x], lanes_fma(uu[x], zero + 35, zero - 30), zero + 3));
        ADD_PRODUCT(LOCAL_XXXY + x, fourth * u[x] * u[n], sevens);
        ADD_PRODUCT(LOCAL_XXXZ + x, fourth * u[z] * u[x], sevens);
        ADD_PRODUCT(LOCAL_XXYY + x, fourth, lanes_fma(uu[n], lanes_fma(uu[x], zero + 35, zero - 5), -fives));
        ADD_PRODUCT(LOCAL_XXYZ + x, fourth * u[n] * u[z], sevens + 2);
    }
    ADD_PRODUCT(LOCAL_XYZ, third * u[0], u[1] * u[2]);
}
#undef ADD_PRODUCT

/* Where a group's bodies feel a cell with different Plummer lengths, its expansion takes the middle one.
 * These are what the force, the potential and the mean tide change by, from the least square of a length to
 * the greatest, which are `span` apart. */
enum { SPREAD_POTENTIAL = 3, SPREAD_TIDE, SPREAD_TERMS };

PAIR_FORMULA void add_to_spread(Lanes spread[SPREAD_TERMS], const Lanes d[3], Lanes softening2, Lanes span,
                                Lanes mass) {
    Lanes y = lanes_inverse_root(softened_square(d, softening2)), near = mass * y * (span * y * y),
          strength = near * y * y;
    for (int c = 0; c < 3; ++c) spread[c] = lanes_fma(strength, d[c], spread[c]);
    spread[SPREAD_POTENTIAL] += near;
    spread[SPREAD_TIDE] += strength;
}

/* For a body at `offset` from the centre, whose `share` of the span runs from −½ to ½. */
PAIR_FORMULA void add_spread_force(Lanes force[4], const Lanes spread[SPREAD_TERMS], const Lanes offset[3],
                                   Lanes share) {
    for (int c = 0; c < 3; ++c)
        force[c] -= share * lanes_fma(spread[SPREAD_TIDE], offset[c], LANES_OF(1.5) * spread[c]);
    force[3] -= share * (spread[SPREAD_POTENTIAL] / 2 + LANES_OF(1.5) * dot_product(spread, offset));
}

/* For the term that has the powers a, b and c of axis x and the two after it. */
PAIR_FORMULA void add_local_term(Lanes sums[4], Lanes powers[3][5], Lanes factor, int x, int a, int b,
                                 int c) {
    int y = (x + 1) % 3, z = (x + 2) % 3;
    if (a) sums[x] = lanes_fma(factor * (float)a * powers[x][a - 1], powers[y][b] * powers[z][c], sums[x]);
    if (b) sums[y] = lanes_fma(factor * (float)b * powers[y][b - 1], powers[x][a] * powers[z][c], sums[y]);
    if (c) sums[z] = lanes_fma(factor * (float)c * powers[z][c - 1], powers[x][a] * powers[y][b], sums[z]);
    sums[3] = lanes_fma(factor * powers[x][a], powers[y][b] * powers[z][c], sums[3]);
}

/* `force` is as in add_body_force. */
PAIR_FORMULA void add_local_force(Lanes force[4], const Lanes local[LOCAL_TERMS], const Lanes xi[3],
                                  Lanes radius) {
    Lanes zero = {0}, sums[4] = {zero, zero, zero, zero}, powers[3][5];
    UNROLLED for (int x = 0; x < 3; ++x) {
        powers[x][0] = zero + 1;
        UNROLLED for (int k = 1; k < 5; ++k) powers[x][k] = powers[x][k - 1] * xi[x];
    }
    add_local_term(sums, powers, local[LOCAL_XYZ] * 15, 0, 1, 1, 1);
    UNROLLED for (int x = 0; x < 3; ++x) {
        add_local_term(sums, powers, local[LOCAL_XXXX + x] / 8, x, 4, 0, 0);
        add_local_term(sums, powers, local[LOCAL_XXXY + x] * 2.5F, x, 3, 1, 0);
        add_local_term(sums, powers, local[LOCAL_XXXZ + x] * 2.5F, x, 3, 0, 1);
        add_local_term(sums, powers, local[LOCAL_XXYY + x] * 0.75F, x, 2, 2, 0);
        add_local_term(sums, powers, local[LOCAL_XXYZ + x] * 7.5F, x, 2, 1, 1);
        add_local_term(sums, powers, local[LOCAL_XXX + x] / 2, x, 3, 0, 0);
        add_local_term(sums, powers, local[LOCAL_XXY + x] * 1.5F, x, 2, 1, 0);
        add_local_term(sums, powers, local[LOCAL_XXZ + x] * 1.5F, x, 2, 0, 1);
        add_local_term(sums, powers, local[LOCAL_XX + x], x, 2, 0, 0);
        add_local_term(sums, powers, local[LOCAL_XY + x], x, 1, 1, 0);
    }
    UNROLLED for (int x = 0; x < 3; ++x) force[x] += sums[x] + local[LOCAL_X + x];
    force[3] += lanes_fma(radius, sums[3] + dot_product(local + LOCAL_X, xi), local[LOCAL_1]);
}

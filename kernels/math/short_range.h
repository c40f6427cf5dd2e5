/* What a tree adds to a mesh in a periodic box (Bagla 2002; Springel 2005). The mesh has the potential
 * erf(r / 2 r_s) / r, and this is the softened one less that, up to a cut-off of 6 r_s, which is the unit of
 * length here. Include math/pair_law.h first. */
#pragma once

/* The mesh's potential and its derivatives as in spline_part, each over r^(2 part + 1). They are minimax
 * polynomials in r², good to 8e-5, 3e-4, 1e-3 and 5e-3 of Newton's terms. */
PAIR_FORMULA Lanes long_part(int part, Lanes r2) {
    const double terms[SPLINE_PARTS][8] = {
        {3.38368753, -10.0772543, 26.1754938, -49.6141146, 65.3228186, -55.7304379, 27.3588405, -5.81913635},
        {20.1871135, -106.12598, 314.113365, -604.959405, 768.653381, -618.360893, 284.009774, -56.5180449},
        {68.8804588, -393.201068, 1077.15472, -1709.49456, 1599.76087, -818.683693, 176.581707},
        {145.245332, -753.064489, 1681.26734, -1958.63542, 1168.48329, -282.313008}};
    const int degree = part == OF_POTENTIAL ? 7 : 8 - part;
    Lanes sum = LANES_OF(terms[part][degree]);
    UNROLLED for (int k = 6; k >= 0; --k) if (k < degree) sum = lanes_fma(sum, r2, LANES_OF(terms[part][k]));
    return sum;
}

/* These two are as add_body_force and add_cell_force. */
PAIR_FORMULA void add_short_body(Lanes force[4], const Lanes d[3], Lanes size2, bool spline, Lanes mass,
                                 bool with_potential) {
    Lanes y, parts[SPLINE_PARTS], zero = LANES_OF(0), one = LANES_OF(1), r2 = softened_square(d, zero);
    bool soft = soften(d, size2, spline, OF_SECOND, &y, parts);
    Lanes near = y, strength = y;
    if (soft) near *= parts[OF_POTENTIAL], strength *= parts[OF_FORCE];
    strength = lanes_fma(strength * y, y, -long_part(OF_FORCE, r2));
    strength = mass * lanes_if_below(r2, one, strength, zero);
    for (int c = 0; c < 3; ++c) force[c] = lanes_fma(strength, d[c], force[c]);
    if (!with_potential) return;
    Lanes depth = near - long_part(OF_POTENTIAL, r2);
    force[3] = lanes_fma(mass, lanes_if_below(r2, one, depth, zero), force[3]);
}

PAIR_FORMULA void add_short_cell(Lanes force[4], const Lanes d[3], Lanes size2, bool spline,
                                 const Lanes cell[CELL_REALS], bool with_potential) {
    Lanes y, parts[SPLINE_PARTS], zero = LANES_OF(0), one = LANES_OF(1), r2 = softened_square(d, zero),
                                  felt[CELL_REALS];
    bool soft = soften(d, size2, spline, SPLINE_PARTS, &y, parts);
    UNROLLED for (int c = CELL_XX; c < CELL_REACH; ++c) felt[c] = cell[c];
    felt[CELL_MASS] = lanes_if_below(r2, one, cell[CELL_MASS], zero);
    Lanes within = lanes_if_below(r2, one, r2, one), softened2 = spline ? r2 : softened_square(d, size2),
          power = softened2 * y;
    UNROLLED for (int part = 0; part < SPLINE_PARTS; ++part) {
        parts[part] = lanes_fma(-power, long_part(part, within), soft ? parts[part] : one);
        power *= softened2;
    }
    add_multipole(force, d, y, true, parts, felt, with_potential);
}

/* A cell is opened for what lies within this distance of its centre, squared. The force falls off fast, so a
 * large cell is opened from farther away than in open space; but never where none of its bodies can be felt.
 * `reach2` may be raised by tree_mixed_reach2. */
PAIR_FORMULA Lanes short_opening2(Lanes reach, Lanes reach2, Lanes per_theta2) {
    Lanes wider = lanes_fma(reach, LANES_OF(2), LANES_OF(1)), felt = reach + LANES_OF(1);
    Lanes radius2 = reach2 * wider * wider * per_theta2;
    return lanes_if_below(radius2, felt * felt, radius2, felt * felt);
}

/* The softening of api/law.h for one body, and the external potential at one place. */
#pragma once
#include "api/law.h"
#include "math/portable.h"

FORMULA PairLaw pair_law_of(const Softening *softening) {
    return softening->kernel == KERNEL_SPLINE ? SPLINE_BY_TYPE
           : softening->classes > 1           ? PLUMMER_BY_TYPE
                                              : ONE_PLUMMER;
}

/* `types` may be NULL if there is one class. */
FORMULA int softening_class(const Softening *softening, const int64_t *types, int64_t i) {
    return softening->classes > 1 ? softening->class_of[types[i]] : 0;
}

/* What math/pair_law.h takes, with lengths times 2^shift: the square of Plummer's length, or of the spline's
 * reach. */
FORMULA double softening_size2(const Softening *softening, int which, int shift) {
    double size = softening->lengths[which] * power_of_two(shift);
    if (softening->kernel == KERNEL_SPLINE) size *= SPLINE_REACH;
    return size * size;
}

enum { WITH_POTENTIAL = 1, WITH_JERK = 2 };

typedef struct {
    double acceleration[3], jerk[3], potential;
    double tide; /* the square of the highest angular frequency there */
} ExternalForce;

/* A spherical term's acceleration is −pull × x, and `change` is the pull's derivative by r, over r. */
typedef struct {
    double potential, pull, change;
} Spherical;

/* The mass within s scale lengths, over s². Its two terms cancel for small s. */
FORMULA double nfw_force(double s, double logarithm) {
    if (s > 0x1p-6) return (logarithm - s / (1 + s)) / (s * s);
    double sum = 0;
    for (int k = 10; k >= 2; --k) sum = (1 - 1.0 / k) - s * sum;
    return sum;
}

/* The middle of a cusp pulls in no direction. */
FORMULA Spherical spherical_term(const ExternalTerm *term, double r2) {
    Spherical at = {0, 0, 0};
    double a = term->a, r = sqrt(term->kind == EXTERNAL_PLUMMER ? r2 + a * a : r2), y = 1 / r;
    if (term->kind == EXTERNAL_PLUMMER) {
        at.potential = -term->strength * y;
        at.pull = term->strength * y * y * y;
        at.change = -3 * at.pull * y * y;
    } else if (r == 0) {
        at.potential = -term->strength / a;
        at.pull = a > 0 ? 0 : INFINITY;
    } else if (term->kind == EXTERNAL_HERNQUIST) {
        double w = 1 / (r + a);
        at.potential = -term->strength * w;
        at.pull = term->strength * w * w * y;
        at.change = -at.pull * (2 * w + y) * y;
    } else {
        double s = r / a, logarithm = log1p(s);
        at.potential = -term->strength * logarithm * y;
        at.pull = term->strength / (a * a) * nfw_force(s, logarithm) * y;
        at.change = (term->strength * y / ((r + a) * (r + a)) - 3 * at.pull) * y * y;
    }
    return at;
}

/* Every term is a function of R² + Z(z). So its acceleration is −pull × (x, y, lever), with lever = Z′ / 2,
 * and `bend` is the lever's derivative. */
FORMULA void add_external_term(ExternalForce *sum, const ExternalTerm *term, const double x[3],
                               const double v[3], int wanted) {
    double plane2 = x[0] * x[0] + x[1] * x[1], lever = x[2], bend = 1;
    Spherical at;
    if (term->kind == EXTERNAL_DISC) {
        double height = sqrt(x[2] * x[2] + term->b * term->b), y = height > 0 ? 1 / height : 0;
        ExternalTerm point = {EXTERNAL_PLUMMER, term->strength, term->a + height, 0};
        at = spherical_term(&point, plane2);
        lever = x[2] * point.a * y;
        bend = 1 + term->a * y * (term->b * y) * (term->b * y);
    } else if (term->kind == EXTERNAL_LOGARITHMIC) {
        bend = 1 / (term->b * term->b);
        lever = x[2] * bend;
        double size2 = plane2 + x[2] * lever + term->a * term->a;
        at.potential = wanted & WITH_POTENTIAL ? term->strength / 2 * log(size2) : 0;
        at.pull = term->strength / size2;
        at.change = -2 * at.pull / size2;
    } else {
        at = spherical_term(term, plane2 + x[2] * x[2]);
    }
    double rate = wanted & WITH_JERK ? at.change * (x[0] * v[0] + x[1] * v[1] + lever * v[2]) : 0;
    for (int c = 0; c < 3; ++c) {
        sum->acceleration[c] -= at.pull * (c < 2 ? x[c] : lever);
        if (wanted & WITH_JERK)
            sum->jerk[c] -= c < 2 ? at.pull * v[c] + rate * x[c] : at.pull * bend * v[2] + rate * lever;
    }
    sum->potential += at.potential;
    sum->tide += at.pull * fmax(bend, 1.0);
}

/* `v` is read only for the jerk. */
FORMULA ExternalForce external_at(const External *external, const double x[3], const double v[3],
                                  int wanted) {
    ExternalForce sum = {{0, 0, 0}, {0, 0, 0}, 0, 0};
    for (int k = 0; k < external->count; ++k) add_external_term(&sum, &external->terms[k], x, v, wanted);
    return sum;
}

FORMULA double square_of(const double v[3]) {
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}
FORMULA double norm_of(const double v[3]) {
    return sqrt(square_of(v));
}
FORMULA double inner_product(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

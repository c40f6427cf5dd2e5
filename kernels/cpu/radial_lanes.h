/* Radial functions on a CPU. A vector holds a query in each lane. */
#pragma once
#define REAL_BITS 64
#include "cpu/vector_math.h"
#include "math/radial.h"

enum { GROUP = 4, GROUP_QUERIES = GROUP * LANES };

typedef struct {
    Vector vectors[GROUP];
} Group;

/* libmvec takes a slow path where exp underflows. */
INLINE Vector falling_exp(Vector s) {
    Mask near = s < 700;
    return keep_where(near, vector_exp(-keep_where(near, s)));
}

/* Half of the logarithm, which is finite at 0. With s = 2^e m, it is e ln 2 / 2 + atanh((m − 1) / (m + 1)). A
 * call to the library would cost the loop its registers. */
INLINE Vector half_log(Vector s) {
    typedef uint64_t Bits __attribute__((vector_size(VECTOR_BYTES)));
    const uint64_t root_half = UINT64_C(0x3fe6a09e667f3bcd), one = UINT64_C(0x3ff) << 52;
    Bits shifted = (Bits)s + (one - root_half);
    Vector m = (Vector)((shifted & ((UINT64_C(1) << 52) - 1)) + root_half), z = (m - 1) / (m + 1), z2 = z * z,
           e = (Vector)(shifted >> 52 | UINT64_C(0x433) << 52) - (0x1p52 + 1023), series = splat(1.0 / 19);
    UNROLLED for (int k = 17; k > 0; k -= 2) series = multiply_add(series, z2, splat(1.0 / k));
    return multiply_add(e, splat(M_LN2 / 2), z * series);
}

/* As radial_value. */
INLINE Vector radial_vector(Radial radial, const double *table, Vector s) {
    switch (radial) {
    case RADIAL_LINEAR: return -square_root(s);
    case RADIAL_THIN_PLATE: return s * half_log(s);
    case RADIAL_CUBIC: return s * square_root(s);
    case RADIAL_QUINTIC: return -s * s * square_root(s);
    case RADIAL_MULTIQUADRIC: return -square_root(1 + s);
    case RADIAL_INVERSE_MULTIQUADRIC: return 1 / square_root(1 + s);
    case RADIAL_INVERSE_QUADRATIC: return 1 / (1 + s);
    case RADIAL_GAUSSIAN: return falling_exp(s);
    case RADIAL_SPHERICAL: return keep_where(s < 1, 1 - square_root(s) * (1.5 - s / 2));
    case RADIAL_EXPONENTIAL: return falling_exp(square_root(s));
    case RADIAL_MATERN:
        for (int lane = 0; lane < LANES; ++lane) s[lane] = matern_value(table, s[lane]);
    }
    return s;
}

/* Of the queries in `order`, unless that is NULL. Past the last, lanes repeat it. */
INLINE void gather_queries(const Centres *centres, Queries queries, const int32_t *order, int64_t first,
                           Group *coordinates) {
    for (int k = 0; k < GROUP_QUERIES; ++k) {
        int64_t query = smaller(first + k, queries.count - 1);
        const double *point = queries.points + (order ? order[query] : query) * centres->width;
        for (int axis = 0; axis < centres->dimensions; ++axis)
            coordinates[axis].vectors[k / LANES][k % LANES] = point[axis];
    }
}

INLINE Group values_at(Radial radial, const Centres *centres, const Group *coordinates, int64_t centre) {
    Group values = {0};
    for (int axis = 0; axis < centres->dimensions; ++axis) UNROLLED for (int v = 0; v < GROUP; ++v) {
            Vector offset = coordinates[axis].vectors[v] - centre_at(centres, centre)[axis];
            values.vectors[v] = multiply_add(offset, offset, values.vectors[v]);
        }
    UNROLLED for (int v = 0; v < GROUP; ++v) values.vectors[v] =
        radial_vector(radial, centres->table, values.vectors[v] * (centres->epsilon * centres->epsilon));
    return values;
}

INLINE void add_weighted(Group *sums, double weight, Group values) {
    UNROLLED for (int v = 0; v < GROUP; ++v) sums->vectors[v] =
        multiply_add(splat(weight), values.vectors[v], sums->vectors[v]);
}

/* Adds some centres to the sums, one after another. */
void AT_LEVEL(radial_add)(const Centres *centres, const double *weights, Slice some, const Group *coordinates,
                          Group *sums);

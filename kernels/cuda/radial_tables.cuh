// Radial functions for the inner loop. The library's log and exp spend most of their instructions on reducing
// any argument; with 256 steps in a table, a short polynomial is enough for all of f64's digits. The table is
// in shared memory, with a copy for each lane of a quarter warp, so that no two meet in a bank.
#pragma once
#include "math/radial.h"

constexpr int TABLE_BITS = 8, TABLE_STEPS = 1 << TABLE_BITS, TABLE_BYTES = TABLE_STEPS * 128;

template <Radial RADIAL> struct RadialFunction {
    static constexpr bool LOGARITHM = RADIAL == RADIAL_THIN_PLATE,
                          POWER = RADIAL == RADIAL_GAUSSIAN || RADIAL == RADIAL_EXPONENTIAL;
    static constexpr int SHARED_WORDS = LOGARITHM || POWER ? TABLE_BYTES / sizeof(double2) : 1;
    const char *table;
    const double *matern;

    // All threads of the block make it, and must meet before they use it.
    __device__ RadialFunction(double2 *shared, const double *matern_table)
        : table(reinterpret_cast<char *>(shared) + threadIdx.x * (LOGARITHM ? 16 : 8) % 128),
          matern(matern_table) {
        for (int step = threadIdx.x; (LOGARITHM || POWER) && step < TABLE_STEPS; step += blockDim.x) {
            double inverse = 1 / (1 + (step + 0.5) / TABLE_STEPS), power = exp2((double)step / TABLE_STEPS);
            double2 entry = LOGARITHM ? double2{inverse, -log(inverse) / 2} : double2{power, power};
            for (int copy = 0; copy < 8; ++copy) shared[8 * step + (copy + step) % 8] = entry;
        }
    }

    // Half of the logarithm. It is finite at 0.
    __device__ double half_log(double s) const {
        int high = __double2hiint(s);
        double2 entry = *reinterpret_cast<const double2 *>(
            table + (high >> (20 - TABLE_BITS - 7) & (TABLE_STEPS - 1) << 7));
        double rest = fma(__hiloint2double((high & 0xfffff) | 0x3ff00000, __double2loint(s)), entry.x, -1.0);
        double series =
            fma(rest, fma(rest, fma(rest, fma(rest, 1.0 / 10, -1.0 / 8), 1.0 / 6), -1.0 / 4), 1.0 / 2);
        return fma(rest, series, fma((double)((high >> 20) - 1023), M_LN2 / 2, entry.y));
    }

    // exp(−s), which stops falling near 1e-304.
    __device__ double falling_exp(double s) const {
        constexpr double ROUNDER = 0x1.8p52;
        s = __hiloint2double(min(__double2hiint(s), 0x4085e000), __double2loint(s));
        double rounded = fma(s, -TABLE_STEPS / M_LN2, ROUNDER),
               rest = fma(rounded - ROUNDER, -M_LN2 / TABLE_STEPS, -s);
        int steps = __double2loint(rounded);
        double entry = *reinterpret_cast<const double *>(table + ((steps & (TABLE_STEPS - 1)) << 7));
        double power = __hiloint2double(__double2hiint(entry) + (steps >> TABLE_BITS) * (1 << 20),
                                        __double2loint(entry));
        return power * fma(rest, fma(rest, fma(rest, fma(rest, 1.0 / 24, 1.0 / 6), 1.0 / 2), 1.0), 1.0);
    }

    __device__ double operator()(double s) const {
        if constexpr (LOGARITHM)
            return s * half_log(s);
        else if constexpr (POWER)
            return falling_exp(RADIAL == RADIAL_GAUSSIAN ? s : sqrt(s));
        else if constexpr (RADIAL == RADIAL_INVERSE_MULTIQUADRIC)
            return rsqrt(1 + s);
        else
            return radial_value(RADIAL, matern, s);
    }
};

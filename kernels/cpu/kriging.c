/* The kernels of api/kriging.h on a CPU. */
#define REAL_BITS 64
#include "math/kriging.h"
#include "cpu/vector_math.h"

EACH_KERNEL(kriging_place, KrigingPlace, LIGHT_GRAIN)
EACH_KERNEL(kriging_waves, KrigingWaves, 256)

INLINE Vector load(const double *values) {
    Vector vector;
    memcpy(&vector, values, sizeof vector);
    return vector;
}

static void kriging_field_one(const KrigingField *work, int64_t k) {
    const PlaneWaves *waves = work->waves + k / work->points.count;
    double point[3];
    Vector sum = {0};
    kriging_point(work, k, point);
    for (int wave = 0; wave < WAVE_COUNT; wave += LANES) {
        Vector turns = load(waves->phase + wave);
        for (int axis = 0; axis < 3; ++axis)
            turns = multiply_add(load(waves->turns[axis] + wave), splat(point[axis]), turns);
        turns -= turns + 0x1.8p52 - 0x1.8p52;
        sum = multiply_add(load(waves->amplitude + wave), vector_cos(2 * M_PI * turns), sum);
    }
    kriging_store(work, k, point, lane_sum(sum));
}
EACH_KERNEL(kriging_field, KrigingField, 32)

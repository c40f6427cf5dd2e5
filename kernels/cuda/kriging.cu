// The kernels of api/kriging.h on a GPU.
#include "cuda/stream.cuh"
#include "math/kriging.h"

EACH_KERNEL(kriging_place, KrigingPlace)
EACH_KERNEL(kriging_waves, KrigingWaves)

static __device__ void kriging_field_one(const KrigingField *work, int64_t k) {
    const PlaneWaves *waves = work->waves + k / work->points.count;
    double point[3], sum = 0;
    kriging_point(work, k, point);
    for (int wave = 0; wave < WAVE_COUNT; ++wave) {
        double turns = waves->phase[wave];
        for (int axis = 0; axis < 3; ++axis) turns = fma(waves->turns[axis][wave], point[axis], turns);
        sum = fma(waves->amplitude[wave], cospi(2 * turns), sum);
    }
    kriging_store(work, k, point, sum);
}
EACH_KERNEL(kriging_field, KrigingField)

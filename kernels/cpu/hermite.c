/* The kernels of api/hermite.h on a CPU, but for the loop in the pair precision (hermite_vector.c). */
#include "cpu/kernels.h"
#include "math/hermite_groups.h"

EACH_KERNEL(hermite_external, HermiteExternal, LIGHT_GRAIN / 4)
EACH_KERNEL(hermite_search, HermiteSearch, LIGHT_GRAIN)
EACH_KERNEL(hermite_change, HermiteChanges, LIGHT_GRAIN)

void AT_LEVEL(hermite_predict)(Stream *stream, const HermiteStep *given) {
    const HermiteStep step = *given;
#pragma omp parallel for firstprivate(step) num_threads(threads_for(stream, step.bodies.count, LIGHT_GRAIN))
    for (int64_t i = 0; i < step.bodies.count + HERMITE_PADDING; ++i) hermite_predict_one(&step, i);
}

void AT_LEVEL(hermite_direct)(Stream *stream, const HermiteStep *step) {
    int64_t segments = hermite_segments(step->sources);
    for (int64_t done = 0; done < step->own.count; done += step->batch) {
        Slice batch = {done, smaller(step->batch, step->own.count - done)};
        (step->precision == F32 ? AT_LEVEL(hermite_segments_f32)
                                : AT_LEVEL(hermite_segments_f64))(stream, step, batch);
        for (int64_t target = 0; target < batch.count; ++target) {
            double sums[HERMITE_SUMS] = {0};
            for (int64_t k = 0; k < segments * HERMITE_SUMS; ++k)
                sums[k % HERMITE_SUMS] += step->partials[target * segments * HERMITE_SUMS + k];
            HermiteForce *force = &step->forces[step->own.first + done + target];
            for (int k = 0; k < HERMITE_SUMS; ++k) hermite_add_sum(step, force, k, sums[k]);
            hermite_add_noise(step, force, sums[SUM_POTENTIAL], sums[SUM_TIDE]);
        }
    }
}

void AT_LEVEL(hermite_correct)(Stream *stream, const HermiteStep *step) {
#pragma omp parallel for num_threads(threads_for(stream, step->active, LIGHT_GRAIN / 8))
    for (int64_t k = 0; k < step->active; ++k) hermite_correct_one(step, k);
}

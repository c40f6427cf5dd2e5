/* The kernels of api/gravity.h on a CPU, but for the loops in the pair precision (gravity_vector.c). */
#include "math/gravity.h"
#include "cpu/kernels.h"

EACH_KERNEL(gravity_sort_out, GravitySorting, 32)

void AT_LEVEL(gravity_publish)(Stream *stream, const GravityProblem *problem) {
#pragma omp parallel for num_threads(threads_for(stream, problem->own_sources.count, LIGHT_GRAIN))
    for (int64_t k = 0; k < problem->own_sources.count; ++k) gravity_publish_one(problem, k);
}

static double sample_median(const GravityProblem *problem, int axis) {
    double sample[FRAME_SAMPLE];
    int size = frame_sample_size(problem->sources);
    for (int k = 0; k < size; ++k) sample[k] = frame_sample(problem, k, axis);
    for (int k = 0; k < size; ++k)
        if (frame_is_median(sample, size, k)) return sample[k];
    return 0;
}

typedef struct {
    double low, high;
} Bounds;

static Bounds bounds_of(const double *points, int64_t count, int axis) {
    Bounds bounds = {INFINITY, -INFINITY};
    for (int64_t i = 0; i < count; ++i) {
        double x = points[3 * i + axis];
        bounds.low = x < bounds.low ? x : bounds.low;
        bounds.high = x > bounds.high ? x : bounds.high;
    }
    return bounds;
}

void AT_LEVEL(gravity_outline)(Stream *stream, const GravityProblem *problem) {
    (void)stream;
    for (int c = 0; c < 3; ++c) {
        Bounds own = bounds_of(problem->source_position + 3 * problem->own_sources.first,
                               problem->own_sources.count, c);
        gravity_outline_axis(problem, c, own.low, own.high);
    }
}

void AT_LEVEL(gravity_pack)(Stream *stream, const GravityProblem *problem) {
    double centre[3], extent = 0;
    for (int c = 0; c < 3; ++c) {
        centre[c] = sample_median(problem, c);
        Bounds bounds = bounds_of(problem->outline, problem->outline_count, c);
        extent = fmax(extent, bounds.high - bounds.low);
    }
    *(GravityFrame *)problem->scratch = frame_choose(problem, centre, extent);
    (problem->precision == F32 ? AT_LEVEL(gravity_fill_f32) : AT_LEVEL(gravity_fill_f64))(stream, problem);
}

void AT_LEVEL(gravity_pairs)(Stream *stream, const GravityProblem *problem) {
    (problem->precision == F32 ? AT_LEVEL(gravity_pairs_f32) : AT_LEVEL(gravity_pairs_f64))(stream, problem);
}

void AT_LEVEL(gravity_collect)(Stream *stream, const GravityProblem *problem) {
    uint64_t fault = *problem->fault;
#pragma omp parallel for reduction(min      \
                                   : fault) \
    num_threads(threads_for(stream, problem->own_sources.count, LIGHT_GRAIN / 4))
    for (int64_t k = 0; k < problem->own_sources.count; ++k) {
        uint64_t code = gravity_collect_one(problem, problem->scratch, k);
        if (code < fault) fault = code;
    }
    *problem->fault = fault;
}

void AT_LEVEL(gravity_tracers)(Stream *stream, const GravityProblem *problem) {
    if (problem->bodies.count == problem->own_sources.count) return;
    (problem->precision == F32 ? AT_LEVEL(gravity_tracers_f32) : AT_LEVEL(gravity_tracers_f64))(stream,
                                                                                                problem);
}

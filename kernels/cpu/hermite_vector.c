/* Hermite's sums in the pair precision. A vector holds a source in each lane. */
#include "cpu/pair_law.h"
#include "math/hermite.h"

INLINE void sum_segment(const HermiteStep *step, int64_t place, int64_t segment, double *partial,
                        PairLaw law) {
    const Real *target = (const Real *)step->targets + place * PACKED_ROWS;
    int64_t stride = hermite_stride(step->sources), length = hermite_segment(step->sources);
    int64_t self = step->states[step->forces[step->own.first + place].body].source;
    Vector sums[HERMITE_SUMS] = {0},
           size2 = LANES_OF(softening_size2(&step->softening, 0, step->length_shift));
    for (int64_t j = segment * length; j < smaller((segment + 1) * length, stride); j += LANES) {
        const Real *source = (const Real *)step->packed + j;
        Vector d[3], w[3];
        UNROLLED for (int c = 0; c < 3; ++c) {
            d[c] = *(const Vector *)(source + c * stride) - target[c];
            if (REAL_BITS == 32)
                d[c] += *(const Vector *)(source + (PACKED_LOW + c) * stride) - target[PACKED_LOW + c];
            w[c] = *(const Vector *)(source + (PACKED_VELOCITY + c) * stride) - target[PACKED_VELOCITY + c];
        }
        Vector y, parts[SPLINE_PARTS];
        if (law != ONE_PLUMMER)
            size2 =
                lanes_larger(splat(target[PACKED_SIZE]), *(const Vector *)(source + PACKED_SIZE * stride));
        bool soft = soften(d, size2, law == SPLINE_BY_TYPE, OF_THIRD, &y, parts);
        if ((uint64_t)(self - j) < LANES) y = keep_where(lane_numbers() != (Real)(self - j), y);
        add_force_and_jerk(sums, d, w, y, *(const Vector *)(source + PACKED_MASS * stride),
                           soft ? parts : NULL);
    }
    UNROLLED for (int k = 0; k < HERMITE_SUMS; ++k) partial[k] = lane_sum(sums[k]);
}

void AT_PRECISION(hermite_segments)(Stream *stream, const HermiteStep *step, Slice batch) {
    int64_t segments = hermite_segments(step->sources);
    PairLaw law = pair_law_of(&step->softening);
#pragma omp parallel for collapse(2) \
    num_threads(threads_for(stream, batch.count * step->sources, 8 * LIGHT_GRAIN))
    for (int64_t segment = 0; segment < segments; ++segment)
        for (int64_t target = 0; target < batch.count; ++target) {
            double *partial = step->partials + (target * segments + segment) * HERMITE_SUMS;
            if (law == ONE_PLUMMER)
                sum_segment(step, batch.first + target, segment, partial, ONE_PLUMMER);
            else
                sum_segment(step, batch.first + target, segment, partial, law);
        }
}

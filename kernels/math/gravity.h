/* The units, the sums and the per-body steps of direct summation, as every backend must have them.
 *
 * Pair arithmetic runs in a frame in which the system is about 2^24 across and the largest mass about 2^20.
 * That centres m / r³ in the range of f32, and lets one window of digits serve any system of units. */
#pragma once
#include "api/gravity.h"
#include "math/exact.h"
#include "math/rows.h"

enum {
    FRAME_LENGTH_EXPONENT = 24,
    FRAME_MASS_EXPONENT = 20,
    GRAVITY_RUN = 256, /* sources that a tracer sums in the pair precision */
    /* The heaviest body attracts with at least 2^−30 from across the system. The digits reach 70 bits below
     * that, and up to its force from 2^−58 of the system's size. */
    GRAVITY_BOTTOM = -100,
};

typedef struct {
    double centre[3]; /* the median of a sample: one far body would ruin a mean */
    double origin[3]; /* the centre in f32; 0 in f64, where subtracting it would only add a rounding */
    int shift;        /* a length in the frame is the real one times 2^shift */
} GravityFrame;

FORMULA int frame_sample_size(int64_t sources) {
    return (int)smaller(sources, FRAME_SAMPLE);
}

/* Which of so many points is the sample's point k. */
FORMULA int64_t frame_sample_point(int64_t points, int k) {
    return k * points / frame_sample_size(points);
}

FORMULA double frame_sample(const GravityProblem *problem, int k, int axis) {
    return problem->outline[INT64_C(3) * problem->sample_at[k] + axis];
}

/* Given the bounds of this rank's sources on one axis. */
FORMULA void gravity_outline_axis(const GravityProblem *problem, int axis, double low, double high) {
    problem->outline[3 * problem->own_corners + axis] = low;
    problem->outline[3 * problem->own_corners + 3 + axis] = high;
    for (int k = 0; k < frame_sample_size(problem->sources); ++k) {
        int64_t source = frame_sample_point(problem->sources, k), own = source - problem->own_sources.first;
        if (own >= 0 && own < problem->own_sources.count)
            problem->outline[INT64_C(3) * problem->sample_at[k] + axis] =
                problem->source_position[3 * source + axis];
    }
}

FORMULA bool frame_is_median(const double *sample, int size, int k) {
    int below = 0;
    for (int j = 0; j < size; ++j) below += sample[j] < sample[k] || (sample[j] == sample[k] && j < k);
    return below == size / 2;
}

/* The shift that brings a length just under 2^FRAME_LENGTH_EXPONENT. */
FORMULA int frame_shift(double length) {
    return FRAME_LENGTH_EXPONENT - 1 - ilogb(fmin(fmax(length, 0x1p-900), 0x1p900));
}

/* `extent` is the longest side of the sources' bounding box. */
FORMULA GravityFrame frame_choose(const GravityProblem *problem, const double centre[3], double extent) {
    GravityFrame frame;
    extent = fmax(extent, problem->softening);
    for (int c = 0; c < 3; ++c) {
        frame.centre[c] = centre[c];
        frame.origin[c] = problem->precision == F32 ? centre[c] : 0;
        extent =
            fmax(extent, fabs(centre[c]) * 0x1p-100); /* so that a lone source's coordinates stay in range */
    }
    frame.shift = frame_shift(extent);
    return frame;
}

FORMULA double frame_softening2(const GravityProblem *problem, int shift) {
    double softening = problem->softening * power_of_two(shift);
    return softening * softening;
}

/* A tracer may be far outside the sources, so it has a shift of its own. */
typedef struct {
    double position[3], softening2;
    double shrink; /* takes a packed source's position to this tracer's scale */
    int shift;
} GravityTracer;

/* For the body order[k]. */
FORMULA GravityTracer frame_tracer(const GravityProblem *problem, const GravityFrame *frame, int64_t k) {
    const double *position = problem->bodies.position + 3 * problem->order[k];
    double distance = 0;
    for (int c = 0; c < 3; ++c) distance = fmax(distance, fabs(position[c] - frame->centre[c]));
    GravityTracer tracer;
    tracer.shift = (int)smaller(frame->shift, frame_shift(distance));
    tracer.shrink = power_of_two((int)larger(tracer.shift - frame->shift, -1022));
    tracer.softening2 = frame_softening2(problem, tracer.shift);
    for (int c = 0; c < 3; ++c)
        tracer.position[c] = (position[c] - frame->origin[c]) * power_of_two(tracer.shift);
    return tracer;
}

/* The length of a row of `packed`: whole groups, and at least one source to spare. */
FORMULA int64_t gravity_stride(int64_t sources) {
    return (sources / GRAVITY_GROUP + 1) * GRAVITY_GROUP;
}

/* Position and mass of a source in the frame. Past the last one come massless sources, far from all others.
 */
FORMULA void frame_source(const GravityProblem *problem, const GravityFrame *frame, int64_t source,
                          double out[4]) {
    bool real = source < problem->sources;
    double scale = power_of_two(frame->shift);
    for (int c = 0; c < 3; ++c)
        out[c] = real ? (problem->source_position[3 * source + c] - frame->origin[c]) * scale
                      : 2 * fabs(frame->centre[c] - frame->origin[c]) * scale + 0x1p28;
    out[3] = real ? ldexp(problem->source_mass[source], FRAME_MASS_EXPONENT - problem->mass_exponent) : 0;
}

/* A source's sums are planes: a count of terms that did not fit, then the digits of x, y, z and potential. */
FORMULA int gravity_components(bool with_potential) {
    return with_potential ? 4 : 3;
}
FORMULA int gravity_plane(int component) {
    return 1 + component * GRAVITY_DIGITS;
}
FORMULA int gravity_planes(bool with_potential) {
    return gravity_plane(gravity_components(with_potential));
}

/* Where a source's first plane is. The next is GRAVITY_GROUP words on. */
FORMULA int64_t gravity_word(int64_t source, bool with_potential) {
    return source / GRAVITY_GROUP * GRAVITY_GROUP * gravity_planes(with_potential) + source % GRAVITY_GROUP;
}

/* The heaviest source feels only the others, which may all be far lighter, so its digits reach further down.
 */
FORMULA int gravity_bottom(const GravityProblem *problem, int64_t source) {
    if (source != problem->heaviest) return GRAVITY_BOTTOM;
    return GRAVITY_BOTTOM + (int)larger(problem->second_exponent - problem->mass_exponent, -600);
}

/* How many words hold the sums of the first `sources`. */
FORMULA int64_t gravity_words(int64_t sources, bool with_potential) {
    return gravity_word(divide_up(sources, GRAVITY_GROUP) * GRAVITY_GROUP, with_potential);
}

FORMULA bool gravity_fits(double term, int bottom) {
    return fabs(term) < power_of_two(bottom + 32 * GRAVITY_DIGITS - 2);
}

FORMULA void gravity_sort_out_one(const GravitySorting *work, int64_t part) {
    const RowsSurvey *masses = &work->masses;
    int64_t source = masses->parts[part].positive;
    for (int64_t i = part * masses->span; i < smaller((part + 1) * masses->span, masses->total); ++i) {
        bool has_mass = view_real(&masses->values, i) > 0;
        work->order[has_mass ? source : work->sources + i - source] = i;
        if (has_mass) work->source_mass[source++] = view_real(&masses->values, i);
    }
}

FORMULA void gravity_publish_one(const GravityProblem *problem, int64_t k) {
    for (int c = 0; c < 3; ++c)
        problem->source_position[3 * (problem->own_sources.first + k) + c] =
            problem->bodies.position[3 * problem->order[k] + c];
}

/* The first force needs no pass that clears the sums. */
FORMULA void force_add(double *sum, double term, bool adds) {
    *sum = adds ? *sum + term : term;
}

/* A body's fault code. An acceleration that is not finite is also marked with NaN. */
FORMULA uint64_t gravity_fault(double a[3], uint64_t evaluation, int64_t row) {
    if (isfinite(a[0] + a[1] + a[2])) return GRAVITY_NO_FAULT;
    a[0] = NAN;
    return evaluation << ROW_BITS | (uint64_t)row;
}

/* Takes Σ m d / r³ and Σ m / r from the frame to real units, for the body order[k]. Returns its fault code.
 */
FORMULA uint64_t gravity_store(const GravityProblem *problem, int64_t k, const double force[4], int shift) {
    int64_t i = problem->order[k];
    int exponent = problem->mass_exponent - FRAME_MASS_EXPONENT + shift;
    double *a = problem->bodies.acceleration + 3 * i;
    for (int c = 0; c < 3; ++c)
        force_add(&a[c], ldexp(problem->G * force[c], exponent + shift), problem->adds);
    if (problem->with_potential)
        force_add(&problem->bodies.potential[i], 0 - ldexp(problem->G * force[3], exponent), problem->adds);
    return gravity_fault(a, problem->evaluation, row_number(problem->bodies.rows, i));
}

FORMULA uint64_t gravity_collect_one(const GravityProblem *problem, const GravityFrame *frame, int64_t k) {
    const int64_t *words =
        problem->sums + gravity_word(problem->own_sources.first + k, problem->with_potential);
    int bottom = gravity_bottom(problem, problem->own_sources.first + k);
    double force[4] = {words[0] ? NAN : 0, 0, 0, 0};
    for (int c = 0; c < 4; ++c) {
        if (c == gravity_components(problem->with_potential)) break;
        int64_t carry = 0;
        for (int d = 0; d <= GRAVITY_DIGITS; ++d) {
            int64_t word = d < GRAVITY_DIGITS ? words[(gravity_plane(c) + d) * GRAVITY_GROUP] : 0;
            force[c] += (double)exact_carry(word, &carry) * power_of_two(bottom + 32 * d);
        }
    }
    return gravity_store(problem, k, force, frame->shift);
}

#include "support.h"

enum { BATCH = 3 };

typedef struct {
    int axes;
    int64_t length[3], points;
} Shape;

static const Shape shapes[] = {{1, {1}, 1},     {1, {16}, 16},      {1, {17}, 17},     {2, {4, 6}, 24},
                               {2, {6, 5}, 30}, {3, {3, 4, 5}, 60}, {3, {2, 3, 4}, 24}};
enum { SHAPES = sizeof shapes / sizeof *shapes };

/* By the definition. Of real values, only the modes up to half the last length are kept. */
static double *modes_of(const Shape *shape, const double *values, bool real, int64_t *count) {
    double *modes = zeros(2 * BATCH * shape->points);
    int64_t last = shape->length[shape->axes - 1];
    *count = 0;
    for (int64_t mode = 0; mode < BATCH * shape->points; ++mode) {
        if (real && mode % last > last / 2) continue;
        for (int64_t point = 0; point < shape->points; ++point) {
            double angle = 0;
            for (int64_t axis = shape->axes - 1, j = point, k = mode; axis >= 0; --axis) {
                int64_t length = shape->length[axis];
                angle -= 2 * M_PI * (double)(j * k % length) / (double)length;
                j /= length, k /= length;
            }
            int64_t at = mode - mode % shape->points + point;
            double re = values[real ? at : 2 * at], im = real ? 0 : values[2 * at + 1];
            modes[*count] += re * cos(angle) - im * sin(angle);
            modes[*count + 1] += re * sin(angle) + im * cos(angle);
        }
        *count += 2;
    }
    return modes;
}

static void check_there_and_back(const Shape *shape, simgpu_type type, bool real, bool in_place) {
    int64_t count = BATCH * shape->points * (real ? 1 : 2), mode_count = 0;
    const double *values = noise(count, count), *modes = modes_of(shape, values, real, &mode_count);
    simgpu_array in = place(type, values, count), out = in_place ? in : place(type, NULL, mode_count),
                 back = in_place ? in : place(type, NULL, count);
    SUCCEEDS(simgpu_fft(context, real ? SIMGPU_REAL_FORWARD : SIMGPU_FORWARD, shape->axes, shape->length,
                        BATCH, in, out));
    MATCHES(out, modes, rounding(type));
    if (!in_place) MATCHES(in, values, 0);
    SUCCEEDS(simgpu_fft(context, real ? SIMGPU_REAL_INVERSE : SIMGPU_INVERSE, shape->axes, shape->length,
                        BATCH, out, back));
    MATCHES(back, values, rounding(type));
}

TEST(transforms_match_the_definition) {
    for (const Shape *shape = shapes; shape < shapes + SHAPES; ++shape)
        for (simgpu_type type = SIMGPU_F64; type <= SIMGPU_F32; ++type) {
            check_there_and_back(shape, type, false, false);
            check_there_and_back(shape, type, false, true);
            check_there_and_back(shape, type, true, false);
        }
}

TEST(an_array_may_start_within_another) {
    const double values[] = {9, 1, 2, 3, 4};
    for (simgpu_type type = SIMGPU_F64; type <= SIMGPU_F32; ++type) {
        simgpu_array all = place(type, values, 5),
                     part = {(char *)all.data + (type == SIMGPU_F32 ? 4 : 8), 4, type};
        SUCCEEDS(simgpu_fft(context, SIMGPU_FORWARD, 1, (int64_t[]){2}, 1, part, part));
        MATCHES(all, ((double[]){9, 4, 6, -2, -2}), 0);
    }
}

TEST(empty_transforms_succeed) {
    simgpu_array none = simgpu_none();
    for (simgpu_transform kind = SIMGPU_FORWARD; kind <= SIMGPU_REAL_INVERSE; ++kind) {
        SUCCEEDS(simgpu_fft(context, kind, 1, (int64_t[]){8}, 0, none, none));
        SUCCEEDS(simgpu_fft(context, kind, 2, (int64_t[]){8, 0}, 2, none, none));
    }
}

TEST(bad_transforms_are_refused) {
    const int64_t length[] = {4, 1, 1, 1}, huge[] = {INT64_C(1) << 32, INT64_C(1) << 32};
    simgpu_array eight = blank(8), six = blank(6), four = blank(4), single = place(SIMGPU_F32, NULL, 8),
                 none = simgpu_none();
    REFUSED("in has 6", simgpu_fft(context, SIMGPU_FORWARD, 1, length, 1, six, eight));
    REFUSED("out has 6", simgpu_fft(context, SIMGPU_FORWARD, 1, length, 1, eight, six));
    REFUSED("must have 6", simgpu_fft(context, SIMGPU_REAL_FORWARD, 1, length, 1, four, eight));
    REFUSED("out is f32", simgpu_fft(context, SIMGPU_FORWARD, 1, length, 1, eight, single));
    REFUSED("in place", simgpu_fft(context, SIMGPU_REAL_FORWARD, 1, length, 1, simgpu_f64(six.data, 4), six));
    REFUSED("axes", simgpu_fft(context, SIMGPU_FORWARD, 4, length, 1, eight, eight));
    REFUSED("batch", simgpu_fft(context, SIMGPU_FORWARD, 1, length, -1, eight, eight));
    REFUSED("negative", simgpu_fft(context, SIMGPU_FORWARD, 2, (int64_t[]){-2, -2}, 1, eight, eight));
    REFUSED("must have", simgpu_fft(context, SIMGPU_FORWARD, 2, huge, 1, none, none));
}

SUBJECT(transforms, CASE(transforms_match_the_definition), CASE(an_array_may_start_within_another),
        CASE(empty_transforms_succeed), CASE(bad_transforms_are_refused))

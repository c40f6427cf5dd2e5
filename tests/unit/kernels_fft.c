/* The transforms, against the defining sum in long double. */
#include "engine/fourier/fourier.h"
#include "kernels.h"
#include "math/fft.h"
#include <complex.h>

typedef long double complex Exact;

static int64_t points_of(const FftShape *shape) {
    int64_t points = 1;
    for (int axis = 0; axis < shape->rank; ++axis) points *= shape->length[axis];
    return points;
}

static FftShape random_shape(Draws *draws) {
    static const int lengths[] = {1, 2, 3, 4, 5, 7, 8, 12, 17};
    FftShape shape = {draw_uniform(draws) < 0.5 ? F32 : F64,
                      draw_uniform(draws) < 0.5 ? FFT_FORWARD : FFT_REAL_FORWARD,
                      1 + (int)(3 * draw_uniform(draws)), .count = 1 + (int)(4 * draw_uniform(draws))};
    for (int axis = 0; axis < shape.rank; ++axis)
        shape.length[axis] = lengths[(int)((axis < 2 ? 9 : 4) * draw_uniform(draws))];
    return shape;
}

static Exact value_at(Precision precision, const void *values, int parts, int64_t place) {
    return real_at(precision, values, parts * place) +
           (parts == 2 ? real_at(precision, values, 2 * place + 1) * I : 0);
}

static Exact exact_mode(const FftShape *shape, const void *field, int64_t item, int64_t mode) {
    int64_t points = points_of(shape);
    Exact sum = 0;
    for (int64_t point = 0; point < points; ++point) {
        long double turns = 0;
        for (int64_t axis = shape->rank - 1, x = point, k = mode; axis >= 0;
             x /= shape->length[axis], k /= shape->length[axis--])
            turns += (long double)(x * k % shape->length[axis]) / shape->length[axis];
        sum += value_at(shape->precision, field, fft_is_real(shape->kind) ? 1 : 2, item * points + point) *
               cexpl(-2 * M_PIl * I * turns);
    }
    return sum;
}

static void check_modes(const FftShape *shape, const void *field, const void *modes) {
    int64_t points = points_of(shape), last = shape->length[shape->rank - 1],
            kept = fft_is_real(shape->kind) ? last / 2 + 1 : last, each = points / last * kept;
    for (int64_t item = 0; item < shape->count; ++item)
        for (int64_t mode = 0; mode < each; ++mode) {
            Exact miss = value_at(shape->precision, modes, 2, item * each + mode) -
                         exact_mode(shape, field, item, mode / kept * last + mode % kept);
            REQUIRE(cabsl(miss) < (shape->precision == F32 ? 4e-6 : 1e-14) * sqrt((double)points),
                    "a mode misses by %Lg", cabsl(miss));
        }
}

static void transforms_match_their_definition_and_invert(void **state) {
    Team *team = *state;
    static Fourier fourier;
    fourier = (Fourier){team};
    Draws draws = {.seed = 5};
    for (int trial = 0; trial < 40; ++trial) { /* more shapes than a backend keeps plans for */
        FftShape shape = random_shape(&draws);
        int parts = fft_is_real(shape.kind) ? 1 : 2;
        int64_t count = shape.count * points_of(&shape), bytes = 2 * count * real_bytes(shape.precision);
        char *values = NULL, *modes = NULL;
        REQUIRE_OK(DEVICE_ALLOCATE(team->device, values, bytes));
        REQUIRE_OK(DEVICE_ALLOCATE(team->device, modes, bytes));
        if (parts == 2) modes = values;
        LAUNCH(team->device, fft_noise,
               (&(FftNoise){shape.precision, values, parts, false, trial, {0, count, 0, 1}}));
        const void *field = downloaded(team, values, bytes);
        REQUIRE_OK(fourier_run(&fourier, shape, values, modes));
        check_modes(&shape, field, downloaded(team, modes, bytes));

        shape.kind = parts == 2 ? FFT_INVERSE : FFT_REAL_INVERSE;
        REQUIRE_OK(fourier_run(&fourier, shape, modes, values));
        LAUNCH(team->device, fft_scale,
               (&(FftScale){shape.precision, values, parts * count, 1 / (double)points_of(&shape)}));
        const void *again = downloaded(team, values, bytes);
        for (int64_t k = 0; k < parts * count; ++k)
            assert_true(fabs(real_at(shape.precision, again, k) - real_at(shape.precision, field, k)) <
                        (shape.precision == F32 ? 4e-6 : 1e-14));
    }
}

static void a_repeated_transform_allocates_nothing(void **state) {
    Team *team = *state;
    static Fourier fourier;
    fourier = (Fourier){team};
    FftShape shape = {F64, FFT_FORWARD, 1, {10007}, 3};
    double *values = NULL;
    REQUIRE_OK(DEVICE_ALLOCATE(team->device, values, 2 * shape.count * shape.length[0]));
    device_fill(team->device, values, 0, 2 * shape.count * shape.length[0] * sizeof *values);
    REQUIRE_OK(fourier_run(&fourier, shape, values, values));
    team->device->budget = team->device->used;
    Buffer work = fourier.work;
    Status again = fourier_run(&fourier, shape, values, values);
    team->device->budget = SIZE_MAX;
    REQUIRE_OK(again);
    REQUIRE_OK(team_wait(team));
    assert_ptr_equal(work.memory, fourier.work.memory);
}

static void copies_transpose_any_box(void **state) {
    Team *team = *state;
    static const int64_t boxes[][3] = {{1, 1, 1}, {700, 3, 2}, {2, 3, 5001}, {2, 5001, 3}, {3, 70, 130}};
    for (size_t k = 0; k < sizeof boxes / sizeof *boxes; ++k) {
        int64_t layers = boxes[k][0], rows = boxes[k][1], columns = boxes[k][2],
                count = layers * rows * columns, *host = NULL, *to = NULL;
        REQUIRE_OK(POOL_ALLOCATE(&team->pool, host, count));
        REQUIRE_OK(DEVICE_ALLOCATE(team->device, to, count));
        for (int64_t i = 0; i < count; ++i) host[i] = i;
        FftCopy copy = {uploaded(team, host, count * sizeof *host),
                        to,
                        sizeof *to,
                        {layers, rows, columns},
                        {rows * columns, 1, rows},
                        {rows * columns, columns}};
        LAUNCH(team->device, fft_copy, &copy);
        const int64_t *got = downloaded(team, to, count * sizeof *to);
        for (int64_t i = 0; i < count; ++i)
            assert_int_equal(got[i],
                             i / (rows * columns) * rows * columns + i % columns * rows + i / columns % rows);
    }
}

/* Transforms the middle axis of noise, of which line (o, c) is the same whatever `outer` and `inner` are. */
static const char *passed_noise(Team *team, FftPass pass, const char **given) {
    static Fourier fourier;
    fourier = (Fourier){team};
    int64_t kept = pass.length / 2 + 1,
            bytes = pass.outer * pass.length * pass.inner * 2 * real_bytes(pass.precision);
    char *in = NULL, *out = NULL;
    REQUIRE_OK(DEVICE_ALLOCATE(team->device, in, bytes));
    REQUIRE_OK(DEVICE_ALLOCATE(team->device, out, bytes));
    device_fill(team->device, in, 0, bytes);
    device_fill(team->device, out, 0, bytes);
    Runs runs = {0, pass.inner, 1000, pass.outer * (pass.kind == FFT_REAL_INVERSE ? kept : pass.length)};
    LAUNCH(team->device, fft_noise,
           (&(FftNoise){pass.precision, in, pass.kind == FFT_REAL_FORWARD ? 1 : 2, false, 1, runs}));
    *given = downloaded(team, in, bytes);
    pass.in = in, pass.out = out;
    REQUIRE_OK(fourier_pass(&fourier, pass));
    return downloaded(team, out, bytes);
}

/* Value k of the transform of the last line. */
static Exact exact_value(const FftPass *pass, const void *given, int64_t k) {
    int64_t n = pass->length, each = pass->kind == FFT_REAL_INVERSE ? n / 2 + 1 : n;
    Exact sum = 0;
    for (int64_t j = 0; j < n; ++j) {
        Exact term = value_at(pass->precision, given, pass->kind == FFT_REAL_FORWARD ? 1 : 2,
                              ((pass->outer - 1) * each + (j < each ? j : n - j) + 1) * pass->inner - 1);
        double turn = 2 * M_PI * (double)(j * k % n) / (double)n;
        sum += (j < each ? term : conjl(term)) * cexp((pass->kind % 2 ? I : -I) * turn);
    }
    return pass->factor * (pass->kind == FFT_REAL_INVERSE ? creall(sum) : sum);
}

static void check_pass(Team *team, FftPass pass) {
    const char *given = NULL, *few = passed_noise(team, pass, &given);
    int parts = pass.kind == FFT_REAL_INVERSE ? 1 : 2;
    int64_t each = pass.kind == FFT_REAL_FORWARD ? pass.length / 2 + 1 : pass.length,
            bytes = (int64_t)parts * real_bytes(pass.precision);
    for (int64_t k = each - 1; k >= 0; k = k > 7 ? k * 3 / 5 : k - 1) {
        Exact miss =
            value_at(pass.precision, few, parts, ((pass.outer - 1) * each + k + 1) * pass.inner - 1) -
            exact_value(&pass, given, k);
        REQUIRE(cabsl(miss) < (pass.precision == F32 ? 4e-6 : 2e-14) * sqrt((double)pass.length),
                "kind %d of length %d misses by %Lg", pass.kind, (int)pass.length, cabsl(miss));
    }
    FftPass more = pass;
    more.outer = pass.strided ? pass.outer : 37, more.inner = pass.strided ? 21 : 1;
    const char *many = passed_noise(team, more, &given);
    for (int64_t row = 0; row < pass.outer * each; ++row)
        assert_memory_equal(few + row * pass.inner * bytes, many + row * more.inner * bytes,
                            pass.inner * bytes);
}

static void a_lines_bits_do_not_depend_on_its_neighbours(void **state) {
    static const int lengths[] = {1,   2,   7,   15,   16,   32,   60,   64,  101,
                                  128, 256, 512, 1000, 1024, 2048, 4096, 8192};
    for (int k = 0; k < (int)(sizeof lengths / sizeof *lengths); ++k)
        for (int way = 0; way < 10; ++way)
            check_pass(*state, (FftPass){.precision = way % 2 ? F32 : F64,
                                         .kind = way < 8 ? way / 2 : k % 2,
                                         .length = lengths[k],
                                         .strided = way >= 8,
                                         .panel_bytes = 1 << 15,
                                         .outer = 3,
                                         .inner = way >= 8 ? 1 + k % 3 : 1,
                                         .factor = 0.75});
}

int run_fft_tests(void) {
    const struct CMUnitTest tests[] = {KERNEL_TEST(transforms_match_their_definition_and_invert),
                                       KERNEL_TEST(a_repeated_transform_allocates_nothing),
                                       KERNEL_TEST(copies_transpose_any_box),
                                       KERNEL_TEST(a_lines_bits_do_not_depend_on_its_neighbours)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Projection's kernels against the formula in long double. */
#include "engine/image.h"
#include "kernels.h"
#include "math/philox.h"

static Camera camera = {.yaw = 25,
                        .pitch = 200,
                        .distance = 9,
                        .focal = 12,
                        .width = 33,
                        .height = 21,
                        .target = {3, {0.5, 0, -1}},
                        .principal_point = {2, {16, 11}}};

static void expect_screen(const double w[3], long double screen[3]) {
    long double yaw = camera.yaw * M_PIl / 180, pitch = camera.pitch * M_PIl / 180;
    long double u = w[0] * cosl(yaw) - w[2] * sinl(yaw), t = w[0] * sinl(yaw) + w[2] * cosl(yaw);
    screen[2] = w[1] * sinl(pitch) + t * cosl(pitch);
    screen[0] = 16 + camera.focal * u / (screen[2] + camera.distance);
    screen[1] = 11 + camera.focal * (w[1] * cosl(pitch) - t * sinl(pitch)) / (screen[2] + camera.distance);
}

static double real_at(const void *reals, Precision precision, int64_t k) {
    return precision == F32 ? ((const float *)reals)[k] : ((const double *)reals)[k];
}

/* The image's weight and its first moments say that every point arrived, and where. */
static void check_image(Team *team, View view, const long double expected[3], double tolerance) {
    Image image = image_plan(&camera, view.count, (WeightRange){1, 1}, view.precision);
    REQUIRE_OK(image_allocate(&image, team, view.count));
    image_clear(&image);
    image_deposit(&image, (ProjectDeposit){view});
    REQUIRE_OK(image_finish(&image));
    long double moments[3] = {0};
    for (int row = 0; row < camera.height; ++row)
        for (int column = 0; column < camera.width; ++column) {
            long double value = image.values[row * camera.width + column];
            moments[0] += value * (column + 0.5);
            moments[1] += value * (row + 0.5);
            moments[2] += value;
        }
    for (int k = 0; k < 3; ++k) assert_true(fabsl(moments[k] - expected[k]) <= tolerance * view.count);
}

static void check_count(Team *team, int64_t count, Precision precision) {
    size_t size = precision == F32 ? sizeof(float) : sizeof(double), bytes = 3 * count * size;
    char *points = NULL;
    REQUIRE_OK(POOL_ALLOCATE(&team->pool, points, (int64_t)(bytes + size)));
    Draws draws = {.seed = (uint64_t)count};
    for (int64_t k = 0; k < 3 * count; ++k) {
        float value = (float)(4 * draw_uniform(&draws) - 2);
        memcpy(points + k * size, precision == F32 ? (void *)&value : &(double){value}, size);
    }
    View view = {camera_lens(&camera), precision, count, uploaded(team, points, bytes)};
    ProjectPoints work = {view, uploaded(team, points, bytes + size)};
    LAUNCH(team->device, project_points, &work);
    const void *screen = downloaded(team, work.screen, bytes + size);
    assert_true(real_at(screen, precision, 3 * count) == 0);

    double tolerance = precision == F32 ? 1e-5 : 1e-13;
    long double moments[3] = {0, 0, count};
    for (int64_t i = 0; i < count; ++i) {
        double w[3];
        long double expected[3];
        for (int c = 0; c < 3; ++c) w[c] = real_at(points, precision, 3 * i + c) - camera.target.values[c];
        expect_screen(w, expected);
        for (int c = 0; c < 3; ++c)
            assert_true(fabsl(real_at(screen, precision, 3 * i + c) - expected[c]) < tolerance);
        for (int c = 0; c < 2; ++c) moments[c] += expected[c];
    }
    check_image(team, view, moments, tolerance);
}

static TEST(any_count_is_projected_and_deposited) {
    const int64_t counts[] = {0, 1, 3, 63, 64, 65, 127, 128, 129, 1023, 1025, 50001};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; ++k) {
        check_count(*state, counts[k], F64);
        check_count(*state, counts[k], F32);
    }
}

/* Many points lie outside the image or on its edge, and each batch finds the scratch as the last
 * left it. */
static void check_scratch(Team *team, Camera *view) {
    enum { COUNT = 20001 };
    double *values = NULL;
    REQUIRE_OK(POOL_ALLOCATE(&team->pool, values, 4 * (int64_t)COUNT));
    Draws draws = {0};
    for (int k = 0; k < 4 * COUNT; ++k) values[k] = 5 * draw_normal(&draws);
    const double *on_device = uploaded(team, values, sizeof *values * 4 * COUNT);
    ProjectDeposit work = {{camera_lens(view), F64, COUNT, on_device}, on_device + 3 * (int64_t)COUNT};
    Image images[2];
    for (int k = 0; k < 2; ++k) {
        images[k] = image_plan(view, 2 * (int64_t)COUNT, (WeightRange){1e-6, 40}, F64);
        REQUIRE_OK(image_allocate(&images[k], team, k * (int64_t)INT32_MAX));
        image_clear(&images[k]);
        for (int batch = 0; batch < 2; ++batch) image_deposit(&images[k], work);
        REQUIRE_OK(image_finish(&images[k]));
    }
    assert_true(images[1].sums.quads || team->device->backend->host_memory);
    assert_true(images[0].values[view->width * (view->height / 2)] != 0);
    assert_memory_equal(images[0].values, images[1].values, sizeof(double) * view->width * view->height);
}

/* The second image is larger than the part that a GPU sums in shared memory. */
static TEST(scratch_changes_no_bit_of_an_image) {
    Camera larger = camera;
    larger.width = 170, larger.height = 131, larger.focal = 90;
    larger.principal_point = (List){2, {40, 70}};
    check_scratch(*state, &camera);
    check_scratch(*state, &larger);
}

int run_project_tests(void) {
    const struct CMUnitTest tests[] = {KERNEL_TEST(any_count_is_projected_and_deposited),
                                       KERNEL_TEST(scratch_changes_no_bit_of_an_image)};
    return cmocka_run_group_tests_name("project", tests, NULL, NULL);
}

#include "support.h"

enum { STEPS = 16, MANY = 4000 };
#define FGN "hurst=0.7 steps=16 seed=5 "

static simgpu_array draw(const char *settings, simgpu_type type, int64_t columns, int64_t first,
                         int64_t count) {
    simgpu_array out = place(type, NULL, count * columns),
                 xi = strstr(settings, "rbergomi") ? place(SIMGPU_F64, (double[]){0.04}, 1) : simgpu_none();
    SUCCEEDS(simgpu_paths(context, settings, xi, first, count, out));
    return out;
}

/* The bounds are five standard errors or more. */
TEST(noise_has_the_fractional_covariance) {
    const double *x = fetch(draw(FGN "t_end=16", SIMGPU_F64, STEPS, 0, MANY));
    for (int lag = 0; lag < 4; ++lag) {
        double sum = 0, wanted = (pow(lag + 1, 1.4) - 2 * pow(lag, 1.4) + pow(abs(lag - 1), 1.4)) / 2;
        for (int path = 0; path < MANY; ++path)
            for (int k = lag; k < STEPS; ++k) sum += x[path * STEPS + k] * x[path * STEPS + k - lag];
        assert_true(fabs(sum / MANY / (STEPS - lag) - wanted) < 0.04);
    }
}

TEST(motion_is_the_running_sum_of_noise) {
    const double *x = fetch(draw(FGN, SIMGPU_F64, STEPS, 0, 5));
    double *sums = zeros(5 * (STEPS + 1));
    for (int path = 0; path < 5; ++path)
        for (int k = 0; k < STEPS; ++k)
            sums[path * (STEPS + 1) + k + 1] = sums[path * (STEPS + 1) + k] + x[path * STEPS + k];
    MATCHES(draw(FGN "process=fbm", SIMGPU_F64, STEPS + 1, 0, 5), sums, 1e-12);
}

TEST(a_steady_variance_gives_lognormal_prices) {
    const double *price =
        fetch(draw("process=rbergomi hurst=0.1 eta=0 rho=-0.5 steps=16", SIMGPU_F64, STEPS + 1, 0, MANY));
    double square = 0;
    for (int path = 0; path < MANY; ++path)
        square += pow(log(price[path * (STEPS + 1) + STEPS]) + 0.02, 2) / MANY;
    assert_true(fabs(square - 0.04) < 0.005);
}

TEST(a_path_depends_only_on_its_number) {
    const char *const settings[] = {FGN, FGN "process=fou x0=1",
                                    "process=rbergomi hurst=0.1 eta=1 rho=-0.5 steps=16"};
    const int64_t pieces[][2] = {{1, 1}, {3, 4}, {7, 150}, {64, 3}, {129, 28}};
    for (int process = 0; process < 3; ++process)
        for (simgpu_type type = SIMGPU_F64; type <= SIMGPU_F32; ++type) {
            int64_t columns = STEPS + (process > 0);
            const double *all = fetch(draw(settings[process], type, columns, 0, 157));
            for (size_t k = 0; k < sizeof pieces / sizeof *pieces; ++k)
                MATCHES(draw(settings[process], type, columns, pieces[k][0], pieces[k][1]),
                        all + pieces[k][0] * columns, 0);
        }
    const int64_t far = 99999999999;
    MATCHES(draw(FGN, SIMGPU_F64, STEPS, far, 2), fetch(draw(FGN, SIMGPU_F64, STEPS, far - 1, 3)) + STEPS, 0);
}

TEST(no_paths_succeed_and_bad_ones_are_refused) {
    simgpu_array none = simgpu_none(), out = blank(STEPS + 1), three = place(SIMGPU_F64, zeros(3), 3);
    const char *prices = "process=rbergomi hurst=0.1 eta=1 rho=0 steps=16";
    SUCCEEDS(simgpu_paths(context, FGN, none, 3, 0, none));
    REFUSED("must have 16", simgpu_paths(context, FGN, none, 0, 1, out));
    REFUSED("first", simgpu_paths(context, FGN, none, -1, 1, out));
    REFUSED("hurst", simgpu_paths(context, "steps=17", none, 0, 1, out));
    REFUSED("count", simgpu_paths(context, FGN "count=1", none, 0, 1, out));
    REFUSED("xi", simgpu_paths(context, prices, none, 0, 1, out));
    REFUSED("xi", simgpu_paths(context, prices, three, 0, 1, out));
}

SUBJECT(paths, CASE(noise_has_the_fractional_covariance), CASE(motion_is_the_running_sum_of_noise),
        CASE(a_steady_variance_gives_lognormal_prices), CASE(a_path_depends_only_on_its_number),
        CASE(no_paths_succeed_and_bad_ones_are_refused))

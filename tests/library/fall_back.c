/* What happens when the stand-in's GPU fails or runs out of memory. Only the last rank's does. */
#include "support.h"

static bool is_last(void) {
    return rank == ranks - 1;
}

static void open_with(simgpu_backend_choice choice, const char *variable, const char *value) {
    if (is_last()) setenv(variable, value, 1);
    reopen(choice, 0);
    assert_string_equal(simgpu_backend_used(context), "standin");
}

static void check_who_left(void) {
    assert_string_equal(simgpu_backend_used(context), is_last() ? "cpu" : "standin");
}

static simgpu_status transform(simgpu_array signal) {
    return simgpu_fft(context, SIMGPU_INVERSE, 1, (int64_t[]){2}, signal.count / 4, signal, signal);
}

/* It is in place, so a first try that had touched the array would show. */
static void transform_once(void) {
    simgpu_array signal = place(SIMGPU_F64, (double[]){1, 2, 3, 4}, 4);
    SUCCEEDS(transform(signal));
    MATCHES(signal, ((double[]){2, 3, -1, -1}), 0);
    check_who_left();
}

/* Unit masses, one apart on a line. */
static void gravity_once(void) {
    const double x[] = {2 * rank, 0, 0, 2 * rank + 1, 0, 0}, mass[] = {1, 1};
    double wanted[6] = {0};
    for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 2 * ranks; ++j)
            if (j != x[3 * i]) wanted[3 * i] += (j - x[3 * i]) / pow(fabs(j - x[3 * i]), 3);
    simgpu_array out = blank(6);
    SUCCEEDS(
        simgpu_gravity(context, 1, 0, SIMGPU_F64, simgpu_f64(x, 6), simgpu_f64(mass, 2), out, simgpu_none()));
    MATCHES(out, wanted, 1e-12);
    check_who_left();
}

static simgpu_rbf *fit_line(void) {
    simgpu_rbf *fit = NULL;
    double x[] = {0, 1, 3}, y[] = {0, 2, 0};
    SUCCEEDS(simgpu_rbf_fit(context, "kernel=linear", 1, 1, simgpu_f64(x, 3), simgpu_f64(y, 3), simgpu_none(),
                            &fit));
    return fit;
}

static void check_line(simgpu_rbf *fit) {
    simgpu_array out = blank(2);
    SUCCEEDS(simgpu_rbf_evaluate(fit, simgpu_f64((double[]){0.5, 2.5}, 2), out, simgpu_none()));
    MATCHES(out, ((double[]){1, 0.5}), 1e-12);
}

static void fit_once(void) {
    simgpu_rbf *fit = fit_line();
    check_line(fit);
    check_who_left();
    simgpu_rbf_destroy(fit);
}

static void solve_once(void) {
    simgpu_array sides = place(SIMGPU_F64, (double[]){4, 7}, 2);
    SUCCEEDS(simgpu_solve(context, 2, simgpu_f64((double[]){2, 1, 1, 3}, 4), sides));
    MATCHES(sides, ((double[]){1, 2}), 1e-14);
    check_who_left();
}

static void project_once(void) {
    simgpu_array image = blank(1), none = simgpu_none();
    SUCCEEDS(simgpu_project(context, "width=1 height=1", simgpu_f64(zeros(3), 3), none, none, image));
    MATCHES(image, (double[]){1}, 1e-9);
    check_who_left();
}

static void draw_once(void) {
    simgpu_array path = blank(3);
    SUCCEEDS(
        simgpu_paths(context, "process=fou hurst=0.7 steps=2 sigma=0 x0=2 mu=2", simgpu_none(), 1, 1, path));
    MATCHES(path, ((double[]){2, 2, 2}), 1e-14);
    check_who_left();
}

static void run_live_once(void) {
    simgpu_simulation *fft = NULL;
    simgpu_input field[] = {{.name = "field", .values = simgpu_f64((double[]){1, 2}, 2)}, {0}};
    simgpu_array modes = blank(4);
    SUCCEEDS(simgpu_create(context,
                           &(simgpu_job){.settings = "workload=fft",
                                         .inputs = field,
                                         .words = (const char *[]){"--balance=even", NULL}},
                           &fft));
    SUCCEEDS(simgpu_finish(fft));
    SUCCEEDS(simgpu_read(fft, "transform", 0, modes));
    MATCHES(modes, ((double[]){3, 0, -1, 0}), 0);
    simgpu_destroy(fft);
}

TEST(a_live_job_that_streams_outlives_its_gpu_and_one_that_steps_does_not) {
    for (char kernels[] = "1"; *kernels < '4'; ++*kernels) {
        open_with(SIMGPU_AUTO, "STANDIN_FAIL_AFTER", kernels);
        run_live_once();
    }
    simgpu_simulation *bodies = NULL;
    open_with(SIMGPU_AUTO, "STANDIN_FAIL_AFTER", "100");
    SUCCEEDS(
        simgpu_create(context,
                      &(simgpu_job){.settings = "workload=nbody generate=plummer count=9 softening=1 dt=0.01",
                                    .words = (const char *[]){"--balance=even", NULL}},
                      &bodies));
    EXPECT(SIMGPU_FAILED, "told to fail", simgpu_advance(bodies, 100));
    simgpu_destroy(bodies);
    gravity_once();
}

TEST(auto_runs_each_call_again_on_the_cpu) {
    void (*const calls[])(void) = {transform_once, gravity_once, fit_once,
                                   solve_once,     project_once, draw_once};
    for (size_t k = 0; k < 2 * (sizeof calls / sizeof *calls); ++k) {
        open_with(SIMGPU_AUTO, k % 2 ? "STANDIN_ROOM" : "STANDIN_FAIL_AFTER", "1");
        calls[k / 2]();
        gravity_once();
        unsetenv("STANDIN_ROOM");
        unsetenv("STANDIN_FAIL_AFTER");
    }
}

TEST(a_fit_outlives_its_gpu) {
    open_with(SIMGPU_AUTO, "STANDIN_FAIL_AFTER", "60");
    simgpu_rbf *fit = fit_line();
    assert_string_equal(simgpu_backend_used(context), "standin");
    for (int turn = 0; turn < 60; ++turn) check_line(fit);
    check_who_left();
    simgpu_rbf_destroy(fit);
}

TEST(a_gpu_that_does_not_start_is_passed_over_only_under_auto) {
    simgpu *other = NULL;
    if (is_last()) setenv("STANDIN_FAIL_AFTER", "0", 1);
    EXPECT(SIMGPU_FAILED, "told to fail", simgpu_open(MPI_COMM_WORLD, SIMGPU_CUDA, 0, &other));
    reopen(SIMGPU_AUTO, 0);
    gravity_once();
}

TEST(cuda_does_not_fall_back) {
    open_with(SIMGPU_CUDA, "STANDIN_FAIL_AFTER", "1");
    EXPECT(SIMGPU_FAILED, "told to fail",
           simgpu_gravity(context, 1, 1, SIMGPU_F64, simgpu_f64(zeros(3), 3), simgpu_f64(zeros(1), 1),
                          blank(3), simgpu_none()));
    assert_string_equal(simgpu_backend_used(context), "standin");
}

TEST(cuda_goes_on_after_running_out_of_memory) {
    open_with(SIMGPU_CUDA, "STANDIN_ROOM", "4096");
    if (is_last()) EXPECT(SIMGPU_FAILED, "no room", transform(blank(4096)));
    SUCCEEDS(transform(blank(4)));
    assert_string_equal(simgpu_backend_used(context), "standin");
}

TEST(device_arrays_do_not_fall_back) {
    simgpu_array array;
    open_with(SIMGPU_AUTO, "STANDIN_ROOM", "4096");
    if (!is_last()) return;
    /* The host array is taken first, and does not fit. */
    SUCCEEDS(simgpu_allocate(context, SIMGPU_F64, 64, &array));
    EXPECT(SIMGPU_FAILED, "no room", simgpu_multiply(context, 64, 64, 1, blank(4096), blank(64), array));
    SUCCEEDS(transform(array));
    assert_string_equal(simgpu_backend_used(context), "standin");
}

TEST(a_failed_gpu_fails_calls_on_its_arrays) {
    simgpu_array array;
    open_with(SIMGPU_AUTO, "STANDIN_FAIL_AFTER", "1");
    if (!is_last()) return;
    SUCCEEDS(simgpu_allocate(context, SIMGPU_F64, 4, &array));
    EXPECT(SIMGPU_FAILED, "told to fail", transform(array));
    assert_string_equal(simgpu_backend_used(context), "standin");
    transform_once();
}

TEST(device_arrays_are_still_usable_after_a_fall_back) {
    simgpu_array array, back = blank(4);
    open_with(SIMGPU_AUTO, "STANDIN_ROOM", "4096");
    SUCCEEDS(simgpu_allocate(context, SIMGPU_F64, 4, &array));
    SUCCEEDS(simgpu_copy(context, array, simgpu_f64((double[]){1, 2, 3, 4}, 4)));
    SUCCEEDS(transform(blank(4096)));
    check_who_left();
    SUCCEEDS(transform(array));
    assert_string_equal(simgpu_backend_used(context), "standin");
    SUCCEEDS(simgpu_copy(context, back, array));
    MATCHES(back, ((double[]){2, 3, -1, -1}), 0);
}

SUBJECT(fall_back, CASE(auto_runs_each_call_again_on_the_cpu), CASE(a_fit_outlives_its_gpu),
        CASE(a_live_job_that_streams_outlives_its_gpu_and_one_that_steps_does_not),
        CASE(a_gpu_that_does_not_start_is_passed_over_only_under_auto), CASE(cuda_does_not_fall_back),
        CASE(cuda_goes_on_after_running_out_of_memory), CASE(device_arrays_do_not_fall_back),
        CASE(a_failed_gpu_fails_calls_on_its_arrays), CASE(device_arrays_are_still_usable_after_a_fall_back))

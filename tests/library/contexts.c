#include "support.h"

TEST(opening_checks_its_arguments) {
    simgpu *other = context;
    REFUSED("communicator", simgpu_open(MPI_COMM_NULL, SIMGPU_CPU, SIMGPU_ANY_CARD, &other));
    assert_null(other);
    REFUSED("backend",
            simgpu_open(MPI_COMM_WORLD, rank == ranks - 1 ? 7 : SIMGPU_CPU, SIMGPU_ANY_CARD, &other));
    if (!backend_is("cpu")) REFUSED("no card 99", simgpu_open(MPI_COMM_WORLD, SIMGPU_CUDA, 99, &other));
    REFUSED("NULL", simgpu_open(MPI_COMM_WORLD, SIMGPU_CPU, SIMGPU_ANY_CARD, NULL));
    SUCCEEDS(simgpu_open_fortran(MPI_Comm_c2f(MPI_COMM_SELF), SIMGPU_CPU, SIMGPU_ANY_CARD, &other));
    assert_string_equal(simgpu_backend_used(other), "cpu");
    simgpu_close(other);
    assert_non_null(strchr(simgpu_version(), '.'));
}

TEST(null_is_refused) {
    simgpu_array array = blank(1), none = simgpu_none();
    REFUSED("NULL", simgpu_set_stream(NULL, NULL));
    REFUSED("NULL", simgpu_allocate(NULL, SIMGPU_F64, 1, &array));
    REFUSED("NULL", simgpu_allocate(context, SIMGPU_F64, 1, NULL));
    REFUSED("NULL", simgpu_import(NULL, -1, 8, 0, SIMGPU_F64, &array));
    REFUSED("NULL", simgpu_free(NULL, none));
    REFUSED("NULL", simgpu_copy(NULL, none, none));
    REFUSED("NULL", simgpu_run(NULL, 0, NULL));
    REFUSED("NULL", simgpu_run(context, 1, NULL));
    REFUSED("NULL", simgpu_rbf_fit(context, NULL, 1, 1, none, none, none, NULL));
    REFUSED("NULL", simgpu_rbf_evaluate(NULL, none, none, none));
    REFUSED("NULL", simgpu_kernel_create(context, SIMGPU_F64, NULL, NULL, NULL, NULL));
    REFUSED("NULL", simgpu_kernel_step(NULL, 0, NULL, 0));
    assert_string_equal(simgpu_backend_used(NULL), "");
    assert_string_equal(simgpu_folder(NULL), "");
    assert_true(simgpu_kernel_seconds(NULL) == 0);
}

TEST(memory_is_lent_and_taken_back) {
    simgpu_array array, empty, copy = blank(5);
    const double *values = noise(5, 1);
    SUCCEEDS(simgpu_allocate(context, SIMGPU_F64, 5, &array));
    SUCCEEDS(simgpu_allocate(context, SIMGPU_F32, 0, &empty));
    SUCCEEDS(simgpu_copy(context, array, simgpu_f64(values, 5)));
    SUCCEEDS(simgpu_copy(context, copy, array));
    MATCHES(copy, values, 0);
    SUCCEEDS(simgpu_copy(context, simgpu_none(), empty));
    REFUSED("must have 5", simgpu_copy(context, blank(4), array));
    REFUSED("must be f64", simgpu_copy(context, simgpu_f32((float[5]){0}, 5), array));
    REFUSED("NULL", simgpu_copy(context, simgpu_f64(NULL, 5), array));
    SUCCEEDS(simgpu_free(context, array));
    REFUSED("not from", simgpu_free(context, array));
    SUCCEEDS(simgpu_free(context, simgpu_none()));
    REFUSED("size", simgpu_allocate(context, SIMGPU_F64, -1, &array));
    REFUSED("import", simgpu_import(context, -1, 4096, 0, SIMGPU_F32, &array));
    if (!backend_is("cpu"))
        EXPECT(SIMGPU_FAILED, "no room", simgpu_allocate(context, SIMGPU_F64, INT64_C(1) << 45, &array));
    MATCHES(copy, values, 0);
}

TEST(a_call_tells_its_backend_and_seconds) {
    simgpu_array signal = place(SIMGPU_F64, noise(64, 1), 64);
    SUCCEEDS(simgpu_set_stream(context, NULL));
    SUCCEEDS(simgpu_fft(context, SIMGPU_FORWARD, 1, (int64_t[]){32}, 1, signal, signal));
    assert_string_equal(simgpu_backend_used(context), backend);
    assert_true(simgpu_kernel_seconds(context) > 0);
    REFUSED("", simgpu_fft(context, SIMGPU_FORWARD, 1, (int64_t[]){31}, 1, signal, signal));
    assert_true(simgpu_kernel_seconds(context) == 0);
}

TEST(an_array_on_another_card_is_refused) {
    assert_int_equal(simgpu_card(NULL), -1);
    assert_true(backend_is("cpu") ? simgpu_card(context) == -1 : simgpu_card(context) >= 0);
    if (!backend_is("standin")) return;
    simgpu_array own = place(SIMGPU_F64, noise(4, 1), 4), foreign;
    simgpu *other = NULL;
    setenv("STANDIN_CARDS", "2", 1);
    SUCCEEDS(simgpu_open(MPI_COMM_SELF, SIMGPU_CUDA, 1, &other));
    unsetenv("STANDIN_CARDS");
    assert_int_equal(simgpu_card(other), 1);
    SUCCEEDS(simgpu_allocate(other, SIMGPU_F64, 4, &foreign));
    REFUSED("on card 1, but this context has card 0",
            simgpu_fft(context, SIMGPU_FORWARD, 1, (int64_t[]){2}, 1, own, foreign));
    simgpu_close(other);
}

SUBJECT(contexts, CASE(opening_checks_its_arguments), CASE(null_is_refused),
        CASE(memory_is_lent_and_taken_back), CASE(a_call_tells_its_backend_and_seconds),
        CASE(an_array_on_another_card_is_refused))

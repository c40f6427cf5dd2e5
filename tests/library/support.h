/* What the tests of the library share. They see only its public header. */
#pragma once
#include <math.h>
#include <setjmp.h>
#include <simgpu/simgpu.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
/* Each case gets a fresh context, and runs once on host arrays and once on the device's. */
#define CASE(name) cmocka_unit_test_setup_teardown(name, begin_case, end_case)
#define SUBJECT(name, ...)                                      \
    int name(void) {                                            \
        const struct CMUnitTest cases[] = {__VA_ARGS__};        \
        return cmocka_run_group_tests_name(#name, cases, 0, 0); \
    }
int contexts(void), fall_back(void), gravity(void), jobs(void), kernels(void), live(void), matrices(void),
    on_card(void), paths(void), projection(void), radial(void), transforms(void);
int begin_case(void **state), end_case(void **state);

extern const char *backend; /* cpu, standin or cuda */
extern int rank, ranks;
extern bool on_device;
extern simgpu *context;

static inline bool backend_is(const char *name) {
    return !strcmp(backend, name);
}
/* Replaces the context, which frees the arrays placed so far. */
void reopen(simgpu_backend_choice choice, int card);

/* A call must print nothing, give this status, and have these words in its message. */
#define EXPECT(wanted, words, call) expect((begin_listening(), call), wanted, words, __FILE__, __LINE__)
#define SUCCEEDS(call) EXPECT(SIMGPU_OK, "", call)
#define REFUSED(words, call) EXPECT(SIMGPU_BAD_INPUT, words, call)
void begin_listening(void);
void expect(simgpu_status status, simgpu_status wanted, const char *words, const char *file, int line);

/* All of these last until the case ends. */
double *zeros(int64_t count);
/* In [-1, 1), and the same on every rank. */
double *noise(int64_t count, uint64_t seed);
/* An array on the host or the device, as `on_device` says. Without values it is full of NaN. */
simgpu_array place(simgpu_type type, const double *values, int64_t count);
static inline simgpu_array blank(int64_t count) {
    return place(SIMGPU_F64, NULL, count);
}
/* It also checks that nothing was written just past the array's end. */
double *fetch(simgpu_array array);

/* To within a share of the largest value wanted. */
#define MATCHES(array, wanted, tolerance) matches(array, wanted, tolerance, __FILE__, __LINE__)
void matches(simgpu_array array, const double *wanted, double tolerance, const char *file, int line);

static inline double rounding(simgpu_type type) {
    return type == SIMGPU_F32 ? 2e-5 : 1e-12;
}

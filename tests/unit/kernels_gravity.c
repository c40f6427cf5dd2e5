/* Gravity's kernels against a plain sum in long double. */
#include "kernels.h"
#include "math/philox.h"
#include "workloads/nbody/system.h"

typedef struct {
    int64_t count;
    struct {
        Precision precision;
        double G, softening;
    } law;
    double tracer_share;
    double length, mass; /* units */
    double *x, *m;
} Case;

static void fill_case(Team *team, Case *c) {
    Draws draws = {.seed = (uint64_t)c->count};
    REQUIRE_OK(POOL_ALLOCATE(&team->pool, c->x, 3 * c->count));
    REQUIRE_OK(POOL_ALLOCATE(&team->pool, c->m, c->count));
    for (int64_t i = 0; i < c->count; ++i) {
        /* On a grid that f32 holds exactly, so that both precisions see the same problem. */
        for (int axis = 0; axis < 3; ++axis)
            c->x[3 * i + axis] = c->length * round(draw_normal(&draws) * 0x1p19) * 0x1p-19;
        c->m[i] = c->mass * exp(2 * draw_normal(&draws));
        if (draw_uniform(&draws) < c->tracer_share) c->m[i] = 0;
    }
}

static BodySystem create(Team *team, const Case *c) {
    BodySystem system = {.team = team, .set = {.fields = nbody_arrays, .field_count = NBODY_ARRAYS}};
    REQUIRE_OK(POOL_ALLOCATE(&team->pool, system.config, 1));
    *system.config =
        (NbodyConfig){.precision = c->law.precision, .G = c->law.G, .softening = c->law.softening};
    REQUIRE_OK(fields_allocate(&system.set, team, c->count));
    REQUIRE_OK(fields_put(&system.set, POSITION, system.set.rows, c->x));
    REQUIRE_OK(fields_put(&system.set, MASS, system.set.rows, c->m));
    system.columns = system_columns(&system.set);
    REQUIRE_OK(system_weigh(&system));
    REQUIRE_OK(system_choose_forces(&system));
    REQUIRE_OK(forces_allocate(&system));
    REQUIRE_OK(forces_load(&system));
    return system;
}

static double *evaluate(BodySystem *system, bool with_potential) {
    REQUIRE_OK(forces_evaluate(system, GIVES_ACCELERATION | (with_potential ? GIVES_POTENTIAL : 0)));
    return downloaded(system->team, system->columns.acceleration, 3 * system->columns.count * sizeof(double));
}

/* Errors are measured against the sum of the terms' sizes, which is what rounding can promise. */
static void check_body(const Case *c, int64_t i, const double *a, double potential) {
    long double force[3] = {0}, depth = 0, size = 0;
    for (int64_t j = 0; j < c->count; ++j) {
        if (j == i || c->m[j] == 0) continue;
        long double d[3], r2 = (long double)c->law.softening * c->law.softening;
        for (int axis = 0; axis < 3; ++axis) {
            d[axis] = (long double)c->x[3 * j + axis] - c->x[3 * i + axis];
            r2 += d[axis] * d[axis];
        }
        long double term = c->law.G * (c->m[j] / sqrtl(r2));
        for (int axis = 0; axis < 3; ++axis) force[axis] += term * d[axis] / r2;
        depth += term;
        size += term / sqrtl(r2);
    }
    long double tolerance = c->law.precision == F32 ? 3e-6L : 1e-14L;
    for (int axis = 0; axis < 3; ++axis)
        REQUIRE(fabsl(a[axis] - force[axis]) <= tolerance * size, "n %ld, body %ld: a %.17g, not %.17Lg",
                c->count, i, a[axis], force[axis]);
    REQUIRE(fabsl(potential + depth) <= tolerance * depth, "n %ld, body %ld: potential %.17g, not %.17Lg",
            c->count, i, potential, -depth);
}

static void check_filled(Team *team, const Case *c) {
    BodySystem system = create(team, c);
    const double *without = evaluate(&system, false), *a = evaluate(&system, true);
    const double *potential = downloaded(team, system.columns.potential, c->count * sizeof(double));
    assert_memory_equal(without, a, 3 * c->count * sizeof(double));
    for (int64_t i = c->count - 1; i >= 0; i -= 1 + c->count * c->count / 1000000)
        check_body(c, i, a + 3 * i, potential[i]);
    Fault fault;
    REQUIRE_OK(forces_take_fault(&system, &fault));
    assert_false(fault.found);
}

static void check_case(Team *team, Case c) {
    fill_case(team, &c);
    for (c.law.precision = F64; c.law.precision <= F32; ++c.law.precision) check_filled(team, &c);
}

static TEST(any_count_with_and_without_softening) {
    const int64_t counts[] = {1, 2, 3, 15, 16, 17, 31, 32, 33, 63, 65, 255, 256, 257, 513, 1000, 2049, 4097};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; ++k)
        for (int soft = 0; soft < 2; ++soft)
            check_case(*state, (Case){counts[k], {.G = 1, .softening = 0.05 * soft}, 0, 1, 1});
}

/* Each size of tile and of a warp's part. The larger ones would take a CPU too long. */
static TEST(every_tiling) {
    Team *team = *state;
    const int64_t counts[] = {8300, 16411, 33001, 131101};
    for (int k = 0; k < (team->device->backend->link ? 4 : 2); ++k)
        check_case(team, (Case){counts[k], {.G = 1}, 0, 1, 1});
}

/* A GPU has a loop for parts whose masses are alike. Types end within parts, and one body is odd. */
static TEST(every_tiling_with_masses_by_type) {
    Team *team = *state;
    Case c = {team->device->backend->link ? 140003 : 3001, {.G = 1}, 0, 1, 1};
    fill_case(team, &c);
    for (int64_t i = 0; i < c.count; ++i)
        c.m[i] = i == c.count / 2 ? 900 : i < c.count / 7 ? 0.3 : i < c.count / 3 ? 5 : 1.7;
    for (c.law.precision = F64; c.law.precision <= F32; ++c.law.precision) check_filled(team, &c);
}

static TEST(tracers_feel_forces_but_exert_none) {
    check_case(*state, (Case){700, {.G = 1}, 0.5, 1, 1});
    check_case(*state, (Case){90, {.G = 1, .softening = 0.1}, 0.9, 1, 1});
    check_case(*state, (Case){70000, {.G = 1}, 0.995, 1, 1});
    check_case(*state, (Case){40, {.G = 1}, 1, 1, 1});
}

static TEST(units_do_not_matter) {
    check_case(*state, (Case){300, {.G = 6.674e-11}, 0.1, 0x1p70, 1e42});
    check_case(*state, (Case){300, {.G = 1e5, .softening = 0x1p-205}, 0.1, 0x1p-200, 1e-150});
    check_case(*state, (Case){300, {.G = 1, .softening = 1e3}, 0.1, 1, 1});
}

static TEST(a_far_body_spoils_nothing) {
    for (int tracer = 0; tracer < 2; ++tracer) {
        Case c = {600, {.G = 1}, 0, 1, 1};
        fill_case(*state, &c);
        c.x[0] = 0x1p30;
        c.m[0] *= 1 - tracer;
        for (c.law.precision = F64; c.law.precision <= F32; ++c.law.precision) check_filled(*state, &c);
    }
}

static TEST(a_star_feels_a_speck_and_a_tracer_feels_a_lone_star) {
    double x[] = {3e11, 1, 2, 1e11, -5e10, 7};
    check_filled(*state, &(Case){2, {F64, 6.674e-11}, .x = x, .m = (double[]){2e30, 1e-3}});
    check_filled(*state, &(Case){2, {F64, 6.674e-11}, .x = x, .m = (double[]){2e30, 0}});
    check_filled(*state, &(Case){2, {F32, 6.674e-11}, .x = x, .m = (double[]){0, 2e30}});
}

static TEST(bodies_at_one_place_are_a_fault) {
    for (int trial = 0; trial < 8; ++trial) {
        Case c = {900, {trial % 2 ? F32 : F64, 1}, 0, 1, 1};
        fill_case(*state, &c);
        int64_t first = 40, second = trial / 2 % 2 ? 41 : 899;
        memcpy(c.x + 3 * second, c.x + 3 * first, 3 * sizeof(double));
        if (trial >= 4) c.m[second] = 0;
        BodySystem system = create(*state, &c);
        evaluate(&system, false);
        Fault fault;
        REQUIRE_OK(forces_take_fault(&system, &fault));
        assert_true(fault.found);
        assert_int_equal(fault.row, trial >= 4 ? second : first);
    }
}

int run_gravity_tests(void) {
    const struct CMUnitTest tests[] = {
        KERNEL_TEST(any_count_with_and_without_softening),
        KERNEL_TEST(every_tiling),
        KERNEL_TEST(every_tiling_with_masses_by_type),
        KERNEL_TEST(tracers_feel_forces_but_exert_none),
        KERNEL_TEST(units_do_not_matter),
        KERNEL_TEST(a_far_body_spoils_nothing),
        KERNEL_TEST(a_star_feels_a_speck_and_a_tracer_feels_a_lone_star),
        KERNEL_TEST(bodies_at_one_place_are_a_fault),
    };
    return cmocka_run_group_tests_name("gravity", tests, NULL, NULL);
}

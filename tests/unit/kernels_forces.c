/* Forces add, and every integrator takes one that it has never heard of: a spring to the origin, on the host.
 */
#include "kernels.h"
#include "math/hermite.h"
#include "workloads/nbody/system.h"

static Status nothing(void *self, BodySystem *system) {
    (void)self, (void)system;
    return OK;
}

static Status add_to_active(const BodySystem *system) {
    Team *team = system->team;
    HermiteStep step = *system->block;
    size_t bytes = 3 * step.bodies.count * sizeof(double);
    step.bodies.position = downloaded(team, step.bodies.position, bytes);
    step.bodies.velocity = downloaded(team, step.bodies.velocity, bytes);
    step.bodies.acceleration = downloaded(team, step.bodies.acceleration, bytes);
    step.jerk = downloaded(team, step.jerk, bytes);
    step.states = downloaded(team, step.states, step.bodies.count * sizeof *step.states);
    HermiteForce *forces = downloaded(team, step.forces, step.own.count * sizeof *forces);
    for (HermiteForce *force = forces; force < forces + step.own.count; ++force) {
        double x[3], v[3];
        hermite_predicted(&step, force->body, x, v);
        for (int c = 0; c < 3; ++c) {
            force->sums[SUM_ACCELERATION + c] -= x[c];
            force->sums[SUM_JERK + c] -= v[c];
        }
    }
    return TEAM_UPLOAD(team, step.forces, forces, step.own.count);
}

static Status add_spring(void *self, BodySystem *system, unsigned wanted, bool adds) {
    (void)self;
    if (wanted & GIVES_JERK) return add_to_active(system);
    int64_t count = 3 * system->columns.count;
    double *x = downloaded(system->team, system->columns.position, count * sizeof *x),
           *a = downloaded(system->team, system->columns.acceleration, count * sizeof *a);
    for (int64_t k = 0; k < count; ++k) a[k] = (adds ? a[k] : 0) - x[k];
    return TEAM_UPLOAD(system->team, system->columns.acceleration, a, count);
}

static const Force spring = {.gives = GIVES_ACCELERATION | GIVES_POTENTIAL | GIVES_JERK,
                             .allocate = nothing,
                             .load = nothing,
                             .add = add_spring};

/* Two unit masses at ±1, with G = 12: gravity gives 3 and the spring 1, so they circle at an angular speed
 * of 2. */
static void check_orbit(Team *team, int integrator, int method, bool spring_first) {
    NbodyConfig *config = NULL;
    REQUIRE_OK(POOL_ALLOCATE(&team->pool, config, 1));
    for (const Parameter *row = nbody_parameters; row->name; ++row) REQUIRE_OK(parameter_reset(row, config));
    config->G = 12;
    config->dt = 0.01;
    config->method = method;
    const Integrator *scheme = nbody_integrators[integrator];
    BodySystem system = {.config = config,
                         .masses = {.sources = 2, .least = 1, .most = 1},
                         .needs = scheme->needs,
                         .team = team,
                         .set = {.fields = nbody_arrays}};
    while (nbody_arrays[system.set.field_count].name) ++system.set.field_count;
    for (int k = NBODY_ARRAYS; k < system.set.field_count; ++k) /* as a job leaves out what is not a body's */
        system.set.absent |= (uint64_t)(nbody_arrays[k].columns < 1 || k == INPUT_POWER || k == SLOW_FORCE)
                             << k;
    REQUIRE_OK(system_choose_forces(&system));
    if (system.needs & (~system.gives | ~spring.gives)) return;
    system.gives &= spring.gives;
    system.forces[1] = system.forces[0];
    system.forces[!spring_first].kind = &spring;
    system.force_count = 2;
    REQUIRE_OK(fields_allocate(&system.set, team, 2));
    REQUIRE_OK(fields_load(&system.set, NULL));
    REQUIRE_OK(fields_put(&system.set, POSITION, system.set.rows, (double[]){1, 0, 0, -1, 0, 0}));
    REQUIRE_OK(fields_put(&system.set, VELOCITY, system.set.rows, (double[]){0, 2, 0, 0, -2, 0}));
    REQUIRE_OK(fields_put(&system.set, MASS, system.set.rows, (double[]){1, 1}));
    system.columns = system_columns(&system.set);

    void *state = &config->integrators[integrator];
    REQUIRE_OK(scheme->allocate(state, &system));
    REQUIRE_OK(forces_allocate(&system));
    REQUIRE_OK(forces_load(&system));
    REQUIRE_OK(scheme->load(state, &system));
    for (int64_t count = 0; count <= 50; count += 50) {
        Fault fault;
        REQUIRE_OK(
            scheme->advance(state, &system, (Steps){.count = count, .dt = config->dt}, &fault, &(double){0}));
        assert_false(fault.found);
    }
    const double *x = downloaded(team, system.columns.position, 6 * sizeof *x);
    double miss = hypot(x[0] - cos(1), x[1] - sin(1));
    REQUIRE(miss < (system.needs & GIVES_JERK ? 1e-8 : 1e-4), "%s with method %d misses by %g", scheme->name,
            method, miss);
}

static TEST(a_spring_adds_to_each_method_under_each_integrator) {
    for (int integrator = 0; nbody_integrators[integrator]; ++integrator)
        for (int trial = 0; trial < 4; ++trial) check_orbit(*state, integrator, trial / 2, trial % 2);
}

int run_force_tests(void) {
    const struct CMUnitTest tests[] = {KERNEL_TEST(a_spring_adds_to_each_method_under_each_integrator)};
    return cmocka_run_group_tests_name("forces", tests, NULL, NULL);
}

/* Live simulations, against answers in closed form. tests/jobs/test_live.py compares them with the program.
 */
#include "support.h"
#include <stdio.h>
#include <unistd.h>

static const char *const even[] = {"--balance=even", NULL};

static simgpu_simulation *create(const char *settings, const simgpu_input *inputs) {
    simgpu_simulation *made = NULL;
    SUCCEEDS(
        simgpu_create(context, &(simgpu_job){.settings = settings, .inputs = inputs, .words = even}, &made));
    return made;
}

static double *read_all(simgpu_simulation *simulation, const char *name) {
    simgpu_layout layout;
    SUCCEEDS(simgpu_describe(simulation, name, &layout));
    simgpu_array array = blank(layout.count);
    SUCCEEDS(simgpu_read(simulation, name, 0, array));
    return fetch(array);
}

static double read_last(simgpu_simulation *simulation, const char *name) {
    simgpu_layout layout;
    SUCCEEDS(simgpu_describe(simulation, name, &layout));
    return read_all(simulation, name)[layout.count - 1];
}

#define NEAR(value, wanted, tolerance) assert_true(fabs((value) - (wanted)) <= (tolerance))

/* Unit masses that go round each other once in 2π, as G is 4. */
static simgpu_simulation *binary(const char *more) {
    char settings[128];
    snprintf(settings, sizeof settings, "workload=nbody G=4 mass=1 %s", more);
    return create(settings, (simgpu_input[]){{.name = "position",
                                              .values = place(SIMGPU_F64, (double[]){1, 0, 0, -1, 0, 0}, 6)},
                                             {.name = "velocity",
                                              .values = place(SIMGPU_F32, (double[]){0, 1, 0, 0, -1, 0}, 6),
                                              .axes = 2,
                                              .shape = {2, 3}},
                                             {0}});
}

static const char *const ways[] = {"dt=0.01 integrator=leapfrog", "dt=0.01", "dt=0.01 method=tree"};

TEST(an_orbit_is_followed_to_steps_and_to_times_between_them) {
    for (int way = 0; way < 3; ++way) {
        simgpu_simulation *orbit = binary(ways[way]);
        const char *name = NULL;
        SUCCEEDS(simgpu_read_text(orbit, "integrator", &name));
        assert_string_equal(name, way == 1 ? "ias15" : "leapfrog");
        SUCCEEDS(simgpu_advance(orbit, 7));
        SUCCEEDS(simgpu_advance_to_time(orbit, 0.333));
        assert_true(simgpu_time(orbit) == 0.333 && simgpu_step(orbit) == 34);
        SUCCEEDS(simgpu_advance_to_step(orbit, 44));
        NEAR(simgpu_time(orbit), 0.433, 1e-15);
        const double *x = read_all(orbit, "position");
        NEAR(x[0], cos(0.433), 1e-5);
        NEAR(x[4], -sin(0.433), 1e-5);
        assert_memory_equal(read_all(orbit, "series/step"), ((double[]){0, 10, 20, 30, 40, 44}),
                            6 * sizeof(double));
        REFUSED("forward", simgpu_advance_to_step(orbit, 43));
        REFUSED("before", simgpu_advance_to_time(orbit, 0.1));
        SUCCEEDS(simgpu_advance(orbit, 1));
        NEAR(simgpu_time(orbit), 0.443, 1e-15);
        simgpu_destroy(orbit);
    }
}

TEST(writing_renews_forces_and_the_first_energy) {
    for (int way = 0; way < 3; ++way) {
        simgpu_simulation *orbit = binary(ways[way]);
        SUCCEEDS(simgpu_advance(orbit, 5));
        /* For a moment they are at one place, which does no harm. */
        SUCCEEDS(simgpu_write(orbit, "position", 0, place(SIMGPU_F64, zeros(6), 6)));
        REFUSED("same place", simgpu_advance(orbit, 1));
        SUCCEEDS(simgpu_write(orbit, "position", 1,
                              rank ? simgpu_none() : place(SIMGPU_F32, (double[]){4, 0, 0}, 3)));
        SUCCEEDS(simgpu_write(orbit, "velocity", 0, simgpu_i64((int64_t[]){0, 0, 0, 0, 2, 0}, 6)));
        SUCCEEDS(simgpu_write(orbit, "mass", 0, simgpu_f64((double[]){3}, 1)));
        const double *a = read_all(orbit, "acceleration");
        NEAR(a[0], 0.25, 1e-14);
        NEAR(a[3], -0.75, 1e-14);
        NEAR(read_last(orbit, "series/energy"), 2 - 3, 1e-14);
        SUCCEEDS(simgpu_advance(orbit, 20));
        assert_true(read_last(orbit, "run/energy_error") < 1e-5);
        SUCCEEDS(simgpu_write(orbit, "mass", 1, simgpu_f64(zeros(1), 1)));
        assert_true(read_all(orbit, "acceleration")[0] == 0);
        simgpu_destroy(orbit);
    }
}

TEST(bad_requests_change_nothing) {
    simgpu_simulation *orbit = binary(""), *none = orbit;
    REFUSED("dt is needed", simgpu_advance(orbit, 1));
    REFUSED("did you mean position", simgpu_read(orbit, "positon", 0, blank(6)));
    REFUSED("whole rows of 3", simgpu_read(orbit, "position", 0, blank(4)));
    REFUSED("has 2 rows", simgpu_read(orbit, "position", 1, blank(6)));
    REFUSED("text", simgpu_read(orbit, "method", 0, blank(1)));
    REFUSED("cannot be written", simgpu_write(orbit, "acceleration", 0, blank(6)));
    REFUSED("NaN in row 1", simgpu_write(orbit, "velocity", 1, blank(3)));
    REFUSED("-1 in row 1", simgpu_write(orbit, "mass", 0, simgpu_f64((double[]){5, -1}, 2)));
    if (ranks > 1)
        REFUSED("both write row 0", simgpu_write(orbit, "mass", 0, simgpu_f64((double[]){rank}, 1)));
    if (ranks > 1) REFUSED("same step", simgpu_advance(orbit, rank));
    assert_memory_equal(read_all(orbit, "mass"), ((double[]){1, 1}), 2 * sizeof(double));
    assert_true(read_all(orbit, "acceleration")[0] == -1);
    simgpu_destroy(orbit);

    simgpu_input field[] = {{.name = "field", .values = simgpu_f64(noise(6, rank), 6)}, {0}};
    if (ranks > 1)
        REFUSED("each input whole",
                simgpu_create(context, &(simgpu_job){.settings = "workload=fft", .inputs = field}, &none));
    field[0] = (simgpu_input){.name = "field", .values = simgpu_f64(zeros(6), 6), .axes = 2, .shape = {2, 2}};
    REFUSED("shape [2,2]",
            simgpu_create(context, &(simgpu_job){.settings = "workload=fft", .inputs = field}, &none));
    REFUSED("no workload", simgpu_create(context, &(simgpu_job){0}, &none));
    REFUSED("simgpu_run",
            simgpu_create(context, &(simgpu_job){.words = (const char *[]){"-o", "out", NULL}}, &none));
    assert_null(none);
    REFUSED("NULL", simgpu_finish(NULL));
}

TEST(a_ruined_run_can_be_read_and_a_failed_one_cannot) {
    simgpu_simulation *rough =
        create("workload=nbody generate=sphere count=50 integrator=leapfrog dt=0.05", NULL);
    EXPECT(SIMGPU_FAILED, "energy_tolerance", simgpu_advance(rough, 1000));
    assert_true(simgpu_step(rough) < 1000 && read_last(rough, "run/energy_error") > 1e-2);
    simgpu_destroy(rough);
    simgpu_simulation *crash =
        create("workload=nbody G=0 mass=1 integrator=leapfrog dt=0.5",
               (simgpu_input[]){{.name = "position", .values = simgpu_f64((double[]){0, 0, 0, 1, 0, 0}, 6)},
                                {.name = "velocity", .values = simgpu_f64((double[]){1, 0, 0, 0, 0, 0}, 6)},
                                {0}});
    EXPECT(SIMGPU_FAILED, "same place", simgpu_advance(crash, 2));
    EXPECT(SIMGPU_FAILED, "earlier call", simgpu_read(crash, "position", 0, blank(6)));
    simgpu_destroy(crash);
}

/* Agents lie on any rank in any order, but their rows are in order of id. */
TEST(agents_are_read_and_written_by_id_and_their_totals_follow) {
    enum { COUNT = 300 };
    simgpu_simulation *town = create("workload=agents model=sir count=300 box=12 precision=f32", NULL);
    SUCCEEDS(simgpu_advance(town, 3));
    int64_t ids[COUNT], health[COUNT] = {0};
    SUCCEEDS(simgpu_read(town, "id", 0, simgpu_i64(ids, COUNT)));
    for (int k = 0; k < COUNT; ++k) assert_int_equal(ids[k], k);
    const double *before = read_all(town, "position");
    for (int k = 10; k < 17; ++k) health[k] = 1;
    simgpu_layout layout;
    SUCCEEDS(simgpu_describe(town, "state", &layout));
    SUCCEEDS(simgpu_write(town, "state", layout.own_first,
                          simgpu_i64(health + layout.own_first, layout.own_rows)));
    SUCCEEDS(simgpu_write(town, "position", 299, simgpu_f64((double[]){13, 2}, 2)));
    assert_true(read_last(town, "series/ill") == 7 && read_last(town, "series/susceptible") == COUNT - 7);
    const double *after = read_all(town, "position"), *states = read_all(town, "state");
    assert_memory_equal(after, before, sizeof *after * 2 * 299);
    assert_true(after[598] == 1 && after[599] == 2);
    for (int k = 0; k < COUNT; ++k) assert_true(states[k] == (double)health[k]);
    REFUSED("cannot be written", simgpu_write(town, "id", 0, simgpu_i64(ids, COUNT)));
    SUCCEEDS(simgpu_advance_to_time(town, 5));
    assert_int_equal(simgpu_step(town), 5);
    int found = 0;
    for (int k = 0; simgpu_field_at(simgpu_workload_of(town), k).name; ++k)
        found += !strcmp(simgpu_field_at(simgpu_workload_of(town), k).name, "state");
    assert_int_equal(found, 1);
    simgpu_destroy(town);
}

TEST(a_transform_gives_its_result_in_memory) {
    enum { SIDE = 12, COUNT = SIDE * SIDE };
    double *wave = zeros(COUNT), *wanted = zeros(2 * COUNT);
    for (int k = 0; k < COUNT; ++k) wave[k] = sin(2 * M_PI * (k % SIDE) / SIDE);
    wanted[3] = -(wanted[2 * SIDE - 1] = COUNT / 2.0);
    simgpu_simulation *fft = create(
        "workload=fft",
        (simgpu_input[]){
            {.name = "field", .values = place(SIMGPU_F64, wave, COUNT), .axes = 2, .shape = {SIDE, SIDE}},
            {0}});
    simgpu_array modes = blank(2 * COUNT), row = place(SIMGPU_F32, NULL, 2 * SIDE);
    REFUSED("once it has finished", simgpu_read(fft, "transform", 0, modes));
    REFUSED("takes no steps", simgpu_advance(fft, 1));
    SUCCEEDS(simgpu_finish(fft));
    SUCCEEDS(simgpu_read(fft, "transform", 0, modes));
    MATCHES(modes, wanted, 1e-14);
    SUCCEEDS(simgpu_read(fft, "transform", 0, rank == ranks - 1 ? row : simgpu_none()));
    if (rank == ranks - 1) MATCHES(row, wanted, 1e-7);
    const char *names = NULL;
    SUCCEEDS(simgpu_list_names(fft, &names));
    assert_true(strstr(names, "\ntransform\n") && strstr(names, "\nrun/memory_peak\n") &&
                strstr(names, "\noperation\n"));
    simgpu_destroy(fft);
}

typedef struct {
    int64_t done, total;
    int cancels, warnings;
} Heard;

static void note_progress(void *data, int64_t done, int64_t total) {
    Heard *heard = data;
    heard->done = done;
    heard->total = total;
}

static int cancel(void *data) {
    return rank == ranks - 1 && ((Heard *)data)->cancels-- > 0;
}

static void note_warning(void *data, const char *text) {
    ((Heard *)data)->warnings += strstr(text, "is ignored") != NULL;
}

TEST(callbacks_hear_of_progress_and_warnings_and_can_cancel) {
    Heard heard = {.cancels = 1};
    SUCCEEDS(simgpu_set_callbacks(
        context, &(simgpu_callbacks){
                     .progress = note_progress, .cancel = cancel, .warning = note_warning, .data = &heard}));
    simgpu_simulation *broken = binary("dt=0.01 steps=25 theta=0.3"), *unbroken = binary("dt=0.01 steps=25");
    assert_int_equal(heard.warnings, 1);
    EXPECT(SIMGPU_STOPPED, "cancelled", simgpu_finish(broken));
    assert_true(heard.done == simgpu_step(broken) && heard.done < 25 && heard.total == 25);
    assert_true(read_last(broken, "series/step") == (double)heard.done);
    SUCCEEDS(simgpu_finish(broken));
    assert_int_equal(heard.done, 25);
    SUCCEEDS(simgpu_finish(unbroken));
    assert_memory_equal(read_all(broken, "position"), read_all(unbroken, "position"), 6 * sizeof(double));
    assert_memory_equal(read_all(broken, "series/energy"), read_all(unbroken, "series/energy"),
                        4 * sizeof(double));
    simgpu_destroy(broken);
    simgpu_destroy(unbroken);

    simgpu_simulation *image = NULL;
    simgpu_input points[] = {{.name = "points", .values = place(SIMGPU_F64, noise(9000, 1), 9000)}, {0}};
    SUCCEEDS(
        simgpu_create(context,
                      &(simgpu_job){.settings = "workload=project width=8 height=8",
                                    .inputs = points,
                                    .words = (const char *[]){"--balance=even", "--max-memory=16K", NULL}},
                      &image));
    heard.cancels = 1;
    EXPECT(SIMGPU_STOPPED, "cancelled", simgpu_finish(image));
    SUCCEEDS(simgpu_finish(image));
    double weight = 0, *pixels = read_all(image, "image");
    for (int k = 0; k < 64; ++k) weight += pixels[k];
    NEAR(weight, 3000, 1e-6);
    simgpu_destroy(image);
    SUCCEEDS(simgpu_paths(context, "hurst=0.7 steps=2 theta=3", simgpu_none(), 0, 0, simgpu_none()));
    assert_int_equal(heard.warnings, 2);
}

TEST(a_saved_simulation_goes_on) {
    char path[64] = "/tmp/simgpu-live-XXXXXX";
    if (!rank) close(mkstemp(path));
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    simgpu_simulation *first = binary("dt=0.01"), *second = NULL;
    SUCCEEDS(simgpu_advance_to_time(first, 0.125));
    REFUSED("there already", simgpu_save(first, path, 0));
    SUCCEEDS(simgpu_save(first, path, 1));
    SUCCEEDS(simgpu_create(context, &(simgpu_job){.file = path}, &second));
    SUCCEEDS(simgpu_advance(first, 9));
    SUCCEEDS(simgpu_advance(second, 9));
    SUCCEEDS(simgpu_save(second, path, 1));
    assert_true(simgpu_time(first) == simgpu_time(second));
    assert_memory_equal(read_all(first, "velocity"), read_all(second, "velocity"), 6 * sizeof(double));
    simgpu_destroy(first);
    simgpu_destroy(second);
    if (!rank) unlink(path);
}

TEST(workloads_parameters_and_fields_are_listed) {
    int count = 0, found = 0;
    while (simgpu_workload_at(count)) ++count;
    assert_int_equal(count, 6);
    const simgpu_workload *nbody = simgpu_workload_at(0);
    assert_true(!strcmp(simgpu_workload_about(nbody).name, "nbody") &&
                simgpu_workload_about(nbody).takes_steps);
    simgpu_parameter_info row;
    for (int k = 0; (row = simgpu_parameter_at(nbody, k)).name; ++k)
        found += (!strcmp(row.name, "method") && !strcmp(row.choices, "direct|tree")) +
                 (!strcmp(row.name, "theta") && !strcmp(row.fallback, "0.55")) + (row.name[0] == '_');
    assert_int_equal(found, 2);
    simgpu_field_info field = simgpu_field_at(nbody, 1);
    assert_true(!strcmp(field.name, "velocity") && !strcmp(field.unit, "length/time") &&
                !strcmp(field.role, "state") && field.width == 3);
}

SUBJECT(live, CASE(an_orbit_is_followed_to_steps_and_to_times_between_them),
        CASE(writing_renews_forces_and_the_first_energy), CASE(bad_requests_change_nothing),
        CASE(a_ruined_run_can_be_read_and_a_failed_one_cannot),
        CASE(agents_are_read_and_written_by_id_and_their_totals_follow),
        CASE(a_transform_gives_its_result_in_memory),
        CASE(callbacks_hear_of_progress_and_warnings_and_can_cancel), CASE(a_saved_simulation_goes_on),
        CASE(workloads_parameters_and_fields_are_listed))

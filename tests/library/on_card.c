/* Live jobs whose arrays are on the card, against the same jobs on host arrays. On one rank, the stand-in
 * fails if as much as one column moves to the host. */
#include "support.h"
#include <stdio.h>

enum { INPUT_LIMIT = 4 };
#define ROWS (ranks == 1 ? INT64_C(1) << 17 : INT64_C(1) << 11)

typedef struct {
    const char *name;
    simgpu_type type;
    int columns; /* 0 for a square */
    bool whole;  /* it holds 0 and 1, and not reals up to 9 */
} Given;

typedef struct {
    const char *settings;
    Given inputs[INPUT_LIMIT], written;
    const char *read[3];
} Trial;

static simgpu_array put(const Given *given, bool on_card, uint64_t seed, int64_t first, int64_t rows) {
    int64_t width = given->columns ? given->columns : 1, count = rows * width;
    const double *values = noise(ROWS * width, seed) + first * width;
    simgpu_array host = {zeros(count), count, given->type}, card;
    for (int64_t k = 0; k < count; ++k) {
        double value = given->whole ? values[k] > 0.9 : 4.5 * (values[k] + 1);
        if (given->type == SIMGPU_I64) ((int64_t *)host.data)[k] = (int64_t)value;
        if (given->type == SIMGPU_F32) ((float *)host.data)[k] = (float)value;
        if (given->type == SIMGPU_F64) ((double *)host.data)[k] = value;
    }
    if (!on_card) return host;
    SUCCEEDS(simgpu_allocate(context, given->type, count, &card));
    SUCCEEDS(simgpu_copy(context, card, host));
    return card;
}

static void watch_traffic(bool watched) {
    if (watched && ranks == 1)
        setenv("STANDIN_DOWNLOAD", "200000", 1);
    else
        unsetenv("STANDIN_DOWNLOAD");
}

/* Ranks give their rows in parts that are not the job's own. Returns the bytes that are read. */
static void run(const Trial *trial, bool on_card, char **found, int64_t *sizes) {
    bool parts = strstr(trial->settings, "nbody");
    int64_t first = ROWS / 9 * rank * rank,
            rows = rank + 1 < ranks ? ROWS / 9 * (2 * (int64_t)rank + 1) : ROWS - first;
    simgpu_input inputs[INPUT_LIMIT + 1] = {0};
    for (int k = 0; k < INPUT_LIMIT && trial->inputs[k].name; ++k) {
        const Given *given = &trial->inputs[k];
        inputs[k] = (simgpu_input){
            .name = given->name,
            .values = put(given, on_card, k, parts ? first : 0, parts ? rows : ROWS),
            .axes = given->columns == 1 ? 1 : 2,
            .shape = {given->columns ? ROWS : 256, given->columns ? given->columns : ROWS / 256},
            .is_part = parts};
    }
    simgpu_array change = trial->written.name ? put(&trial->written, on_card, 9, first, rows) : simgpu_none();
    simgpu_simulation *job = NULL;
    const char *names = NULL;
    watch_traffic(on_card);
    SUCCEEDS(simgpu_create(context,
                           &(simgpu_job){.settings = trial->settings,
                                         .inputs = inputs,
                                         .words = (const char *[]){"--balance=even", NULL},
                                         .results_on_card = on_card},
                           &job));
    SUCCEEDS(simgpu_finish(job));
    if (trial->written.name) SUCCEEDS(simgpu_write(job, trial->written.name, first, change));
    SUCCEEDS(simgpu_list_names(job, &names));
    for (int k = 0; k < 3 && trial->read[k]; ++k) {
        simgpu_layout layout;
        SUCCEEDS(simgpu_describe(job, trial->read[k], &layout));
        simgpu_array host = {found[k] = (char *)zeros(layout.count), layout.count, layout.type}, array = host;
        if (on_card) SUCCEEDS(simgpu_allocate(context, layout.type, layout.count, &array));
        watch_traffic(on_card);
        SUCCEEDS(simgpu_read(job, trial->read[k], 0, array));
        watch_traffic(false);
        if (on_card) SUCCEEDS(simgpu_copy(context, host, array));
        sizes[k] = layout.count * (layout.type == SIMGPU_F32 ? 4 : 8);
    }
    simgpu_destroy(job);
}

static void compare(const Trial *trial) {
    char *found[2][3] = {0};
    int64_t sizes[3] = {0};
    for (int on_card = 0; on_card < 2; ++on_card) run(trial, on_card, found[on_card], sizes);
    assert_true(sizes[0] >= 4 * ROWS);
    for (int k = 0; k < 3; ++k)
        if (sizes[k] && memcmp(found[0][k], found[1][k], sizes[k]) != 0)
            fail_msg("%s: %s differs", trial->settings, trial->read[k]);
}

TEST(transforms_projections_and_paths) {
    compare(&(Trial){"workload=fft", {{"field", SIMGPU_F32}}, .read = {"transform"}});
    compare(&(Trial){"workload=fft operation=inverse axes=0 precision=f32",
                     {{"field", SIMGPU_F64}},
                     .read = {"transform"}});
    compare(&(Trial){"workload=project precision=f32 width=20 height=20",
                     {{"points", SIMGPU_F64, 3}, {"weight", SIMGPU_I64, 1, true}},
                     .read = {"screen", "image"}});
    compare(&(Trial){"workload=paths process=fbm hurst=0.3 steps=64 count=4096", .read = {"paths"}});
}

TEST(queries_and_their_variances) {
    compare(&(Trial){"workload=rbf generate=franke count=20 with_variance=true",
                     {{"queries", SIMGPU_F32, 2}},
                     .read = {"estimate", "variance"}});
}

TEST(agents_by_id) {
    compare(&(Trial){"workload=agents model=sir box=9 radius=0.001 precision=f32 steps=1",
                     {{"position", SIMGPU_F64, 2}, {"state", SIMGPU_I64, 1, true}},
                     {"position", SIMGPU_F32, 2},
                     {"position", "state", "id"}});
}

TEST(bodies_in_parts) {
    compare(&(Trial){"workload=nbody method=tree theta=1 softening=0.1",
                     {{"position", SIMGPU_F32, 3}, {"mass", SIMGPU_F32, 1, true}},
                     {"velocity", SIMGPU_I64, 3},
                     {"acceleration", "velocity", "type"}});
}

SUBJECT(on_card, CASE(transforms_projections_and_paths), CASE(queries_and_their_variances),
        CASE(agents_by_id), CASE(bodies_in_parts))

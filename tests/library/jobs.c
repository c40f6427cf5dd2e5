#include "support.h"
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static char scratch[PATH_MAX / 2], folder[PATH_MAX];

static int make_scratch(void **state) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/simgpu-library-XXXXXX", parent ? parent : "/tmp");
    if (!rank && !mkdtemp(scratch)) return -1;
    MPI_Bcast(scratch, sizeof scratch, MPI_CHAR, 0, MPI_COMM_WORLD);
    return begin_case(state);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

static int remove_scratch(void **state) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (!rank) nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return end_case(state);
}

static simgpu_status run_into(const char *name, const char *word) {
    snprintf(folder, sizeof folder, "%s/%s", scratch, name);
    const char *words[] = {"workload=paths", "hurst=0.7", "steps=16", "count=100",
                           "--balance=even", "-o",        folder,     word};
    return simgpu_run(context, word ? 8 : 7, words);
}

static void check_result(const char *used) {
    char result[2 * PATH_MAX];
    assert_string_equal(simgpu_folder(context), folder);
    assert_string_equal(simgpu_backend_used(context), used);
    snprintf(result, sizeof result, "%s/result.h5", folder);
    assert_int_equal(access(result, R_OK), 0);
}

TEST(jobs_run_one_after_another) {
    assert_string_equal(simgpu_folder(context), "");
    SUCCEEDS(run_into("first", NULL));
    check_result(backend);
    assert_true(simgpu_kernel_seconds(context) > 0);
    SUCCEEDS(run_into("second", "--verbose"));
    check_result(backend);
    SUCCEEDS(run_into("second", "--overwrite"));
    SUCCEEDS(run_into("third", "--backend=cpu"));
    check_result("cpu");
}

TEST(a_job_runs_after_failed_ones) {
    SUCCEEDS(run_into("first", NULL));
    REFUSED("--bogus", run_into("second", "--bogus"));
    assert_string_equal(simgpu_folder(context), "");
    REFUSED("--overwrite", run_into("first", NULL));
    REFUSED("seed", run_into("second", "seed=-1"));
    REFUSED("print", run_into("second", "--help"));
    REFUSED("absent.h5", simgpu_run(context, 1, (const char *[]){"absent.h5"}));
    REFUSED("", simgpu_run(context, 0, NULL));
    SUCCEEDS(run_into("second", NULL));
    check_result(backend);
}

TEST(a_stop_file_stops_one_call_only) {
    char stop[2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%s/stopped", scratch);
    snprintf(stop, sizeof stop, "%s/STOP", folder);
    if (!rank) assert_true(mkdir(folder, 0700) == 0 && close(creat(stop, 0600)) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    const char *words[] = {"workload=nbody", "generate=plummer", "count=9", "dt=0.01",
                           "steps=3",        "--resume",         "-o",      folder};
    EXPECT(SIMGPU_STOPPED, "STOP", simgpu_run(context, 8, words));
    SUCCEEDS(simgpu_run(context, 8, words));
    check_result(backend);
}

TEST(a_job_outlives_its_gpu_only_under_auto) {
    if (!backend_is("standin")) return;
    setenv("STANDIN_FAIL_AFTER", "1", 1);
    EXPECT(SIMGPU_FAILED, "told to fail", run_into("first", NULL));
    reopen(SIMGPU_AUTO, 0);
    SUCCEEDS(run_into("second", NULL));
    check_result("cpu");
}

#define JOB_CASE(name) cmocka_unit_test_setup_teardown(name, make_scratch, remove_scratch)
SUBJECT(jobs, JOB_CASE(jobs_run_one_after_another), JOB_CASE(a_job_runs_after_failed_ones),
        JOB_CASE(a_stop_file_stops_one_call_only), JOB_CASE(a_job_outlives_its_gpu_only_under_auto))

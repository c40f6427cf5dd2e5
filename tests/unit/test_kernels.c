/* Usage: test_kernels cpu LEVEL, or test_kernels module FOLDER. A third word names tests to leave out. */
#include "device/module.h"
#include "kernels.h"
#include <stdio.h>
#include <string.h>

static Device the_device;
static Comm alone;

int team_set_up(void **state) {
    static const double share = 1;
    static Team team;
    *state = &team;
    alone.verdict = OK;
    return (int)team_open(&team, &alone, &the_device, &share);
}

int team_tear_down(void **state) {
    team_close(*state);
    return 0;
}

void *uploaded(Team *team, const void *host, size_t bytes) {
    char *device = NULL;
    REQUIRE_OK(DEVICE_ALLOCATE(team->device, device, (int64_t)bytes));
    REQUIRE_OK(team_copy(team, device, host, bytes));
    return device;
}

void *downloaded(Team *team, const void *device, size_t bytes) {
    char *host = NULL;
    REQUIRE_OK(POOL_ALLOCATE(&team->pool, host, (int64_t)bytes));
    REQUIRE_OK(team_copy(team, host, device, bytes));
    return host;
}

static Status find_backend(const char *kind, const char *which, const Backend **backend) {
    if (strcmp(kind, "cpu") == 0) {
        CpuLevel level;
        setenv("SIMGPU_CPU_LEVEL", which, true);
        TRY(module_cpu_level(&level));
        *backend = level.backend;
        return OK;
    }
    setenv("SIMGPU_MODULE_PATH", which, true);
    TRY(module_load_gpu(backend));
    Card card;
    const char *why = "there is no card";
    return (*backend)->list_cards(&card, 1, &why) ? OK : FAIL(FAILED, "%s", why);
}

int main(int argc, char **argv) {
    const Backend *backend = NULL;
    if (argc < 3) return EXIT_FAILURE;
    if (argc > 3) cmocka_set_skip_filter(argv[3]);
    if (find_backend(argv[1], argv[2], &backend) != OK) {
        printf("Skipped: %s\n", status_message());
        return SKIPPED;
    }
    MPI_Init(&argc, &argv);
    comm_open(&alone, MPI_COMM_SELF);
    REQUIRE_OK(device_open(&the_device, backend, 0, 2, backend->name));
    int failures = run_gravity_tests() + run_force_tests() + run_project_tests() + run_fft_tests();
    device_close(&the_device);
    comm_close(&alone);
    MPI_Finalize();
    return failures != 0;
}

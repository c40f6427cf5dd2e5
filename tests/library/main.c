/* test_library cpu|standin|cuda, on any number of ranks. For the second, SIMGPU_MODULE_PATH names its folder.
 */
#include "support.h"
#include <stdio.h>

enum { SKIPPED = 77 };

static int run_subjects(void) {
    if (backend_is("cuda") &&
        simgpu_open(MPI_COMM_WORLD, SIMGPU_CUDA, SIMGPU_ANY_CARD, &context) == SIMGPU_BAD_INPUT) {
        printf("Skipped: %s\n", simgpu_message());
        return SKIPPED;
    }
    int failures = jobs() + (backend_is("standin") ? fall_back() : 0) + (backend_is("cpu") ? 0 : on_card());
    for (int pass = 0; pass < 2; ++pass) {
        on_device = pass;
        printf("With %s arrays\n", on_device ? "device" : "host");
        failures += contexts() + gravity() + projection() + transforms() + radial() + matrices() + paths() +
                    kernels() + live();
    }
    return failures > 0;
}

int main(int count, char **words) {
    backend = count == 2 ? words[1] : "";
    if (!backend_is("cpu") && !backend_is("standin") && !backend_is("cuda")) {
        fputs("usage: test_library cpu|standin|cuda\n", stderr);
        return 2;
    }
    int support = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &support);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* A rank that went on to the next case would leave the others waiting. */
    if (ranks > 1) setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (rank && !freopen("/dev/null", "w", stdout)) return 1;
    int status = run_subjects();
    MPI_Finalize();
    return status;
}

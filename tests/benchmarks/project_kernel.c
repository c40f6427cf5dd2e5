/* Times the projection kernel alone, which a job's rate cannot show, and a copy of as many bytes on the same
 * card. Usage: project_kernel N kernel|copy. Prints bytes read and written a second, for N f32 points. */
#include "base/clock.h"
#include "device/device.h"
#include "device/module.h"
#include "math/philox.h"
#include <stdio.h>
#include <stdlib.h>

static Status measure(Device *device, int64_t count, bool copy) {
    float *host = NULL, *points = NULL, *screen = NULL;
    TRY(POOL_ALLOCATE(&device->buffers, host, 3 * count));
    TRY(DEVICE_ALLOCATE(device, points, 3 * count));
    TRY(DEVICE_ALLOCATE(device, screen, 3 * count));
#pragma omp parallel for
    for (int64_t k = 0; k < 3 * count; ++k) host[k] = (float)draw_uniform(&(Draws){.item = (uint64_t)k});
    size_t bytes = 3 * count * sizeof *host;
    device_copy(device, points, host, bytes);
    ProjectPoints work = {{{{0.5, 0.5, 0.5}, 0.8, 0.6, 0.6, 0.8, 3, 1000, 400, 400}, F32, count, points},
                          screen};
    enum { RUNS = 20 };
    double best = INFINITY;
    for (int trial = 0; trial < 3; ++trial) {
        double start = clock_now();
        for (int run = 0; run < RUNS; ++run) {
            if (copy)
                device_copy(device, screen, points, bytes);
            else
                LAUNCH(device, project_points, &work);
        }
        while (!device_idle(device)) continue;
        best = fmin(best, (clock_now() - start) / RUNS);
    }
    printf("%g\n", 2 * (double)bytes / best);
    return device_status(device);
}

int main(int argc, char **argv) {
    const Backend *backend = NULL;
    Device device = {0};
    Status status =
        argc == 3 ? module_load_gpu(&backend) : FAIL(BAD_INPUT, "usage: project_kernel N kernel|copy");
    if (status == OK) status = device_open(&device, backend, 0, 1, "the GPU");
    if (status == OK) status = measure(&device, strtoll(argv[1], NULL, 10), same_name(argv[2], "copy"));
    device_close(&device);
    if (status != OK) fprintf(stderr, "%s\n", status_message());
    return (int)status;
}

/* live_job cpu|cuda|auto SAVED FILE STEPS WORD...: runs a job as a live simulation, and saves it. FILE is its
 * input, or -. Up to step STEPS it advances in ever longer pieces, and between them writes back the positions
 * that it has read. */
#include <simgpu/simgpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static simgpu_status touch(simgpu_simulation *simulation) {
    simgpu_layout layout;
    if (simgpu_describe(simulation, "position", &layout)) return SIMGPU_OK;
    int64_t count = layout.own_rows * layout.shape[1];
    simgpu_array rows = simgpu_f64(calloc(count + 1, sizeof(double)), count);
    simgpu_status status = simgpu_read(simulation, "position", layout.own_first, rows);
    if (!status) status = simgpu_write(simulation, "position", layout.own_first, rows);
    free(rows.data);
    return status;
}

int main(int count, char **words) {
    if (count < 5) return SIMGPU_BAD_INPUT;
    simgpu *context = NULL;
    simgpu_simulation *simulation = NULL;
    simgpu_job job = {.file = strcmp(words[3], "-") != 0 ? words[3] : NULL,
                      .words = (const char *const *)words + 5};
    simgpu_backend_choice backend = !strcmp(words[1], "cpu")    ? SIMGPU_CPU
                                    : !strcmp(words[1], "cuda") ? SIMGPU_CUDA
                                                                : SIMGPU_AUTO;
    simgpu_status status = simgpu_open(SIMGPU_WORLD, backend, SIMGPU_ANY_CARD, &context);
    if (!status) status = simgpu_create(context, &job, &simulation);
    for (int64_t piece = 0; !status && simgpu_step(simulation) + piece < strtol(words[4], NULL, 10);
         ++piece) {
        status = simgpu_advance(simulation, piece);
        if (!status) status = touch(simulation);
    }
    if (!status) status = simgpu_finish(simulation);
    if (!status) status = simgpu_save(simulation, words[2], 1);
    if (status) fprintf(stderr, "%s\n", simgpu_message());
    simgpu_destroy(simulation);
    simgpu_close(context);
    return (int)status;
}

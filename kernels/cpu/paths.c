/* The kernels of api/paths.h on a CPU. */
#include "math/paths.h"
#include "cpu/kernels.h"

PathNeeds AT_LEVEL(paths_needs)(Stream *stream, const PathModel *model) {
    return (PathNeeds){.fixed_bytes = 0,
                       .slot_bytes = path_ring(model) * path_slot_rows(model) * real_bytes(model->precision),
                       .slots = stream->threads};
}

void AT_LEVEL(paths_draw)(Stream *stream, const PathBatch *batch) {
    (batch->model.precision == F32 ? AT_LEVEL(paths_draw_f32) : AT_LEVEL(paths_draw_f64))(stream, batch);
}

void AT_LEVEL(paths_price)(Stream *stream, const PathBatch *batch) {
    int64_t tasks = price_task_count(batch);
#pragma omp parallel for num_threads(threads_for(stream, tasks, 4))
    for (int64_t task = 0; task < tasks; ++task) price_task(batch, task);
}

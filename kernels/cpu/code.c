/* The kernels of api/code.h on a CPU. */
#include "cpu/kernels.h"
#include "math/portable.h"

/* Chunks are small enough to share out evenly, and large enough that a call costs nothing. */
static int64_t chunk_size(const Stream *stream, int64_t items) {
    return stream->threads == 1 ? larger(items, 1) : larger(items / (16 * stream->threads), 512);
}

void AT_LEVEL(code_launch)(Stream *stream, const CodeLaunch *work) {
    void (*function)(const void *, int64_t, int64_t) = work->function;
    int64_t chunk = chunk_size(stream, work->items);
#pragma omp parallel for schedule(dynamic) num_threads(threads_for(stream, work->items, 512))
    for (int64_t first = 0; first < work->items; first += chunk)
        function(work->argument, first, smaller(first + chunk, work->items));
}

void AT_LEVEL(code_step_columns)(Stream *stream, const CodeColumns *work) {
    void (*function)(void **, size_t, int64_t) = work->function;
    int64_t chunk = chunk_size(stream, work->rows.count);
#pragma omp parallel for schedule(dynamic) num_threads(threads_for(stream, work->rows.count, 512))
    for (int64_t done = 0; done < work->rows.count; done += chunk) {
        void *columns[work->column_count];
        for (int64_t step = 0; step < work->steps; ++step) {
            for (int c = 0; c < work->column_count; ++c)
                columns[c] = (char *)work->columns[c] + done * work->real_bytes;
            function(columns, smaller(chunk, work->rows.count - done), work->rows.first + done);
        }
    }
}

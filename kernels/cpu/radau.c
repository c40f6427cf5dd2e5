/* The kernel of api/radau.h on a CPU. */
#include "cpu/kernels.h"
#include "math/radau_tracers.h"

void AT_LEVEL(radau_tracers)(Stream *stream, const RadauTracers *work) {
    int64_t evaluations = 0;
#pragma omp parallel for schedule(dynamic, 4) reduction(+ : evaluations) num_threads(threads_for(stream, work->count, 8))
    for (int64_t i = 0; i < work->count; ++i) evaluations += radau_follow(work, i);
    *work->evaluations += evaluations;
}

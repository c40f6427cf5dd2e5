/* The kernels of api/project.h on a CPU. */
#include "math/project.h"
#include "cpu/kernels.h"
#include <stdlib.h>

void AT_LEVEL(project_points)(Stream *stream, const ProjectPoints *work) {
    const View view = work->view;
    void *screen = work->screen;
#pragma omp parallel firstprivate(view, screen) num_threads(threads_for(stream, view.count, 4 * LIGHT_GRAIN))
    if (view.precision == F32) {
#pragma omp for
        for (int64_t i = 0; i < view.count; ++i)
            project_f32(&view.lens, (const float *)view.points + 3 * i, (float *)screen + 3 * i);
    } else {
#pragma omp for
        for (int64_t i = 0; i < view.count; ++i)
            project_f64(&view.lens, (const double *)view.points + 3 * i, (double *)screen + 3 * i);
    }
}

static void deposit_range(ProjectDeposit work, int64_t first, int64_t end, int64_t *words) {
    for (int64_t i = first; i < end; ++i) {
        Splat splat;
        if (!splat_of(&work, i, &splat)) continue;
        for (int corner = 0; corner < 4; ++corner) {
            int64_t pixel = 0;
            double share = 0;
            if (!splat_corner(&splat, &work.image, corner, &pixel, &share)) continue;
            for (int d = 0; d < work.image.digits; ++d)
                words[d * image_pixels(&work.image) + pixel] += share_digit(&share, &work.image);
        }
    }
}

/* Atomics would cost more than the arithmetic, so threads past the first fill images of their own. Each has
 * at least twice as many points as its image has words, which bounds the extra memory by a third of the
 * points'. */
void AT_LEVEL(project_deposit)(Stream *stream, const ProjectDeposit *work) {
    int64_t count = work->view.count, words = work->image.digits * image_pixels(&work->image);
    int threads = threads_for(stream, count, larger(2 * words, LIGHT_GRAIN));
    int64_t *extra = threads > 1 ? calloc((threads - 1) * words, sizeof *extra) : NULL;
    if (!extra) {
        deposit_range(*work, 0, count, work->image.words);
        return;
    }
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int t = 0; t < threads; ++t)
            deposit_range(*work, count * t / threads, count * (t + 1) / threads,
                          t ? extra + (t - 1) * words : work->image.words);
#pragma omp for
        for (int64_t k = 0; k < words; ++k)
            for (int t = 0; t < threads - 1; ++t) work->image.words[k] += extra[t * words + k];
    }
    free(extra);
}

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

static void deposit_one(const ProjectDeposit *work, int64_t i, int64_t *words) {
    Splat splat;
    if (!splat_of(work, i, &splat)) return;
    for (int corner = 0; corner < 4; ++corner) {
        int64_t pixel = 0;
        double share = 0;
        if (!splat_corner(&splat, &work->image, corner, &pixel, &share)) continue;
        for (int d = 0; d < work->image.digits; ++d)
            words[d * image_pixels(&work->image) + pixel] += share_digit(&share, &work->image);
    }
}

enum { RUN = 256 };

/* Points in columns, which vector loops can fill. */
typedef struct {
    double x[RUN], y[RUN], weight[RUN], share[4][RUN];
    int32_t pixel[RUN]; /* of corner 0; −1 unless all four are in the image */
} Run;

static void place_run(const ProjectDeposit *work, int64_t first, int count, Run *restrict run) {
    const Lens lens = work->view.lens;
    if (work->view.precision == F32)
        for (int k = 0; k < count; ++k) {
            float screen[3];
            project_f32(&lens, (const float *)work->view.points + 3 * (first + k), screen);
            run->x[k] = screen[0] - 0.5;
            run->y[k] = screen[1] - 0.5;
        }
    else
        for (int k = 0; k < count; ++k) {
            double screen[3];
            project_f64(&lens, (const double *)work->view.points + 3 * (first + k), screen);
            run->x[k] = screen[0] - 0.5;
            run->y[k] = screen[1] - 0.5;
        }
    for (int k = 0; k < count; ++k) run->weight[k] = deposit_weight(work, first + k);
}

static void share_run(int width, int height, int count, Run *run) {
    for (int k = 0; k < count; ++k) {
        double x = run->x[k], y = run->y[k];
        bool inside = (x >= 0) & (x < width - 1) & (y >= 0) & (y < height - 1);
        Splat splat = splat_at(inside ? x : 0, inside ? y : 0, run->weight[k]);
        run->pixel[k] = inside ? splat.row * width + splat.column : -1;
        for (int corner = 0; corner < 4; ++corner) run->share[corner][k] = splat_share(&splat, corner);
    }
}

static void deposit_range(ProjectDeposit work, int64_t first, int64_t end, int64_t *words) {
    const ImageSums image = work.image;
    for (Run run; first < end; first += RUN) {
        int count = (int)smaller(RUN, end - first);
        place_run(&work, first, count, &run);
        share_run(image.width, image.height, count, &run);
        for (int k = 0; k < count; ++k)
            if (run.pixel[k] < 0) deposit_one(&work, first + k, words);
        for (int d = 0; d < image.digits; ++d) {
            int64_t digits[4][RUN], *plane = words + d * image_pixels(&image);
            for (int corner = 0; corner < 4; ++corner)
                for (int k = 0; k < count; ++k)
                    digits[corner][k] = share_digit(&run.share[corner][k], &image);
            for (int k = 0; k < count; ++k)
                for (int corner = 0; corner < 4 && run.pixel[k] >= 0; ++corner)
                    plane[run.pixel[k] + corner / 2 * image.width + corner % 2] += digits[corner][k];
        }
    }
}

/* Atomics would cost more than the arithmetic, so threads past the first fill images of their own. Each has
 * at least twice as many points as its image has words, which bounds the extra memory by a third of the
 * points'. */
void AT_LEVEL(project_deposit)(Stream *stream, const ProjectDeposit *work) {
    if (work->screen) AT_LEVEL(project_points)(stream, &(ProjectPoints){work->view, work->screen});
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

// The kernels of api/project.h on a GPU.
#include "cuda/project.cuh"

template <class Real>
static __global__ __launch_bounds__(BLOCK) void points(const __grid_constant__ ProjectPoints work) {
    __shared__ Line lines[BLOCK / WARP];
    Real screen[3 * POINTS_A_LANE<Real>];
    project_line(work.view, static_cast<Real *>(work.screen),
                 (thread_index() - threadIdx.x % WARP) * POINTS_A_LANE<Real>, lines[threadIdx.x / WARP],
                 screen);
}

void project_points(Stream *stream, const ProjectPoints *work) {
    if (work->view.precision == F32)
        launch_each(stream, points<float>, divide_up(work->view.count, POINTS_A_LANE<float>), *work);
    else
        launch_each(stream, points<double>, divide_up(work->view.count, POINTS_A_LANE<double>), *work);
}

// Two neighbouring lanes take a point's two columns, so that their atomics usually travel as one.
static __global__ void deposit(const __grid_constant__ ProjectDeposit work) {
    Splat splat;
    if (thread_index() / 2 >= work.view.count || !splat_of(&work, thread_index() / 2, &splat)) return;
    for (int corner = threadIdx.x % 2; corner < 4; corner += 2) {
        int64_t pixel = 0;
        double share = 0;
        if (!splat_corner(&splat, &work.image, corner, &pixel, &share)) continue;
        for (int d = 0; d < work.image.digits; ++d)
            if (int64_t digit = share_digit(&share, &work.image))
                atomic_add(work.image.words + d * image_pixels(&work.image) + pixel, digit);
    }
}

void project_deposit(Stream *stream, const ProjectDeposit *work) {
    if (work->image.quads) return project_deposit_many(stream, *work);
    const ProjectPoints to_screen = {work->view, work->screen};
    if (work->screen) project_points(stream, &to_screen);
    launch_each(stream, deposit, 2 * work->view.count, *work);
}

// The kernels of api/mesh.h on a GPU.
#include "cuda/stream.cuh"
#include "math/mesh.h"

EACH_KERNEL(mesh_cover, MeshCover)
EACH_KERNEL(mesh_route, MeshRoute)
EACH_KERNEL(mesh_move, MeshMove)
EACH_KERNEL(mesh_contrast, MeshContrast)
EACH_KERNEL(mesh_square, MeshSquare)
EACH_KERNEL(mesh_displace, MeshDisplace)
STRAND_KERNEL(mesh_filter, MeshFilter, modes, mesh_filter_strand(&work, number))

// With the patch's kind and precision as constants, the stencils have no branches.
template <bool BRICKS> static __global__ void deposit(const __grid_constant__ MeshDeposit given) {
    MeshDeposit work = given;
    if (!BRICKS) work.patch.bricks = nullptr;
    __builtin_assume(!BRICKS || work.patch.bricks);
    if (thread_index() < work.count) mesh_deposit_one(&work, thread_index());
}

void mesh_deposit(Stream *stream, const MeshDeposit *work) {
    launch_each(stream, work->patch.bricks ? deposit<true> : deposit<false>, work->count, *work);
}

template <Precision PRECISION, bool BRICKS>
static __global__ __launch_bounds__(BLOCK, 2) void pull(const __grid_constant__ MeshPull given) {
    MeshPull work = given;
    work.patch.precision = PRECISION;
    if (!BRICKS) work.patch.bricks = nullptr;
    __builtin_assume(!BRICKS || work.patch.bricks);
    if (thread_index() < work.count) mesh_pull_one(&work, thread_index());
}

void mesh_pull(Stream *stream, const MeshPull *work) {
    bool bricks = work->patch.bricks;
    launch_each(stream,
                work->patch.precision == F32 ? (bricks ? pull<F32, true> : pull<F32, false>)
                                             : (bricks ? pull<F64, true> : pull<F64, false>),
                work->count, *work);
}

// The kernels of api/mesh.h on a GPU.
#include "cuda/stream.cuh"
#include "math/mesh.h"

EACH_KERNEL(mesh_cover, MeshCover)
EACH_KERNEL(mesh_route, MeshRoute)
EACH_KERNEL(mesh_move, MeshMove)
EACH_KERNEL(mesh_deposit, MeshDeposit)
EACH_KERNEL(mesh_contrast, MeshContrast)
EACH_KERNEL(mesh_pull, MeshPull)
EACH_KERNEL(mesh_square, MeshSquare)
EACH_KERNEL(mesh_displace, MeshDisplace)
STRAND_KERNEL(mesh_filter, MeshFilter, modes, mesh_filter_strand(&work, number))

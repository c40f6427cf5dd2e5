/* The kernels of api/mesh.h on a CPU. */
#include "math/mesh.h"
#include "cpu/kernels.h"

EACH_KERNEL(mesh_cover, MeshCover, LIGHT_GRAIN)
EACH_KERNEL(mesh_route, MeshRoute, LIGHT_GRAIN / 8)
EACH_KERNEL(mesh_move, MeshMove, 4 * LIGHT_GRAIN)
EACH_KERNEL(mesh_deposit, MeshDeposit, LIGHT_GRAIN / 64)
EACH_KERNEL(mesh_contrast, MeshContrast, 4 * LIGHT_GRAIN)
EACH_KERNEL(mesh_pull, MeshPull, LIGHT_GRAIN / 16)
EACH_KERNEL(mesh_square, MeshSquare, 4 * LIGHT_GRAIN)
EACH_KERNEL(mesh_displace, MeshDisplace, LIGHT_GRAIN)
STRAND_KERNEL(mesh_filter, MeshFilter, modes, mesh_filter_strand(&work, number))

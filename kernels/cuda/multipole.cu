// The kernels of api/multipole.h on a GPU.
#include "cuda/radial_tables.cuh"
#include "cuda/stream.cuh"
#include "math/multipole.h"

EACH_KERNEL(multipole_keys, MultipoleKeys)
EACH_KERNEL(multipole_parents, MultipoleMoments)
EACH_KERNEL(multipole_descend, MultipoleExpansions)
EACH_KERNEL(multipole_far, MultipoleSum)

static __global__ void leaves(const __grid_constant__ MultipoleMoments work) {
    if (thread_index() / WARP < work.count) multipole_leaves_one(&work, thread_index() / WARP);
}

void multipole_leaves(Stream *stream, const MultipoleMoments *work) {
    launch_each(stream, leaves, work->count * WARP, *work);
}

constexpr int TRANSLATORS = 128;

// A block takes a cell, and a thread a term. Far cells turn the terms in different ways, so they add in turn.
static __global__
__launch_bounds__(TRANSLATORS) void translate(const __grid_constant__ MultipoleExpansions work) {
    extern __shared__ double2 translating[];
    const TargetCell &cell = work.cells[blockIdx.x];
    auto moments = reinterpret_cast<double(*)[MULTIPOLE_GROUP]>(translating);
    double *expansion = moments[work.basis.terms];
    for (int term = threadIdx.x; term < work.basis.terms; term += TRANSLATORS) expansion[term] = 0;
    for (int done = 0, count = 0; done < cell.far_count; done += count) {
        const FarCell *far = work.far + cell.far_first + done;
        count = multipole_group(far, cell.far_count - done);
        const int terms = work.translations.terms[far->kind], own = threadIdx.x % MULTIPOLE_GROUP;
        const FarCell staged = far[own < count ? own : 0];
        const int64_t slot = marks_slot(work.cell_marks, staged.cell);
        for (int term = threadIdx.x / MULTIPOLE_GROUP; term < terms; term += TRANSLATORS / MULTIPOLE_GROUP)
            moments[term][own] = multipole_moment(&work, staged, slot, term);
        __syncthreads();
        for (int term = threadIdx.x; term - (int)threadIdx.x < terms; term += TRANSLATORS) {
            const double *entries = multipole_matrix(&work.translations, &cell, far->kind) +
                                    (term - term % MULTIPOLE_PANEL) * terms + term % MULTIPOLE_PANEL;
            double sums[MULTIPOLE_GROUP] = {};
#pragma unroll 8
            for (int source = 0; source < (term < terms ? terms : 0); ++source) {
                double entry = __ldg(entries + source * MULTIPOLE_PANEL);
#pragma unroll
                for (int g = 0; g < MULTIPOLE_GROUP; ++g) sums[g] = fma(entry, moments[source][g], sums[g]);
            }
#pragma unroll
            for (int g = 0; g < MULTIPOLE_GROUP; ++g) {
                if (g < count && term < terms)
                    multipole_receive(&work, far[g], term, sums[g] * cell.factor, expansion);
                __syncthreads();
            }
        }
    }
    for (int term = threadIdx.x; term < work.basis.terms; term += TRANSLATORS)
        work.expansions[(int64_t)blockIdx.x * work.basis.terms + term] = expansion[term];
}

void multipole_translate(Stream *stream, const MultipoleExpansions *work) {
    launch_sharing(stream, translate, work->count, TRANSLATORS,
                   work->basis.terms * (MULTIPOLE_GROUP + 1) * sizeof(double), *work);
}

constexpr int NEAR_EACH = MULTIPOLE_TASK / WARP;

// A warp takes a task. A missing coordinate is 0.
template <Radial RADIAL, int DIMENSIONS>
static __global__ __launch_bounds__(BLOCK) void near(const __grid_constant__ MultipoleSum work) {
    __shared__ double2 table[RadialFunction<RADIAL>::SHARED_WORDS];
    __shared__ alignas(16) double tiles[BLOCK / WARP][WARP][4];
    const Centres &centres = work.centres;
    const RadialFunction<RADIAL> radial(table, centres.table);
    __syncthreads();
    if (thread_index() / WARP >= work.count) return;
    const TargetTask task = work.tasks[thread_index() / WARP];
    const TargetCell &cell = work.cells[task.cell];
    const int lane = threadIdx.x % WARP;
    const double epsilon2 = centres.epsilon * centres.epsilon;
    auto tile = tiles[threadIdx.x / WARP];
    double held[NEAR_EACH][DIMENSIONS], sums[NEAR_EACH] = {};
    int64_t targets[NEAR_EACH];
    for (int q = 0; q < NEAR_EACH; ++q) {
        targets[q] = work.order[task.first + min(lane + q * WARP, task.count - 1)];
        for (int axis = 0; axis < DIMENSIONS; ++axis)
            held[q][axis] = axis < centres.dimensions ? work.targets[targets[q] * centres.width + axis] : 0;
    }
    for (int k = 0; k < cell.near_count; ++k) {
        const NearPlaces places = work.near[cell.near_first + k];
        for (int64_t slot = marks_slot(work.point_marks, places.first), end = slot + places.count; slot < end;
             slot += WARP) {
            int count = smaller(WARP, end - slot);
            __syncwarp();
            if (lane < count) {
                for (int axis = 0; axis < DIMENSIONS; ++axis)
                    tile[lane][axis] = axis < centres.dimensions ? centre_at(&centres, slot + lane)[axis] : 0;
                tile[lane][3] = work.weights[slot + lane];
            }
            __syncwarp();
#pragma unroll 2
            for (int j = 0; j < count; ++j)
#pragma unroll
                for (int q = 0; q < NEAR_EACH; ++q) {
                    double distance2 = 0;
                    for (int axis = 0; axis < DIMENSIONS; ++axis)
                        distance2 =
                            fma(held[q][axis] - tile[j][axis], held[q][axis] - tile[j][axis], distance2);
                    sums[q] = fma(tile[j][3], radial(epsilon2 * distance2), sums[q]);
                }
        }
    }
    for (int q = 0; q < NEAR_EACH; ++q)
        if (lane + q * WARP < task.count) work.out[targets[q] * work.out_step] += sums[q];
}

void multipole_near(Stream *stream, const MultipoleSum *work) {
#define CHOOSE(name)                                                                                        \
    if (work->centres.radial == RADIAL_##name)                                                              \
        launch_each(stream, work->centres.dimensions > 2 ? near<RADIAL_##name, 3> : near<RADIAL_##name, 2>, \
                    work->count * WARP, *work);
    RADIAL_FUNCTIONS(CHOOSE)
}

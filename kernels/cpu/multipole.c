/* The kernels of api/multipole.h on a CPU. */
#include "math/multipole.h"
#include "cpu/radial_lanes.h"

EACH_KERNEL(multipole_keys, MultipoleKeys, LIGHT_GRAIN)
EACH_KERNEL(multipole_leaves, MultipoleMoments, 4)
EACH_KERNEL(multipole_parents, MultipoleMoments, 256)
EACH_KERNEL(multipole_descend, MultipoleExpansions, 256)
EACH_KERNEL(multipole_far, MultipoleSum, 256)

enum { PANEL_VECTORS = (int)MULTIPOLE_PANEL / LANES };

static void translate_group(const MultipoleExpansions *work, const TargetCell *cell, const FarCell *far,
                            int count, double *expansion) {
    int terms = work->translations.terms[far->kind];
    const double *matrix = multipole_matrix(&work->translations, cell, far->kind);
    double moments[terms][MULTIPOLE_GROUP];
    for (int g = 0; g < MULTIPOLE_GROUP; ++g) {
        int64_t slot = marks_slot(work->cell_marks, far[g < count ? g : 0].cell);
        for (int term = 0; term < terms; ++term)
            moments[term][g] = g < count ? multipole_moment(work, far[g], slot, term) : 0;
    }
    for (int first = 0; first < terms; first += MULTIPOLE_PANEL) {
        Vector sums[MULTIPOLE_GROUP][PANEL_VECTORS] = {0};
        for (int term = 0; term < terms; ++term)
            UNROLLED for (int v = 0; v < PANEL_VECTORS; ++v, matrix += LANES) {
                Vector entries;
                memcpy(&entries, matrix, sizeof entries);
                UNROLLED for (int g = 0; g < MULTIPOLE_GROUP; ++g) sums[g][v] =
                    multiply_add(entries, splat(moments[term][g]), sums[g][v]);
            }
        double values[MULTIPOLE_GROUP][MULTIPOLE_PANEL];
        UNROLLED for (int g = 0; g < MULTIPOLE_GROUP; ++g) UNROLLED for (int v = 0; v < PANEL_VECTORS; ++v) {
            Vector scaled = sums[g][v] * cell->factor;
            memcpy(&values[g][(int64_t)v * LANES], &scaled, sizeof scaled);
        }
        for (int g = 0; g < count; ++g)
            for (int k = 0; k < MULTIPOLE_PANEL && first + k < terms; ++k)
                multipole_receive(work, far[g], first + k, values[g][k], expansion);
    }
}

void AT_LEVEL(multipole_translate)(Stream *stream, const MultipoleExpansions *work) {
#pragma omp parallel for schedule(dynamic, 4) num_threads(threads_for(stream, work->count, 4))
    for (int64_t k = 0; k < work->count; ++k) {
        const TargetCell *cell = work->cells + k;
        double *expansion =
            memset(work->expansions + k * work->basis.terms, 0, work->basis.terms * sizeof *expansion);
        for (int done = 0, count = 0; done < cell->far_count; done += count) {
            const FarCell *far = work->far + cell->far_first + done;
            count = multipole_group(far, cell->far_count - done);
            translate_group(work, cell, far, count, expansion);
        }
    }
}

static void add_near(const MultipoleSum *work, TargetTask task, int first) {
    const TargetCell *cell = work->cells + task.cell;
    const int32_t *order = work->order + task.first;
    Group coordinates[3], sums = {0};
    gather_queries(&work->centres, (Queries){task.count, work->targets}, order, first, coordinates);
    for (int k = 0; k < cell->near_count; ++k) {
        NearPlaces near = work->near[cell->near_first + k];
        Slice slots = {marks_slot(work->point_marks, near.first), near.count};
        AT_LEVEL(radial_add)(&work->centres, work->weights, slots, coordinates, &sums);
    }
    for (int k = 0; k < GROUP_QUERIES && first + k < task.count; ++k)
        work->out[order[first + k] * work->out_step] += sums.vectors[k / LANES][k % LANES];
}

void AT_LEVEL(multipole_near)(Stream *stream, const MultipoleSum *work) {
#pragma omp parallel for schedule(dynamic, 4) num_threads(threads_for(stream, work->count, 4))
    for (int64_t k = 0; k < work->count; ++k)
        for (int first = 0; first < work->tasks[k].count; first += GROUP_QUERIES)
            add_near(work, work->tasks[k], first);
}

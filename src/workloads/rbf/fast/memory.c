/* How much memory the fast product takes: as a plan expects it, and as the cells that were found tell. */
#include "workloads/rbf/fast/fast.h"

/* Of a cell's moments, or of its expansion. */
static double series_bytes(int dimensions, int order) {
    return (double)chebyshev_terms(dimensions, order) * sizeof(double);
}

static int64_t own_cells(const Fast *self) {
    return self->source_slices[self->cloud->team->comm->rank].count;
}

/* A buffer grows by a quarter more than it must, and the last table is added while the others are held. */
double fast_expected_bytes(const Cloud *cloud, Centres kernel, int64_t total, int64_t targets, int order) {
    enum { CELL_BYTES = 400 }; /* of its records and near places */
    int dimensions = cloud->terms.dimensions, ranks = cloud->team->comm->size;
    Translator translator;
    translator_open(&translator, cloud->team, kernel, (CubeFrame){.dimensions = dimensions});
    double levels = fmax(ceil(log2((double)total / kdtree_cell_limit(dimensions)) / dimensions), 0),
           cells = exp2(dimensions * levels) / (1 - exp2(-dimensions)),
           own = cells * (double)cloud->room / (double)total,
           tables = translator_power(&translator) ? 1 : fmax(1.25 * levels + (levels - 1), 1);
    double series = (ranks > 1 ? 4.0 : 2.0) * series_bytes(dimensions, order),
           far = (pow(6, dimensions) - pow(3, dimensions)) * sizeof(FarCell),
           sorting = 1.25 * (double)(24 * targets + order_scratch_bytes(targets));
    return cells * sizeof(SourceCell) + own * (series + far + CELL_BYTES) + sorting +
           tables * translator_bytes(&translator, order);
}

double fast_more_bytes(const Fast *self, int order) {
    int64_t cells = own_cells(self) * (self->cloud->team->comm->size > 1 ? 4 : 1) + 2 * self->cells.count;
    return (double)cells * series_bytes(self->translator.frame.dimensions, order) +
           (self->translator.table_count + 1) * translator_bytes(&self->translator, order) -
           (double)(self->moments.bytes + self->moments_at_hand.bytes + self->expansions.bytes +
                    self->translator.values.bytes);
}

double fast_first_aim_bytes(const Fast *self, int order) {
    enum { POINT_BYTES = 64, FIXED_BYTES = 1 << 18 };
    int dimensions = self->cloud->terms.dimensions;
    double cell_bytes = series_bytes(dimensions, order) + 8 * pow(6, dimensions);
    return POINT_BYTES * (double)self->cloud->count + FIXED_BYTES + 2 * cell_bytes * (double)own_cells(self);
}

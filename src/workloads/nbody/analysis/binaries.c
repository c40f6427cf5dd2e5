/* The list of binaries in an output. */
#include "workloads/nbody/analysis/analysis.h"
#include <stdlib.h>

static int by_first_row(const void *a, const void *b) {
    const Binary *one = a, *other = b;
    return (one->first > other->first) - (one->first < other->first);
}

static Status find_ids(const FieldSet *set, const Binary *list, int64_t count, Pool *pool, int64_t *ids) {
    int64_t *own = NULL;
    if (count) TRY(fields_download(set, ID, pool, &own));
    for (int64_t k = 0; k < 2 * count; ++k) {
        int64_t i = (k % 2 ? list[k / 2].second : list[k / 2].first) - set->rows.first;
        if (i >= 0 && i < set->rows.count) ids[k] = own[i];
    }
    return team_reduce(set->team, ids, (int)(2 * count), MPI_INT64_T, MPI_SUM);
}

Status binaries_save(const BodySystem *bodies, Binary *list, int64_t count, Output *output) {
    SCOPED_POOL pool = {0};
    int64_t *ids = NULL;
    double *elements = NULL;
    OutputArray pairs;
    TRY(POOL_ALLOCATE(&pool, ids, 2 * count));
    TRY(POOL_ALLOCATE(&pool, elements, 2 * count));
    qsort(list, count, sizeof *list, by_first_row);
    for (int64_t k = 0; k < count; ++k) elements[k] = list[k].a, elements[count + k] = list[k].e;
    TRY(find_ids(&bodies->set, list, count, &pool, ids));
    TRY(output_group(output, "binaries"));
    TRY(output_array(output, "binaries/id", ELEMENT_I64, count, 2, &pairs));
    TRY(output_rows(&pairs, (Slice){0, output->comm->rank ? 0 : count}, ids));
    TRY(output_shared(output, "binaries/a", ELEMENT_F64, count, elements));
    return output_shared(output, "binaries/e", ELEMENT_F64, count, elements + count);
}

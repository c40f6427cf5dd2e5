#include "workloads/agents/state.h"
#include "io/pictures/xdmf.h"
#include "math/portable.h"
#include <inttypes.h>

Status state_check_ids(const FieldSet *agents, const char *origin, int64_t *next_id) {
    SCOPED_POOL pool = {0};
    IdOrder order;
    TRY(fields_order(agents, &pool, &order));
    for (int64_t k = 0; k < order.rows.count; ++k) {
        int64_t id = order.arrived[k].id;
        if (k && id == order.arrived[k - 1].id)
            return FAIL(BAD_INPUT, "%s has %" PRId64 " twice; each agent needs an id of its own", origin, id);
        *next_id = larger(*next_id, id + 1);
    }
    return comm_reduce(agents->team->comm, next_id, 1, MPI_INT64_T, MPI_MAX);
}

Status state_save_line(const FieldSet *agents, Output *output) {
    Element element = field_written_as(agents->fields);
    size_t bytes = element_bytes(element);
    char *positions = NULL, *points = NULL;
    IdOrder order;
    TRY(fields_order(agents, &output->pool, &order));
    TRY(fields_download(agents, 0, &output->pool, &positions));
    TRY(id_order_apply(&order, &output->pool, &positions, bytes));
    TRY(POOL_ALLOCATE(&output->pool, points, 2 * order.rows.count * bytes));
    for (int64_t i = 0; i < order.rows.count; ++i)
        memcpy(points + 2 * i * bytes, positions + i * bytes, bytes);
    OutputArray array;
    TRY(output_array(output, XDMF_LINE, element, order.total, 2, &array));
    return output_rows(&array, order.rows, points);
}

Status tables_allocate(Tables *tables, Team *team, const Array *arrays, int count) {
    tables->count = count;
    for (int k = 0; k < count; ++k) {
        TRY(DEVICE_ALLOCATE(team->device, tables->host[k].values, arrays[k].rows * arrays[k].columns));
        for (int axis = 0; axis < ARRAY_RANK_LIMIT; ++axis)
            tables->host[k].shape[axis] = axis < arrays[k].rank ? arrays[k].shape[axis] : 1;
    }
    return DEVICE_ALLOCATE(team->device, tables->device, count);
}

Status tables_load(const Tables *tables, Team *team, Array *arrays) {
    for (Array *array = arrays; array < arrays + tables->count; ++array) {
        double *host = NULL;
        TRY(POOL_ALLOCATE(&team->pool, host, array->rows * array->columns));
        TRY(array_read(array, (Slice){0, array->rows}, host));
        array->source = host;
        array->read = array_of_values(array->origin, host).read;
        array->holds_integers = false;
        TRY(TEAM_UPLOAD(team, tables->host[array - arrays].values, host, array->rows * array->columns));
    }
    return TEAM_UPLOAD(team, tables->device, tables->host, tables->count);
}

#include "workloads/agents/state.h"
#include "engine/id_order.h"
#include "io/pictures/xdmf.h"
#include "math/cells.h"
#include "math/digest.h"
#include <inttypes.h>

typedef struct {
    const Herd *herd;
    const ModelItem *member;
    int axes;
    int64_t first_row;
} Reading;

static Status upload_piece(void *context, Slice rows, const void *values) {
    const Reading *reading = context;
    const ModelItem *member = reading->member;
    Pool pool = {0};
    void *column = pool_allocate(&pool, rows.count, member->bytes);
    Status status = column ? OK : FAILED;
    for (int axis = 0; status == OK && axis < reading->axes; ++axis) {
        for (int64_t i = 0, k = axis; i < rows.count; ++i, k += reading->axes) {
            if (member->bytes == 8)
                memcpy((int64_t *)column + i, (const int64_t *)values + k, 8);
            else if (member->integer)
                ((int32_t *)column)[i] = (int32_t)((const int64_t *)values)[k];
            else
                ((float *)column)[i] = (float)((const double *)values)[k];
        }
        char *to = agent_column(reading->herd->now, member->offset + axis * member->bytes) +
                   (rows.first - reading->first_row) * member->bytes;
        status = team_copy(reading->herd->team, to, column, rows.count * member->bytes);
    }
    pool_clear(&pool);
    return status;
}

static Status plan_order(const Herd *herd, Pool *pool, IdOrder *order) {
    int64_t *ids = NULL;
    TRY(POOL_ALLOCATE(pool, ids, herd->count));
    TRY(team_copy(herd->team, ids, herd->now.base, herd->count * sizeof *ids));
    return id_order_plan(order, pool, herd->team->comm, ids, herd->count);
}

static Status check_ids(const Herd *herd, Pool *pool, const char *origin, int64_t *next_id) {
    IdOrder order;
    TRY(plan_order(herd, pool, &order));
    for (int64_t k = 0; k < order.rows.count; ++k) {
        int64_t id = order.arrived[k].id;
        if (k && id == order.arrived[k - 1].id)
            return FAIL(BAD_INPUT, "%s has %" PRId64 " twice; each agent needs an id of its own", origin, id);
        *next_id = larger(*next_id, id + 1);
    }
    return comm_reduce(order.comm, next_id, 1, MPI_INT64_T, MPI_MAX);
}

Status state_read(Herd *herd, const AgentModel *model, const Array *arrays, int64_t total, int64_t *next_id) {
    Slice rows = team_slice(herd->team, total);
    TRY(herd_grow(herd, rows.count));
    herd->count = rows.count;
    device_fill(herd->team->device, herd->now.base, 0, herd->now.capacity * herd->layout->record_bytes);
    for (int k = 0; k < model->state_arrays; ++k) {
        ModelItem member = model_member(model, k);
        if (array_given(&arrays[k]))
            TRY(array_scan(&arrays[k], rows, upload_piece,
                           &(Reading){herd, &member, arrays[k].columns, rows.first}));
    }
    Pool pool = {0};
    Status status = check_ids(herd, &pool, arrays[model->id_array].origin, next_id);
    pool_clear(&pool);
    return status;
}

/* Rows of `axes` values, with ints widened. */
static Status download(const Herd *herd, const ModelItem *member, int axes, Pool *pool, char **values) {
    size_t bytes = member->integer ? 8 : member->bytes;
    char *column = *values = pool_allocate(pool, herd->count, member->bytes);
    if (column && (axes > 1 || bytes != (size_t)member->bytes))
        *values = pool_allocate(pool, herd->count * axes, bytes);
    if (!*values) return FAILED;
    for (int axis = 0; axis < axes; ++axis) {
        TRY(team_copy(herd->team, column, agent_column(herd->now, member->offset + axis * member->bytes),
                      herd->count * member->bytes));
        for (int64_t i = 0; *values != column && i < herd->count; ++i) {
            if (member->integer)
                ((int64_t *)*values)[i] = ((const int32_t *)column)[i];
            else
                memcpy(*values + (i * axes + axis) * bytes, column + i * bytes, bytes);
        }
    }
    return OK;
}

static Status save_line(const IdOrder *order, const char *positions, Element element, Pool *pool,
                        Output *output) {
    size_t bytes = element_bytes(element);
    char *points = pool_allocate(pool, order->rows.count, 2 * bytes);
    if (!points) return FAILED;
    for (int64_t i = 0; i < order->rows.count; ++i)
        memcpy(points + 2 * i * bytes, positions + i * bytes, bytes);
    OutputArray array;
    TRY(output_array(output, XDMF_LINE, element, order->total, 2, &array));
    return output_rows(&array, order->rows, points);
}

static Status save_array(const Herd *herd, const AgentModel *model, int k, const IdOrder *order, Pool *pool,
                         Output *output) {
    ModelItem member = model_member(model, k);
    int axes = model->state[k].columns;
    Element element = model->state[k].element;
    char *values = NULL;
    TRY(download(herd, &member, axes, pool, &values));
    TRY(id_order_apply(order, pool, &values, axes * element_bytes(element)));
    if (k < model->id_array && axes == 1) TRY(save_line(order, values, element, pool, output));
    OutputArray array;
    TRY((k < model->id_array ? output_matrix : output_array)(output, member.name, element, order->total, axes,
                                                             &array));
    return output_rows(&array, order->rows, values);
}

Status state_save(const Herd *herd, const AgentModel *model, Output *output) {
    IdOrder order;
    Status status = plan_order(herd, &output->pool, &order);
    for (int k = 0; status == OK && k < model->state_arrays; ++k) {
        Pool pool = {0};
        status = save_array(herd, model, k, &order, &pool, output);
        pool_clear(&pool);
    }
    return status;
}

static Status add_to_checksum(const Herd *herd, const AgentModel *model, int k, Pool *pool,
                              uint64_t *checksum) {
    ModelItem member = model_member(model, k), id = model_member(model, model->id_array);
    int axes = model->state[k].columns;
    char *ids = NULL, *values = NULL;
    TRY(download(herd, &id, 1, pool, &ids));
    TRY(download(herd, &member, axes, pool, &values));
    uint64_t key = 0;
    for (int c = 0; member.name[c]; ++c) key += digest_word((unsigned char)member.name[c], c);
    for (int64_t n = 0; n < herd->count * axes; ++n) {
        uint64_t word = member.integer ? ((const uint64_t *)values)[n]
                                       : bits_of(real_at(member.bytes == 4 ? F32 : F64, values, n));
        if (word || k == model->id_array)
            *checksum += digest_word(digest_word(word + key, n % axes), ((const int64_t *)ids)[n / axes]);
    }
    return OK;
}

Status state_checksum(const Herd *herd, const AgentModel *model, uint64_t *checksum) {
    *checksum = 0;
    for (int k = 0; k < model->state_arrays; ++k) {
        Pool pool = {0};
        Status status = add_to_checksum(herd, model, k, &pool, checksum);
        pool_clear(&pool);
        TRY(status);
    }
    return comm_add_checksum(herd->team->comm, checksum);
}

static Status read_table(Team *team, Array *array, ModelTable *table) {
    int64_t count = array->rows * array->columns;
    double *host = NULL, *device = NULL;
    TRY(POOL_ALLOCATE(&team->pool, host, count));
    TRY(DEVICE_ALLOCATE(team->device, device, count));
    TRY(array_read(array, (Slice){0, array->rows}, host));
    Array copy = array_of_values(array->origin, host);
    array->source = copy.source;
    array->read = copy.read;
    array->holds_integers = false;
    table->values = device;
    for (int axis = 0; axis < ARRAY_RANK_LIMIT; ++axis)
        table->shape[axis] = axis < array->rank ? array->shape[axis] : 1;
    return team_copy(team, device, host, count * sizeof *host);
}

Status state_read_tables(Team *team, const AgentModel *model, Array *arrays, const ModelTable **tables) {
    ModelTable host[MODEL_LIST_LIMIT], *device = NULL;
    int count = model_count(model, MODEL_TABLES);
    for (int k = 0; k < count; ++k) TRY(read_table(team, &arrays[model->state_arrays + k], &host[k]));
    TRY(DEVICE_ALLOCATE(team->device, device, count));
    *tables = device;
    return team_copy(team, device, host, count * sizeof *host);
}

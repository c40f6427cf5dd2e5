/* A FieldSet's memory, and copies to and from it. fields_io.c has its inputs and outputs. */
#include "engine/fields.h"
#include "math/portable.h"

static int row_bytes(const Field *field) {
    return field->columns * field_number_bytes(field);
}

int fields_find(const FieldSet *set, const char *name) {
    int k = set->field_count - 1;
    while (k >= 0 && !(fields_have(set, k) && same_name(set->fields[k].name, name))) --k;
    return k;
}

int fields_row_bytes(const FieldSet *set) {
    int bytes = 0;
    for (int k = 0; k < set->field_count; ++k) bytes += fields_have(set, k) ? row_bytes(&set->fields[k]) : 0;
    return set->layout ? set->layout->record_bytes : bytes;
}

/* Columns on a device start at multiples of 256 bytes. The search for neighbours reads up to 32 rows past the
 * end, and its odd multiple keeps columns apart in the caches. */
static int64_t capacity_for(const FieldSet *set, int64_t rows) {
    if (set->kind == MEMORY_HOST) return rows;
    return 64 * (set->placement == ROWS_BY_ID ? divide_up(rows + 32, 64) | 1 : divide_up(rows, 64));
}

Status fields_reserve_next(FieldSet *set, int64_t rows) {
    if (set->placement == ROWS_BY_ID && rows > INT32_MAX - 256)
        return FAIL(FAILED, "rank %d would hold more than 2^31 agents; use more ranks",
                    set->team->comm->rank);
    Buffer *buffer = &set->buffers[1 - set->current];
    int64_t capacity = capacity_for(set, rows);
    TRY(team_reserve(set->team, buffer, capacity * set->record_bytes));
    if (set->placement == ROWS_BY_ID && set->record_bytes)
        capacity = (((int64_t)buffer->bytes / set->record_bytes / 64 - 1) | 1) * 64;
    set->next = (RecordColumns){.base = buffer->memory, .capacity = capacity};
    return OK;
}

void fields_swap(FieldSet *set) {
    RecordColumns now = set->now;
    set->now = set->next;
    set->next = now;
    set->current = 1 - set->current;
}

Status fields_release_next(FieldSet *set) {
    TRY(team_wait(set->team));
    buffer_release(&set->buffers[1 - set->current]);
    set->next = (RecordColumns){0};
    return OK;
}

Status fields_allocate(FieldSet *set, Team *team, int64_t total) {
    set->team = team;
    set->total = total;
    set->record_bytes = fields_row_bytes(set);
    TRY(POOL_ALLOCATE(&team->pool, set->slices, team->comm->size));
    TRY(POOL_ALLOCATE(&team->pool, set->offsets, set->field_count));
    TRY(POOL_ALLOCATE(&team->device->buffers, set->buffers, 2));
    set->buffers[0].kind = set->buffers[1].kind = set->kind;
    for (int r = 0; r < team->comm->size; ++r)
        set->slices[r] = slice_by_share(total, team->shares, team->comm->size, r);
    set->rows = set->placement == ROWS_REPLICATED ? (Slice){0, total} : set->slices[team->comm->rank];
    for (int k = 0, end = 0; k < set->field_count; ++k) {
        set->offsets[k] = set->layout ? set->fields[k].offset : end;
        end += fields_have(set, k) ? row_bytes(&set->fields[k]) : 0;
    }
    TRY(fields_reserve_next(set, larger(set->rows.count, fields_room(set, team->comm->rank))));
    fields_swap(set);
    return OK;
}

Status fields_grow(FieldSet *set, int64_t rows) {
    assert(set->layout);
    if (capacity_for(set, rows) <= set->now.capacity) return OK;
    TRY(fields_reserve_next(set, rows));
    for (int m = 0; !set->team->device->counting && m < set->layout->members; ++m) {
        int offset = set->layout->member[m].offset;
        device_copy(set->team->device, set->next.base + offset * set->next.capacity,
                    set->now.base + offset * set->now.capacity,
                    set->rows.count * set->layout->member[m].bytes);
    }
    fields_swap(set);
    return OK;
}

/* A planar field has a plane for each column, and any other is one plane. */
static int planes_of(const Field *field) {
    return field->planar ? field->columns : 1;
}

static char *plane_at(const FieldSet *set, int k, int plane, int64_t row) {
    int64_t bytes = row_bytes(&set->fields[k]) / planes_of(&set->fields[k]);
    return (char *)fields_column(set, k) + (plane * set->now.capacity + row) * bytes;
}

RowsView fields_view(const FieldSet *set, int k, int64_t row) {
    const Field *field = &set->fields[k];
    return (RowsView){.base = plane_at(set, k, 0, row),
                      .element = field->narrow && field->element == ELEMENT_I64 ? ELEMENT_I32
                                                                                : field_written_as(field),
                      .row_step = field->columns / planes_of(field),
                      .column_step = field->planar ? set->now.capacity : 1};
}

static Status copy(const FieldSet *set, void *to, const void *from, size_t bytes) {
    if (set->kind != MEMORY_HOST) return team_copy(set->team, to, from, bytes);
    memcpy(to, from, bytes);
    return OK;
}

/* Converts between a plane's numbers and every `step`-th of the host's. */
static void pack(const Field *field, void *plane, const char *values, int64_t count, int64_t step) {
    if (!field->narrow)
        for (int64_t i = 0; i < count; ++i) memcpy((int64_t *)plane + i, values + 8 * i * step, 8);
    else if (field->element == ELEMENT_I64)
        for (int64_t i = 0; i < count; ++i)
            ((int32_t *)plane)[i] = (int32_t)((const int64_t *)values)[i * step];
    else
        for (int64_t i = 0; i < count; ++i) ((float *)plane)[i] = (float)((const double *)values)[i * step];
}

static void unpack(const Field *field, const void *plane, char *values, int64_t count, int64_t step) {
    if (!field->narrow)
        for (int64_t i = 0; i < count; ++i) memcpy(values + 8 * i * step, (const int64_t *)plane + i, 8);
    else if (field->element == ELEMENT_I64)
        for (int64_t i = 0; i < count; ++i) ((int64_t *)values)[i * step] = ((const int32_t *)plane)[i];
    else
        for (int64_t i = 0; i < count; ++i) ((float *)values)[i * step] = ((const float *)plane)[i];
}

static Status transfer(const FieldSet *set, int k, Slice rows, char *values, bool putting) {
    assert(fields_have(set, k) && rows.first >= 0 && rows.first + rows.count <= set->now.capacity);
    const Field *field = &set->fields[k];
    int planes = planes_of(field), host_bytes = putting ? 8 : (int)element_bytes(field_written_as(field));
    int64_t count = rows.count * field->columns / planes, bytes = count * field_number_bytes(field);
    bool converts = planes > 1 || host_bytes != field_number_bytes(field);
    SCOPED_POOL pool = {0};
    char *buffer = converts ? pool_allocate(&pool, bytes, 1) : values;
    if (converts && !buffer) return FAILED;
    for (int p = 0; bytes && p < planes; ++p) {
        char *plane = plane_at(set, k, p, rows.first);
        if (converts && putting) pack(field, buffer, values + p * host_bytes, count, planes);
        TRY(putting ? copy(set, plane, buffer, bytes) : copy(set, buffer, plane, bytes));
        if (converts && !putting) unpack(field, buffer, values + p * host_bytes, count, planes);
    }
    return OK;
}

Status fields_put(const FieldSet *set, int k, Slice rows, const void *values) {
    return transfer(set, k, rows, (char *)values, true);
}

Status fields_get(const FieldSet *set, int k, Slice rows, void *values) {
    return transfer(set, k, rows, values, false);
}

Status fields_gather(const FieldSet *set, int k, void *all) {
    assert(set->placement == ROWS_SLICED && planes_of(&set->fields[k]) == 1);
    size_t bytes = row_bytes(&set->fields[k]);
    device_copy(set->team->device, (char *)all + set->rows.first * bytes, fields_column(set, k),
                set->rows.count * bytes);
    return team_gather(set->team, all, bytes, set->slices);
}

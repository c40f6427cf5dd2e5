/* What the kernels of api/agents.h that copy and sort agents do to item i, as NAME_one. */
#pragma once
#include "api/agents.h"
#include "math/atomic.h"
#include "math/cells.h"
#include "math/real.h"

SHARED_FORMULA void copy_member(void *to, const void *from, int bytes) {
    if (bytes == 8)
        *(int64_t *)to = *(const int64_t *)from;
    else
        *(int32_t *)to = *(const int32_t *)from;
}

SHARED_FORMULA double agent_position(Precision precision, RecordColumns columns, int64_t i, int axis) {
    return real_at(precision, agent_column(columns, RECORD_POSITION + axis * real_bytes(precision)), i);
}

SHARED_FORMULA void record_pack(const RecordLayout *layout, char *record, RecordColumns columns,
                                int64_t row) {
    for (int m = 0; m < layout->members; ++m) {
        int offset = layout->member[m].offset, bytes = layout->member[m].bytes;
        copy_member(record + offset, agent_column(columns, offset) + row * bytes, bytes);
    }
}

SHARED_FORMULA void record_unpack(const RecordLayout *layout, const char *record, RecordColumns columns,
                                  int64_t row) {
    for (int m = 0; m < layout->members; ++m) {
        int offset = layout->member[m].offset, bytes = layout->member[m].bytes;
        copy_member(agent_column(columns, offset) + row * bytes, record + offset, bytes);
    }
}

SHARED_FORMULA void agents_pack_one(const AgentRecords *work, int64_t i) {
    record_pack(&work->layout, work->records + i * work->layout.record_bytes, work->columns, work->rows[i]);
}

SHARED_FORMULA void agents_unpack_one(const AgentRecords *work, int64_t i) {
    record_unpack(&work->layout, work->records + i * work->layout.record_bytes, work->columns,
                  work->first + i);
}

/* Among those that the grid holds, or −1. */
SHARED_FORMULA int agent_cell(const CellGrid *grid, Precision precision, RecordColumns columns, int64_t i) {
    int cell = 0;
    for (int axis = grid->dimensions - 1; axis >= 0; --axis) {
        int span = span_along(grid, axis, agent_position(precision, columns, i, axis));
        int index = cell_held(grid, axis, cell_of_span(grid, axis, span));
        if (index >= grid->held.size[axis]) return -1;
        cell = cell * grid->held.size[axis] + index;
    }
    return cell;
}

SHARED_FORMULA void agent_bin(const AgentSort *sort, int64_t i) {
    int cell = sort->cell[i] = agent_cell(&sort->grid, sort->layout.precision, sort->from, i);
    if (cell >= 0) sort->arrival[i] = atomic_add32(&sort->cell_count[cell], 1);
}

SHARED_FORMULA void agents_list_one(const AgentSort *sort, int64_t i) {
    if (sort->cell[i] >= 0)
        sort->ids[sort->cell_start[sort->cell[i]] + sort->arrival[i]] = ((const int64_t *)sort->from.base)[i];
}

/* Defines NAME, which copies agent i's position to a row of the columns and of `packed`. */
#define PLACE_POSITION(NAME, Real)                                                          \
    SHARED_FORMULA void NAME(const AgentSort *sort, int64_t i, int64_t row) {               \
        typedef Real Value;                                                                 \
        const Value *from = (const Value *)agent_column(sort->from, RECORD_POSITION) + i;   \
        Value *to = (Value *)agent_column(sort->to, RECORD_POSITION) + row;                 \
        int dimensions = sort->layout.dimensions;                                           \
        struct __attribute__((aligned(16))) Four {                                          \
            Value axis[4];                                                                  \
        } position = {{0}};                                                                 \
        for (int d = 0; d < 3; ++d)                                                         \
            if (d < dimensions) position.axis[d] = from[d * sort->from.capacity];           \
        for (int d = 0; d < 3; ++d)                                                         \
            if (d < dimensions) to[d * sort->to.capacity] = position.axis[d];               \
        if (sort->packed && dimensions == 3) ((struct Four *)sort->packed)[row] = position; \
        for (int d = 0; d < 2; ++d)                                                         \
            if (sort->packed && d < dimensions && dimensions < 3)                           \
                ((Value *)sort->packed)[row * dimensions + d] = position.axis[d];           \
    }
PLACE_POSITION(place_f32, float)
PLACE_POSITION(place_f64, double)

SHARED_FORMULA uint32_t agent_mark(const AgentSort *sort, int64_t i) {
    uint32_t mark = 0;
    for (int d = 0; d < sort->layout.dimensions; ++d)
        mark |= mark_along(
            agent_position(sort->layout.precision, sort->from, i, d) * sort->grid.marks_a_length, d);
    return mark;
}

/* Counting the lower ids costs less than meeting the cell's agents will. */
SHARED_FORMULA void agents_place_one(const AgentSort *sort, int64_t i) {
    int cell = sort->cell[i];
    if (cell < 0) return;
    int64_t id = ((const int64_t *)sort->from.base)[i];
    int row = sort->cell_start[cell];
    for (int j = row, end = sort->cell_start[cell + 1]; j < end; ++j) row += sort->ids[j] < id;
    if (sort->layout.precision == F32)
        place_f32(sort, i, row);
    else
        place_f64(sort, i, row);
    ((int64_t *)sort->to.base)[row] = id;
    if (sort->marks) sort->marks[row] = agent_mark(sort, i);
    for (int m = 1 + sort->layout.dimensions; m < sort->layout.members; ++m) {
        int64_t offset = sort->layout.member[m].offset, bytes = sort->layout.member[m].bytes;
        copy_member(agent_column(sort->to, offset) + row * bytes,
                    agent_column(sort->from, offset) + i * bytes, (int)bytes);
    }
}

SHARED_FORMULA void agents_export_one(const AgentExport *work, int64_t i) {
    for (int axis = 0; axis < 3; ++axis)
        work->points[3 * i + axis] =
            axis < work->layout.dimensions ? agent_position(work->layout.precision, work->from, i, axis) : 0;
    const char *column = agent_column(work->from, work->weight_offset);
    double weight = 1;
    if (work->weight_bytes == 4)
        weight = work->weight_is_integer ? (double)((const int32_t *)column)[i] : ((const float *)column)[i];
    if (work->weight_bytes == 8)
        weight = work->weight_is_integer ? (double)((const int64_t *)column)[i] : ((const double *)column)[i];
    work->weight[i] = isfinite(weight) ? weight : 0;
    if (work->weight[i] == 0) return;
    int64_t bits = (int64_t)bits_of(fabs(weight));
    atomic_raise(&work->range[0], bits);
    atomic_raise(&work->range[1], INT64_MAX - bits);
}

/* What each kernel of api/agents.h does to item i, as NAME_one. */
#pragma once
#include "api/agents.h"
#include "math/atomic.h"
#include "math/cells.h"
#include "math/real.h"
#include "math/router.h"

SHARED_FORMULA void copy_member(void *to, const void *from, int bytes) {
    if (bytes == 8)
        *(int64_t *)to = *(const int64_t *)from;
    else
        *(int32_t *)to = *(const int32_t *)from;
}

SHARED_FORMULA double agent_position(const RecordLayout *layout, RecordColumns columns, int64_t i, int axis) {
    const char *column = agent_column(columns, RECORD_POSITION + axis * real_bytes(layout->precision));
    return real_at(layout->precision, column, i);
}

SHARED_FORMULA int agent_cell_along(const AgentSort *sort, int64_t i, int axis) {
    return cell_of_span(&sort->grid, axis,
                        span_along(&sort->grid, axis, agent_position(&sort->layout, sort->from, i, axis)));
}

SHARED_FORMULA int agent_layer(const AgentSort *sort, int64_t i) {
    return agent_cell_along(sort, i, sort->grid.dimensions - 1);
}

SHARED_FORMULA void agents_weigh_one(const AgentSort *sort, int64_t i) {
    atomic_add(&sort->load[(int64_t)agent_layer(sort, i) * sort->load_bins / cell_layers(&sort->grid)], 1);
}

SHARED_FORMULA int layer_owner(const AgentSort *sort, int layer) {
    int low = 0, high = sort->router.ranks - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sort->cuts[middle + 1] > layer)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

SHARED_FORMULA void agents_route_one(const AgentSort *sort, int64_t i) {
    int layer = agent_layer(sort, i), layers = cell_layers(&sort->grid), owner[3];
    for (int k = 0; k < 3; ++k) {
        int near = layer + k - 1;
        if (near < 0 || near >= layers)
            near = !sort->grid.wraps[sort->grid.dimensions - 1] ? layer : near < 0 ? layers - 1 : 0;
        owner[k] = layer_owner(sort, near);
        if (owner[k] == sort->router.rank || (k > 0 && owner[k] == owner[0]) ||
            (k > 1 && owner[k] == owner[1]))
            continue;
        char *record = router_take(&sort->router, owner[k], sort->layout.record_bytes);
        for (int m = 0; record && m < sort->layout.members; ++m) {
            int offset = sort->layout.member[m].offset, bytes = sort->layout.member[m].bytes;
            copy_member(record + offset, agent_column(sort->from, offset) + i * bytes, bytes);
        }
    }
}

SHARED_FORMULA void agents_unpack_one(const AgentUnpack *work, int64_t i) {
    for (int m = 0; m < work->layout.members; ++m) {
        int offset = work->layout.member[m].offset, bytes = work->layout.member[m].bytes;
        copy_member(agent_column(work->to, offset) + (work->first + i) * bytes,
                    work->records + i * work->layout.record_bytes + offset, bytes);
    }
}

SHARED_FORMULA void agents_bin_one(const AgentSort *sort, int64_t i) {
    int cell = cell_local_layer(&sort->grid, agent_layer(sort, i));
    if (cell >= sort->grid.layers) {
        sort->cell[i] = -1;
        return;
    }
    for (int axis = sort->grid.dimensions - 2; axis >= 0; --axis)
        cell = cell * sort->grid.cells[axis] + agent_cell_along(sort, i, axis);
    sort->cell[i] = cell;
    sort->arrival[i] = atomic_add32(&sort->cell_count[cell], 1);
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
    for (int m = 1 + sort->layout.dimensions; m < sort->layout.members; ++m) {
        int64_t offset = sort->layout.member[m].offset, bytes = sort->layout.member[m].bytes;
        copy_member(agent_column(sort->to, offset) + row * bytes,
                    agent_column(sort->from, offset) + i * bytes, (int)bytes);
    }
}

SHARED_FORMULA void agents_export_one(const AgentExport *work, int64_t i) {
    for (int axis = 0; axis < 3; ++axis)
        work->points[3 * i + axis] =
            axis < work->layout.dimensions ? agent_position(&work->layout, work->from, i, axis) : 0;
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

SHARED_FORMULA void births_list_one(const BirthWork *work, int64_t i) {
    work->parents[i] = work->births[i].parent;
}

SHARED_FORMULA void births_number_one(const BirthWork *work, int64_t i) {
    int64_t low = 0, high = work->total;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (work->parents[middle] < work->births[i].parent)
            low = middle + 1;
        else
            high = middle;
    }
    work->ids[work->births[i].row] = work->next_id + low + work->births[i].order;
}

/* Keys are often cell numbers in a row, so their bits are mixed. */
SHARED_FORMULA uint64_t key_hash(uint64_t key) {
    key = (key ^ key >> 31) * UINT64_C(0x9E3779B97F4A7C15);
    return (key ^ key >> 29) * UINT64_C(0xD2511F53CD9E8D57);
}

SHARED_FORMULA void claims_route_one(const ClaimWork *work, int64_t i) {
    int judge = (int)((key_hash(work->claims[i].key ^ 0x5555) >> 32) * (uint64_t)work->router.ranks >> 32);
    AgentClaim *claim = (AgentClaim *)router_take(&work->router, judge, sizeof(AgentClaim));
    if (!claim) return;
    *claim = work->claims[i];
    claim->rank = work->router.rank;
}

/* A lot's lowest bit is its slot, so no two claims tie. */
SHARED_FORMULA bool claim_beats(const AgentClaim *a, const AgentClaim *b) {
    return a->priority != b->priority ? a->priority > b->priority
           : a->lot != b->lot         ? a->lot > b->lot
                                      : a->id < b->id;
}

SHARED_FORMULA int64_t claim_first_place(const ClaimWork *work, int64_t i) {
    return (int64_t)((key_hash(work->claims[i].key) >> 32) * (uint64_t)work->table_size >> 32);
}

/* An entry never changes its key, and only ever goes to a better claim, so the order of arrival leaves no
 * trace. */
SHARED_FORMULA void claims_enter_one(const ClaimWork *work, int64_t i) {
    int32_t holder = -1;
    for (int64_t place = claim_first_place(work, i);;) {
        int32_t found = atomic_swap_if(&work->table[place], holder, (int32_t)i);
        if (found == holder) return;
        bool rival = work->claims[found].key == work->claims[i].key;
        if (rival && !claim_beats(&work->claims[i], &work->claims[found])) return;
        holder = rival ? found : -1;
        if (!rival && ++place == work->table_size) place = 0;
    }
}

SHARED_FORMULA void claims_reply_one(const ClaimWork *work, int64_t i) {
    const AgentClaim *claim = &work->claims[i];
    int64_t place = claim_first_place(work, i);
    while (work->claims[work->table[place]].key != claim->key)
        if (++place == work->table_size) place = 0;
    if (work->table[place] != i || claim->home < 0) return;
    if (claim->rank == work->router.rank && !work->router.outbox)
        atomic_add32(&work->won[claim->home / 2], 1 << claim->home % 2);
    int64_t *home = claim->rank == work->router.rank
                        ? NULL
                        : (int64_t *)router_take(&work->router, (int)claim->rank, sizeof *home);
    if (home) *home = claim->home;
}

SHARED_FORMULA void claims_award_one(const ClaimWork *work, int64_t i) {
    atomic_add32(&work->won[work->homes[i] / 2], 1 << work->homes[i] % 2);
}

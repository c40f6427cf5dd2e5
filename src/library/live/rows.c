#include "library/live/rows.h"
#include "math/digest.h"
#include "simulation/setup.h"

/* A rank's part in one exchange. */
typedef struct {
    simgpu_simulation *self;
    int field;
    size_t row_bytes;
    Slice hull; /* of the rows that any rank asks for */
    Slice held; /* those that this rank has in `values`, on the host */
    char *values;
    IdOrder order;
} Holding;

static Status download(Simulation *simulation, void *given) {
    Holding *holding = given;
    const FieldSet *set = simulation->task.plan.state;
    const Field *field = &set->fields[holding->field];
    Pool *pool = &holding->self->scratch;
    if (set->placement == ROWS_BY_ID) {
        TRY(fields_order(set, pool, &holding->order));
        TRY(fields_download(set, holding->field, pool, &holding->values));
        holding->held = holding->order.rows;
        return id_order_apply(&holding->order, pool, &holding->values,
                              field->columns * element_bytes(field_written_as(field)));
    }
    holding->held = slice_common(set->rows, holding->hull);
    TRY(POOL_ALLOCATE(pool, holding->values, holding->held.count * holding->row_bytes));
    return holding->held.count
               ? fields_get(set, holding->field,
                            (Slice){holding->held.first - set->rows.first, holding->held.count},
                            holding->values)
               : OK;
}

static Status hold(Holding *holding, Slice rows) {
    int64_t ends[2] = {rows.count ? -rows.first : -INT64_MAX / 2, rows.count ? rows.first + rows.count : 0};
    TRY(comm_reduce(holding->self->simulation.world, ends, 2, MPI_INT64_T, MPI_MAX));
    holding->hull = (Slice){-ends[0], larger(ends[1] + ends[0], 0)};
    return simulation_on_team(&holding->self->simulation, download, holding);
}

typedef struct {
    RowsTrade trade;
    Slice *to, *from;
} PlannedTrade;

/* Ranks that sit the job out are not on the team's link. */
static Status trade_on_card(Simulation *simulation, void *given) {
    const PlannedTrade *self = given;
    const RowsTrade *trade = &self->trade;
    Team *team = simulation->team.comm == simulation->world ? &simulation->team : &simulation->everyone;
    Slice *to = &self->to[team->comm->rank], *from = &self->from[team->comm->rank];
    if (to->count)
        device_copy(team->device, trade->inbox + from->first * trade->row_bytes,
                    trade->outbox + to->first * trade->row_bytes, to->count * trade->row_bytes);
    *to = *from = (Slice){0};
    TRY(team_trade(team, trade->outbox, self->to, trade->inbox, self->from, trade->row_bytes));
    return team_wait(team);
}

Status rows_trade(simgpu_simulation *self, RowsTrade trade) {
    Simulation *simulation = &self->simulation;
    Slice has = trade.has, wants = trade.wants;
    Comm *world = self->simulation.world;
    Slice *to = NULL, *from = NULL;
    TRY(POOL_ALLOCATE(&self->scratch, to, world->size));
    TRY(POOL_ALLOCATE(&self->scratch, from, world->size));
    TRY(comm_gather(world, &wants, to, sizeof wants));
    TRY(comm_gather(world, &has, from, sizeof has));
    for (int r = 0; r < world->size; ++r) {
        to[r] = slice_common(to[r], has);
        to[r].first = to[r].count ? to[r].first - has.first : 0;
        from[r] = slice_common(from[r], wants);
        from[r].first = from[r].count ? from[r].first - wants.first : 0;
        if (to[r].count > INT32_MAX)
            return FAIL(BAD_INPUT, "one call can move up to 2^31 rows between two ranks; move them in parts");
    }
    if (!trade.on_card) return comm_trade(world, trade.outbox, to, trade.inbox, from, trade.row_bytes);
    PlannedTrade planned = {.trade = trade, .to = to, .from = from};
    return simulation->team.comm == world ? simulation_on_team(simulation, trade_on_card, &planned)
                                          : trade_on_card(simulation, &planned);
}

Status rows_fetch(simgpu_simulation *self, int field, size_t row_bytes, Slice wanted, char **values) {
    Holding holding = {.self = self, .field = field, .row_bytes = row_bytes};
    TRY(hold(&holding, wanted));
    TRY(POOL_ALLOCATE(&self->scratch, *values, wanted.count * row_bytes));
    return rows_trade(self, (RowsTrade){.has = holding.held,
                                        .outbox = holding.values,
                                        .wants = wanted,
                                        .inbox = *values,
                                        .row_bytes = row_bytes});
}

/* Of ranks that give the same rows, only the first sends them. */
static Status drop_repeats(simgpu_simulation *self, Slice *given, const char *values, size_t row_bytes) {
    Comm *world = self->simulation.world;
    struct {
        Slice rows;
        uint64_t checksum;
    } own = {.rows = *given}, *all = NULL;
    for (int64_t k = 0; world->size > 1 && k < given->count * (int64_t)row_bytes / 8; ++k)
        own.checksum += digest_word(((const uint64_t *)values)[k], k);
    TRY(POOL_ALLOCATE(&self->scratch, all, world->size));
    TRY(comm_gather(world, &own, all, sizeof own));
    for (int r = 0; r < world->rank; ++r) {
        Slice common = slice_common(all[r].rows, own.rows);
        if (common.count && memcmp(&all[r], &own, sizeof own) != 0)
            return FAIL(BAD_INPUT,
                        "ranks %d and %d both write row %" PRId64
                        "; each must give other rows, or the same rows with the same values",
                        r, world->rank, common.first);
        if (common.count) given->count = 0;
    }
    return OK;
}

static Status put_back(Pool *pool, char **values, const IdRow *rows, int64_t count, size_t bytes) {
    char *placed = NULL;
    TRY(POOL_ALLOCATE(pool, placed, count * bytes));
    for (int64_t k = 0; k < count; ++k) memcpy(placed + rows[k].row * bytes, *values + k * bytes, bytes);
    *values = placed;
    return OK;
}

/* The inverse of id_order_apply. */
static Status undo_order(const IdOrder *order, Pool *pool, char **values, size_t bytes) {
    if (order->comm->size > 1) {
        TRY(put_back(pool, values, order->arrived, order->rows.count, bytes));
        const char *outbox = *values;
        TRY(POOL_ALLOCATE(pool, *values, order->count * bytes));
        TRY(comm_trade(order->comm, outbox, order->from, *values, order->to, bytes));
    }
    return put_back(pool, values, order->leaving, order->count, bytes);
}

static Status upload(Simulation *simulation, void *given) {
    Holding *holding = given;
    const FieldSet *set = simulation->task.plan.state;
    Slice rows = {holding->held.first - set->rows.first, holding->held.count};
    if (set->placement == ROWS_BY_ID) {
        TRY(undo_order(&holding->order, &holding->self->scratch, &holding->values, holding->row_bytes));
        rows = (Slice){0, set->rows.count};
    }
    return rows.count ? fields_put(set, holding->field, rows, holding->values) : OK;
}

Status rows_deliver(simgpu_simulation *self, int field, size_t row_bytes, Slice given, const char *values,
                    bool *changed) {
    Holding holding = {.self = self, .field = field, .row_bytes = row_bytes};
    TRY(drop_repeats(self, &given, values, row_bytes));
    TRY(hold(&holding, given));
    int64_t count = holding.held.count * (int64_t)row_bytes / 8;
    bool single = field_written_as(&self->simulation.task.workload->fields[field]) == ELEMENT_F32;
    double *wide = NULL;
    TRY(POOL_ALLOCATE(&self->scratch, wide, count));
    for (int64_t k = 0; single && k < count; ++k) wide[k] = ((const float *)holding.values)[k];
    if (!single && count) memcpy(wide, holding.values, count * sizeof *wide);
    TRY(rows_trade(self, (RowsTrade){.has = given,
                                     .outbox = values,
                                     .wants = holding.held,
                                     .inbox = (char *)wide,
                                     .row_bytes = row_bytes}));
    *changed = !single && count && memcmp(wide, holding.values, count * sizeof *wide) != 0;
    for (int64_t k = 0; single && k < count; ++k)
        *changed |= bits_of((float)wide[k]) != bits_of(((const float *)holding.values)[k]);
    holding.values = (char *)wide;
    TRY(comm_reduce(self->simulation.world, changed, 1, MPI_C_BOOL, MPI_LOR));
    return *changed ? simulation_on_team(&self->simulation, upload, &holding) : OK;
}

/* From labels to a list of groups. Each rank sums its own part of a group, and the rank that has the group's
 * first body adds the parts, which are few enough to go through the host. */
#include "engine/groups/groups.h"
#include "engine/id_order.h"
#include "math/box.h"
#include "math/scaled.h"
#include <stdlib.h>

typedef struct {
    Team *team;
    Pool *pool;
    FriendsCatalogue work;
    GroupPart *parts, *arrived; /* this rank's, and those of the groups that start on it */
    Slice *to, *from;
    int64_t arrivals;
    IdRow *by_label; /* the arrivals */
} Listing;

static int by_label(const void *a, const void *b) {
    return (((const GroupPart *)a)->label > ((const GroupPart *)b)->label) -
           (((const GroupPart *)a)->label < ((const GroupPart *)b)->label);
}

static Status find_parts(Listing *self, Groups *groups) {
    Device *device = self->team->device;
    FriendsCatalogue *work = &self->work;
    CurveKeys keys = {.count = work->count, .rows = {.listed = groups->labels}, .list = work->list};
    groups->sorting.count = work->count;
    groups->sorting.bits = ilogb((double)groups->total) + 1;
    LAUNCH(device, curve_keys, &keys);
    if (work->count) LAUNCH(device, order_keys, &groups->sorting);
    TRY(DEVICE_ALLOCATE(device, work->listed, 1));
    for (int pass = 0; pass < 2; ++pass) {
        if (pass) TRY(DEVICE_ALLOCATE(device, work->parts, work->part_count));
        device_fill(device, work->listed, 0, sizeof *work->listed);
        LAUNCH(device, friends_list, work);
        TRY(team_copy(self->team, &work->part_count, work->listed, sizeof *work->listed));
    }
    TRY(POOL_ALLOCATE(self->pool, self->parts, work->part_count));
    TRY(team_copy(self->team, self->parts, work->parts, work->part_count * sizeof *self->parts));
    qsort(self->parts, work->part_count, sizeof *self->parts, by_label);
    return OK;
}

static Status plan_trade(Listing *self) {
    Comm *comm = self->team->comm;
    int64_t end = self->work.bodies.rows.first + self->work.bodies.count, *ends = NULL, *counts = NULL;
    TRY(POOL_ALLOCATE(self->pool, ends, comm->size));
    TRY(POOL_ALLOCATE(self->pool, counts, comm->size));
    TRY(POOL_ALLOCATE(self->pool, self->to, comm->size));
    TRY(POOL_ALLOCATE(self->pool, self->from, comm->size));
    TRY(comm_gather(comm, &end, ends, sizeof end));
    for (int k = 0, rank = 0; k < self->work.part_count; ++k, ++counts[rank])
        while (self->parts[k].label >= ends[rank]) ++rank;
    TRY(comm_plan_trade(comm, counts, self->to, self->from));
    self->arrivals = slices_end(self->from, comm->size);
    return POOL_ALLOCATE(self->pool, self->arrived, self->arrivals);
}

static Status send_parts(const Listing *self) {
    return comm_trade(self->team->comm, self->parts, self->to, self->arrived, self->from, sizeof(GroupPart));
}

static Status return_parts(const Listing *self) {
    TRY(comm_trade(self->team->comm, self->arrived, self->from, self->parts, self->to, sizeof(GroupPart)));
    return TEAM_UPLOAD(self->team, self->work.parts, self->parts, self->work.part_count);
}

/* Tells every part where the group's first body is. That body's part is this rank's own. */
static Status share_origins(Listing *self) {
    int64_t *labels = NULL;
    TRY(send_parts(self));
    TRY(POOL_ALLOCATE(self->pool, labels, self->arrivals));
    for (int64_t k = 0; k < self->arrivals; ++k) labels[k] = self->arrived[k].label;
    TRY(id_order_sort(self->pool, labels, self->arrivals, &self->by_label));
    const GroupPart *own = self->parts + self->to[self->team->comm->rank].first;
    for (int64_t k = 0; k < self->arrivals; ++k) {
        own += own->label < self->by_label[k].id;
        memcpy(self->arrived[self->by_label[k].row].origin, own->origin, sizeof own->origin);
    }
    return return_parts(self);
}

/* Each arrival's `number` becomes its group's index among the `wholes`, or stays −1. */
static Status add_parts(Listing *self, int64_t fewest, GroupPart **wholes, int64_t *count) {
    self->work.count = divide_up(self->work.bodies.count, MEMBER_RUN);
    LAUNCH(self->team->device, friends_sum, &self->work);
    TRY(team_copy(self->team, self->parts, self->work.parts, self->work.part_count * sizeof *self->parts));
    TRY(send_parts(self));
    TRY(POOL_ALLOCATE(self->pool, *wholes, self->arrivals));
    for (int64_t first = 0, end = 0; first < self->arrivals; first = end) {
        GroupPart whole = self->arrived[self->by_label[end++].row];
        for (; end < self->arrivals && self->by_label[end].id == whole.label; ++end) {
            const GroupPart *part = self->arrived + self->by_label[end].row;
            whole.count += part->count;
            for (int q = 0; q < 2 * GROUP_SUMS; ++q) whole.limbs[q / 2][q % 2] += part->limbs[q / 2][q % 2];
        }
        if (whole.count < fewest) continue;
        for (int64_t k = first; k < end; ++k) self->arrived[self->by_label[k].row].number = *count;
        (*wholes)[(*count)++] = whole;
    }
    return OK;
}

/* A count and a label make one key. Only among over 3e9 bodies can a count be too large for it, and such
 * groups are then in order of label. */
static Status number_groups(Listing *self, const GroupPart *wholes, int64_t count, IdOrder *order) {
    int64_t total = self->work.none, most = INT64_MAX / total - 1, *keys = NULL, *places = NULL;
    TRY(POOL_ALLOCATE(self->pool, keys, count));
    for (int64_t k = 0; k < count; ++k) keys[k] = larger(most - wholes[k].count, 0) * total + wholes[k].label;
    TRY(id_order_plan(order, self->pool, self->team->comm, keys, count));
    TRY(id_order_places(order, self->pool, &places));
    for (GroupPart *part = self->arrived; part < self->arrived + self->arrivals; ++part)
        if (part->number >= 0) part->number = places[part->number];
    TRY(return_parts(self));
    self->work.count = self->work.bodies.count;
    LAUNCH(self->team->device, friends_number, &self->work);
    return OK;
}

static Status describe_groups(Listing *self, GroupPart *wholes, Catalogue *catalogue) {
    int64_t count = catalogue->rows.count;
    TRY(POOL_ALLOCATE(self->pool, catalogue->count, count));
    TRY(POOL_ALLOCATE(self->pool, catalogue->mass, count));
    TRY(POOL_ALLOCATE(self->pool, catalogue->position, 3 * count));
    TRY(POOL_ALLOCATE(self->pool, catalogue->velocity, 3 * count));
    for (int64_t k = 0; k < count; ++k) {
        ScaledSums sums = {
            .peaks = self->work.peaks, .limbs = (int64_t *)wholes[k].limbs, .terms = self->work.none};
        double mass = catalogue->mass[k] = scaled_sum(&sums, GROUP_MASS);
        catalogue->count[k] = wholes[k].count;
        for (int c = 0; c < 3; ++c) {
            double centre = wholes[k].origin[c] + scaled_sum(&sums, GROUP_OFFSET + c) / mass;
            catalogue->position[3 * k + c] = mass > 0 ? box_wrap(centre, self->work.box) : NAN;
            catalogue->velocity[3 * k + c] = mass > 0 ? scaled_sum(&sums, GROUP_MOMENTUM + c) / mass : NAN;
        }
    }
    return OK;
}

Status groups_list(Groups *self, const Linking *linking, Pool *pool, Catalogue *catalogue) {
    Listing listing = {.team = self->team,
                       .pool = pool,
                       .work = {.count = self->bodies.count,
                                .none = self->total,
                                .bodies = self->bodies,
                                .list = self->search.list,
                                .box = linking->box,
                                .peaks = {peak_of(linking->heaviest)},
                                .labels = self->labels}};
    for (int c = 0; c < 3; ++c) {
        listing.work.peaks[GROUP_OFFSET + c] =
            peak_of(linking->heaviest * (linking->bounds.high[c] - linking->bounds.low[c]));
        listing.work.peaks[GROUP_MOMENTUM + c] = peak_of(linking->heaviest * linking->fastest);
    }
    GroupPart *wholes = NULL;
    int64_t count = 0;
    IdOrder order;
    TRY(find_parts(&listing, self));
    TRY(plan_trade(&listing));
    TRY(share_origins(&listing));
    TRY(add_parts(&listing, linking->fewest, &wholes, &count));
    TRY(number_groups(&listing, wholes, count, &order));
    char *ordered = (char *)wholes;
    TRY(id_order_apply(&order, pool, &ordered, sizeof *wholes));
    *catalogue = (Catalogue){.total = order.total, .rows = order.rows};
    return describe_groups(&listing, (GroupPart *)ordered, catalogue);
}

#include "workloads/nbody/integrators/hermite/groups.h"
#include "math/hermite.h"
#include "workloads/nbody/integrators/hermite/grouping.h"
#include "workloads/nbody/integrators/hermite/kepler.h"
#include <stdlib.h>

enum { BATCH = 64, CHANGE_LIMIT = BATCH * (NEIGHBOUR_LIMIT + 1) };

struct Groups {
    Blocks *blocks;
    Grouping rules;
    Group *groups;
    int32_t count, *slots; /* for each body: 1 + its group's place, if it is a group's centre */
    int32_t *watched;      /* on the host, like the next two */
    Neighbourhood *around;
    HermiteChange *changes;
    bool crowded[BATCH];
    int change_count;
    int32_t *change_slots; /* for each body: 1 + its change's place */
    HermiteSearch search;
    HermiteChanges sent;
    double *sample; /* on the device */
};

static Group open_body(const void *context, const Neighbour *body) {
    const Groups *self = context;
    Group single = group_of_one(body);
    if (!self->slots[body->body]) return single;
    Group group = self->groups[self->slots[body->body] - 1];
    group.centre = single.centre;
    return group;
}

Status groups_create(Groups **groups, Blocks *blocks) {
    Team *team = blocks->system->team;
    int64_t total = blocks->all.total, sources = blocks->step.sources, batch = smaller(sources, BATCH),
            changes = smaller(total, CHANGE_LIMIT);
    TRY(POOL_ALLOCATE(&team->pool, *groups, 1));
    Groups *self = *groups;
    double strictness = fmin(blocks->step.eta / 0.01, 1);
    *self = (Groups){.blocks = blocks,
                     .rules = {.law = &blocks->system->law,
                               .limit = 1e-3 * strictness,
                               .total = total,
                               .open = open_body,
                               .context = self}};
    TRY(HOST_ALLOCATE(team->device, self->groups, smaller(sources, total / 2)));
    TRY(HOST_ALLOCATE(team->device, self->slots, total));
    TRY(HOST_ALLOCATE(team->device, self->change_slots, total));
    TRY(HOST_ALLOCATE(team->device, self->watched, sources));
    TRY(HOST_ALLOCATE(team->device, self->around, batch));
    TRY(HOST_ALLOCATE(team->device, self->changes, changes));
    TRY(DEVICE_ALLOCATE(team->device, self->search.around, batch));
    TRY(DEVICE_ALLOCATE(team->device, self->sent.changes, changes));
    TRY(DEVICE_ALLOCATE(team->device, self->sample, 3 * PICK_LIMIT));
    return DEVICE_ALLOCATE(team->device, blocks->step.watched, sources);
}

static int by_body(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
}

/* Each search is halved until its neighbours fit. */
static Status search(Groups *self, const int32_t *bodies, int count) {
    Team *team = self->blocks->system->team;
    for (int k = 0; k < count; ++k) {
        int slot = self->slots[bodies[k]];
        const Group *group = slot ? &self->groups[slot - 1] : &(Group){.count = 1};
        double wanted = grouping_reach(&self->rules, group);
        self->around[k].body = bodies[k];
        self->around[k].radius = group->reach > 0 ? fmin(wanted, 1.1 * group->reach) : wanted;
        self->crowded[k] = self->around[k].radius < wanted;
    }
    self->search.step = self->blocks->step;
    self->search.count = self->blocks->all.total;
    self->search.wanted = count;
    for (int turn = 0, again = 1; again; ++turn) {
        for (int k = 0; k < count; ++k) self->around[k].count = 0;
        TRY(TEAM_UPLOAD(team, self->search.around, self->around, count));
        LAUNCH(team->device, hermite_search, &self->search);
        TRY(team_copy(team, self->around, self->search.around, count * sizeof *self->around));
        again = 0;
        for (int k = 0; k < count; ++k) {
            if (self->around[k].count <= NEIGHBOUR_LIMIT) continue;
            again = self->crowded[k] = true;
            self->around[k].radius = turn < 64 ? self->around[k].radius / 2 : 0;
        }
    }
    for (int k = 0; k < count; ++k) {
        qsort(self->around[k].near, self->around[k].count, sizeof(Neighbour), by_body);
        if (self->slots[bodies[k]])
            self->groups[self->slots[bodies[k]] - 1].reach = self->crowded[k] ? self->around[k].radius : 0;
    }
    return OK;
}

static Surroundings surroundings(const Groups *self, int k) {
    return (Surroundings){.around = &self->around[k], .crowded = self->crowded[k]};
}

static HermiteChange *change_for(Groups *self, int32_t body) {
    if (!self->change_slots[body]) {
        self->changes[self->change_count] = (HermiteChange){.body = body, .least_level = -1};
        self->change_slots[body] = ++self->change_count;
    }
    return &self->changes[self->change_slots[body] - 1];
}

static Status send_changes(Groups *self) {
    if (!self->change_count) return OK;
    Team *team = self->blocks->system->team;
    for (int k = 0; k < self->change_count; ++k) self->change_slots[self->changes[k].body] = 0;
    self->sent.step = self->blocks->step;
    self->sent.count = self->change_count;
    self->change_count = 0;
    TRY(TEAM_UPLOAD(team, self->sent.changes, self->changes, self->sent.count));
    LAUNCH(team->device, hermite_change, &self->sent);
    return blocks_read_tally(self->blocks);
}

static int least_level(const Groups *self, const Group *group, Surroundings found) {
    return (int)smaller(level_for(self->blocks->step.dt, grouping_longest_step(&self->rules, group, found)),
                        DEEPEST_LEVEL);
}

/* Time runs forward for a group, so in a run that goes backwards all odd derivatives change their signs. */
static void turn_round(Group *group, Neighbour *centre, Tides *tides) {
    for (int c = 0; c < 3; ++c) {
        for (int k = 0; k < group->count; ++k) group->members[k].v[c] *= -1;
        for (int p = 0; p <= tides->count; ++p) {
            Neighbour *body = p < tides->count ? &tides->perturbers[p] : centre;
            body->v[c] *= -1, body->j[c] *= -1, tides->nudges[p].v[c] *= -1;
        }
    }
}

static void catch_up(Groups *self, Group *group, Surroundings found, int64_t tick) {
    double dt = self->blocks->step.dt;
    Neighbour centre = found.around->own;
    Tides tides = {.law = self->rules.law,
                   .centre = &centre,
                   .time = ldexp((double)(tick - group->tick), -DEEPEST_LEVEL) * fabs(dt)};
    group->centre = group_of_one(&centre).centre;
    group->tick = tick;
    bool perturbed = grouping_find_tides(&self->rules, group, found, &tides);
    if (dt < 0) turn_round(group, &centre, &tides);
    if (!perturbed)
        kepler_advance(group, tides.law->G, tides.time);
    else if (!regularised_advance(group, &tides))
        self->blocks->tally->fault = 2 * (self->blocks->all.total - centre.body);
    if (dt < 0) turn_round(group, &centre, &tides);
    for (int p = 0; perturbed && p <= tides.count; ++p) {
        HermiteChange *change = change_for(self, p < tides.count ? tides.perturbers[p].body : centre.body);
        for (int c = 0; c < 3; ++c)
            change->x[c] += tides.nudges[p].x[c], change->v[c] += tides.nudges[p].v[c];
    }
    change_for(self, centre.body)->least_level = least_level(self, group, found);
}

static void forget(Groups *self, int32_t body) {
    int32_t slot = self->slots[body];
    if (!slot) return;
    self->groups[slot - 1] = self->groups[--self->count];
    self->slots[self->groups[slot - 1].centre.body] = slot;
    self->slots[body] = 0;
}

/* Makes it one body on the device. */
static void install(Groups *self, Group group, int level) {
    for (int k = 0; k < group.count; ++k) {
        int32_t body = group.members[k].body;
        HermiteChange *change = change_for(self, body);
        forget(self, body);
        *change = (HermiteChange){.body = body,
                                  .kind = body != group.centre.body ? CHANGE_TO_DORMANT
                                          : group.count > 1         ? CHANGE_TO_GROUP
                                                                    : CHANGE_TO_SINGLE};
        if (change->kind == CHANGE_TO_GROUP) change->least_level = level;
        if (change->kind != CHANGE_TO_DORMANT && !is_token(group.centre.mass))
            change->mass = group.centre.mass;
        memcpy(change->x, group.centre.x, sizeof change->x);
        memcpy(change->v, group.centre.v, sizeof change->v);
    }
    if (group.count == 1) return;
    group.tick = self->blocks->step.tick;
    group.reach = 0;
    self->groups[self->count] = group;
    self->slots[group.centre.body] = ++self->count;
}

/* One at a time, since each may change what the next finds. */
static Status regroup(Groups *self, int32_t body, bool *changed) {
    self->around->own.mass = 0; /* which stays if another has taken it in */
    TRY(search(self, &body, 1));
    if (self->around->own.mass == 0) return OK;
    Group group = open_body(self, &self->around->own), next[GROUP_LIMIT];
    int count = grouping_review(&self->rules, &group, surroundings(self, 0), next);
    if (count) forget(self, body);
    for (int k = 0; k < count; ++k)
        install(self, next[k], least_level(self, &next[k], surroundings(self, 0)));
    *changed |= count > 0;
    return send_changes(self);
}

/* Leaves those that may need other groups at the start of the list, and counts them. */
static Status catch_all_up(Groups *self, int64_t tick, int32_t *count) {
    HermiteTally *tally = self->blocks->tally;
    int32_t watched = *count;
    *count = 0;
    for (int32_t done = 0; done < watched && !tally->fault; done += BATCH) {
        int batch = (int)smaller(watched - done, BATCH);
        TRY(search(self, self->watched + done, batch));
        for (int k = 0; k < batch; ++k) {
            int32_t body = self->around[k].body;
            if (self->slots[body])
                catch_up(self, &self->groups[self->slots[body] - 1], surroundings(self, k), tick);
            Group group = open_body(self, &self->around[k].own), next[GROUP_LIMIT];
            if (grouping_review(&self->rules, &group, surroundings(self, k), next))
                self->watched[(*count)++] = body;
        }
        if (!tally->fault) TRY(send_changes(self));
    }
    return OK;
}

Status groups_follow(Groups *self, int64_t tick) {
    Blocks *blocks = self->blocks;
    int32_t count = blocks->tally->watched;
    if (!count) return OK;
    TRY(team_copy(blocks->system->team, self->watched, blocks->step.watched, count * sizeof *self->watched));
    qsort(self->watched, count, sizeof *self->watched, by_body);
    blocks->step.tick = tick % level_ticks(0);
    TRY(catch_all_up(self, tick, &count));
    bool changed = false;
    for (int32_t k = 0; k < count && tick < level_ticks(0) && !blocks->tally->fault; ++k)
        TRY(regroup(self, self->watched[k], &changed));
    return changed ? blocks_take(blocks, tick, tick > 0) : OK;
}

/* The distance at which typical bodies turn each other by about a right angle: 4 / n of the median radius. */
static Status choose_close(Groups *self) {
    Blocks *blocks = self->blocks;
    Team *team = blocks->system->team;
    int count = (int)smaller(blocks->all.total, PICK_LIMIT);
    RowsPick pick = {.count = count,
                     .held = blocks->all.rows,
                     .vectors = blocks->step.bodies.position,
                     .width = 3,
                     .wanted_count = count,
                     .picked = self->sample};
    double sample[PICK_LIMIT][3], values[PICK_LIMIT] = {0}, middle[3], sources = (double)blocks->step.sources;
    for (int k = 0; k < count; ++k) pick.wanted[k] = k * blocks->all.total / count;
    LAUNCH(team->device, rows_pick, &pick);
    TRY(team_copy(team, sample, self->sample, count * sizeof *sample));
    for (int c = 0; c <= 3; ++c) {
        for (int k = 0; k < count; ++k)
            values[k] = c < 3 ? sample[k][c] : distance_between(sample[k], middle);
        qsort(values, count, sizeof *values, ascending);
        if (c < 3) middle[c] = values[count / 2];
    }
    self->rules.close = 4 * values[count / 2] / sources;
    blocks->step.close_tide = self->rules.law->G * sqrt(blocks->system->masses.most) *
                              sqrt(blocks->system->masses.lightest) / cube(self->rules.close);
    return OK;
}

Status groups_end(Groups *self) {
    for (self->blocks->step.tick = 0; self->count;) {
        int32_t bodies[BATCH];
        int batch = (int)smaller(self->count, BATCH);
        for (int k = 0; k < batch; ++k) bodies[k] = self->groups[k].centre.body;
        TRY(search(self, bodies, batch));
        for (int k = 0; k < batch; ++k) {
            Group group = open_body(self, &self->around[k].own);
            for (const Member *member = group.members; member < group.members + group.count; ++member) {
                Neighbour body = {.body = member->body, .mass = member->mass};
                for (int c = 0; c < 3; ++c)
                    body.x[c] = group.centre.x[c] + member->x[c],
                    body.v[c] = group.centre.v[c] + member->v[c];
                install(self, group_of_one(&body), 0);
            }
        }
        TRY(send_changes(self));
    }
    return choose_close(self);
}

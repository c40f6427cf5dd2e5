#include "engine/kdtree/halo.h"

static int64_t word_count(const Halo *self) {
    return slices_end(self->slices, self->team->comm->size) / 32 + 1;
}

static Marks marks_in(const Halo *self, const Buffer *words) {
    return (Marks){.bits = words->memory, .before = (int32_t *)words->memory + word_count(self)};
}

Status halo_begin(Halo *self, Team *team, const Slice *slices) {
    int ranks = team->comm->size;
    self->team = team;
    self->slices = slices;
    self->count = slices_end(slices, ranks);
    self->published = false;
    if (!halo_is_shared(self)) return OK;
    if (!self->to) {
        TRY(POOL_ALLOCATE(&team->pool, self->to, ranks));
        TRY(POOL_ALLOCATE(&team->pool, self->from, ranks));
        TRY(POOL_ALLOCATE(&team->pool, self->counts, ranks));
    }
    self->host_words.kind = MEMORY_HOST;
    TRY(team_reserve(team, &self->host_words, 8 * word_count(self)));
    if (device_is_gpu(team->device)) TRY(team_reserve(team, &self->words, 8 * word_count(self)));
    self->marks = marks_in(self, self->words.memory ? &self->words : &self->host_words);
    memset(self->host_words.memory, 0, 4 * word_count(self));
    return OK;
}

void halo_want(Halo *self, Slice items) {
    if (halo_is_shared(self)) marks_set(marks_in(self, &self->host_words), items.first, items.count);
}

Status halo_publish(Halo *self) {
    self->published = self->words.memory;
    return self->published
               ? team_copy(self->team, self->words.memory, self->host_words.memory, 8 * word_count(self))
               : OK;
}

Status halo_plan(Halo *self) {
    if (!halo_is_shared(self)) return OK;
    Team *team = self->team;
    Marks marks = marks_in(self, &self->host_words);
    if (self->published) TRY(team_copy(team, marks.bits, self->words.memory, 4 * word_count(self)));
    self->count = 0;
    for (int64_t word = 0; word < word_count(self); self->count += __builtin_popcount(marks.bits[word++]))
        ((int32_t *)marks.before)[word] = (int32_t)self->count;
    TRY(halo_publish(self));
    SCOPED_POOL pool = {0};
    int32_t *wanted = NULL, *lent = NULL;
    TRY(POOL_ALLOCATE(&pool, wanted, self->count));
    for (int64_t word = 0, k = 0; word < word_count(self); ++word)
        for (uint32_t rest = marks.bits[word]; rest; rest &= rest - 1)
            wanted[k++] = (int32_t)(32 * word + __builtin_ctz(rest));
    for (int r = 0; r < team->comm->size; ++r)
        self->counts[r] =
            marks_slot(marks, slices_end(self->slices, r + 1)) - marks_slot(marks, self->slices[r].first);
    TRY(team_plan_trade(team, self->counts, self->from, self->to));
    int64_t count = slices_end(self->to, team->comm->size);
    TRY(POOL_ALLOCATE(&pool, lent, count));
    TRY(comm_trade(team->comm, wanted, self->from, lent, self->to, sizeof *wanted));
    for (int64_t k = 0; k < count; ++k) lent[k] -= (int32_t)self->slices[team->comm->rank].first;
    TRY(team_reserve(team, &self->lent, count * sizeof *lent));
    return team_copy(team, self->lent.memory, lent, count * sizeof *lent);
}

Status halo_fetch(Halo *self, const void *own, int64_t planes, int words, Buffer *room, void *pointer) {
    memcpy(pointer, &own, sizeof own);
    if (!halo_is_shared(self)) return OK;
    Team *team = self->team;
    size_t bytes = words * sizeof(int64_t);
    RowsCopy copy = {
        .count = slices_end(self->to, team->comm->size), .words = words, .from_rows = self->lent.memory};
    TRY(team_reserve(team, room, planes * self->count * bytes));
    TRY(team_reserve(team, &self->outbox, copy.count * bytes));
    copy.to = self->outbox.memory;
    for (int64_t plane = 0; plane < planes; ++plane) {
        copy.from = (const int64_t *)own + plane * self->slices[team->comm->rank].count * words;
        LAUNCH(team->device, rows_copy, &copy);
        TRY(team_trade(team, copy.to, self->to, (char *)room->memory + plane * self->count * bytes,
                       self->from, bytes));
    }
    memcpy(pointer, &room->memory, sizeof room->memory);
    return OK;
}

Status halo_add_back(Halo *self, const int64_t *at_hand, int words, int64_t *own) {
    Team *team = self->team;
    HaloAdd add = {.count = slices_end(self->to, team->comm->size),
                   .words = words,
                   .rows = self->lent.memory,
                   .to = own};
    TRY(team_reserve(team, &self->outbox, add.count * words * sizeof *own));
    TRY(team_trade(team, at_hand, self->from, self->outbox.memory, self->to, words * sizeof *own));
    add.from = self->outbox.memory;
    LAUNCH(team->device, halo_add, &add);
    return OK;
}

void halo_release(Halo *self) {
    buffer_release(&self->host_words);
    buffer_release(&self->words);
    buffer_release(&self->lent);
    buffer_release(&self->outbox);
}

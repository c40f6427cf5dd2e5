/* What each kernel of api/post.h does to item i. */
#pragma once
#include "api/post.h"
#include "math/cells.h"
#include "math/router.h"

SHARED_FORMULA Letter *letter_at(const PostWork *work, int64_t i) {
    return (Letter *)(work->letters + i * work->bytes);
}

SHARED_FORMULA int address_rank(int64_t address) {
    return (int)(address >> 32);
}

SHARED_FORMULA int32_t address_row(int64_t address) {
    return (int32_t)(address & INT32_MAX);
}

SHARED_FORMULA void post_register_one(const PostWork *work, int64_t i) {
    int64_t row = work->own_rows ? work->own_rows[i] : i;
    Letter resident = {work->ids[row], (int64_t)work->router.rank << 32 | row, 0};
    *letter_at(work, i) = resident;
}

SHARED_FORMULA void post_route_one(const PostWork *work, int64_t i) {
    const int64_t *words = (const int64_t *)letter_at(work, i), to = letter_at(work, i)->to;
    if (to < 0) return;
    int rank = work->addressed ? address_rank(to) : key_rank((uint64_t)to, work->router.ranks);
    int64_t *record = (int64_t *)router_take(&work->router, rank, work->bytes);
    for (int k = 0; record && k < work->bytes / 8; ++k) record[k] = words[k];
}

SHARED_FORMULA void post_enter_one(const PostWork *work, int64_t i) {
    int64_t slot = key_slot((uint64_t)work->residents[i].to, work->table_size);
    while (atomic_swap_if(&work->table[slot], -1, (int32_t)i) >= 0)
        if (++slot == work->table_size) slot = 0;
}

SHARED_FORMULA void post_address_one(const PostWork *work, int64_t i) {
    Letter *letter = letter_at(work, i);
    if (letter->to < 0) return;
    int64_t slot = key_slot((uint64_t)letter->to, work->table_size);
    while (work->table[slot] >= 0 && work->residents[work->table[slot]].to != letter->to)
        if (++slot == work->table_size) slot = 0;
    if (work->table[slot] < 0 && work->unknown) raise_to(work->unknown, letter->to + 1);
    letter->to = work->table[slot] < 0 ? -1 : work->residents[work->table[slot]].sender;
}

/* Letters to nobody come after the last row. */
SHARED_FORMULA void post_keys_one(const PostWork *work, int64_t i) {
    if (work->fresh) work->items[i] = (int32_t)i;
    const Letter *letter = letter_at(work, work->items[i]);
    work->keys[i] = letter->to < 0           ? (work->key == BY_ROW ? work->row_count : 0)
                    : work->key == BY_ROW    ? address_row(letter->to)
                    : work->key == BY_SENDER ? letter->sender
                                             : letter->order;
}

SHARED_FORMULA void post_starts_one(const PostWork *work, int64_t i) {
    work->start[i] = (int32_t)count_below(work->keys, work->total, i);
}

SHARED_FORMULA void links_list_one(const PostWork *work, int64_t i) {
    Letter link = {work->edges[i] == work->edges[i ^ 1] ? -1 : work->edges[i], work->edges[i ^ 1], 0};
    *letter_at(work, i) = link;
}

SHARED_FORMULA void links_turn_one(const PostWork *work, int64_t i) {
    Letter *link = letter_at(work, i);
    if (link->to < 0) return;
    Letter turned = {link->sender, work->ids[address_row(link->to)], link->to};
    *link = turned;
}

SHARED_FORMULA bool link_is_remote(const PostWork *work, const Letter *link) {
    return link->to >= 0 && address_rank(link->order) != work->router.rank;
}

/* The link that stands for all to the same agent as link i. It is i if that is the first to ask. */
SHARED_FORMULA int32_t link_leader(const PostWork *work, int64_t i) {
    int64_t sender = letter_at(work, i)->sender;
    for (int64_t slot = key_slot((uint64_t)sender, work->table_size);;
         slot = slot + 1 < work->table_size ? slot + 1 : 0) {
        int32_t found = atomic_read32(&work->table[slot]);
        if (found < 0) found = atomic_swap_if(&work->table[slot], -1, (int32_t)i);
        if (found < 0) return (int32_t)i;
        if (letter_at(work, found)->sender == sender) return found;
    }
}

SHARED_FORMULA void links_ask_one(const PostWork *work, int64_t i) {
    const Letter *link = letter_at(work, i);
    if (!link_is_remote(work, link) || link_leader(work, i) != i) return;
    int64_t *record = (int64_t *)router_take(&work->router, address_rank(link->order), sizeof *record);
    if (!record) return;
    *record = address_row(link->order);
    work->slots[i] = (int32_t)(record - (int64_t *)work->router.outbox);
}

SHARED_FORMULA void links_point_one(const PostWork *work, int64_t i) {
    const Letter *link = letter_at(work, work->items[i]), *before = letter_at(work, work->items[i - (i > 0)]);
    work->rows[i] = link->to < 0 || (i && before->to == link->to && before->sender == link->sender) ? -1
                    : link_is_remote(work, link)
                        ? (int32_t)work->row_count + work->slots[link_leader(work, work->items[i])]
                        : address_row(link->order);
}

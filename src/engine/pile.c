#include "engine/pile.h"

Status pile_add(Pile *pile, Team *team, const void *items, int64_t count, size_t item_bytes) {
    size_t used = pile->count * item_bytes, needed = used + count * item_bytes;
    if (!pile->host.memory || needed > pile->host.bytes) {
        Buffer old = pile->host;
        pile->host.kind = MEMORY_HOST;
        pile->host.memory = NULL;
        Status status = buffer_replace(&pile->host, team->device, needed + needed / 3 + 256);
        if (status == OK && old.memory) memcpy(pile->host.memory, old.memory, used);
        buffer_release(&old);
        TRY(status);
    }
    if (count) memcpy((char *)pile->host.memory + used, items, count * item_bytes);
    pile->count += count;
    return OK;
}

Status pile_publish(Pile *pile, Team *team, size_t item_bytes, void *pointer) {
    bool copies = device_is_gpu(team->device) && pile->count;
    if (copies) TRY(team_reserve(team, &pile->card, pile->count * item_bytes));
    memcpy(pointer, copies ? &pile->card.memory : &pile->host.memory, sizeof pile->host.memory);
    return copies ? team_copy(team, pile->card.memory, pile->host.memory, pile->count * item_bytes) : OK;
}

void pile_release(Pile *pile) {
    buffer_release(&pile->host);
    buffer_release(&pile->card);
    pile->count = 0;
}

#include "workloads/agents/herd.h"
#include "math/cells.h"

/* The search for neighbours reads up to 32 rows past the end. The odd number keeps columns apart in the
 * caches. */
static int64_t capacity_for(int64_t rows) {
    return (divide_up(rows + 32, 64) | 1) * 64;
}

Status herd_reserve_next(Herd *herd, int64_t rows) {
    if (rows > INT32_MAX - 256)
        return FAIL(FAILED, "rank %d would hold more than 2^31 agents; use more ranks",
                    herd->team->comm->rank);
    Buffer *buffer = &herd->buffers[1 - herd->current];
    TRY(team_reserve(herd->team, buffer, capacity_for(rows) * herd->layout->record_bytes));
    herd->next = (AgentColumns){buffer->memory,
                                (((int64_t)buffer->bytes / herd->layout->record_bytes / 64 - 1) | 1) * 64};
    return OK;
}

void herd_swap(Herd *herd) {
    AgentColumns now = herd->now;
    herd->now = herd->next;
    herd->next = now;
    herd->current = 1 - herd->current;
}

Status herd_grow(Herd *herd, int64_t rows) {
    if (capacity_for(rows) <= herd->now.capacity) return OK;
    TRY(herd_reserve_next(herd, rows));
    for (int m = 0; m < herd->layout->members; ++m) {
        int offset = herd->layout->member[m].offset;
        device_copy(herd->team->device, agent_column(herd->next, offset), agent_column(herd->now, offset),
                    herd->count * herd->layout->member[m].bytes);
    }
    herd_swap(herd);
    return OK;
}

Status herd_drop_next(Herd *herd) {
    TRY(team_wait(herd->team));
    buffer_release(&herd->buffers[1 - herd->current]);
    herd->next = (AgentColumns){0};
    return OK;
}

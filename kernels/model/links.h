/* The walks behind FOR_LINKED and FOR_MAIL, and sending. */
#pragma once
#include "model/records.h"

typedef struct {
    const int32_t *next, *end;
    bool fresh;
    Neighbour neighbour;
} SimgpuWalk;

SIMGPU_INLINE bool simgpu_is_agent_phase(SimgpuContext *context, int line, const char *message) {
    bool fits = context->phase < (uint32_t)SIMGPU_PHASES && !context->of_cell;
    if (!fits) simgpu_halt(context, line, true, message);
    return fits;
}

SIMGPU_INLINE SimgpuWalk simgpu_walk_begin(SimgpuContext *context, int line, RowLists lists) {
    SimgpuWalk walk = {NULL, NULL, true};
    if (simgpu_is_agent_phase(
            context, line,
            "only an agent in a phase has links and mail; INIT, OBSERVE and cells have none") &&
        lists.start) {
        walk.next = lists.items + lists.start[context->row];
        walk.end = lists.items + lists.start[context->row + 1];
    }
    return walk;
}

SIMGPU_INLINE bool simgpu_next_link(SimgpuWalk *walk, const SimgpuContext *context) {
    const ModelCall *call = context->call;
    int row = -1;
    while (row < 0) {
        if (walk->next == walk->end) return false;
        row = *walk->next++;
    }
    Neighbour *other = &walk->neighbour;
    simgpu_load_other(other, call->from, row);
    other->distance2 = 0;
    SIMGPU_UNROLL for (int d = 0; d < DIM; ++d) {
        real length = (real)call->box[d],
             offset = (other->position[d] = SIMGPU_AXIS(call->from, d)[row]) - context->position[d];
        if (SIMGPU_PERIODIC(call, d))
            offset += 2 * offset > length ? -length : 2 * offset < -length ? length : 0;
        other->offset[d] = offset;
        other->distance2 += offset * offset;
    }
    return true;
}

SIMGPU_INLINE const SimgpuMessage *simgpu_next_letter(SimgpuWalk *walk, const SimgpuContext *context) {
    return walk->next == walk->end ? NULL
                                   : &((const SimgpuLetter *)context->call->inbox)[*walk->next++].message;
}

SIMGPU_INLINE void simgpu_send(SimgpuContext *context, int line, int64_t to, SimgpuMessage message) {
    const ModelCall *call = context->call;
    if (!simgpu_is_agent_phase(context, line,
                               "only an agent in a phase can send; INIT, OBSERVE and cells cannot"))
        return;
    if (to < 0 || to >= call->next_id)
        simgpu_halt(context, line, false, "mail is sent to an id that no agent has had");
    if (context->sent) atomic_add(&call->counts->later_letters, 1);
    message.sender = context->id;
    SimgpuLetter letter = {{to, context->id, context->sent++}, message};
    int64_t place = atomic_add(&call->counts->letters, 1);
    if (place < call->letter_capacity) ((SimgpuLetter *)call->outbox)[place] = letter;
}

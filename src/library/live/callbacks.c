#include "library/live/callbacks.h"
#include "library/context.h"

simgpu_status simgpu_set_callbacks(simgpu *context, const simgpu_callbacks *callbacks) {
    if (!context) return refuse_null("the context");
    context->callbacks = callbacks ? *callbacks : (simgpu_callbacks){0};
    return SIMGPU_OK;
}

Status callbacks_pause(void *context, SafePoint point) {
    const simgpu_callbacks *callbacks = &((const simgpu *)context)->callbacks;
    if (callbacks->progress) callbacks->progress(callbacks->data, point.done, point.total);
    return callbacks->cancel && callbacks->cancel(callbacks->data) ? STOPPED : OK;
}

Status callbacks_agree(void *context, Comm *comm, SafePoint point) {
    bool stop = callbacks_pause(context, point) == STOPPED;
    TRY(comm_reduce(comm, &stop, 1, MPI_C_BOOL, MPI_LOR));
    return stop ? FAIL(STOPPED, "the caller has cancelled") : OK;
}

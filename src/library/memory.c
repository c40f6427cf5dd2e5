/* Device memory for callers that do not use CUDA themselves. */
#include "library/call.h"
#include "math/real.h"
#include <stdlib.h>

static Status track(simgpu *context, Allocation allocation) {
    Allocation *kept = malloc(sizeof *kept);
    if (!kept) return FAIL(FAILED, "the host is out of memory");
    *kept = allocation;
    kept->next = context->allocations;
    context->allocations = kept;
    return OK;
}

static Status check_size(simgpu_type type, int64_t count) {
    if ((unsigned)type <= SIMGPU_I64 && count >= 0 && count < INT64_C(1) << 56) return OK;
    return FAIL(BAD_INPUT,
                "the type must be SIMGPU_F64, SIMGPU_F32 or SIMGPU_I64, and the size from 0 to 2^56");
}

static Status allocate(simgpu *context, simgpu_type type, int64_t count, simgpu_array *array) {
    Device *device = context->machine.cpu.stream ? &context->machine.cpu : &context->machine.first;
    TRY(check_size(type, count));
    TRY(device_status(device));
    size_t bytes = count * real_bytes((Precision)type);
    *array =
        (simgpu_array){.data = device->backend->allocate(device->stream, bytes ? bytes : 1, MEMORY_DEVICE),
                       .count = count,
                       .type = type};
    TRY(device_status(device));
    if (!array->data)
        return FAIL(FAILED, "%s has no room for %s more", device->name.text, label_bytes((double)bytes).text);
    return track(context, (Allocation){.memory = array->data, .import = NULL, .device = device});
}

simgpu_status simgpu_allocate(simgpu *context, simgpu_type type, int64_t count, simgpu_array *array) {
    if (!context || !array) return refuse_null("the context or the place for the array");
    context_enter(context);
    return (simgpu_status)allocate(context, type, count, array);
}

static Status import(simgpu *context, int descriptor, int64_t bytes, bool dedicated, simgpu_type type,
                     simgpu_array *array) {
    Allocation allocation = {.device = &context->machine.first};
    const Backend *backend = allocation.device->backend;
    TRY(check_size(type, bytes));
    if (!backend->import)
        return FAIL(BAD_INPUT, "importing memory needs a GPU, and this rank runs on the %s backend",
                    backend->name);
    const char *error = backend->import(allocation.device->stream, descriptor, bytes, dedicated,
                                        &allocation.memory, &allocation.import);
    if (error)
        return FAIL(BAD_INPUT,
                    "the memory cannot be imported: %s; it must be an opaque descriptor from the same card, "
                    "with its allocation's size",
                    error);
    *array =
        (simgpu_array){.data = allocation.memory, .count = bytes / real_bytes((Precision)type), .type = type};
    return track(context, allocation);
}

simgpu_status simgpu_import(simgpu *context, int descriptor, int64_t bytes, int dedicated, simgpu_type type,
                            simgpu_array *array) {
    if (!context || !array) return refuse_null("the context or the place for the array");
    context_enter(context);
    return (simgpu_status)import(context, descriptor, bytes, dedicated, type, array);
}

simgpu_status simgpu_free(simgpu *context, simgpu_array array) {
    if (!context) return refuse_null("the context");
    Allocation **link = &context->allocations;
    while (*link && (*link)->memory != array.data) link = &(*link)->next;
    if (!*link)
        return array.data
                   ? (simgpu_status)FAIL(
                         BAD_INPUT, "the array is not from simgpu_allocate or simgpu_import of this context")
                   : SIMGPU_OK;
    context_enter(context);
    context_release(link);
    return SIMGPU_OK;
}

static Status copy(Call *call, UNUSED void *arguments) {
    const simgpu_array *to = call->request->arrays, *from = to + 1;
    TRY(array_check(*from, "from", from->type, (double)from->count));
    TRY(array_check(*to, "to", from->type, (double)from->count));
    device_copy(call->device, to->data, from->data, from->count * real_bytes((Precision)from->type));
    return OK;
}

simgpu_status simgpu_copy(simgpu *context, simgpu_array to, simgpu_array from) {
    return call_local(context, REQUEST(copy, NULL, to, from));
}

#include "device/device.h"
#include <stdlib.h>
#include <string.h>

Status device_open(Device *device, const Backend *backend, int card, int threads, const char *name) {
    *device = (Device){.backend = backend,
                       .stream = backend->open(card, threads),
                       .name = label_print("%s", name),
                       .card = card,
                       .threads = threads};
    if (!device->stream) return FAIL(FAILED, "the host is out of memory");
    device->budget = backend->free_bytes(device->stream);
    Status status = device_status(device);
    if (status != OK) device_close(device);
    return status;
}

void device_close(Device *device) {
    device_release_all(device);
    if (device->stream) device->backend->close(device->stream);
    device->stream = NULL;
}

Device device_view(const Device *device) {
    Device view = *device;
    view.buffers = (Pool){0};
    view.used = view.peak = 0;
    view.refused = view.over_budget = false;
    return view;
}

static size_t counted_bytes(const Device *device, MemoryKind kind, size_t bytes) {
    return kind == MEMORY_DEVICE || (kind == MEMORY_HOST && !device_is_gpu(device)) ? bytes : 0;
}

void buffer_release(Buffer *buffer) {
    if (!buffer->memory) return;
    Device *device = buffer->device;
    if (!device->counting && buffer->kind == MEMORY_HOST)
        free(buffer->memory);
    else if (!device->counting)
        device->backend->release(device->stream, buffer->memory, buffer->kind);
    device->used -= counted_bytes(device, buffer->kind, buffer->bytes);
    buffer->memory = NULL;
    buffer->bytes = 0;
}

static void release_deferred(void *buffer) {
    buffer_release(buffer);
    ((Buffer *)buffer)->device = NULL;
}

static void *allocate(Device *device, size_t bytes, MemoryKind kind) {
    if (device->counting) return device;
    return kind == MEMORY_HOST ? calloc(1, bytes) : device->backend->allocate(device->stream, bytes, kind);
}

Status buffer_replace(Buffer *buffer, Device *device, size_t bytes) {
    if (!buffer->device) TRY(pool_defer(&device->buffers, release_deferred, buffer));
    buffer->device = device;
    buffer_release(buffer);
    size_t counted = counted_bytes(device, buffer->kind, bytes);
    device->over_budget = counted > (device->counting ? SIZE_MAX : device->budget) - device->used;
    if (device->over_budget)
        return FAIL(FAILED, "%s needs %s, but the budget is %s; use more ranks, or raise --max-memory",
                    device->name.text, label_bytes((double)device->used + (double)counted).text,
                    label_bytes((double)device->budget).text);
    buffer->memory = allocate(device, bytes ? bytes : 1, buffer->kind);
    if (!buffer->memory) {
        device->refused = buffer->kind == MEMORY_DEVICE;
        TRY(device_status(device));
        return FAIL(FAILED, "%s has no room for %s more; use more ranks or a smaller job",
                    buffer->kind == MEMORY_HOST ? "the host" : device->name.text,
                    label_bytes((double)bytes).text);
    }
    buffer->bytes = bytes;
    device->used += counted;
    if (device->used > device->peak) device->peak = device->used;
    return OK;
}

void *device_allocate(Device *device, int64_t count, size_t item_bytes, MemoryKind kind) {
    Buffer *buffer = NULL;
    size_t bytes = 0;
    if (POOL_ALLOCATE(&device->buffers, buffer, 1) != OK) return NULL;
    if (__builtin_mul_overflow(count, item_bytes, &bytes)) bytes = PTRDIFF_MAX;
    buffer->kind = kind;
    return buffer_replace(buffer, device, bytes) == OK ? buffer->memory : NULL;
}

void device_release_all(Device *device) {
    pool_clear(&device->buffers);
}

Status device_copy_aside(const Device *device, void *to, const void *from, size_t bytes) {
    const char *error = bytes ? device->backend->copy_aside(device->stream, to, from, bytes) : NULL;
    return error ? FAIL(FAILED, "%s failed: %s (in a copy)", device->name.text, error) : OK;
}

Status device_status(Device *device) {
    const char *error = device->backend->error(device->stream);
    return error ? FAIL(FAILED, "%s failed: %s", device->name.text, error) : OK;
}

/* An error of the link's comes from a peer or from the network. */
const char *device_fault(const Device *device) {
    if (!device->stream || device->backend->host_memory) return NULL;
    const char *error = device->backend->error(device->stream);
    if (error) return strstr(error, "(in " LINK_ERROR ")") ? NULL : error;
    return device->refused || (device->over_budget && !device->budget_given) ? "the GPU ran out of memory"
                                                                             : NULL;
}

void device_range_begin(const Device *device, const char *name) {
    if (device->backend->range_begin) device->backend->range_begin(name);
}

void device_range_end(const Device *device) {
    if (device->backend->range_end) device->backend->range_end();
}

#include "device/device.h"

Status device_open(Device *device, const Backend *backend, int card, int threads, const char *name) {
    *device =
        (Device){.backend = backend, .stream = backend->open(card, threads), .name = label_print("%s", name)};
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

typedef struct {
    Device *device;
    void *memory;
    MemoryKind kind;
} Buffer;

static void release_buffer(void *object) {
    Buffer *buffer = object;
    buffer->device->backend->release(buffer->device->stream, buffer->memory, buffer->kind);
}

void *device_allocate(Device *device, int64_t count, size_t item_bytes, MemoryKind kind) {
    double bytes = (double)count * (double)item_bytes, counted = kind == MEMORY_DEVICE ? bytes : 0;
    if ((double)device->used + counted > (double)device->budget) {
        status_record("%s needs %s, but the budget is %s; use more ranks, or raise --max-memory",
                      device->name.text, label_bytes((double)device->used + counted).text,
                      label_bytes((double)device->budget).text);
        return NULL;
    }
    Buffer *buffer = NULL;
    if (POOL_ALLOCATE(&device->buffers, buffer, 1) != OK) return NULL;
    *buffer = (Buffer){device,
                       device->backend->allocate(device->stream, count ? count * item_bytes : 1, kind), kind};
    if (!buffer->memory) {
        if (device_status(device) == OK)
            status_record("%s has no room for %s more; use more ranks or a smaller job", device->name.text,
                          label_bytes(bytes).text);
        return NULL;
    }
    device->used += (size_t)counted;
    return pool_defer(&device->buffers, release_buffer, buffer) == OK ? buffer->memory : NULL;
}

void device_release_all(Device *device) {
    pool_clear(&device->buffers);
    device->used = 0;
}

Status device_status(Device *device) {
    const char *error = device->backend->error(device->stream);
    return error ? FAIL(FAILED, "%s failed: %s", device->name.text, error) : OK;
}

void device_range_begin(const Device *device, const char *name) {
    if (device->backend->range_begin) device->backend->range_begin(name);
}

void device_range_end(const Device *device) {
    if (device->backend->range_end) device->backend->range_end();
}

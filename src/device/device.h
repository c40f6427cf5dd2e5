/* A rank's GPU or cores: one backend, one stream, and the buffers on it. */
#pragma once
#include "api/backend.h"
#include "base/pool.h"
#include "base/text.h"
#include <assert.h>

typedef struct {
    const Backend *backend;
    Stream *stream;
    Label name;
    int card, threads;         /* the first is −1 on a CPU */
    const char *level;         /* of a CPU's vectors */
    size_t budget, used, peak; /* bytes of MEMORY_DEVICE, and on a CPU of MEMORY_HOST too */
    bool counting;             /* allocations are only counted, and their memory must not be touched */
    bool budget_given;         /* by the user, so that it would bind a CPU too */
    bool over_budget, refused; /* an allocation of it has failed: here, or in the backend */
    Pool buffers;
} Device;

/* On failure the device is left closed. */
LOCAL Status device_open(Device *device, const Backend *backend, int card, int threads, const char *name);
/* Frees every buffer. Accepts a zeroed device. */
LOCAL void device_close(Device *device);

/* The same stream and budget with no buffers yet. It is released, but never closed. */
LOCAL Device device_view(const Device *device);

/* A view with no budget, for what is outside any plan. */
static inline Device device_unplanned(const Device *device) {
    Device view = device_view(device);
    view.budget = SIZE_MAX;
    return view;
}

static inline bool device_is_gpu(const Device *device) {
    return !device->backend->host_memory;
}
/* Whether users' code for it is CUDA, rather than C. */
static inline bool device_runs_cuda(const Device *device) {
    return device->backend->compiler;
}
/* A size or a speed that suits the device: so much for each thread of a CPU, or so much for a GPU. */
static inline double device_scale(const Device *device, double each_thread, double gpu) {
    return device_is_gpu(device) ? gpu : each_thread * device->threads;
}
/* What is left of the budget, and what is free whatever the budget. */
static inline double device_spare_bytes(const Device *device) {
    return device->used < device->budget ? (double)(device->budget - device->used) : 0;
}
static inline double device_free_bytes(const Device *device) {
    return (double)device->backend->free_bytes(device->stream);
}
static inline PathNeeds device_path_needs(const Device *device, const PathModel *model) {
    return device->backend->paths_needs(device->stream, model);
}

/* Uninitialised memory that lasts until device_release_all, or NULL with the message recorded. */
LOCAL void *device_allocate(Device *device, int64_t count, size_t item_bytes, MemoryKind kind);
#define DEVICE_ALLOCATE(device, pointer, count) \
    (((pointer) = device_allocate(device, count, sizeof *(pointer), MEMORY_DEVICE)) ? OK : FAILED)
#define HOST_ALLOCATE(device, pointer, count) \
    (((pointer) = device_allocate(device, count, sizeof *(pointer), MEMORY_HOST)) ? OK : FAILED)
LOCAL void device_release_all(Device *device);
#define SCOPED_DEVICE __attribute__((cleanup(device_release_all))) Device

/* Memory that can grow. It starts zeroed, but for `kind`, and must stay where it is until device_release_all.
 */
typedef struct {
    Device *device;
    void *memory;
    size_t bytes;
    MemoryKind kind;
} Buffer;

/* Replaces the memory by at least so much. The device must be idle. */
LOCAL Status buffer_replace(Buffer *buffer, Device *device, size_t bytes);
LOCAL void buffer_release(Buffer *buffer);

/* Queues a kernel of api/backend.h. An error shows at the next wait. */
#define LAUNCH(device, kernel, arguments) (device)->backend->kernel((device)->stream, arguments)

static inline void device_copy(Device *device, void *to, const void *from, size_t bytes) {
    assert(!device->counting);
    device->backend->copy(device->stream, to, from, bytes);
}
static inline void device_fill(Device *device, void *to, int byte, size_t bytes) {
    assert(!device->counting);
    device->backend->fill(device->stream, to, byte, bytes);
}
static inline bool device_idle(Device *device) {
    return device->backend->idle(device->stream);
}

/* Copies at once, beside the queued work, from any thread. */
LOCAL Status device_copy_aside(const Device *device, void *to, const void *from, size_t bytes);

/* The stream's first error, if it has had one. */
LOCAL Status device_status(Device *device);

/* After a failure: what went wrong with the GPU itself, or NULL if nothing did or it is no GPU. */
LOCAL const char *device_fault(const Device *device);

/* A named range for profilers. */
LOCAL void device_range_begin(const Device *device, const char *name);
LOCAL void device_range_end(const Device *device);

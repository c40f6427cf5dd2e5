/* The caller's own kernels on columns. */
#include "device/module.h"
#include "library/call.h"
#include "math/real.h"
#include "workloads/agents/raw.h"
#include <stdlib.h>

struct simgpu_kernel {
    simgpu *context;
    simgpu_type real;
    const char *source, *entry; /* until it is created */
    simgpu_function *on_host;
    Code code;
    void *on_card; /* or NULL */
    Pool pool;
};

static Status create(Call *call, void *given) {
    simgpu_kernel *self = given;
    if (!self) return FAIL(FAILED, "the host is out of memory");
    if ((unsigned)self->real > SIMGPU_F32 || (self->source && !self->entry))
        return FAIL(BAD_INPUT, "real must be SIMGPU_F64 or SIMGPU_F32, and source needs its entry's name");
    if (self->source && device_runs_cuda(call->device))
        return raw_build(&self->pool, call->device, &(SourceFile){"source", self->source}, self->entry,
                         (Precision)self->real, false, &self->code, &self->on_card);
    return self->on_host ? OK
                         : FAIL(BAD_INPUT, "%s; give a function",
                                self->source ? "source runs only on a GPU, and this rank has none"
                                             : "there is no source");
}

simgpu_status simgpu_kernel_create(simgpu *context, simgpu_type real, const char *source, const char *entry,
                                   simgpu_function *function, simgpu_kernel **kernel) {
    if (!kernel) return refuse_null("the place for the kernel");
    *kernel = malloc(sizeof **kernel);
    if (*kernel)
        **kernel = (simgpu_kernel){
            .context = context, .real = real, .source = source, .entry = entry, .on_host = function};
    simgpu_status status = call_local(context, (Request){.work = create, .arguments = *kernel});
    if (status == SIMGPU_OK) return status;
    simgpu_kernel_destroy(*kernel);
    *kernel = NULL;
    return status;
}

typedef struct {
    const simgpu_kernel *self;
    CodeColumns work;
} ColumnSteps;

static Status step_on_host(Call *call, const simgpu_kernel *self, CodeColumns work, void **columns) {
    const simgpu_array *arrays = call->request->arrays;
    CpuLevel level;
    Device host;
    if (!self->on_host) return FAIL(FAILED, "the GPU has failed, and the kernel has no function for the CPU");
    work.function = (void *)self->on_host;
    for (int c = 0; c < work.column_count; ++c) TRY(call_take_on_host(call, arrays[c], &columns[c]));
    TRY(module_cpu_level(&level));
    TRY(device_open(&host, level.backend, NO_CARD, call->device->threads, "the host"));
    call->context->used = level.backend->name;
    Status status = call_start_clock(call);
    if (status == OK) LAUNCH(&host, code_step_columns, &work);
    device_close(&host);
    for (int c = 0; status == OK && c < work.column_count; ++c)
        if (columns[c] != arrays[c].data)
            status = team_copy(call->team, arrays[c].data, columns[c], work.rows.count * work.real_bytes);
    return status;
}

static Status step(Call *call, void *given) {
    const ColumnSteps *stepping = given;
    const simgpu_kernel *self = stepping->self;
    const simgpu_array *arrays = call->request->arrays;
    CodeColumns work = stepping->work;
    if (work.column_count < 0 || work.column_count > RAW_COLUMN_LIMIT || work.steps < 0 ||
        (work.column_count && !arrays))
        return FAIL(BAD_INPUT, "a kernel takes up to %d columns, and 0 or more steps", RAW_COLUMN_LIMIT);
    void *columns[RAW_COLUMN_LIMIT];
    work.columns = columns;
    work.rows.count = work.column_count ? arrays->count : 0;
    for (int c = 0; c < work.column_count; ++c)
        TRY(array_require(arrays[c], label_print("column %d", c).text, self->real, (double)work.rows.count));
    if (!work.rows.count || !work.steps) return OK;
    if (!self->on_card || !device_is_gpu(call->device)) return step_on_host(call, self, work, columns);

    if (!self->code.compiler->takes_columns(self->on_card, work.column_count))
        return FAIL(BAD_INPUT, "the kernel's entry must take %s and then an unsigned count",
                    label_count(work.column_count, "pointer").text);
    for (int c = 0; c < work.column_count; ++c)
        TRY(call_take(call, arrays[c], "a column", self->real, (double)work.rows.count, READS | WRITES,
                      &columns[c]));
    work.function = self->on_card;
    TRY(call_start_clock(call));
    LAUNCH(call->device, code_step_columns, &work);
    return OK;
}

simgpu_status simgpu_kernel_step(simgpu_kernel *kernel, int count, const simgpu_array *columns,
                                 int64_t steps) {
    if (!kernel)
        return (simgpu_status)FAIL(BAD_INPUT, "the kernel is NULL; make one with simgpu_kernel_create");
    CodeColumns work = {.column_count = count,
                        .real_bytes = real_bytes((Precision)kernel->real),
                        .block_size = 256,
                        .steps = steps};
    return call_local(kernel->context,
                      (Request){.work = step,
                                .arguments = &(ColumnSteps){.self = kernel, .work = work},
                                .arrays = columns,
                                .array_count = columns && count <= RAW_COLUMN_LIMIT ? count : 0});
}

void simgpu_kernel_destroy(simgpu_kernel *kernel) {
    if (!kernel) return;
    if (kernel->context) context_enter(kernel->context);
    pool_clear(&kernel->pool);
    free(kernel);
}

#include "workloads/agents/raw.h"
#include "math/portable.h"
#include "math/real.h"
#include <inttypes.h>

enum { WINDOW_MOST_BYTES = 1 << 26 };

static const SeriesColumn series[] = {{.name = "count", .width = 1, .integer = true}, {0}};

Status raw_build(Pool *pool, const Device *device, const SourceFile *file, const char *entry,
                 Precision precision, bool fast_math, Code *code, void **function) {
    const char *before = precision == F32 ? "#include <stddef.h>\n#include <stdint.h>\ntypedef float real;"
                                          : "#include <stddef.h>\n#include <stdint.h>\ntypedef double real;";
    bool ptx = device_runs_cuda(device) && strstr(file->text, ".address_size") &&
               strstr(file->text, ".entry") && !strstr(file->text, "__global__");
    CodeSource source = {.name = file->name,
                         .text = file->text,
                         .before = before,
                         .after = "",
                         .fast_math = fast_math,
                         .ready = ptx};
    TRY(code_build(pool, device, &source, code));
    *function = code_find(code, entry);
    return *function ? OK : FAIL(BAD_INPUT, "%s has no function %s; check entry", file->name, entry);
}

static Status find_function(Raw *self, Job *job) {
    const AgentsConfig *config = &self->config;
    bool on_gpu = device_runs_cuda(self->device);
    const SourceFile *file = on_gpu ? &self->gpu_source : &self->cpu_source;
    if (!file->text) return OK;
    Code code;
    TRY(raw_build(&job->pool, self->device, file, config->entry, (Precision)config->precision,
                  config->fast_math, &code, &self->work.function));
    if (!on_gpu || code.compiler->takes_columns(self->work.function, self->work.column_count)) return OK;
    return FAIL(BAD_INPUT, "%s: %s must take %s and then an unsigned count", file->name, config->entry,
                label_count(self->work.column_count, "pointer").text);
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Raw *self = state;
    AgentsConfig *config = &self->config;
    bool single = true;
    for (int c = 0; c < self->work.column_count; ++c) {
        if (!array_given(&arrays[c])) return resolve_missing(job, &self->fields[c], "");
        TRY(array_match(&arrays[c], &arrays[0]));
        single &= arrays[c].holds_single;
    }
    if (config->schedule.frame_every)
        TRY(job_warn(job, "frame_every is ignored; it is used only with model"));
    if (config->precision == NO_CHOICE) config->precision = single ? F32 : F64;
    config->schedule.frame_every = 0;
    config->model = config->source = NULL;
    config->kernel_source = self->gpu_source.text;
    config->cpu_kernel_source = self->cpu_source.text;
    TRY(schedule_settle(&config->schedule));
    TRY(find_function(self, job));
    self->arrays = arrays;
    for (int c = 0; c < self->work.column_count; ++c) self->fields[c].narrow = config->precision == F32;
    self->set = (FieldSet){.fields = self->fields, .field_count = self->work.column_count};
    self->work.real_bytes = real_bytes((Precision)config->precision);
    self->work.block_size = (int)config->block_size;

    if (!self->work.function)
        plan->unable = self->gpu_source.text
                           ? "kernel runs only on a GPU; give cpu_kernel too"
                           : "cpu_kernel runs only on a CPU; give kernel too, or use --backend cpu";
    plan->items = arrays[0].rows;
    plan->item_name = "agents";
    plan->state = &self->set;
    plan->work = (double)plan->items;
    plan->effort = plan->work * fields_row_bytes(&self->set) / 16;
    plan->schedule = &config->schedule;
    plan->series = series;
    snprintf(plan->summary, sizeof plan->summary, "raw kernel %s on %s of %" PRId64 " rows in f%d",
             config->entry, label_count(self->work.column_count, "column").text, plan->items,
             8 * self->work.real_bytes);
    return plan_check_memory(plan, arrays[0].origin, fields_row_bytes(&self->set),
                             given->budget + given->host_memory);
}

/* Columns past the budget stay in pinned memory, and pass through windows on the device. */
static Status allocate(void *state, Team *team) {
    Raw *self = state;
    CodeColumns *work = &self->work;
    work->rows = team_slice(team, self->arrays->rows);
    int64_t row_bytes = fields_row_bytes(&self->set),
            spare_rows = (int64_t)device_spare_bytes(team->device) / row_bytes;
    if (work->rows.count > spare_rows / 64 * 64) {
        self->set.kind = MEMORY_PINNED;
        work->window_rows =
            larger(smaller(spare_rows / RAW_WINDOWS, WINDOW_MOST_BYTES / row_bytes) / 16 * 16, 16);
        work->window =
            device_allocate(team->device, RAW_WINDOWS * work->window_rows, row_bytes, MEMORY_DEVICE);
        if (!work->window) return FAILED;
    }
    TRY(fields_allocate(&self->set, team, self->arrays->rows));
    void **columns = NULL;
    TRY(POOL_ALLOCATE(&team->pool, columns, work->column_count));
    for (int c = 0; c < work->column_count; ++c) columns[c] = fields_column(&self->set, c);
    work->columns = columns;
    return OK;
}

static Status load(void *state) {
    const Raw *self = state;
    return fields_load(&self->set, self->arrays);
}

static Status advance(void *state, int64_t steps, double *row, UNUSED double *work) {
    Raw *self = state;
    self->work.steps = steps;
    if (steps) LAUNCH(self->set.team->device, code_step_columns, &self->work);
    if (row) row[0] = (double)self->set.total;
    return team_wait(self->set.team);
}

static Status save(void *state, Output *output) {
    return fields_save(&((const Raw *)state)->set, output);
}

static Status list_columns(Raw *self, Job *job) {
    TRY(POOL_ALLOCATE(&job->pool, self->fields, RAW_COLUMN_LIMIT + 1));
    for (const char *text = self->config.columns;; ++text) {
        if (self->work.column_count == RAW_COLUMN_LIMIT)
            return FAIL(BAD_INPUT, "columns names more than %d", RAW_COLUMN_LIMIT);
        text += strspn(text, " ");
        int length = (int)strcspn(text, ",");
        const char *name = NULL;
        TRY(pool_print(&job->pool, &name, "%.*s", length, text));
        bool taken = config_reserves(name) || choice_index(JOB_TEXTS "|run|series|.", name) != NO_CHOICE;
        for (const Field *spec = self->fields; spec->name; ++spec) taken |= same_name(spec->name, name);
        if (taken || !length || strchr(name, '/'))
            return FAIL(BAD_INPUT,
                        "columns has \"%s\"; each must be a root dataset, named once, and "
                        "not like a parameter",
                        name);
        self->fields[self->work.column_count++] =
            (Field){FIELD(name, 1), .role = ROLE_STATE, .unchecked = job->ours, .help = "A column."};
        text += length;
        if (!*text) return OK;
    }
}

Status raw_describe(Raw *self, Job *job, Device *device, Workload *workload) {
    const AgentsConfig *config = &self->config;
    if (config->model || config->source)
        return FAIL(BAD_INPUT, "the job has both a model and a raw kernel; keep one");
    if (!config->entry || !config->columns)
        return FAIL(BAD_INPUT, "a raw kernel needs entry, its name, and columns, the datasets that it steps");
    if (job->debug_model) TRY(job_warn(job, "--debug-model is ignored; it is used only with model"));
    self->device = device;
    TRY(config_source(job, "kernel", "kernel_source", &self->gpu_source));
    TRY(config_source(job, "cpu_kernel", "cpu_kernel_source", &self->cpu_source));
    TRY(list_columns(self, job));
    Parameter *end = NULL;
    TRY(config_copy_table(&job->pool, "kernel", NULL, 0, workload, &end));
    static const Stepping stepping = {.advance = advance};
    workload->fields = self->fields;
    workload->plan = plan_job;
    workload->allocate = allocate;
    workload->load = load;
    workload->prepare = NULL;
    workload->save = save;
    workload->stepping = &stepping;
    return OK;
}

#include "workloads/agents/model.h"
#include "math/portable.h"
#include "workloads/agents/source_text.h"
#include <inttypes.h>

static Status find_source(AgentModel *model, const AgentsConfig *config, Job *job) {
    bool overridden = job_has_argument(job, "source") && !job_has_argument(job, "model");
    Nearest nearest = {.given = config->model};
    char known[128] = "";
    for (const SourceFile *file = embedded_models; config->model && !overridden && file->name; ++file) {
        model->source = *file;
        model->built_in = same_name(config->model, file->name);
        if (model->built_in) return OK;
        nearest_offer(&nearest, file->name);
        text_append(known, sizeof known, "%s%s", *known ? "|" : "", file->name);
    }
    if (nearest.best && !strpbrk(config->model, "./"))
        return FAIL(BAD_INPUT, "there is no built-in model %s; it must be one of %s, or a C file",
                    config->model, known);
    TRY(config_source(job, overridden ? "" : "model", "source", &model->source));
    if (!config->model && config->source_name) model->source.name = config->source_name;
    return model->source.text ? OK
                              : FAIL(BAD_INPUT, "agents needs a model, or a raw kernel; see --help agents");
}

static Status compile(AgentModel *model, const AgentsConfig *config, Job *job, const Device *device) {
    const char *real = config->precision == F32 ? "float" : "double";
    bool on_gpu = device_runs_cuda(device);
    if (model->built_in && !on_gpu)
        return code_load_built(&job->pool, device, label_print("%s-%s", model->source.name, real).text,
                               &model->code);
    CodeSource source = {.name = model->source.name,
                         .text = model->source.text,
                         .after = "#include <model/entries.h>",
                         .fast_math = config->fast_math};
    TRY(pool_print(
        &job->pool, &source.before, "#define SIMGPU_REAL %s\n#define SIMGPU_DYNAMIC %d\n%s%s", real,
        source_calls_events(model->stripped), config->count == NO_INTEGER ? "#define SIMGPU_NO_INIT\n" : "",
        on_gpu ? label_print("#define SIMGPU_PERIODIC(call) %d", config->boundary == PERIODIC).text : ""));
    Status status = code_build(&job->pool, device, &source, &model->code);
    return status == OK ? OK : source_explain(status, source.name, model->stripped);
}

void model_launch(Device *device, void *function, const ModelCall *call, bool in_place) {
    int64_t blocks = divide_up(call->own.count, (int64_t)MODEL_BLOCK * (in_place ? MODEL_IN_PLACE_EACH : 1));
    LAUNCH(device, code_launch,
           (&(CodeLaunch){.function = function,
                          .argument = call,
                          .items = call->own.count,
                          .blocks = blocks,
                          .block_size = MODEL_BLOCK}));
}

/* It runs before there is a team, so it waits and frees for itself. */
static Status ask(AgentModel *model, const Device *shared, ModelCall call) {
    Device view = device_view(shared), *device = &view;
    call.info = device_allocate(device, 1, sizeof *call.info, MEMORY_PINNED);
    if (!call.info) return FAILED;
    memset(call.info, 0, sizeof *call.info);
    LAUNCH(device, code_launch,
           (&(CodeLaunch){.function = code_find(&model->code, "simgpu_describe"),
                          .argument = &call,
                          .items = 1,
                          .blocks = 1,
                          .block_size = 1}));
    while (!device_idle(device)) continue;
    memcpy(&model->info, call.info, sizeof model->info);
    device_release_all(device);
    return device_status(device);
}

static const char *const lists[] = {"FIELDS", "PARAMS", "TALLIES", "TABLES", "PHASES"};

static Status check_name(const AgentModel *model, int list, int k) {
    const ModelInfo *info = &model->info;
    const char *name = info->items[list][k].name, *file = model->source.name;
    if (name[MODEL_NAME_LIMIT - 1])
        return FAIL(BAD_INPUT, "%s: the name %.20s... is longer than %d letters", file, name,
                    MODEL_NAME_LIMIT - 1);
    if (name[strspn(name, NAME_LETTERS)])
        return FAIL(BAD_INPUT,
                    "%s: %s is not a plain name; write a vector as one entry an axis, such as vx and vy",
                    file, name);
    if (list == MODEL_PHASES) return OK;
    if (name[0] == '_' || parameter_find(agents_parameters, name) ||
        choice_index(JOB_TEXTS "|id|position|run|series|xdmf", name) != NO_CHOICE)
        return FAIL(BAD_INPUT, "%s: the name %s clashes with one of the job's own; choose another", file,
                    name);
    for (int other = 0; other <= list; ++other)
        for (int j = 0; j < (other == list ? k : info->count[other]); ++j) {
            const char *earlier = info->items[other][j].name;
            if (!same_name(name, earlier) || (list == MODEL_TALLIES && other == MODEL_FIELDS)) continue;
            if (strcmp(name, earlier) == 0)
                return FAIL(BAD_INPUT, "%s: the name %s is in %s and again in %s; choose another for one",
                            file, name, lists[other], lists[list]);
            return FAIL(BAD_INPUT, "%s: the names %s and %s clash, as letter case is ignored; choose another",
                        file, earlier, name);
        }
    return OK;
}

static Status check_lists(const AgentModel *model) {
    for (int list = 0; list < MODEL_LISTS; ++list) {
        if (model_count(model, list) > MODEL_LIST_LIMIT)
            return FAIL(BAD_INPUT, "%s: %s has more than %d entries", model->source.name, lists[list],
                        MODEL_LIST_LIMIT);
        for (int k = 0; k < model_count(model, list); ++k) {
            const ModelItem *item = &model->info.items[list][k];
            TRY(check_name(model, list, k));
            if (list == MODEL_FIELDS && item->bytes != 4 && item->bytes != 8)
                return FAIL(BAD_INPUT, "%s: the field %s must be an int, int64_t, real, float or double",
                            model->source.name, item->name);
        }
    }
    return OK;
}

/* Kernels want the id first, then each axis of the position, then the rest. */
static void lay_out(AgentModel *model, Precision precision) {
    const ModelInfo *info = &model->info;
    RecordLayout *layout = &model->layout;
    *layout = (RecordLayout){.precision = precision,
                             .dimensions = info->dimensions,
                             .record_bytes = info->won_offset + (info->dynamic ? 8 : 0)};
    for (int k = 0; k < model->state_arrays; ++k) {
        const Field *field = &model->arrays[k <= model->id_array ? model->id_array - k : k];
        for (int c = 0, bytes = field_number_bytes(field); c < field->columns; ++c)
            layout->member[layout->members++] =
                (RecordMember){.offset = (int16_t)(field->offset + c * bytes), .bytes = (int16_t)bytes};
    }
    if (info->dynamic)
        layout->member[layout->members++] = (RecordMember){.offset = (int16_t)info->won_offset, .bytes = 4};
}

static const char *range_of(const ModelItem *item) {
    return item->integer && item->bytes <= 4 ? "[-2147483648, 2147483647]" : NULL;
}

/* A model may have put NaN in a field, so our own files may hold it. */
static void list_arrays(AgentModel *model, Precision precision, bool ours) {
    const ModelInfo *info = &model->info;
    Field *field = model->arrays;
    if (info->dimensions)
        *field++ = (Field){FIELD("position", info->dimensions),
                           .role = ROLE_STATE,
                           .unit = "length",
                           .matrix = true,
                           .narrow = precision == F32,
                           .planar = true,
                           .offset = RECORD_POSITION,
                           .help = "With it, INIT does not run."};
    model->id_array = (int)(field - model->arrays);
    *field++ = (Field){FIELD("id", 1), .element = ELEMENT_I64, .range = "[0, 4611686018427387904]",
                       .offset = RECORD_ID, .help = "Default: 0 to n-1."};
    for (int k = 0; k < info->count[MODEL_FIELDS]; ++k) {
        const ModelItem *item = &info->items[MODEL_FIELDS][k];
        *field++ = (Field){FIELD(item->name, 1),
                           .element = item->integer ? ELEMENT_I64 : ELEMENT_F64,
                           .role = ROLE_STATE,
                           .range = range_of(item),
                           .one_for_all = true,
                           .unchecked = ours,
                           .narrow = item->bytes == 4,
                           .offset = item->offset,
                           .help = "A field. Default: 0."};
    }
    model->state_arrays = (int)(field - model->arrays);
    for (int k = 0; k < info->count[MODEL_TABLES]; ++k)
        *field++ = (Field){FIELD(info->items[MODEL_TABLES][k].name, ANY_SHAPE), .unchecked = true,
                           .help = "A table."};
    model->series[0] = (SeriesColumn){.name = "count", .width = 1, .integer = true};
    for (int k = 0; k < info->count[MODEL_TALLIES]; ++k)
        model->series[k + 1] = (SeriesColumn){.name = info->items[MODEL_TALLIES][k].name, .width = 1};
}

static Status list_parameters(const AgentModel *model, Pool *pool, Workload *workload) {
    Parameter *row = NULL;
    TRY(config_copy_table(pool, "model", model_count(model, MODEL_PARAMS), workload, &row));
    for (int k = 0; k < model_count(model, MODEL_PARAMS); ++k, ++row) {
        const ModelItem *item = &model->info.items[MODEL_PARAMS][k];
        *row = (Parameter){.name = item->name,
                           .offset = offsetof(AgentsConfig, params) + k * sizeof(ModelValue),
                           .kind = item->integer ? PARAMETER_INTEGER : PARAMETER_REAL,
                           .range = range_of(item),
                           .help = item->help};
        if (!item->integer && isinf(item->value.number)) row->range = "[-inf, inf]";
        Label fallback =
            item->integer ? label_print("%" PRId64, item->value.integer) : label_number(item->value.number);
        TRY(pool_print(pool, &row->fallback, "%s", fallback.text));
    }
    return OK;
}

Status model_open(AgentModel *model, const AgentsConfig *config, Job *job, Device *device,
                  Workload *workload) {
    TRY(find_source(model, config, job));
    TRY(source_strip(&job->pool, model->source.text, &model->stripped));
    TRY(compile(model, config, job, device));
    TRY(ask(model, device, (ModelCall){0}));
    TRY(check_lists(model));
    model->create = code_find(&model->code, "simgpu_create");
    model->settle = code_find(&model->code, "simgpu_settle");
    model->observe = code_find(&model->code, "simgpu_observe");
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        model->phases[k] = code_find(
            &model->code, label_print("simgpu_phase_%s", model->info.items[MODEL_PHASES][k].name).text);
    list_arrays(model, config->precision == F32 ? F32 : F64, job->ours);
    lay_out(model, config->precision == F32 ? F32 : F64);
    workload->fields = model->arrays;
    return list_parameters(model, &job->pool, workload);
}

Status model_settle_radii(AgentModel *model, Device *device, const ModelCall *call, Search *searches) {
    TRY(ask(model, device, *call));
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        const ModelItem *phase = &model->info.items[MODEL_PHASES][k];
        double radius = phase->value.number;
        searches[k] = (Search){.radius = radius, .box = call->box, .periodic = call->periodic};
        if (!(radius >= 0 && radius <= 1e18))
            return FAIL(BAD_INPUT, "the radius of phase %s is %g; it must be from 0 to 1e18", phase->name,
                        radius);
        if (radius > 0 && !model->info.dimensions)
            return FAIL(BAD_INPUT, "phase %s has a radius, but DIM is 0; make the radius 0", phase->name);
        for (int d = 0; call->periodic && d < model->info.dimensions; ++d)
            if (2 * radius > call->box[d])
                return FAIL(BAD_INPUT,
                            "the radius of phase %s, %g, is above half the periodic box, %g; lower it, or "
                            "use boundary=open",
                            phase->name, radius, call->box[d]);
    }
    return OK;
}

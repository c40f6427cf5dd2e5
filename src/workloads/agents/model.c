#include "workloads/agents/model.h"
#include "math/cells.h"
#include "workloads/agents/source_text.h"

static Status find_source(AgentModel *model, const AgentsConfig *config, Job *job) {
    bool overridden = job_has_argument(job, "source") && !job_has_argument(job, "model");
    Nearest nearest = {.given = config->model};
    char known[256] = "";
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

/* The model's DIM is not known yet. */
static Status compile(AgentModel *model, AgentsConfig config, Job *job, const Device *device) {
    const char *real = config.precision == F32 ? "float" : "double";
    bool on_gpu = device_runs_cuda(device), ensemble = job_find(job, "replicates") || job_find(job, "sweep");
    if (job->debug_model && on_gpu)
        return FAIL(BAD_INPUT, "--debug-model runs on the CPU, but this rank has been given a GPU");
    if (model->built_in && !on_gpu && !job->debug_model)
        return code_load_built(&job->pool, device, label_print("%s-%s", model->source.name, real).text,
                               &model->code);
    CodeSource source = {.name = model->source.name,
                         .text = model->source.text,
                         .after = "#include <model/entries.h>",
                         .fast_math = config.fast_math,
                         .checked = job->debug_model};
    int periodic = 0, axes = 1;
    for (const char *letter = config.boundary; *letter; ++letter) axes += *letter == ',';
    TRY(config_boundaries(&config, &job->pool, axes == 2 ? 2 : 3, &periodic));
    const char *code = NULL;
    TRY(source_keep_given(&job->pool, source.text, model->stripped, &source.text));
    TRY(source_strip(&job->pool, source.text, &code));
    if (job->debug_model) TRY(source_add_checks(&job->pool, source.text, code, &source.text));
    TRY(pool_print(&job->pool, &source.before,
                   "#define SIMGPU_REAL %s\n#define SIMGPU_DYNAMIC %d\n#define SIMGPU_LINKED %d\n%s%s", real,
                   source_calls_events(model->stripped), source_has_links(model->stripped),
                   job->debug_model                ? "#define SIMGPU_DEBUG\n"
                   : ensemble && !config.fast_math ? "#define SIMGPU_ENSEMBLE\n"
                                                   : "",
                   on_gpu ? label_print("#define SIMGPU_BOUNDARIES(call) %d", periodic).text : ""));
    Status status = code_build(&job->pool, device, &source, &model->code);
    return status == OK ? OK : source_explain(status, source.name, model->stripped);
}

static void launch(Device *device, void *function, const ModelCall *call, int64_t items, int64_t blocks) {
    LAUNCH(device, code_launch,
           (&(CodeLaunch){.function = function,
                          .argument = call,
                          .items = items,
                          .blocks = blocks,
                          .block_size = MODEL_BLOCK}));
}

void model_launch(Device *device, void *function, const ModelCall *call, bool in_place) {
    launch(device, function, call, call->count,
           divide_up(call->count, (int64_t)MODEL_BLOCK * (in_place ? MODEL_IN_PLACE_EACH : 1)));
}

void model_launch_cells(Device *device, void *function, const ModelCall *call) {
    const int *size = call->grids.own.size;
    launch(device, function, call, tile_volume(&call->grids.own),
           divide_up(size[0], MODEL_BLOCK) * divide_up((int64_t)size[1] * size[2], MODEL_ROWS_EACH));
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

Status model_open(AgentModel *model, AgentsConfig *config, Job *job, Device *device, Workload *workload) {
    TRY(find_source(model, config, job));
    TRY(source_strip(&job->pool, model->source.text, &model->stripped));
    TRY(compile(model, *config, job, device));
    TRY(ask(model, device, (ModelCall){0}));
    TRY(model_declare(model, config->precision == F32 ? F32 : F64, job, workload));
    model->create = code_find(&model->code, "simgpu_create");
    model->settle = code_find(&model->code, "simgpu_settle");
    model->observe = code_find(&model->code, "simgpu_observe");
    model->census = code_find(&model->code, "simgpu_census");
    model->judge = code_find(&model->code, "simgpu_judge");
    model->create_cells = code_find(&model->code, "simgpu_create_cells");
    model->observe_cells = code_find(&model->code, "simgpu_observe_cells");
    model->ensemble = code_find(&model->code, "simgpu_ensemble");
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        model->phases[k] = code_find(
            &model->code, label_print("simgpu_phase_%s", model_item(model, MODEL_PHASES, k)->name).text);
    return OK;
}

bool model_has_agents(const AgentModel *model) {
    bool has = !model_count(model, MODEL_GRIDS) || model->info.creates || model_count(model, MODEL_FIELDS);
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k)
        has |= !model_item(model, MODEL_PHASES, k)->of_cells;
    return has;
}

Status model_settle_radii(AgentModel *model, Device *device, const ModelCall *call, Search *searches) {
    ModelInfo declared = model->info;
    TRY(ask(model, device, *call));
    declared.reach = model->info.reach;
    memcpy(declared.items[MODEL_PHASES], model->info.items[MODEL_PHASES],
           sizeof declared.items[MODEL_PHASES]);
    model->info = declared;
    if (!(declared.reach >= 0 && declared.reach <= 256))
        return FAIL(BAD_INPUT, "the model's GRID_REACH is %g; it must be from 0 to 256", declared.reach);
    for (int k = 0; k < model_count(model, MODEL_PHASES); ++k) {
        const ModelItem *phase = model_item(model, MODEL_PHASES, k);
        double radius = phase->value.number;
        searches[k] = (Search){
            .radius = radius, .box = {call->box[0], call->box[1], call->box[2]}, .periodic = call->periodic};
        if (!(radius >= 0 && radius <= 1e18))
            return FAIL(BAD_INPUT, "the radius of phase %s is %g; it must be from 0 to 1e18", phase->name,
                        radius);
        if (radius > 0 && (!model->info.dimensions || phase->of_cells))
            return FAIL(BAD_INPUT, "phase %s has a radius, but %s; make the radius 0", phase->name,
                        phase->of_cells ? "is a CELL_PHASE, which sees as far as GRID_REACH" : "DIM is 0");
        for (int d = 0; d < model->info.dimensions; ++d)
            if (call->periodic >> d & 1 && 2 * radius > call->box[d])
                return FAIL(BAD_INPUT,
                            "the radius of phase %s, %g, is above half the periodic box, whose length is %g; "
                            "lower it, or "
                            "use boundary=open",
                            phase->name, radius, call->box[d]);
    }
    return OK;
}

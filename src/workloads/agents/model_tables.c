/* From a model's lists to the workload's parameters, arrays and series. */
#include "workloads/agents/model.h"
#include "workloads/agents/source_text.h"
#include <inttypes.h>

static const char *const lists[] = {"FIELDS", "PARAMS", "TALLIES", "TABLES",
                                    "GRIDS",  "PHASES", "KINDS",   "REPEATS"};

static Status check_name(const AgentModel *model, int list, int k) {
    const ModelInfo *info = &model->info;
    const char *name = info->items[list][k].name, *file = model->source.name;
    if (name[MODEL_NAME_LIMIT - 1])
        return FAIL(BAD_INPUT, "%s: the name %.20s... is longer than %d letters", file, name,
                    MODEL_NAME_LIMIT - 1);
    if (name[strspn(name, NAME_LETTERS)])
        return FAIL(BAD_INPUT, "%s: %s is not a plain name; only a field can be a vector, with one index",
                    file, name);
    if (list >= MODEL_PHASES) return OK;
    if (name[0] == '_' || config_reserves(name) ||
        choice_index(JOB_TEXTS "|id|position|run|series|xdmf", name) != NO_CHOICE ||
        (info->linked && same_name(name, "edges")))
        return FAIL(BAD_INPUT, "%s: the name %s clashes with one of the job's own; choose another", file,
                    name);
    for (int other = 0; other <= list; ++other)
        for (int j = 0; j < (other == list ? k : info->count[other]); ++j) {
            const char *earlier = info->items[other][j].name;
            bool shares = (list == MODEL_TALLIES && other == MODEL_FIELDS) ||
                          (list == MODEL_GRIDS && other == MODEL_TALLIES);
            if (!same_name(name, earlier) || shares) continue;
            if (strcmp(name, earlier) == 0)
                return FAIL(BAD_INPUT, "%s: the name %s is in %s and again in %s; choose another for one",
                            file, name, lists[other], lists[list]);
            return FAIL(BAD_INPUT, "%s: the names %s and %s clash, as letter case is ignored; choose another",
                        file, earlier, name);
        }
    return OK;
}

static Status check_repeat(const AgentModel *model, int k) {
    const ModelItem *repeat = model_item(model, MODEL_REPEATS, k);
    if (repeat->offset >= model->info.slots.own_sums)
        return FAIL(BAD_INPUT, "%s: REPEATS waits for %s, which must be one of TALLIES", model->source.name,
                    repeat->name);
    if (repeat->first <= repeat->last && (!k || repeat[-1].last < repeat->first)) return OK;
    return FAIL(BAD_INPUT,
                "%s: REPEATS must name its phases in the order of PHASES, with none in two repeats",
                model->source.name);
}

/* A vector's name loses its length. */
static Status check_lists(AgentModel *model) {
    const char *file = model->source.name;
    int numbers = 0;
    for (int list = 0; list < MODEL_LISTS; ++list) {
        int limit = list == MODEL_KINDS ? MODEL_KIND_LIMIT : MODEL_LIST_LIMIT;
        if (model_count(model, list) > limit)
            return FAIL(BAD_INPUT, "%s: %s has more than %d entries", file, lists[list], limit);
        for (int k = 0; k < model_count(model, list); ++k) {
            ModelItem *item = &model->info.items[list][k];
            char *bracket = memchr(item->name, '[', MODEL_NAME_LIMIT);
            if (list == MODEL_FIELDS && bracket && bracket == memrchr(item->name, '[', MODEL_NAME_LIMIT))
                item->name[strcspn(item->name, " [")] = 0;
            TRY(check_name(model, list, k));
            if ((list == MODEL_FIELDS || list == MODEL_GRIDS) && item->bytes != 4 && item->bytes != 8)
                return FAIL(BAD_INPUT, "%s: the %s %s must be an int, int64_t, real, float or double", file,
                            list == MODEL_FIELDS ? "field" : "grid", item->name);
            if (item->width < 0) return FAIL(BAD_INPUT, "%s: the histogram %s needs a bin", file, item->name);
            if (list == MODEL_REPEATS) TRY(check_repeat(model, k));
            numbers += list == MODEL_FIELDS ? item->width + !item->width : 0;
        }
    }
    if (numbers > RECORD_MEMBER_LIMIT - 5)
        return FAIL(BAD_INPUT, "%s: FIELDS has more than %d numbers", file, RECORD_MEMBER_LIMIT - 5);
    if (model->info.slots.all - model->info.slots.maxima <= MODEL_BIN_LIMIT) return OK;
    return FAIL(BAD_INPUT, "%s: HISTOGRAMS has more than %d bins", file, MODEL_BIN_LIMIT);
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
static Field field_of(const ModelItem *item, int columns, bool ours, const char *help) {
    return (Field){FIELD(item->name, columns),
                   .element = item->integer ? ELEMENT_I64 : ELEMENT_F64,
                   .role = ROLE_STATE,
                   .range = range_of(item),
                   .one_for_all = true,
                   .unchecked = ours,
                   .matrix = item->width > 0,
                   .narrow = item->bytes == 4,
                   .planar = item->width > 0,
                   .offset = item->offset,
                   .help = help};
}

static void list_arrays(AgentModel *model, Precision precision, bool ours, const char *taken) {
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
                           .help = "Default: from INIT."};
    model->id_array = (int)(field - model->arrays);
    *field++ = (Field){FIELD("id", 1), .element = ELEMENT_I64, .range = ID_RANGE, .offset = RECORD_ID,
                       .help = "Default: 0 to n-1."};
    for (const ModelItem *item = info->items[MODEL_FIELDS];
         item < info->items[MODEL_FIELDS] + info->count[MODEL_FIELDS]; ++item)
        *field++ = field_of(item, item->width + !item->width, ours, "A field. Default: from INIT, or 0.");
    model->state_arrays = (int)(field - model->arrays);
    for (int k = 0; k < info->count[MODEL_TABLES]; ++k)
        *field++ = (Field){FIELD(info->items[MODEL_TABLES][k].name, ANY_SHAPE), .unchecked = true,
                           .help = "A table."};
    model->grid_arrays = (int)(field - model->arrays);
    for (int k = 0; k < info->count[MODEL_GRIDS]; ++k)
        *field++ =
            field_of(&info->items[MODEL_GRIDS][k], FLAT, ours, "A grid. Default: from CELL_INIT, or 0.");
    model->edges_array = info->linked ? (int)(field - model->arrays) : NO_ARRAY;
    if (info->linked) *field++ = (Field){EDGES_FIELD};
    model->sweep_array = choice_index(taken, "sweep") == NO_CHOICE ? (int)(field - model->arrays) : NO_ARRAY;
    if (model->sweep_array != NO_ARRAY) *field = (Field){SWEEP_FIELD};
}

static void list_series(AgentModel *model) {
    SeriesColumn *column = model->series;
    if (model_has_agents(model)) *column++ = (SeriesColumn){.name = "count", .width = 1, .integer = true};
    for (int k = 0; k < model_count(model, MODEL_TALLIES); ++k) {
        const ModelItem *item = model_item(model, MODEL_TALLIES, k);
        *column++ = (SeriesColumn){.name = item->name,
                                   .width = item->width + !item->width,
                                   .integer = item->integer,
                                   .bins = item->width > 0};
    }
}

static Status list_parameters(const AgentModel *model, Pool *pool, const char *taken, Workload *workload) {
    Parameter *row = NULL;
    TRY(config_copy_table(pool, "model", taken,
                          model_count(model, MODEL_PARAMS) + model_count(model, MODEL_KINDS), workload,
                          &row));
    for (int k = 0; k < model_count(model, MODEL_KINDS); ++k)
        *row++ = (Parameter){.name = model_item(model, MODEL_TALLIES, model->info.slots.own_sums + k)->name,
                             .offset = offsetof(AgentsConfig, kind_counts) + k * sizeof(int64_t),
                             .kind = PARAMETER_INTEGER,
                             .transient = true,
                             .range = "[0, 1e12]",
                             .help = "How many of this kind INIT makes."};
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

Status model_declare(AgentModel *model, Precision precision, Job *job, Workload *workload) {
    static const int inputs[] = {MODEL_FIELDS, MODEL_PARAMS, MODEL_TABLES, MODEL_GRIDS};
    char taken[4 * MODEL_LIST_LIMIT * MODEL_NAME_LIMIT + 64] = "_";
    TRY(check_lists(model));
    if (!model_count(model, MODEL_GRIDS))
        text_append(taken, sizeof taken, "|grid|frame_grid|frame_grid_range");
    for (int list = 0; list < 4; ++list)
        for (int k = 0; k < model_count(model, inputs[list]); ++k)
            text_append(taken, sizeof taken, "|%s", model_item(model, inputs[list], k)->name);
    list_arrays(model, precision, job->ours, taken);
    list_series(model);
    lay_out(model, precision);
    workload->fields = model->arrays;
    return list_parameters(model, &job->pool, taken, workload);
}

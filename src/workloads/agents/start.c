/* Where a job's agents come from: INIT, the input, or both. */
#include "engine/survey.h"
#include "io/arrays/sequence.h"
#include "workloads/agents/agents.h"
#include <inttypes.h>

/* With count alone, all start as the first kind. */
Status start_count(Agents *self) {
    const AgentsConfig *config = &self->config;
    int64_t *ends = self->world.call.kind_ends, sum = NO_INTEGER;
    for (int k = 0; k < model_count(&self->model, MODEL_KINDS); ++k) {
        if (config->kind_counts[k] != NO_INTEGER) sum = larger(sum, 0) + config->kind_counts[k];
        ends[k] = larger(sum, 0);
    }
    if (sum == NO_INTEGER) ends[0] = INT64_MAX;
    if (sum != NO_INTEGER && config->count != NO_INTEGER && sum != config->count)
        return FAIL(BAD_INPUT,
                    "count=%" PRId64 ", but the counts of the kinds add up to %" PRId64 "; leave count out",
                    config->count, sum);
    if (!self->reads) self->count = sum != NO_INTEGER ? sum : config->count;
    return OK;
}

/* Those that are counted are kept in a saved input. */
static Status plan_made(Agents *self, Plan *plan) {
    const AgentModel *model = &self->model;
    const char *names = "count";
    for (int k = 0; k < model_count(model, MODEL_KINDS); ++k)
        TRY(pool_print(&self->job->pool, &names, "%s|count_%s", names,
                       model_item(model, MODEL_KINDS, k)->name));
    TRY(pool_print(&self->job->pool, &plan->kept_for_input, "%s|%s", names, plan->kept_for_input));
    if (!model_has_agents(model) && self->count == NO_INTEGER) self->count = self->config.count = 0;
    if (self->count == NO_INTEGER)
        return FAIL(BAD_INPUT, "the job has no agents; give %s, or datasets such as %s",
                    model_count(model, MODEL_KINDS)
                        ? label_print("count_%s and the like", model_item(model, MODEL_KINDS, 0)->name).text
                        : "count",
                    model->arrays[0].name);
    self->creates = model->info.creates;
    if (model_count(model, MODEL_KINDS) > 1 && self->world.call.kind_ends[0] == INT64_MAX)
        TRY(job_remark(self->job,
                       "All agents start as %s, unless INIT sets their kind; count_%s gives others.",
                       model_item(model, MODEL_KINDS, 0)->name, model_item(model, MODEL_KINDS, 1)->name));
    return self->creates || !self->count
               ? OK
               : FAIL(BAD_INPUT, "%s has no INIT, which count needs", model->source.name);
}

static Status plan_read(Agents *self, const Array *longest) {
    static const Sequence numbers = {0, 1};
    const AgentModel *model = &self->model;
    ModelCall *call = &self->world.call;
    Array *arrays = self->arrays;
    if (!model_has_agents(model))
        return FAIL(BAD_INPUT, "%s gives agents, but %s has only cells", longest->origin, model->source.name);
    if (self->count != NO_INTEGER && longest->rows != self->count &&
        (longest->rows != 1 || !longest->spec->one_for_all))
        return FAIL(BAD_INPUT, "count and %s both give the agents; keep one", longest->origin);
    if (self->count == NO_INTEGER) self->count = longest->rows;
    if (!array_given(&arrays[model->id_array]))
        arrays[model->id_array] = array_of_sequence(&model->arrays[model->id_array], self->count, &numbers);
    if (longest->rows != self->count) longest = &arrays[model->id_array];
    self->reads = call->reads = true;
    for (int k = 0; k < model->state_arrays; ++k) {
        bool given = array_given(&arrays[k]), fills = !given && self->config.init && model->info.creates;
        TRY(array_match(&arrays[k], longest));
        if (k != model->id_array) call->given |= (uint64_t)given << (k ? k - model->id_array : 0);
        self->creates |= fills;
        if (!given && !fills && k < model->id_array) return resolve_missing(self->job, &model->arrays[k], "");
        if (!given)
            TRY(job_remark(self->job, "The field %s is not given, and %s.", model->arrays[k].name,
                           fills                 ? "comes from INIT"
                           : model->info.creates ? "starts at 0; with init=true it comes from INIT"
                                                 : "starts at 0"));
    }
    return OK;
}

static Status count_agents(Agents *self, Plan *plan) {
    const AgentModel *model = &self->model;
    Array *arrays = self->arrays, *longest = NULL;
    for (int k = model->state_arrays; model->arrays[k].name; ++k)
        if (!array_given(&arrays[k]) && (k < model->grid_arrays || k == model->edges_array))
            return resolve_missing(self->job, &model->arrays[k], "");
    for (int k = 0; k < model->state_arrays; ++k)
        if (array_given(&arrays[k]) && (!longest || (longest->rows == 1 && longest->spec->one_for_all)))
            longest = &arrays[k];
    bool counts_kinds = self->world.call.kind_ends[0] != INT64_MAX;
    if (longest && counts_kinds)
        return FAIL(
            BAD_INPUT,
            "the counts of the kinds and %s both give the agents; keep one, and give kind as an array",
            longest->origin);
    plan->kept_for_input = "init|grid";
    if (longest && self->job->ours && self->count != NO_INTEGER && job_has_argument(self->job, "count"))
        return FAIL(BAD_INPUT, "count and %s both give the agents; keep one", longest->origin);
    return longest ? plan_read(self, longest) : plan_made(self, plan);
}

/* Agents that have their places, and nothing else to meet, are ready as they are. */
static bool input_is_whole(const Agents *self) {
    const AgentModel *model = &self->model;
    bool plain = !model_count(model, MODEL_GRIDS) && !model_count(model, MODEL_KINDS) &&
                 !model->info.linked && !model->info.letter_bytes;
    return plain && self->count == NO_INTEGER && (!model->info.dimensions || array_given(&self->arrays[0]));
}

/* Wrapping only shifts agents that are centred on 0, but it would pile up those in other units. */
Status start_plan(Agents *self, Team *team, Plan *plan) {
    Job *job = self->job;
    if (self->config.init == NO_CHOICE) self->config.init = !job->ours && !input_is_whole(self);
    TRY(count_agents(self, plan));
    const Array *position = &self->arrays[0];
    const double *box = self->world.call.box;
    int dimensions = self->model.info.dimensions, outside = -1;
    if (!dimensions || !self->world.call.periodic || !array_given(position)) return OK;
    if (job->ours && !job_has_argument(job, "box") && !job_has_argument(job, "position") &&
        !job_has_argument(job, "boundary"))
        return OK;
    Box ends;
    TRY(array_box(team, position, &ends));
    for (int d = 0; d < dimensions; ++d) {
        if (!(self->world.call.periodic >> d & 1)) continue;
        if (outside < 0 && (ends.low[d] < 0 || ends.high[d] > box[d])) outside = d;
        if (ends.high[d] - ends.low[d] > 2 * box[d])
            return FAIL(BAD_INPUT,
                        "%s runs from %g to %g on axis %d, over twice the periodic box of %g; give a larger "
                        "box or boundary=open, or wrap the positions first",
                        position->origin, ends.low[d], ends.high[d], d, box[d]);
    }
    if (outside < 0) return OK;
    return job_warn(job,
                    "%s runs from %g to %g on axis %d, outside the box, which starts at 0; positions wrap "
                    "unless boundary=open",
                    position->origin, ends.low[outside], ends.high[outside], outside);
}

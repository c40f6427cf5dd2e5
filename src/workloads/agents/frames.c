/* Pictures of the agents as a run goes, looking at the box. */
#include "engine/smoothing.h"
#include "workloads/agents/agents.h"
#include <math.h>
#include <string.h>

/* Weights and population change, so the image is planned for the most digits that a frame can need. */
static const double weight_span = 0x1p20;

Status agent_frames_plan(Agents *self) {
    AgentsConfig *config = &self->config;
    const AgentModel *model = &self->model;
    const double *box = self->world.call.box;
    if (!model->info.dimensions) return FAIL(BAD_INPUT, "frame_every needs a model with space, and DIM is 0");
    TRY(painting_plan(self));
    if (self->painting.used) return OK;
    self->export = (AgentExport){.layout = model->layout};
    for (int k = 0; config->frame_weight && k < model_count(model, MODEL_FIELDS); ++k) {
        const ModelItem *field = &model->info.items[MODEL_FIELDS][k];
        if (!same_name(field->name, config->frame_weight)) continue;
        if (field->width)
            return FAIL(BAD_INPUT, "frame_weight=%s is a vector; it must be one number", field->name);
        self->export.weight_offset = field->offset;
        self->export.weight_bytes = field->bytes;
        self->export.weight_is_integer = field->integer;
    }
    if (config->frame_weight && !self->export.weight_bytes)
        return FAIL(BAD_INPUT, "frame_weight=%s: %s has no such field", config->frame_weight,
                    model->source.name);
    smoothing_settle(&config->frame_smoothing, model->info.dimensions == 3, &config->camera, self->job,
                     config->schedule.step);
    TRY(camera_frame(&config->camera, &(Box){{0, 0, 0}, {box[0], box[1], box[2]}}));
    self->image = image_plan(&config->camera, INT64_C(1) << 37, (WeightRange){1, weight_span}, F32);
    return OK;
}

static Status reserve_points(Agents *self) {
    const FieldSet *agents = &self->world.agents;
    return team_reserve(agents->team, &self->points, (2 + 4 * agents->rows.count) * sizeof(double));
}

Status agent_frames_allocate(Agents *self, Team *team) {
    if (self->painting.used) return painting_allocate(self, team);
    TRY(image_allocate(&self->image, team, 0));
    return reserve_points(self);
}

/* A field may come as near 0 as it likes, so its least says little about how many agents a weight is. */
static double mean_weight(const Image *image, int64_t agents) {
    double sum = 0;
    for (int64_t k = 0; k < (int64_t)image->sums.width * image->sums.height; ++k)
        sum += fabs(image->values[k]);
    return sum / fmax((double)agents, 1);
}

Status agent_frames_draw(void *state, Picture *frame) {
    Agents *self = state;
    const FieldSet *agents = &self->world.agents;
    Team *team = agents->team;
    AgentExport work = self->export;
    int64_t range[2];
    if (self->painting.used) return painting_draw(self, frame);
    TRY(reserve_points(self));
    work.count = agents->rows.count;
    work.from = agents->now;
    work.range = self->points.memory;
    work.points = (double *)(work.range + 2);
    work.weight = work.points + 3 * work.count;
    device_fill(team->device, work.range, 0, sizeof range);
    LAUNCH(team->device, agents_export, &work);
    TRY(team_total(team, range, work.range, 2, MPI_INT64_T, MPI_MAX));

    WeightRange weights = {1, 1};
    if (range[0]) memcpy(&weights, (int64_t[]){INT64_MAX - range[1], range[0]}, sizeof weights);
    weights.least = fmax(weights.least, weights.most / weight_span);
    image_rescale(&self->image, agents->total, weights, F32);
    View view = {.lens = camera_lens(self->image.camera),
                 .precision = F64,
                 .count = work.count,
                 .points = work.points};
    image_deposit(&self->image, (ProjectDeposit){.view = view, .weight = work.weight});
    TRY(image_finish(&self->image));
    double neighbours = self->config.frame_smoothing;
    if (neighbours > 0)
        self->image.weights.least = fmax(weights.least, mean_weight(&self->image, agents->total));
    return smoothing_draw(&self->image, neighbours, frame);
}

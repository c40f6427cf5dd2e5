#include "workloads/agents/frames.h"
#include <math.h>
#include <string.h>

/* The weights and the population change, so the image is planned for the most digits that any frame can need.
 */
static const double weight_span = 0x1p20;

Status agent_frames_plan(AgentFrames *frames, AgentsConfig *config, const AgentModel *model,
                         const double box[3]) {
    if (!model->info.dimensions) return FAIL(BAD_INPUT, "frame_every needs a model with space, and DIM is 0");
    frames->export = (AgentExport){.layout = model->layout};
    for (int k = 0; config->frame_weight && k < model_count(model, MODEL_FIELDS); ++k) {
        const ModelItem *field = &model->info.items[MODEL_FIELDS][k];
        if (same_name(field->name, config->frame_weight))
            frames->export = (AgentExport){
                .layout = model->layout, .weight_offset = field->offset, field->bytes, field->integer};
    }
    if (config->frame_weight && !frames->export.weight_bytes)
        return FAIL(BAD_INPUT, "frame_weight=%s: %s has no such field", config->frame_weight,
                    model->source.name);
    TRY(camera_frame(&config->camera, &(Box){{0, 0, 0}, {box[0], box[1], box[2]}}));
    frames->image = image_plan(&config->camera, INT64_C(1) << 37, (WeightRange){1, weight_span}, F32);
    return OK;
}

Status agent_frames_draw(AgentFrames *frames, const Herd *herd, int64_t population, const Folder *folder,
                         const char *name) {
    Team *team = herd->team;
    AgentExport work = frames->export;
    int64_t range[2];
    TRY(team_reserve(team, &frames->points, sizeof range + 4 * herd->count * sizeof(double)));
    work.count = herd->count;
    work.from = herd->now;
    work.range = frames->points.memory;
    work.points = (double *)(work.range + 2);
    work.weight = work.points + 3 * work.count;
    device_fill(team->device, work.range, 0, sizeof range);
    LAUNCH(team->device, agents_export, &work);
    TRY(team_total(team, range, work.range, 2, MPI_INT64_T, MPI_MAX));

    WeightRange weights = {1, 1};
    if (range[0]) memcpy(&weights, (int64_t[]){INT64_MAX - range[1], range[0]}, sizeof weights);
    weights.least = fmax(weights.least, weights.most / weight_span);
    image_rescale(&frames->image, population, weights, F32);
    image_deposit(
        &frames->image,
        (ProjectDeposit){{camera_lens(frames->image.camera), F64, work.count, work.points}, work.weight});
    TRY(image_finish(&frames->image));
    return image_draw(&frames->image, folder, name);
}

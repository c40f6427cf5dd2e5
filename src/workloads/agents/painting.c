/* Flat frames: the box from above, with a grid behind and each agent as a coloured square. */
#include "math/cells.h"
#include "math/totals.h"
#include "workloads/agents/agents.h"

enum { HUES = 10, SHADES = 256 };

/* For whole numbers from 0. They differ in lightness too, and stand out from the grid's greens. */
static const unsigned char hues[HUES][3] = {
    {90, 180, 250},  {255, 140, 30}, {245, 245, 245}, {235, 80, 170},  {250, 230, 70},
    {150, 110, 255}, {225, 45, 45},  {110, 245, 200}, {255, 190, 200}, {165, 165, 165}};

static Status find_shown(const Agents *self, const char *parameter, const char *name, Slice among,
                         int *found) {
    const AgentModel *model = &self->model;
    for (*found = (int)among.first; *found < among.first + among.count; ++*found)
        if (same_name(model->arrays[*found].name, name))
            return model->arrays[*found].matrix
                       ? FAIL(BAD_INPUT, "%s=%s is a vector; it must be one number", parameter, name)
                       : OK;
    return FAIL(BAD_INPUT, "%s=%s: %s has no such %s", parameter, name, model->source.name,
                among.first == model->grid_arrays ? "grid" : "field");
}

Status painting_plan(Agents *self) {
    const AgentsConfig *config = &self->config;
    const AgentModel *model = &self->model;
    const Camera *camera = &config->camera;
    Painting *painting = &self->painting;
    int grids = model_count(model, MODEL_GRIDS), kinds = model_count(model, MODEL_KINDS);
    bool asked = config->frame_colour || config->frame_grid || !isnan(config->frame_size),
         projects = config->frame_weight || camera->yaw != 0 || camera->pitch != 0 || camera->target.count ||
                    !isnan(camera->distance) || !isnan(camera->focal) || camera->levels.count ||
                    config->frame_smoothing > 0;
    if (asked && projects)
        return FAIL(BAD_INPUT, "frame_colour, frame_grid and frame_size draw the box flat, so they cannot go "
                               "with frame_weight, frame_smoothing or a camera; keep one");
    *painting = (Painting){.used = asked || ((grids || kinds) && !projects),
                           .field = kinds ? model->id_array + 1 : NO_ARRAY,
                           .grid = grids ? model->grid_arrays : NO_ARRAY};
    if (config->frame_colour)
        TRY(find_shown(self, "frame_colour", config->frame_colour,
                       (Slice){model->id_array, model->state_arrays - model->id_array}, &painting->field));
    if (config->frame_grid && same_name(config->frame_grid, "none"))
        painting->grid = NO_ARRAY;
    else if (config->frame_grid)
        TRY(find_shown(self, "frame_grid", config->frame_grid, (Slice){model->grid_arrays, grids},
                       &painting->grid));
    for (const List *range = &config->frame_range; range <= &config->frame_grid_range; ++range)
        if (range->count && range->values[0] >= range->values[1])
            return FAIL(BAD_INPUT, "the frames' range %g,%g must rise", range->values[0], range->values[1]);
    return OK;
}

/* A line is drawn as a band. */
Status painting_allocate(Agents *self, Team *team) {
    Painting *painting = &self->painting;
    const double *box = self->world.call.box;
    PaintWork *work = &painting->work;
    *work = (PaintWork){.width = (int)self->config.camera.width,
                        .height = (int)self->config.camera.height,
                        .box = {box[0], self->model.info.dimensions > 1 ? box[1] : box[0] / 8},
                        .precision = self->model.layout.precision,
                        .dimensions = self->model.info.dimensions};
    work->pixel = fmax(work->box[0] / work->width, work->box[1] / work->height);
    work->corner[0] = (work->box[0] - work->width * work->pixel) / 2;
    work->corner[1] = (work->box[1] - work->height * work->pixel) / 2;
    int64_t pixels = (int64_t)work->width * work->height;
    TRY(POOL_ALLOCATE(&team->pool, painting->keys, pixels));
    TRY(POOL_ALLOCATE(&team->pool, painting->colours, 3 * pixels));
    return DEVICE_ALLOCATE(team->device, work->pixels, pixels);
}

/* The reverse of paint_key. It is NaN for a pixel that nothing covers. */
static double painted_value(int64_t key) {
    return ordered_value((uint64_t)key << 1 | (key >> 62 ? 0 : 1));
}

static NumberColumn column_of(const Field *field, RecordColumns columns) {
    return (NumberColumn){agent_column(columns, field->offset), field_number_bytes(field),
                          field->element == ELEMENT_I64};
}

/* Fetches all ranks' pixels, and gives the range that was asked for, or else that of their finite values. */
static Status gather(Painting *painting, Team *team, List *range) {
    int64_t pixels = (int64_t)painting->work.width * painting->work.height;
    TRY(team_combine(team, painting->work.pixels, pixels, MPI_INT64_T, MPI_MAX));
    TRY(team_copy(team, painting->keys, painting->work.pixels, pixels * sizeof *painting->keys));
    if (range->count) return OK;
    *range = (List){0, {INFINITY, -INFINITY}};
    for (int64_t k = 0; k < pixels; ++k) {
        double value = painted_value(painting->keys[k]);
        if (isfinite(value))
            range->values[0] = fmin(range->values[0], value),
            range->values[1] = fmax(range->values[1], value);
    }
    return OK;
}

static int shade_of(double value, const List *range) {
    double span = range->values[1] - range->values[0],
           level = span > 0 ? (value - range->values[0]) / span : value > 0;
    return (int)lround(fmin(fmax(level, 0), 1) * (SHADES - 1));
}

/* Under agents a grid goes from dark to green. */
static Status paint_grid(Agents *self, Team *team) {
    Painting *painting = &self->painting;
    PaintWork work = painting->work;
    List range = self->config.frame_grid_range;
    unsigned char palette[SHADES][3];
    work.count = (int64_t)work.width * work.height;
    work.window = self->world.grids.window;
    work.shown = column_of(&self->model.arrays[painting->grid], work.window.from);
    device_fill(team->device, work.pixels, 0, work.count * sizeof *work.pixels);
    LAUNCH(team->device, paint_cells, &work);
    TRY(gather(painting, team, &range));
    for (int k = 0; k < SHADES; ++k) {
        picture_shade(0.04 + 0.96 * k / (SHADES - 1), palette[k]);
        if (model_has_agents(&self->model))
            memcpy(palette[k], (unsigned char[]){24 + k / 7, 22 + k / 2, 20 + k / 6}, 3);
    }
    for (int64_t k = 0; k < work.count; ++k)
        if (painting->keys[k])
            memcpy(painting->colours + 3 * k, palette[shade_of(painted_value(painting->keys[k]), &range)], 3);
    return OK;
}

/* Agents fill the cells of the grid, or those of the lattice if all are at whole coordinates. */
static Status size_squares(Agents *self, Team *team, PaintWork *work) {
    const World *world = &self->world;
    int64_t off_lattice = 0;
    device_fill(team->device, work->pixels, 0, sizeof off_lattice);
    LAUNCH(team->device, paint_survey, work);
    TRY(team_total(team, &off_lattice, work->pixels, 1, MPI_INT64_T, MPI_MAX));
    double count = fmax((double)world->agents.total, 16),
           spacing = work->dimensions > 1 ? sqrt(work->box[0] * work->box[1] / count) : work->box[0] / count;
    work->snaps = isnan(self->config.frame_size) && (world_has_grids(world) || !off_lattice);
    for (int d = 0; d < 2; ++d)
        work->side[d] = d == work->dimensions ? work->box[1] / 2
                        : !work->snaps
                            ? (isnan(self->config.frame_size) ? 0.4 * spacing : self->config.frame_size)
                        : world_has_grids(world) ? 1 / world->grids.window.lattice.per_length[d]
                                                 : 1;
    return OK;
}

static Status paint_squares(Agents *self, Team *team) {
    Painting *painting = &self->painting;
    PaintWork work = painting->work;
    List range = self->config.frame_range;
    int64_t pixels = (int64_t)work.width * work.height;
    unsigned char palette[SHADES][3];
    work.count = self->world.agents.rows.count;
    work.agents = self->world.agents.now;
    work.shown = painting->field == NO_ARRAY ? (NumberColumn){.integer = true}
                                             : column_of(&self->model.arrays[painting->field], work.agents);
    TRY(size_squares(self, team, &work));
    device_fill(team->device, work.pixels, 0, pixels * sizeof *work.pixels);
    LAUNCH(team->device, paint_agents, &work);
    TRY(gather(painting, team, &range));
    bool named = work.shown.integer && !range.count && range.values[0] >= 0 && range.values[1] < HUES;
    for (int k = 0; k < SHADES; ++k) picture_shade(0.35 + 0.65 * k / (SHADES - 1), palette[k]);
    for (int64_t k = 0; k < pixels; ++k) {
        double value = painted_value(painting->keys[k]);
        if (painting->keys[k])
            memcpy(painting->colours + 3 * k, named ? hues[(int)value] : palette[shade_of(value, &range)], 3);
    }
    return OK;
}

Status painting_draw(Agents *self, Picture *frame) {
    Painting *painting = &self->painting;
    Team *team = self->world.agents.team;
    *frame = (Picture){
        .width = painting->work.width, .height = painting->work.height, .colours = painting->colours};
    memset(painting->colours, 0, 3 * (size_t)frame->width * frame->height);
    if (painting->grid != NO_ARRAY) TRY(paint_grid(self, team));
    return model_has_agents(&self->model) ? paint_squares(self, team) : OK;
}

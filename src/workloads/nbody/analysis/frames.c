/* Pictures of the bodies as a run goes, all with one camera and one colour scale. */
#include "engine/smoothing.h"
#include "math/portable.h"
#include "workloads/nbody/analysis/analysis.h"
#include <stdlib.h>

enum { SAMPLE_LIMIT = 4096, FEWEST_SAMPLES = 1000, MOST_PLANETS = 32 };

/* Every `stride`th body. Each rank fills in the rows that it reads, and leaves the rest 0. */
typedef struct {
    int64_t stride;
    double position[3][SAMPLE_LIMIT], type[SAMPLE_LIMIT];
} Sample;

static Status pick_positions(void *context, Slice rows, const void *values) {
    Sample *sample = context;
    for (int64_t k = divide_up(rows.first, sample->stride); k * sample->stride < rows.first + rows.count; ++k)
        for (int c = 0; c < 3; ++c)
            sample->position[c][k] = ((const double *)values)[3 * (k * sample->stride - rows.first) + c];
    return OK;
}

static Status pick_types(void *context, Slice rows, const void *values) {
    Sample *sample = context;
    for (int64_t k = divide_up(rows.first, sample->stride); k * sample->stride < rows.first + rows.count; ++k)
        sample->type[k] = (double)((const int64_t *)values)[k * sample->stride - rows.first];
    return OK;
}

/* The box of nearly all the bodies drawn, since a few far ones would shrink the rest to a dot, and with room
 * to move. */
static Box box_of(Sample *sample, int64_t size, uint64_t types) {
    int64_t kept = 0;
    for (int64_t k = 0; k < size; ++k) {
        if (!(types >> (int)sample->type[k] & 1)) continue;
        for (int c = 0; c < 3; ++c) sample->position[c][kept] = sample->position[c][k];
        ++kept;
    }
    if (!kept) kept = size;
    Box box;
    for (int c = 0; c < 3; ++c) {
        qsort(sample->position[c], kept, sizeof(double), ascending);
        double low = sample->position[c][kept / 50], high = sample->position[c][kept - 1 - kept / 50];
        box.low[c] = low - (high - low) / 10;
        box.high[c] = high + (high - low) / 10;
    }
    return box;
}

static Status find_box(const Array *arrays, uint64_t types, Comm *comm, Box *box) {
    int64_t total = arrays[POSITION].rows;
    Sample sample = {
        .stride = (divide_up(total, SAMPLE_LIMIT) | 1)}; /* odd, as rows may alternate between two systems */
    Slice rows = slice_even(total, comm->size, comm->rank);
    TRY(array_scan(&arrays[POSITION], rows, pick_positions, &sample));
    TRY(array_scan(&arrays[TYPE], rows, pick_types, &sample));
    TRY(comm_reduce(comm, sample.position, 3 * SAMPLE_LIMIT, MPI_DOUBLE, MPI_SUM));
    TRY(comm_reduce(comm, sample.type, SAMPLE_LIMIT, MPI_DOUBLE, MPI_SUM));
    for (int c = 0; c < 3; ++c)
        for (int k = 0; k < SAMPLE_LIMIT; ++k)
            sample.position[c][k] += 0.0; /* −0 would survive only on one rank */
    *box = box_of(&sample, divide_up(total, sample.stride), types);
    return OK;
}

/* From so far that the box looks flat. The first picture of a universe is all but even, so it cannot set the
 * levels, which go by the mean. */
static Box face_box(NbodyConfig *config, double mass) {
    Camera *camera = &config->camera;
    double side = config->box, pixels = pow((double)smaller(camera->width, camera->height), 2);
    if (isnan(camera->distance) && isnan(camera->focal)) camera->distance = 1000 * side;
    if (!camera->levels.count && config->expands)
        camera->levels = (List){2, {mass / pixels / 4, mass / pixels * 32}};
    return (Box){.high = {side, side, side}};
}

Status frames_plan(Frames *frames, const BodySystem *bodies, const Job *job, const Array *arrays) {
    NbodyConfig *config = bodies->config;
    Team *team = bodies->team;
    frames->types = config->frame_types.count ? 0 : UINT64_MAX;
    for (int k = 0; k < config->frame_types.count; ++k)
        frames->types |= UINT64_C(1) << (int)config->frame_types.values[k];
    /* Bodies that are few or unsoftened are real objects, and not samples of a smooth mass. */
    bool samples = config->expands || (config->softening > 0 && bodies->masses.sources >= FEWEST_SAMPLES);
    smoothing_settle(&config->frame_smoothing, samples, &config->camera, job, config->schedule.step);
    Box box = {0};
    WeightRange weights;
    if (config->box > 0)
        box = face_box(config, bodies->masses.total);
    else if (camera_needs_box(&config->camera))
        TRY(find_box(arrays, frames->types, team->comm, &box));
    TRY(camera_frame(&config->camera, &box));
    TRY(image_weight_range(&arrays[MASS], team, &weights));
    /* A picture has 256 shades, so single precision in its sums is plenty. */
    frames->image = image_plan(&config->camera, arrays[POSITION].rows, weights, F32);
    return OK;
}

Status frames_draw(Frames *frames, const BodySystem *bodies, Picture *frame) {
    View view = {.lens = camera_lens(frames->image.camera),
                 .precision = F64,
                 .count = bodies->set.rows.count,
                 .points = bodies->columns.position};
    image_deposit(&frames->image, (ProjectDeposit){.view = view,
                                                   .weight = bodies->columns.mass,
                                                   .type = fields_column(&bodies->set, TYPE),
                                                   .types = frames->types});
    TRY(image_finish(&frames->image));
    /* The usual five decades would lose planets beside their star. */
    const WeightRange *weights = &frames->image.weights;
    if (!frames->image.camera->levels.count && bodies->masses.sources <= MOST_PLANETS)
        frames->image.camera->levels = (List){2, {weights->least / 1024, weights->most}};
    return smoothing_draw(&frames->image, bodies->config->frame_smoothing, frame);
}

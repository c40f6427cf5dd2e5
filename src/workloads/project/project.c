/* The project workload: points through a camera, to screen positions and an image. */
#include "math/project.h"
#include "base/log.h"
#include "engine/batches.h"
#include "engine/image.h"
#include "engine/survey.h"
#include "engine/trial.h"
#include "io/arrays/coding.h"
#include "math/philox.h"
#include "workloads/workload.h"
#include <float.h>

typedef struct {
    Camera camera;
    int precision;
    const char *missing;
} ProjectConfig;

static const Parameter parameters[] = {
    CAMERA_PARAMETERS(ProjectConfig, "", NULL),
    {PARAMETER(ProjectConfig, precision), .fallback = "f64", .choices = "f64|f32",
     .help = "Of the arithmetic and of screen."},
    MISSING_PARAMETER(ProjectConfig),
    {0},
};

enum { POINTS, WEIGHT, SCREEN, IMAGE };
static const Field fields[] = {
    [POINTS] = {FIELD("points", 3),
                .help = "What to project. A snapshot gives its positions, and a mesh its vertices."},
    [WEIGHT] = {FIELD("weight", 1), .one_for_all = true,
                .help = "What each point adds to the image. Default: 1."},
    [SCREEN] = {FIELD("screen", 3), .role = ROLE_DERIVED, .rows_of = "points",
                .help = "x and y in pixels, NaN if not ahead of the camera; and depth."},
    [IMAGE] = {FIELD("image", ANY_SHAPE), .role = ROLE_DERIVED,
               .help = "[height,width]: the weight in each pixel. Also as image.png."},
    {0},
};

typedef struct {
    ProjectConfig config;
    const Array *arrays;
    Image image;
    Team *team;
    Field held[IMAGE]; /* the fields in the job's precision */
    Batches batches;
    FieldSet batch;
    OutputArray screen_output;
} Project;

/* Larger batches gain nothing. */
enum { BATCH_MOST_BYTES = 1 << 30, BATCH_GRAIN = 64 };

static Status check_fits_f32(const Project *self, const Box *box) {
    const Camera *camera = &self->config.camera;
    double largest = fabs(camera->distance);
    for (int c = 0; c < 3; ++c)
        largest = fmax(largest,
                       fmax(box->high[c] - camera->target.values[c], camera->target.values[c] - box->low[c]));
    if (self->config.precision == F64 || (largest < FLT_MAX / 8 && (largest == 0 || largest > 1e-30)))
        return OK;
    return FAIL(BAD_INPUT, "%s: lengths of %.3g are out of the range of f32; use precision=f64",
                self->arrays[POINTS].origin, largest);
}

static Status plan_job(void *state, Job *job, Array *arrays, const Resources *given, Plan *plan) {
    Project *self = state;
    Camera *camera = &self->config.camera;
    self->arrays = arrays;
    if (!array_given(&arrays[POINTS])) return resolve_missing(job, &fields[POINTS], "");
    TRY(array_match(&arrays[WEIGHT], &arrays[POINTS]));
    plan->items = arrays[POINTS].rows;
    plan->item_name = "points";
    plan->result_bytes = (double)plan->items * 3 * (double)element_bytes(element_of(self->config.precision));
    plan->views = "image.png";
    TRY(plan_check_disk(plan, given->disk));

    /* Results stream out as points stream in, so only this pass can refuse a point before any is written. */
    Box box = {0};
    WeightRange weights;
    if (plan->items) TRY(array_box(given->team, &arrays[POINTS], &box));
    TRY(image_weight_range(&arrays[WEIGHT], given->team, &weights));
    TRY(camera_frame(camera, &box));
    TRY(check_fits_f32(self, &box));
    self->image = image_plan(camera, plan->items, weights, (Precision)self->config.precision);
    plan->exchange_bytes = image_bytes(&self->image);
    plan->work = plan->effort = (double)plan->items;
    snprintf(plan->summary, sizeof plan->summary, "%s onto %d x %d pixels in %s",
             label_count(plan->items, "point").text, self->image.sums.width, self->image.sums.height,
             self->config.precision == F32 ? "f32" : "f64");
    return OK;
}

static void project_batch(const Project *self) {
    const FieldSet *batch = &self->batch;
    View view = {.lens = camera_lens(&self->config.camera),
                 .precision = (Precision)self->config.precision,
                 .count = batch->rows.count,
                 .points = fields_column(batch, POINTS)};
    if (view.precision == F32) memset(view.lens.target, 0, sizeof view.lens.target); /* load subtracted it */
    image_deposit(&self->image, (ProjectDeposit){.view = view,
                                                 .weight = fields_column(batch, WEIGHT),
                                                 .screen = fields_column(batch, SCREEN)});
}

static Status allocate_for(Project *self, Team *team, int64_t points, bool weighted) {
    self->team = team;
    memcpy(self->held, fields, sizeof self->held);
    self->held[POINTS].narrow = self->held[SCREEN].narrow = self->config.precision == F32;
    self->batch = (FieldSet){.fields = self->held,
                             .field_count = IMAGE,
                             .absent = weighted ? 0 : 1 << WEIGHT,
                             .placement = ROWS_REPLICATED};
    TRY(image_allocate(&self->image, team, team_slice(team, points).count));
    int64_t fit =
        (int64_t)fmin(device_spare_bytes(team->device), BATCH_MOST_BYTES) / fields_row_bytes(&self->batch);
    TRY(batches_plan(&self->batches, team, (Slice){0, points}, larger(fit / BATCH_GRAIN, 1) * BATCH_GRAIN));
    return fields_allocate(&self->batch, team, self->batches.size);
}

static Status measure(const void *state, UNUSED const Plan *plan, Team *alone, double *speed) {
    enum { COUNT = 1 << 18 };
    const Project *self = state;
    Project sample = {
        .config = {.camera = {.distance = 2, .focal = 256, .width = 256, .height = 256}, .precision = F32}};
    sample.image =
        image_plan(&sample.config.camera, COUNT, self->image.weights, (Precision)self->config.precision);
    double *points = NULL;
    TRY(POOL_ALLOCATE(&alone->pool, points, 3 * COUNT));
    Draws draws = {0};
    for (int k = 0; k < 3 * COUNT; ++k) points[k] = 2 * draw_uniform(&draws);
    TRY(allocate_for(&sample, alone, COUNT, false));
    image_clear(&sample.image);
    TRY(fields_put(&sample.batch, POINTS, sample.batch.rows, points));
    Trial trial = {.alone = alone};
    while (trial_again(&trial)) project_batch(&sample);
    *speed = COUNT / trial.seconds;
    return trial.status;
}

static Status allocate(void *state, Team *team) {
    Project *self = state;
    return allocate_for(self, team, self->arrays[POINTS].rows, array_given(&self->arrays[WEIGHT]));
}

/* Filling the batch also maps its pages on a host. */
static Status prepare(void *state) {
    Project *self = state;
    image_clear(&self->image);
    TRY(fields_load(&self->batch, NULL));
    self->batch.rows.count = 1;
    project_batch(self);
    return image_finish(&self->image);
}

static Status begin(void *state, Output *output, Rounds *rounds) {
    Project *self = state;
    rounds->count = larger(self->batches.rounds, 1); /* the last finishes the image */
    return output_field(output, &self->held[SCREEN], self->arrays[POINTS].rows, &self->screen_output);
}

/* In f32 the target comes off first, so that map coordinates near 10⁶ keep their detail. */
static Status load(void *state, int64_t round) {
    Project *self = state;
    FieldSet *batch = &self->batch;
    batch->rows = batches_own(&self->batches, round);
    if (fields_have(batch, WEIGHT)) TRY(fields_read(batch, WEIGHT, &self->arrays[WEIGHT], batch->rows, NULL));
    return fields_read(batch, POINTS, &self->arrays[POINTS], batch->rows,
                       self->config.precision == F32 ? self->config.camera.target.values : NULL);
}

static Status compute(void *state, int64_t round) {
    Project *self = state;
    project_batch(self);
    return round + 1 < self->batches.rounds ? team_wait(self->team) : image_finish(&self->image);
}

static Status store(void *state, UNUSED int64_t round) {
    Project *self = state;
    return fields_store(&self->batch, SCREEN, &self->screen_output);
}

static Status remember(void *state, Output *checkpoint, int64_t rounds) {
    const Project *self = state;
    TRY(output_integer(checkpoint, "/", "_done", batches_end(&self->batches, rounds)));
    return image_remember(&self->image, checkpoint);
}

static Status recall(void *state, Job *checkpoint, Plan *plan) {
    Project *self = state;
    int64_t done = 0;
    TRY(plan_recall(plan, checkpoint, self->arrays[POINTS].rows, &done));
    batches_skip(&self->batches, done);
    return image_recall(&self->image, checkpoint);
}

static Status save(void *state, Output *output) {
    Project *self = state;
    const ImageSums *sums = &self->image.sums;
    OutputArray image;
    TRY(output_matrix(output, fields[IMAGE].name, ELEMENT_F64, sums->height, sums->width, &image));
    Slice rows = slice_even(sums->height, output->comm->size, output->comm->rank);
    return output_rows(&image, rows, self->image.values + rows.first * sums->width);
}

static Status view(void *state, UNUSED Csv *table, Picture *picture) {
    Project *self = state;
    bool lit = self->arrays[POINTS].rows == 0;
    for (int64_t k = 0; !lit && k < image_pixels(&self->image.sums); ++k) lit = self->image.values[k] > 0;
    if (!lit) log_warning("image.png is black: no point with a positive weight is in the camera's view");
    *picture = image_picture(&self->image);
    return OK;
}

const Workload project_workload = {
    .name = "project",
    .summary = "Points through a camera, to screen positions and an image.",
    .rate_unit = "points/s",
    .file_use = "points=FILE, or points=FILE:x,y,z",
    .example = "workload=project points=nbody.out/result.h5:/position yaw=30 pitch=20",
    .parameters = parameters,
    .fields = fields,
    .size = sizeof(Project),
    .plan = plan_job,
    .measure = measure,
    .allocate = allocate,
    .prepare = prepare,
    .save = save,
    .streaming = &(const Streaming){.begin = begin,
                                    .load = load,
                                    .compute = compute,
                                    .store = store,
                                    .remember = remember,
                                    .recall = recall,
                                    .view = view},
};

/* The project workload: points through a camera, to screen positions and an image. */
#include "math/project.h"
#include "base/log.h"
#include "engine/batches.h"
#include "engine/image.h"
#include "engine/transfer.h"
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
static const Field specs[] = {
    [POINTS] = {"points", 3,
                .help = "What to project. A snapshot gives its positions, and a mesh its vertices."},
    [WEIGHT] = {"weight", 1, .one_for_all = true, .help = "What each point adds to the image. Default: 1."},
    [SCREEN] = {"screen", 3, .result = true,
                .help = "x and y in pixels, NaN if not ahead of the camera; and depth."},
    [IMAGE] = {"image", .result = true,
               .help = "[height,width]: the weight in each pixel. Also as image.png."},
    {0},
};

typedef struct {
    ProjectConfig config;
    const Array *arrays;
    Image image;
    Team *team;
    Batches batches;
    void *points, *screen; /* one batch, on the device */
    double *weight;
    OutputArray screen_output;
} Project;

static double item_bytes(const Project *self) {
    return (double)(6 * element_bytes(element_of(self->config.precision)) +
                    (array_given(&self->arrays[WEIGHT]) ? sizeof(double) : 0));
}

static Status widen(void *context, Slice rows, const void *values) {
    Box box = *(Box *)context;
    for (const double *point = values; point < (const double *)values + 3 * rows.count; point += 3)
        for (int c = 0; c < 3; ++c) {
            box.low[c] = point[c] < box.low[c] ? point[c] : box.low[c];
            box.high[c] = point[c] > box.high[c] ? point[c] : box.high[c];
        }
    *(Box *)context = box;
    return OK;
}

/* Results stream out as points stream in, so this pass is also what refuses a bad point before anything is
 * written. */
static Status find_box(const Array *points, Comm *comm, Box *box) {
    *box = points->rows ? (Box){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}} : (Box){0};
    TRY(array_scan(points, slice_even(points->rows, comm->size, comm->rank), widen, box));
    TRY(comm_reduce(comm, box->low, 3, MPI_DOUBLE, MPI_MIN));
    return comm_reduce(comm, box->high, 3, MPI_DOUBLE, MPI_MAX);
}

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

static Status plan_job(void *state, Job *job, Array *arrays, Comm *comm, Plan *plan) {
    Project *self = state;
    Camera *camera = &self->config.camera;
    self->arrays = arrays;
    if (!array_given(&arrays[POINTS])) return resolve_missing(job, &specs[POINTS], "");
    TRY(array_match(&arrays[WEIGHT], &arrays[POINTS]));
    plan->items = arrays[POINTS].rows;
    plan->item_name = "points";
    plan->item_bytes = item_bytes(self);
    plan->result_bytes = (double)plan->items * 3 * (double)element_bytes(element_of(self->config.precision));
    plan->bytes = plan_batch_bytes;
    plan->views = "image.png";
    TRY(plan_check_disk(plan));

    Box box;
    WeightRange weights;
    TRY(find_box(&arrays[POINTS], comm, &box));
    TRY(image_weight_range(&arrays[WEIGHT], comm, &weights));
    TRY(camera_frame(camera, &box));
    TRY(check_fits_f32(self, &box));
    self->image = image_plan(camera, plan->items, weights, (Precision)self->config.precision);
    plan->rank_bytes = plan->exchange_bytes = image_bytes(&self->image);
    plan->work = plan->effort = (double)plan->items;
    snprintf(plan->summary, sizeof plan->summary, "%s onto %d x %d pixels in %s",
             label_count(plan->items, "point").text, self->image.sums.width, self->image.sums.height,
             self->config.precision == F32 ? "f32" : "f64");
    return OK;
}

static void project_batch(const Project *self, int64_t count) {
    View view = {camera_lens(&self->config.camera), (Precision)self->config.precision, count, self->points};
    if (view.precision == F32) memset(view.lens.target, 0, sizeof view.lens.target); /* load subtracted it */
    LAUNCH(self->team->device, project_points, (&(ProjectPoints){view, self->screen}));
    image_deposit(&self->image, (ProjectDeposit){view, .weight = self->weight});
}

static Status allocate_batch(Project *self, int64_t size) {
    Device *device = self->team->device;
    self->points =
        device_allocate(device, 3 * size, element_bytes(element_of(self->config.precision)), MEMORY_DEVICE);
    self->screen = self->points
                       ? device_allocate(device, 3 * size, element_bytes(element_of(self->config.precision)),
                                         MEMORY_DEVICE)
                       : NULL;
    return self->screen ? OK : FAILED;
}

static Status measure(const void *state, Team *alone, double *speed) {
    enum { COUNT = 1 << 18 };
    const Project *self = state;
    Project sample = {{{.distance = 2, .focal = 256, .width = 256, .height = 256}, F32}, .team = alone};
    sample.image =
        image_plan(&sample.config.camera, COUNT, self->image.weights, (Precision)self->config.precision);
    float *points = NULL;
    TRY(POOL_ALLOCATE(&alone->pool, points, 3 * COUNT));
    Draws draws = {0};
    for (int k = 0; k < 3 * COUNT; ++k) points[k] = (float)(2 * draw_uniform(&draws));
    TRY(image_create(&sample.image, alone));
    TRY(allocate_batch(&sample, COUNT));
    TRY(team_copy(alone, sample.points, points, sizeof *points * 3 * COUNT));
    Trial trial = {alone};
    while (trial_again(&trial)) project_batch(&sample, COUNT);
    *speed = COUNT / trial.seconds;
    return trial.status;
}

static Status create(void *state, Team *team) {
    Project *self = state;
    self->team = team;
    TRY(image_create(&self->image, team));
    Slice points = {0, self->arrays[POINTS].rows};
    TRY(image_expect(&self->image, team_slice(team, points.count).count));
    int64_t capacity =
        batch_capacity(points.count, item_bytes(self), (double)(team->device->budget - team->device->used));
    TRY(batches_plan(&self->batches, team, points, capacity));
    TRY(allocate_batch(self, self->batches.size));
    return array_given(&self->arrays[WEIGHT])
               ? DEVICE_ALLOCATE(team->device, self->weight, self->batches.size)
               : OK;
}

static Status prepare(void *state) {
    Project *self = state;
    int64_t size = self->batches.size;
    size_t bytes = 3 * size * element_bytes(element_of(self->config.precision));
    device_fill(self->team->device, self->points, 0, bytes);
    device_fill(self->team->device, self->screen, 0, bytes); /* the host maps pages at their first use */
    if (self->weight) device_fill(self->team->device, self->weight, 0, size * sizeof *self->weight);
    project_batch(self, smaller(size, 1));
    return image_finish(&self->image);
}

static Status begin(void *state, Output *output, Rounds *rounds) {
    Project *self = state;
    rounds->count = larger(self->batches.rounds, 1); /* the last finishes the image */
    return output_array(output, specs[SCREEN].name, element_of(self->config.precision),
                        self->arrays[POINTS].rows, 3, &self->screen_output);
}

/* In f32 the target comes off first, so that map coordinates near 10⁶ keep their detail. */
static Status load(void *state, int64_t round) {
    Project *self = state;
    Slice rows = batches_own(&self->batches, round);
    if (self->weight) TRY(transfer_in(self->team, &self->arrays[WEIGHT], rows, self->weight));
    if (self->config.precision == F64)
        return transfer_in(self->team, &self->arrays[POINTS], rows, self->points);
    return transfer_in_f32(self->team, &self->arrays[POINTS], rows, self->config.camera.target.values,
                           self->points);
}

static Status compute(void *state, int64_t round) {
    Project *self = state;
    project_batch(self, batches_own(&self->batches, round).count);
    return round + 1 < self->batches.rounds ? team_wait(self->team) : image_finish(&self->image);
}

static Status store(void *state, int64_t round) {
    Project *self = state;
    return transfer_rows(self->team, &self->screen_output, batches_own(&self->batches, round), self->screen);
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
    TRY(output_matrix(output, specs[IMAGE].name, ELEMENT_F64, sums->height, sums->width, &image));
    Slice rows = slice_even(sums->height, output->comm->size, output->comm->rank);
    return output_rows(&image, rows, self->image.values + rows.first * sums->width);
}

static Status illustrate(void *state, const Folder *folder) {
    Project *self = state;
    bool lit = self->arrays[POINTS].rows == 0;
    for (int64_t k = 0; !lit && k < image_pixels(&self->image.sums); ++k) lit = self->image.values[k] > 0;
    if (!lit) log_warning("image.png is black: no point with a positive weight is in the camera's view");
    return image_draw(&self->image, folder, "image.png");
}

const Workload project_workload = {
    .name = "project",
    .summary = "Points through a camera, to screen positions and an image.",
    .rate_unit = "points/s",
    .file_use = "points=FILE, or points=FILE:x,y,z",
    .example = "workload=project points=nbody.out/result.h5:/position yaw=30 pitch=20",
    .parameters = parameters,
    .arrays = specs,
    .size = sizeof(Project),
    .plan = plan_job,
    .measure = measure,
    .create = create,
    .prepare = prepare,
    .begin = begin,
    .load = load,
    .compute = compute,
    .store = store,
    .remember = remember,
    .recall = recall,
    .save = save,
    .illustrate = illustrate,
};

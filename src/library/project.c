#include "engine/image.h"
#include "library/call.h"
#include "math/real.h"
#include <inttypes.h>

typedef struct {
    const char *settings;
    simgpu_array points, weight, screen, image;
} Arguments;

typedef struct {
    Camera camera;
} Config;

static const Parameter parameters[] = {CAMERA_PARAMETERS(Config, "", NULL), {0}};

/* Only a camera that frames the points needs them on the host. */
static Status settle_camera(Call *call, const Arguments *arguments, Camera *camera) {
    Box box = {0};
    const void *points = NULL;
    if (camera_needs_box(camera)) TRY(call_take_on_host(call, arguments->points, &points));
    for (int64_t k = 0; points && k < arguments->points.count; ++k) {
        double x = real_at((Precision)arguments->points.type, points, k);
        if (!isfinite(x))
            return FAIL(BAD_INPUT, "points has %g in row %" PRId64 "; it must be finite", x, k / 3);
        if (k < 3 || x < box.low[k % 3]) box.low[k % 3] = x;
        if (k < 3 || x > box.high[k % 3]) box.high[k % 3] = x;
    }
    return camera_frame(camera, &box);
}

static Status create_image(Call *call, const Arguments *arguments, Camera *camera, Image *image) {
    static const Field spec = {FIELD("weight", 1)};
    Array weight = {0};
    WeightRange range;
    if (arguments->weight.count) {
        double *values = NULL;
        TRY(call_take_on_host(call, arguments->weight, &values));
        weight = array_of_matrix(spec.name, values, arguments->weight.count, 1);
        TRY(array_conform(&weight, &spec));
    }
    TRY(image_weight_range(&weight, call->team->comm, &range));
    *image = image_plan(camera, arguments->points.count / 3, range, (Precision)arguments->points.type);
    TRY(image_allocate(image, call->team, arguments->points.count / 3));
    image_clear(image);
    return OK;
}

static Status project(Call *call, void *given) {
    const Arguments *arguments = given;
    simgpu_type type = arguments->points.type;
    Config config;
    ProjectPoints work = {{.precision = (Precision)type, .count = arguments->points.count / 3}};
    double *weight = NULL, count = (double)work.view.count;
    TRY(call_settings(call->job, arguments->settings, parameters, "levels", &config));
    TRY(call_take(call, arguments->points, "points", type, 3 * count, READS, &work.view.points));
    TRY(call_take(call, arguments->weight, "weight", SIMGPU_F64, count, READS | OPTIONAL, &weight));
    TRY(call_take(call, arguments->screen, "screen", type, 3 * count, WRITES | OPTIONAL, &work.screen));
    TRY(settle_camera(call, arguments, &config.camera));
    work.view.lens = camera_lens(&config.camera);

    Image image;
    bool draws = !array_left_out(arguments->image);
    double *pixels = NULL;
    TRY(call_take(call, arguments->image, "image", SIMGPU_F64,
                  (double)(config.camera.width * config.camera.height), WRITES | OPTIONAL, &pixels));
    if (draws) TRY(create_image(call, arguments, &config.camera, &image));
    TRY(call_start_clock(call));
    if (work.screen) LAUNCH(call->device, project_points, &work);
    if (!draws) return OK;
    image_deposit(&image, (ProjectDeposit){.view = work.view, .weight = weight});
    TRY(image_finish(&image));
    device_copy(call->device, pixels, image.values, arguments->image.count * sizeof *pixels);
    return OK;
}

simgpu_status simgpu_project(simgpu *context, const char *settings, simgpu_array points, simgpu_array weight,
                             simgpu_array screen, simgpu_array image) {
    Arguments arguments = {
        .settings = settings, .points = points, .weight = weight, .screen = screen, .image = image};
    return call_local(context, REQUEST(project, &arguments, points, weight, screen, image));
}

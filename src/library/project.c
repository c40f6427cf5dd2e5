#include "engine/image.h"
#include "library/call.h"
#include "math/real.h"
#include <inttypes.h>

enum { POINTS, WEIGHT, SCREEN, IMAGE };

typedef struct {
    Camera camera;
} Config;

static const Parameter parameters[] = {CAMERA_PARAMETERS(Config, "", NULL), {0}};

/* Only a camera that frames the points needs them on the host. */
static Status settle_camera(Call *call, const simgpu_array *arrays, Camera *camera) {
    Box box = {0};
    const void *points = NULL;
    if (camera_needs_box(camera)) TRY(call_take_on_host(call, arrays[POINTS], &points));
    for (int64_t k = 0; points && k < arrays[POINTS].count; ++k) {
        double x = real_at((Precision)arrays[POINTS].type, points, k);
        if (!isfinite(x))
            return FAIL(BAD_INPUT, "points has %g in row %" PRId64 "; it must be finite", x, k / 3);
        if (k < 3 || x < box.low[k % 3]) box.low[k % 3] = x;
        if (k < 3 || x > box.high[k % 3]) box.high[k % 3] = x;
    }
    return camera_frame(camera, &box);
}

static Status create_image(Call *call, const simgpu_array *arrays, Camera *camera, Image *image) {
    static const Field spec = {FIELD("weight", 1)};
    Array weight = {0};
    WeightRange range;
    if (arrays[WEIGHT].count) {
        double *values = NULL;
        TRY(call_take_on_host(call, arrays[WEIGHT], &values));
        weight = array_of_matrix(spec.name, values, arrays[WEIGHT].count, 1);
        TRY(array_conform(&weight, &spec));
    }
    TRY(image_weight_range(&weight, call->team->comm, &range));
    *image = image_plan(camera, arrays[POINTS].count / 3, range, (Precision)arrays[POINTS].type);
    TRY(image_allocate(image, call->team, arrays[POINTS].count / 3));
    image_clear(image);
    return OK;
}

static Status project(Call *call, void *settings) {
    const simgpu_array *arrays = call->request->arrays;
    simgpu_type type = arrays[POINTS].type;
    Config config;
    ProjectPoints work = {{.precision = (Precision)type, .count = arrays[POINTS].count / 3}};
    double *weight = NULL, count = (double)work.view.count;
    TRY(call_settings(call->job, settings, parameters, "levels", &config));
    TRY(call_take(call, arrays[POINTS], "points", type, 3 * count, READS, &work.view.points));
    TRY(call_take(call, arrays[WEIGHT], "weight", SIMGPU_F64, count, READS | OPTIONAL, &weight));
    TRY(call_take(call, arrays[SCREEN], "screen", type, 3 * count, WRITES | OPTIONAL, &work.screen));
    TRY(settle_camera(call, arrays, &config.camera));
    work.view.lens = camera_lens(&config.camera);

    Image image;
    bool draws = !array_left_out(arrays[IMAGE]);
    double *pixels = NULL;
    TRY(call_take(call, arrays[IMAGE], "image", SIMGPU_F64,
                  (double)(config.camera.width * config.camera.height), WRITES | OPTIONAL, &pixels));
    if (draws) TRY(create_image(call, arrays, &config.camera, &image));
    TRY(call_start_clock(call));
    if (work.screen) LAUNCH(call->device, project_points, &work);
    if (!draws) return OK;
    image_deposit(&image, (ProjectDeposit){.view = work.view, .weight = weight});
    TRY(image_finish(&image));
    device_copy(call->device, pixels, image.values, arrays[IMAGE].count * sizeof *pixels);
    return OK;
}

simgpu_status simgpu_project(simgpu *context, const char *settings, simgpu_array points, simgpu_array weight,
                             simgpu_array screen, simgpu_array image) {
    return call_local(context, REQUEST(project, (void *)settings, points, weight, screen, image));
}

#include "engine/image.h"
#include "engine/survey.h"
#include "library/call.h"
#include "library/numbers.h"

enum { POINTS, WEIGHT, SCREEN, IMAGE };

typedef struct {
    Camera camera;
} Config;

static const Parameter parameters[] = {CAMERA_PARAMETERS(Config, "", NULL), {0}};

static Status open_array(Call *call, simgpu_array given, const Field *spec, Numbers *numbers, Array *array) {
    TRY(numbers_open(numbers, call->context, spec->name, given));
    *array = numbers_as_array(numbers);
    array->rank = 2;
    array->shape[0] = given.count / spec->columns;
    array->shape[1] = spec->columns;
    return array_conform(array, spec);
}

static Status settle_camera(Call *call, const simgpu_array *arrays, Camera *camera) {
    static const Field spec = {FIELD("points", 3)};
    Box box = {0};
    if (camera_needs_box(camera) && arrays[POINTS].count) {
        Numbers numbers;
        Array points;
        TRY(open_array(call, arrays[POINTS], &spec, &numbers, &points));
        TRY(array_box(call->team, &points, &box));
    }
    return camera_frame(camera, &box);
}

static Status create_image(Call *call, const simgpu_array *arrays, Camera *camera, Image *image) {
    static const Field spec = {FIELD("weight", 1)};
    Numbers numbers;
    Array weight = {0};
    WeightRange range;
    if (arrays[WEIGHT].count) TRY(open_array(call, arrays[WEIGHT], &spec, &numbers, &weight));
    TRY(image_weight_range(&weight, call->team, &range));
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
    if (work.screen && !draws) LAUNCH(call->device, project_points, &work);
    if (!draws) return OK;
    image_deposit(&image, (ProjectDeposit){.view = work.view, .weight = weight, .screen = work.screen});
    TRY(image_finish(&image));
    device_copy(call->device, pixels, image.values, arrays[IMAGE].count * sizeof *pixels);
    return OK;
}

simgpu_status simgpu_project(simgpu *context, const char *settings, simgpu_array points, simgpu_array weight,
                             simgpu_array screen, simgpu_array image) {
    return call_local(context, REQUEST(project, (void *)settings, points, weight, screen, image));
}

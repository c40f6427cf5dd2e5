#include "engine/camera.h"
#include "math/project.h"

bool camera_needs_box(const Camera *camera) {
    return !camera->target.count || isnan(camera->distance) || isnan(camera->focal);
}

Lens camera_lens(const Camera *camera) {
    const double *target = camera->target.values, *centre = camera->principal_point.values;
    double yaw = camera->yaw * (M_PI / 180), pitch = camera->pitch * (M_PI / 180);
    return (Lens){.target = {target[0], target[1], target[2]},
                  .cos_yaw = cos(yaw),
                  .sin_yaw = sin(yaw),
                  .cos_pitch = cos(pitch),
                  .sin_pitch = sin(pitch),
                  .distance = camera->distance,
                  .focal = camera->focal,
                  .centre_x = centre[0],
                  .centre_y = centre[1]};
}

/* A corner of the box in the camera's axes. Perspective keeps the box inside its corners. */
typedef struct {
    double depth;
    double reach; /* it is at the picture's edge when focal × reach is its distance ahead */
    double radius;
} Corner;

static Corner corner_of(const Camera *camera, const Box *box, int which) {
    Lens lens = camera_lens(camera);
    double w[3];
    for (int c = 0; c < 3; ++c) w[c] = (which >> c & 1 ? box->high : box->low)[c] - lens.target[c];
    double t = w[0] * lens.sin_yaw + w[2] * lens.cos_yaw;
    const double across[2] = {w[0] * lens.cos_yaw - w[2] * lens.sin_yaw,
                              w[1] * lens.cos_pitch - t * lens.sin_pitch};
    const double size[2] = {(double)camera->width, (double)camera->height};
    Corner corner = {.depth = w[1] * lens.sin_pitch + t * lens.cos_pitch,
                     .reach = 0,
                     .radius = hypot(hypot(w[0], w[1]), w[2])};
    for (int axis = 0; axis < 2; ++axis) {
        double centre = camera->principal_point.values[axis],
               margin = across[axis] > 0 ? size[axis] - centre : centre;
        /* Past the outermost pixel centres, part of a weight would be dropped. */
        corner.reach = fmax(corner.reach, fabs(across[axis]) / fmax(0.96 * (margin - 0.5), 1e-3));
    }
    return corner;
}

static double choose_distance(const Camera *camera, const Corner *corners) {
    double distance = 0;
    for (const Corner *corner = corners; corner < corners + 8; ++corner)
        distance =
            fmax(distance, isnan(camera->focal)
                               ? 4 * corner->radius
                               : fmax(camera->focal * corner->reach, corner->radius / 10) - corner->depth);
    return distance > 0 ? distance : 1;
}

/* A camera inside the box cannot see all of it, and gets a right angle of view. */
static double choose_focal(const Camera *camera, const Corner *corners) {
    double focal = INFINITY;
    for (const Corner *corner = corners; corner < corners + 8; ++corner)
        focal = fmin(focal, (corner->depth + camera->distance) / corner->reach);
    return focal > 0 && isfinite(focal) ? focal : (double)smaller(camera->width, camera->height) / 2;
}

Status camera_frame(Camera *camera, const Box *box) {
    if (camera->levels.count && camera->levels.values[0] >= camera->levels.values[1])
        return FAIL(BAD_INPUT, "the levels %g,%g must rise: give the darkest weight, then the brightest",
                    camera->levels.values[0], camera->levels.values[1]);
    if (!camera->principal_point.count)
        camera->principal_point = (List){2, {(double)camera->width / 2, (double)camera->height / 2}};
    if (!camera_needs_box(camera)) return OK;
    if (!camera->target.count) {
        camera->target.count = 3;
        for (int c = 0; c < 3; ++c) camera->target.values[c] = box->low[c] / 2 + box->high[c] / 2;
    }
    Corner corners[8];
    for (int which = 0; which < 8; ++which) corners[which] = corner_of(camera, box, which);
    if (isnan(camera->distance)) camera->distance = choose_distance(camera, corners);
    if (isnan(camera->focal)) camera->focal = choose_focal(camera, corners);
    return isfinite(camera->distance)
               ? OK
               : FAIL(BAD_INPUT,
                      "the data are too far apart to frame; give the camera's distance and focal length");
}

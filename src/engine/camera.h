/* The camera as users set it, for `project` and for frames. */
#pragma once
#include "api/project.h"
#include "base/parameter.h"

typedef struct {
    double yaw, pitch, distance, focal;
    int64_t width, height;
    List target, principal_point;
    List levels; /* the weights in a pixel at the two ends of the colour scale */
} Camera;

/* Rows for a table whose struct has a `camera`. `prefix` goes before each name; `user` is the row's `needs`.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): the prefix is joined to the name */
#define CAMERA_PARAMETER(Config, prefix, user, field) \
    PARAMETER_AS(prefix #field, Config, camera.field), .needs = (user)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format off */
#define CAMERA_PARAMETERS(Config, prefix, user)                                                              \
    {CAMERA_PARAMETER(Config, prefix, user, yaw), .fallback = "0", .help = "Turn about y, in degrees."},         \
    {CAMERA_PARAMETER(Config, prefix, user, pitch), .fallback = "0", .help = "Then about x, in degrees."},       \
    {CAMERA_PARAMETER(Config, prefix, user, target), .length = 3,                                                \
     .help = "The point looked at, x,y,z. Default: the middle of the data."},                                \
    {CAMERA_PARAMETER(Config, prefix, user, distance), .help = "From the target. Default: frames the data."},    \
    {CAMERA_PARAMETER(Config, prefix, user, focal), .range = "(0, inf)",                                         \
     .help = "Focal length in pixels. Default: frames the data."},                                           \
    {CAMERA_PARAMETER(Config, prefix, user, width), .fallback = "800", .range = "[1, 16384]", .help = "Pixels."},\
    {CAMERA_PARAMETER(Config, prefix, user, height), .fallback = "800", .range = "[1, 16384]", .help = "Pixels."},\
    {CAMERA_PARAMETER(Config, prefix, user, principal_point), .length = 2,                                       \
     .help = "Where the target appears, x,y. Default: the middle."},                                         \
    {CAMERA_PARAMETER(Config, prefix, user, levels), .length = 2, .range = "(0, inf)",                           \
     .help = "Weights in a pixel that are darkest and brightest. Default: from the first picture."}
/* clang-format on */

typedef struct {
    double low[3], high[3];
} Box;

/* Whether camera_frame will look at its box. */
LOCAL bool camera_needs_box(const Camera *camera);
/* Chooses what was not given, but for the levels, so that all of the box is in the picture. */
LOCAL Status camera_frame(Camera *camera, const Box *box);

LOCAL Lens camera_lens(const Camera *camera);

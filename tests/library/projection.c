#include "support.h"

enum { POINTS = 203, WIDTH = 12, HEIGHT = 9, PIXELS = WIDTH * HEIGHT };
static const char camera[] = "yaw=90 target=0,0.25,0 distance=4 focal=20 width=12 height=9";

/* After a quarter turn, the camera looks along x and its right is -z. Each pixel has a tent about its centre.
 */
static void check_view(simgpu_type type, bool weighted) {
    double *x = noise(3 * POINTS, 1), *weight = noise(POINTS, 2), *seen = zeros(3 * POINTS),
           *drawn = zeros(PIXELS);
    x[0] = -5;
    for (int i = 0; i < POINTS; ++i) {
        const double *point = x + 3 * i;
        double *at = seen + 3 * i, zoom = i ? 20 / (point[0] + 4) : NAN;
        weight[i] = weighted ? fabs(weight[i]) : 1;
        at[0] = WIDTH / 2.0 - point[2] * zoom;
        at[1] = HEIGHT / 2.0 + (point[1] - 0.25) * zoom;
        at[2] = point[0];
        for (int row = 0; row < HEIGHT; ++row)
            for (int column = 0; column < WIDTH; ++column)
                drawn[row * WIDTH + column] += weight[i] * fmax(1 - fabs(at[0] - column - 0.5), 0) *
                                               fmax(1 - fabs(at[1] - row - 0.5), 0);
    }
    simgpu_array points = place(type, x, 3 * POINTS), screen = place(type, NULL, 3 * POINTS),
                 image = blank(PIXELS),
                 weights = weighted ? place(SIMGPU_F64, weight, POINTS) : simgpu_none();
    SUCCEEDS(simgpu_project(context, camera, points, weights, screen, image));
    MATCHES(screen, seen, rounding(type));
    MATCHES(image, drawn, fmax(rounding(type), 1e-9));
}

TEST(points_land_where_the_camera_sees_them) {
    check_view(SIMGPU_F64, true);
    check_view(SIMGPU_F64, false);
    check_view(SIMGPU_F32, true);
}

TEST(the_default_camera_frames_every_point) {
    simgpu_array points = place(SIMGPU_F32, noise(3 * POINTS, 1), 3 * POINTS), image = blank(PIXELS),
                 none = simgpu_none();
    SUCCEEDS(simgpu_project(context, "width=12 height=9 pitch=20", points, none, none, image));
    double total = 0, *pixels = fetch(image);
    for (int k = 0; k < PIXELS; ++k) total += pixels[k];
    assert_true(fabs(total - POINTS) < 1e-3);
}

TEST(no_points_give_a_black_image) {
    simgpu_array image = blank(PIXELS), none = simgpu_none();
    SUCCEEDS(simgpu_project(context, NULL, none, none, none, none));
    SUCCEEDS(simgpu_project(context, "width=12 height=9", none, none, none, image));
    MATCHES(image, zeros(PIXELS), 0);
}

TEST(bad_views_are_refused) {
    simgpu_array points = place(SIMGPU_F64, noise(6, 1), 6), two = blank(2), seven = blank(7), six = blank(6),
                 image = blank(PIXELS), none = simgpu_none();
    REFUSED("points has 7", simgpu_project(context, camera, seven, none, none, none));
    REFUSED("weight has 7", simgpu_project(context, camera, points, seven, none, none));
    REFUSED("screen has 7", simgpu_project(context, camera, points, none, seven, none));
    REFUSED("image has 7", simgpu_project(context, camera, points, none, none, seven));
    REFUSED("weight", simgpu_project(context, camera, points, two, none, image));
    REFUSED("finite", simgpu_project(context, NULL, six, none, none, none));
    REFUSED("yew", simgpu_project(context, "yew=3", points, none, none, none));
    REFUSED("width", simgpu_project(context, "width=0", points, none, none, none));
    REFUSED("no value", simgpu_project(context, "yaw", points, none, none, none));
}

SUBJECT(projection, CASE(points_land_where_the_camera_sees_them), CASE(the_default_camera_frames_every_point),
        CASE(no_points_give_a_black_image), CASE(bad_views_are_refused))

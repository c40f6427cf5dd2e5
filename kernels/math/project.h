/* What the kernels of api/project.h do for one point. */
#pragma once
#include "api/project.h"
#include "math/portable.h"

/* Defines NAME(lens, point, screen) in one precision. A point at or behind the camera has no x and y. */
#define PROJECT_POINT(NAME, Real)                                                        \
    FORMULA void NAME(const Lens *lens, const Real point[3], Real screen[3]) {           \
        Real x = point[0] - (Real)lens->target[0], y = point[1] - (Real)lens->target[1]; \
        Real z = point[2] - (Real)lens->target[2];                                       \
        Real u = x * (Real)lens->cos_yaw - z * (Real)lens->sin_yaw;                      \
        Real t = x * (Real)lens->sin_yaw + z * (Real)lens->cos_yaw;                      \
        Real v = y * (Real)lens->cos_pitch - t * (Real)lens->sin_pitch;                  \
        Real depth = y * (Real)lens->sin_pitch + t * (Real)lens->cos_pitch;              \
        Real ahead = depth + (Real)lens->distance;                                       \
        Real zoom = (Real)lens->focal / (ahead > 0 ? ahead : (Real)NAN);                 \
        screen[0] = (Real)lens->centre_x + u * zoom;                                     \
        screen[1] = (Real)lens->centre_y + v * zoom;                                     \
        screen[2] = depth;                                                               \
    }
PROJECT_POINT(project_f32, float)
PROJECT_POINT(project_f64, double)

/* A point among the pixels: the one below and to its left, and how far it is past that one's centre. */
typedef struct {
    int column, row;
    double right, up;
    double weight;
} Splat;

/* x and y count from the first pixel's centre, and lie between −1 and the image's size. */
FORMULA Splat splat_at(double x, double y, double weight) {
    int column = (int)x - (x < 0), row = (int)y - (y < 0);
    Splat splat = {column, row, x - column, y - row, weight};
    return splat;
}

/* In units of the top digit. */
FORMULA double deposit_weight(const ProjectDeposit *deposit, int64_t i) {
    if (deposit->type && !(deposit->types >> deposit->type[i] & 1)) return 0;
    return (deposit->weight ? deposit->weight[i] : 1) * deposit->image.scale;
}

/* These are false if point i leaves no mark. The first takes its place on the screen. */
FORMULA bool splat_on(const ProjectDeposit *deposit, int64_t i, double across, double up, Splat *splat) {
    double weight = deposit_weight(deposit, i), x = across - 0.5, y = up - 0.5;
    /* Tested as reals, so that NaN and huge values never reach a conversion. */
    if (weight == 0 || !(x > -1 && x < deposit->image.width && y > -1 && y < deposit->image.height))
        return false;
    *splat = splat_at(x, y, weight);
    return true;
}

FORMULA bool splat_of(const ProjectDeposit *deposit, int64_t i, Splat *splat) {
    double screen[3];
    if (deposit->view.precision == F32) {
        float single[3];
        project_f32(&deposit->view.lens, (const float *)deposit->view.points + 3 * i, single);
        screen[0] = single[0];
        screen[1] = single[1];
    } else {
        project_f64(&deposit->view.lens, (const double *)deposit->view.points + 3 * i, screen);
    }
    return splat_on(deposit, i, screen[0], screen[1], splat);
}

FORMULA double splat_share(const Splat *splat, int corner) {
    return splat->weight * (corner & 1 ? splat->right : 1 - splat->right) *
           (corner >> 1 ? splat->up : 1 - splat->up);
}

/* Corner 0…3's pixel and its share of the weight. False if that pixel is outside the image. */
FORMULA bool splat_corner(const Splat *splat, const ImageSums *image, int corner, int64_t *pixel,
                          double *share) {
    int column = splat->column + (corner & 1), row = splat->row + (corner >> 1);
    *pixel = (int64_t)row * image->width + column;
    *share = splat_share(splat, corner);
    return column >= 0 && column < image->width && row >= 0 && row < image->height;
}

/* Takes the next digit off a share, from the top down. */
FORMULA int64_t share_digit(double *share, const ImageSums *image) {
    double digit = rint(*share);
    *share = (*share - digit) * power_of_two(image->digit_bits);
    return (int64_t)digit;
}

FORMULA int64_t image_pixels(const ImageSums *image) {
    return (int64_t)image->width * image->height;
}

/* Of one digit. A quad lies between four pixel centres, some of which may be outside the image. */
FORMULA int64_t image_quad_words(const ImageSums *image) {
    return 4 * (int64_t)(image->width + 1) * (image->height + 1);
}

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
    double weight; /* in units of the top digit */
} Splat;

/* False if the point leaves no mark. */
FORMULA bool splat_of(const ProjectDeposit *deposit, int64_t i, Splat *splat) {
    if (deposit->type && !(deposit->types >> deposit->type[i] & 1)) return false;
    double screen[3];
    if (deposit->view.precision == F32) {
        float single[3];
        project_f32(&deposit->view.lens, (const float *)deposit->view.points + 3 * i, single);
        screen[0] = single[0];
        screen[1] = single[1];
    } else {
        project_f64(&deposit->view.lens, (const double *)deposit->view.points + 3 * i, screen);
    }
    double x = screen[0] - 0.5, y = screen[1] - 0.5;
    /* Tested as reals, so that NaN and huge values never reach a conversion. */
    if (!(x > -1 && x < deposit->image.width && y > -1 && y < deposit->image.height)) return false;
    splat->column = (int)x - (x < 0);
    splat->row = (int)y - (y < 0);
    splat->right = x - splat->column;
    splat->up = y - splat->row;
    splat->weight = (deposit->weight ? deposit->weight[i] : 1) * deposit->image.scale;
    return true;
}

/* Corner 0…3's pixel and its share of the weight. False if that pixel is outside the image. */
FORMULA bool splat_corner(const Splat *splat, const ImageSums *image, int corner, int64_t *pixel,
                          double *share) {
    int column = splat->column + (corner & 1), row = splat->row + (corner >> 1);
    *pixel = (int64_t)row * image->width + column;
    *share = splat->weight * (corner & 1 ? splat->right : 1 - splat->right) *
             (corner >> 1 ? splat->up : 1 - splat->up);
    return column >= 0 && column < image->width && row >= 0 && row < image->height;
}

/* Takes the next digit off a share, from the top down. */
FORMULA int64_t share_digit(double *share, const ImageSums *image) {
    int64_t digit = llrint(*share);
    *share = (*share - (double)digit) * power_of_two(image->digit_bits);
    return digit;
}

FORMULA int64_t image_pixels(const ImageSums *image) {
    return (int64_t)image->width * image->height;
}

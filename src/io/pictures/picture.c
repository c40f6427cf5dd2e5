#include "io/pictures/picture.h"
#include "base/pool.h"
#include <math.h>
#include <png.h>
#include <string.h>

enum { SHADES = 256 };

static png_byte encode_srgb(double linear) {
    linear = fmin(fmax(linear, 0), 1);
    return (png_byte)lround(255 *
                            (linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055));
}

/* A path through Oklab (Ottosson 2020): CIE lightness follows `level`, while the hue turns from blue through
 * rose to a pale gold. The chroma stays inside what sRGB can show. */
void picture_shade(double level, unsigned char colour[3]) {
    double lightness = level > 0.08 ? 0.138 + 0.85 * level : cbrt(level / 9.15);
    double hue = (255 + 200 * pow(level, 1.8)) * M_PI / 180, chroma = 0.42 * level * (1.04 - pow(level, 1.6));
    double a = chroma * cos(hue), b = chroma * sin(hue);
    double l = pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
    double m = pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
    double s = pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
    colour[0] = encode_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s);
    colour[1] = encode_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s);
    colour[2] = encode_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s);
}

static double on_scale(const Picture *picture, double value) {
    return picture->linear ? value : log(value);
}

Status picture_print(FILE *file, const void *context) {
    const Picture *picture = context;
    png_byte palette[SHADES][3], *colours = NULL;
    for (int k = 0; k < SHADES; ++k) picture_shade((double)k / (SHADES - 1), palette[k]);
    SCOPED_POOL pool = {0};
    int64_t pixels = (int64_t)picture->width * picture->height;
    TRY(POOL_ALLOCATE(&pool, colours, 3 * pixels));
    double bottom = on_scale(picture, picture->low), span = on_scale(picture, picture->high) - bottom;
    for (int64_t k = 0; !picture->colours && k < pixels; ++k) {
        double value = picture->values[k];
        double level = value > picture->low ? fmin((on_scale(picture, value) - bottom) / span, 1) : 0;
        memcpy(colours + 3 * k, palette[lround(level * (SHADES - 1))], 3);
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = picture->width,
                       .height = picture->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    /* A negative stride puts the first row at the bottom. */
    if (png_image_write_to_stdio(&image, file, 0, picture->colours ? picture->colours : colours,
                                 -3 * picture->width, NULL) ||
        ferror(file))
        return OK;
    return FAIL(FAILED, "cannot write a picture: %s", image.message);
}

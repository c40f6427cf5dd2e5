/* Blurs of doubling width, by the binomial filter with holes (Holschneider et al. 1989). */
#include "engine/smoothing.h"
#include "base/pool.h"
#include "math/portable.h"

enum { BLURS = 5, USUAL_NEIGHBOURS = 20 };

/* Of each weight, so that a lone point still shows. */
static const double unspread = 1.0 / 32;

void smoothing_settle(double *neighbours, bool suits, Camera *camera, const Job *job, int64_t step) {
    if (isnan(*neighbours)) *neighbours = suits && !(step > 0 && camera->levels.count) ? USUAL_NEIGHBOURS : 0;
    bool was_plain = job->ours && job_stored_number(job, "frame_smoothing") == 0;
    if (was_plain && *neighbours > 0 && job_has_argument(job, "frame_smoothing") &&
        !job_has_argument(job, "frame_levels"))
        camera->levels.count = 0;
}

/* The edges are mirrors, so no weight is lost and an even field stays even. */
static int64_t mirrored(int64_t place, int64_t size) {
    while (place < 0 || place >= size) place = place < 0 ? -1 - place : 2 * size - 1 - place;
    return place;
}

static void add_shifted(float *restrict to, const float *restrict from, int64_t width, int64_t shift,
                        float tap) {
    int64_t first = smaller(larger(-shift, 0), width), end = larger(smaller(width - shift, width), first);
    for (int64_t x = 0; x < first; ++x) to[x] += tap * from[mirrored(x + shift, width)];
    for (int64_t x = first; x < end; ++x) to[x] += tap * from[x + shift];
    for (int64_t x = end; x < width; ++x) to[x] += tap * from[mirrored(x + shift, width)];
}

static void blur_along(const float *from, float *to, int width, int height, int across, int down) {
    static const float taps[] = {0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};
#pragma omp parallel for if (width * height > 65536)
    for (int64_t y = 0; y < height; ++y) {
        float *row = memset(to + y * width, 0, width * sizeof *to);
        for (int64_t k = -2; k <= 2; ++k)
            add_shifted(row, from + mirrored(y + k * down, height) * width, width, k * across, taps[k + 2]);
    }
}

static void blur(float *values, float *spare, int width, int height, int level) {
    blur_along(values, spare, width, height, 1 << level, 0);
    blur_along(spare, values, width, height, 0, 1 << level);
}

/* The part of a pixel that needs no wider blur, when the disc of this one holds `found` times enough. */
static float part_kept(float found) {
    return found < 0.5F ? 0 : found > 2 ? 1 : (found - 0.5F) / 1.5F;
}

static Status smooth(double *values, int width, int height, double enough) {
    SCOPED_POOL pool = {0};
    int64_t pixels = (int64_t)width * height;
    float *layers = NULL, *around = NULL, *spare = NULL;
    TRY(POOL_ALLOCATE(&pool, layers, (BLURS + 1) * pixels));
    TRY(POOL_ALLOCATE(&pool, around, pixels));
    TRY(POOL_ALLOCATE(&pool, spare, pixels));
    for (int64_t k = 0; k < pixels; ++k) {
        layers[k] = (float)(values[k] / enough);
        around[k] = fabsf(layers[k]);
    }
    /* Each layer keeps its part, and hands the rest on. A blur of variance s² gathers from an area 4π s². */
    for (int level = 0; level < BLURS; ++level) {
        float *layer = layers + level * pixels,
              area = level ? (float)(4 * M_PI * (pow(4, level) - 1) / 3) : 1;
        if (level) blur(around, spare, width, height, level - 1);
        for (int64_t k = 0; k < pixels; ++k) {
            float kept = layer[k] * part_kept(around[k] * area);
            layer[pixels + k] = layer[k] - kept;
            layer[k] = kept;
        }
    }
    float *sum = layers + BLURS * pixels;
    for (int level = BLURS - 1; level >= 0; --level) {
        blur(sum, spare, width, height, level);
        for (int64_t k = 0; k < pixels; ++k) sum[k] += layers[level * pixels + k];
    }
    for (int64_t k = 0; k < pixels; ++k) values[k] = unspread * values[k] + (1 - unspread) * enough * sum[k];
    return OK;
}

/* The scale is chosen from the plain points, which all ranks have. Their noise leaves room above the smooth
 * values, for later frames to grow denser. */
Status smoothing_draw(const Image *image, double neighbours, Picture *frame) {
    Image seen = *image;
    if (neighbours > 0) seen.weights.least *= unspread;
    *frame = image_picture(&seen);
    if (neighbours == 0 || image->team->comm->rank != 0) return OK;
    /* The second keeps every quotient within a float's range. */
    double enough = fmax(neighbours * image->weights.least, 0x1p-60 * image->weights.most);
    return smooth(image->values, frame->width, frame->height, enough);
}

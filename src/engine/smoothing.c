/* Blurs of doubling width, by the binomial filter with holes (Holschneider et al. 1989). */
#include "engine/smoothing.h"
#include "base/pool.h"
#include "math/portable.h"

enum { BLURS = 5 };

static void blur_along(const float *from, float *to, int width, int height, int across, int down) {
    static const float taps[] = {0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};
#pragma omp parallel for if (width * height > 65536)
    for (int64_t y = 0; y < height; ++y) {
        float *row = memset(to + y * width, 0, width * sizeof *to);
        for (int64_t k = -2; k <= 2; ++k) {
            int64_t source = y + k * down, shift = k * across;
            for (int64_t x = larger(-shift, 0);
                 source >= 0 && source < height && x < smaller(width - shift, width); ++x)
                row[x] += taps[k + 2] * from[source * width + x + shift];
        }
    }
}

static void blur(float *values, float *spare, int width, int height, int level) {
    blur_along(values, spare, width, height, 1 << level, 0);
    blur_along(spare, values, width, height, 0, 1 << level);
}

Status smooth_picture(double *values, int width, int height, double weight) {
    SCOPED_POOL pool = {0};
    int64_t pixels = (int64_t)width * height;
    float *layers = NULL, *around = NULL, *spare = NULL;
    TRY(POOL_ALLOCATE(&pool, layers, (BLURS + 1) * pixels));
    TRY(POOL_ALLOCATE(&pool, around, pixels));
    TRY(POOL_ALLOCATE(&pool, spare, pixels));
    for (int64_t k = 0; k < pixels; ++k) layers[k] = around[k] = (float)(values[k] / weight);
    /* A layer keeps the part of each pixel that needs no wider blur, and hands the rest on. */
    for (int level = 0; level < BLURS; ++level) {
        float *layer = layers + level * pixels,
              area = level ? (float)(4 * M_PI * (pow(4, level) - 1) / 3) : 1;
        for (int64_t k = 0; k < pixels; ++k) {
            float enough = 2 * around[k] * area - 1, kept = layer[k] * (enough < 0   ? 0
                                                                        : enough > 1 ? 1
                                                                                     : enough);
            layer[pixels + k] = layer[k] - kept;
            layer[k] = kept;
        }
        blur(around, spare, width, height, level);
    }
    float *sum = layers + BLURS * pixels;
    for (int level = BLURS - 1; level >= 0; --level) {
        blur(sum, spare, width, height, level);
        for (int64_t k = 0; k < pixels; ++k) sum[k] += layers[level * pixels + k];
    }
    for (int64_t k = 0; k < pixels; ++k) values[k] = sum[k] * weight;
    return OK;
}

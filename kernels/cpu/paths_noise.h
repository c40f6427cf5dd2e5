/* Complex normals for a pair of paths, a vector at a time, in the precision that the build chose. */
#pragma once
#include "cpu/vector_math.h"
#include "math/paths.h"

enum { NOISE_BLOCK = 128, WORD_LANES = VECTOR_BYTES / 4 };

typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef uint64_t Products __attribute__((vector_size(VECTOR_BYTES)));

/* Of each lane's low half. */
INLINE Products multiply_halves(Products a, uint32_t factor) {
#if VECTOR_BYTES == 64
    return (Products)_mm512_mul_epu32((__m512i)a, _mm512_set1_epi64(factor));
#elif VECTOR_BYTES == 32
    return (Products)_mm256_mul_epu32((__m256i)a, _mm256_set1_epi64x(factor));
#else
    return (a & UINT32_MAX) * factor;
#endif
}

INLINE Words multiply_words(Words a, uint32_t factor, Words *low) {
    Products even = multiply_halves((Products)a, factor), odd = multiply_halves((Products)a >> 32, factor);
    *low = (Words)((even & UINT32_MAX) | odd << 32);
    return (Words)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
}

typedef struct {
    _Alignas(64) uint32_t word[4][NOISE_BLOCK];
} BitBlock;

/* path_bits for `count` indices from `first` on. */
INLINE void draw_bits(uint64_t seed, int64_t pair, int64_t first, int count, uint32_t draw, BitBlock *bits) {
    Words index, zero = {0};
    for (int lane = 0; lane < WORD_LANES; ++lane) index[lane] = (uint32_t)first + lane;
    for (int k = 0; k < count; k += WORD_LANES, index += (uint32_t)WORD_LANES) {
        Words a = index, b = zero + (uint32_t)pair, c = zero + (uint32_t)(pair >> 32), d = zero + draw;
        UNROLLED for (uint32_t round = 0; round < PHILOX_ROUNDS; ++round) {
            Words low_a, low_c, high_a = multiply_words(a, PHILOX_FACTOR_A, &low_a),
                                high_c = multiply_words(c, PHILOX_FACTOR_B, &low_c);
            a = high_c ^ b ^ ((uint32_t)seed + round * PHILOX_STEP_LOW);
            c = high_a ^ d ^ ((uint32_t)(seed >> 32) + round * PHILOX_STEP_HIGH);
            b = low_c;
            d = low_a;
        }
        Words words[4] = {a, b, c, d};
        UNROLLED for (int w = 0; w < 4; ++w) * (Words *)&bits->word[w][k] = words[w];
    }
}

/* Box and Muller's method, on two of the four words. `scales` has two reals an index, or is NULL. */
INLINE void make_normals(const BitBlock *high, const BitBlock *low, int which, int count,
                         const Real *restrict scales, Real *restrict normals) {
    _Alignas(64) Real radius[NOISE_BLOCK], cosine[NOISE_BLOCK], sine[NOISE_BLOCK];
    int w = 2 * which;
    (void)low;
    for (int k = 0; k < count; ++k) {
        radius[k] =
            BY_PRECISION(uniform_f32(high->word[w][k]), uniform_f64(high->word[w][k], low->word[w][k]));
        sine[k] = BY_PRECISION(angle_f32(high->word[w + 1][k]),
                               M_PI * half_turns_f64(high->word[w + 1][k], low->word[w + 1][k]));
    }
    for (int k = 0; k < count; k += LANES) {
        *(Vector *)&radius[k] = square_root(-2 * vector_log(*(Vector *)&radius[k]));
        *(Vector *)&cosine[k] = vector_cos(*(Vector *)&sine[k]);
        *(Vector *)&sine[k] = vector_sin(*(Vector *)&sine[k]);
    }
    for (int64_t k = 0; k < count; ++k) {
        Real length = scales ? radius[k] * scales[2 * k + which] : radius[k];
        normals[2 * k] = length * cosine[k];
        normals[2 * k + 1] = length * sine[k];
    }
}

/* Fills `first` and, unless it is NULL, `second` with ring / 2 complex normals each. */
INLINE void draw_normals(const PathModel *model, int64_t pair, PathDraw draw, const Real *scales, Real *first,
                         Real *second) {
    int64_t half = path_ring(model) / 2;
    int count = (int)smaller(half, NOISE_BLOCK);
    for (int64_t k = 0; k < half; k += count) {
        BitBlock high, low;
        draw_bits(model->seed, pair, k, count, draw, &high);
        if (REAL_BITS == 64) draw_bits(model->seed, pair, k, count, draw | DRAW_LOW_BITS, &low);
        make_normals(&high, &low, 0, count, scales ? scales + 2 * k : NULL, first + 2 * k);
        if (second) make_normals(&high, &low, 1, count, scales ? scales + 2 * k : NULL, second + 2 * k);
    }
}

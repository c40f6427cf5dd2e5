/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): random bits as a pure function of a key and a counter.
 */
#pragma once
#include "math/portable.h"

#define PHILOX_ROUNDS 10
#define PHILOX_FACTOR_A 0xD2511F53U
#define PHILOX_FACTOR_B 0xCD9E8D57U
#define PHILOX_STEP_LOW 0x9E3779B9U
#define PHILOX_STEP_HIGH 0xBB67AE85U

typedef struct {
    uint32_t word[4];
} Philox;

/* nvcc would spend an addition on the factor's upper half, which is 0. */
FORMULA uint64_t philox_product(uint32_t word, uint32_t factor) {
#ifdef __CUDA_ARCH__
    uint64_t product;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(word), "r"(factor));
    return product;
#else
    return (uint64_t)word * factor;
#endif
}

FORMULA Philox philox(Philox counter, uint64_t key) {
    uint32_t key_low = (uint32_t)key, key_high = (uint32_t)(key >> 32);
    for (int round = 0; round < PHILOX_ROUNDS; ++round) {
        uint64_t a = philox_product(counter.word[0], PHILOX_FACTOR_A),
                 b = philox_product(counter.word[2], PHILOX_FACTOR_B);
        Philox next = {{(uint32_t)(b >> 32) ^ counter.word[1] ^ key_low, (uint32_t)b,
                        (uint32_t)(a >> 32) ^ counter.word[3] ^ key_high, (uint32_t)a}};
        counter = next;
        key_low += PHILOX_STEP_LOW;
        key_high += PHILOX_STEP_HIGH;
    }
    return counter;
}

/* The random numbers of one item, drawn one after another. */
typedef struct {
    uint64_t seed, item;
    uint32_t drawn;
} Draws;

/* In [0,1), with 53 random bits. */
FORMULA double draw_uniform(Draws *draws) {
    Philox counter = {{(uint32_t)draws->item, (uint32_t)(draws->item >> 32), draws->drawn++, 0}};
    Philox bits = philox(counter, draws->seed);
    return (double)(((uint64_t)bits.word[0] << 32 | bits.word[1]) >> 11) * 0x1p-53;
}

FORMULA double draw_normal(Draws *draws) {
    double radius = sqrt(-2 * log(1 - draw_uniform(draws)));
    return radius * cos(2 * M_PI * draw_uniform(draws));
}

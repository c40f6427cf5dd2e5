/* A checksum of numbered words. Parts add up in any order, so it does not depend on how ranks split them. It
 * catches accidents, not forgery. */
#pragma once
#include "math/portable.h"

FORMULA uint64_t digest_word(uint64_t word, int64_t number) {
    word += (uint64_t)(number + 1) * UINT64_C(0x9E3779B97F4A7C15);
    word = (word ^ word >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return (word ^ word >> 29) * UINT64_C(0xD6E8FEB86659FD93);
}

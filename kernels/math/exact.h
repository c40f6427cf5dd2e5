/* Sums that no order of addition can change. Digit k of a sum weighs 2^(bottom + 32 k). */
#pragma once
#include "api/types.h"
#include "math/portable.h"

/* A double, cut at digit boundaries: digit[k] belongs to digit first + k of the sum. */
typedef struct {
    int first;
    int64_t digit[3];
} ExactTerm;

/* Cuts a finite value. Bits below 2^bottom are dropped. */
FORMULA ExactTerm exact_term(double value, int bottom) {
    uint64_t bits = bits_of(value), mantissa = bits & ((UINT64_C(1) << 52) - 1);
    int exponent = (int)(bits >> 52) & 0x7ff;
    if (exponent) mantissa |= UINT64_C(1) << 52;
    int place = (exponent ? exponent : 1) - 1075 - bottom;
    if (place < 0) {
        mantissa = place > -53 ? mantissa >> -place : 0;
        place = 0;
    }
    int shift = place & 31;
    uint64_t upper = mantissa >> (32 - shift);
    ExactTerm term = {place >> 5, {(uint32_t)(mantissa << shift), (uint32_t)upper, (int64_t)(upper >> 32)}};
    if (bits >> 63)
        for (int k = 0; k < 3; ++k) term.digit[k] = -term.digit[k];
    return term;
}

/* Takes the digit in [−2³¹, 2³¹) out of `word` + `*carry`, and leaves the rest in `*carry`. Balanced digits
 * cannot cancel, so adding them as doubles from the lowest up is accurate to the last place. */
FORMULA int64_t exact_carry(int64_t word, int64_t *carry) {
    word += *carry;
    *carry = (word + INT64_C(0x80000000)) >> 32;
    return word - *carry * INT64_C(0x100000000);
}

FORMULA void exact_add(ExactSum *sum, double value) {
    if (!isfinite(value)) {
        ++sum->invalid;
        return;
    }
    ExactTerm term = exact_term(value, EXACT_BOTTOM);
    for (int k = 0; k < 3; ++k) sum->digit[term.first + k] += term.digit[k];
}

FORMULA void exact_merge(ExactSum *sum, const ExactSum *other) {
    for (int k = 0; k < EXACT_DIGITS; ++k) sum->digit[k] += other->digit[k];
    sum->invalid += other->invalid;
}

/* Makes room for more terms, as before the sums of many ranks are added. */
FORMULA void exact_normalise(ExactSum *sum) {
    int64_t carry = 0;
    for (int k = 0; k < EXACT_DIGITS; ++k) sum->digit[k] = exact_carry(sum->digit[k], &carry);
}

/* NaN if any term was not finite. */
FORMULA double exact_value(const ExactSum *sum) {
    double value = 0;
    int64_t carry = 0;
    int top = 0; /* `value` is in units of this digit */
    for (int k = 0; k < EXACT_DIGITS; ++k) {
        int64_t digit = exact_carry(sum->digit[k], &carry);
        if (!digit) continue;
        value = ldexp(value, 32 * (top - k)) + (double)digit;
        top = k;
    }
    return sum->invalid ? NAN : ldexp(value, EXACT_BOTTOM + 32 * top);
}

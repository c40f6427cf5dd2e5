/* Intervals, written as people read them: "(0, inf)", "[0, 5]". */
#pragma once
#include "base/text.h"

/* Closed: an open end is the next double inward. */
typedef struct {
    double low, high;
} Range;

/* NULL is every finite number. */
LOCAL Range range_parse(const char *text);
static inline bool range_holds(Range range, double value) {
    return value >= range.low && value <= range.high;
}

/* What a value must be, to finish the sentence "it must be …". */
LOCAL Label range_describe(const char *text);
/* The same to follow a noun: " in (0, 1)", ", 0 or more", or nothing for NULL. */
LOCAL Label range_after_noun(const char *text);

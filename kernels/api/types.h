/* Plain types that the program and every backend share. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order of the `precision` parameter's choices. */
typedef enum { F64, F32 } Precision;

/* Inputs are read as the first two, and outputs also hold the third. */
typedef enum { ELEMENT_F64, ELEMENT_I64, ELEMENT_F32, ELEMENT_I32 } Element;

/* Items first … first + count − 1 of something that is split. */
typedef struct {
    int64_t first, count;
} Slice;

/* Which rows of the input a rank's items are: `first` and those after it, unless they are listed. */
enum { ROW_BITS = 40 };
typedef struct {
    int64_t first;
    const int64_t *listed;
} RowNumbers;

/* Sends records to ranks. With no `outbox`, a kernel only counts them in `cursor` [ranks]. */
typedef struct {
    int64_t *cursor;
    char *outbox;
    int rank, ranks;
} Router;

/* An exact sum is a row of signed 32-bit digits, each in an int64_t, so that up to 2³¹ terms add in any
 * order with no carry. This one spans every finite double. */
enum { EXACT_DIGITS = 67, EXACT_BOTTOM = -1074 };
typedef struct {
    int64_t digit[EXACT_DIGITS];
    int64_t invalid; /* how many terms were infinite or NaN */
} ExactSum;
enum { EXACT_WORDS = EXACT_DIGITS + 1 };

/* A field is a named array, declared once as a row of its workload's table. The row drives its input, checks,
 * storage, exchange, checkpoint, output, unit and help. A table ends with {0}. */
#pragma once
#include "api/types.h"
#include "base/range.h"

static inline size_t element_bytes(Element element) {
    return element >= ELEMENT_F32 ? 4 : 8;
}

static inline Element element_of(Precision precision) {
    return precision == F32 ? ELEMENT_F32 : ELEMENT_F64;
}

/* Both take any shape. The rows of the first lie along axis 0; each value of the second is a row. */
enum { ANY_SHAPE = 0, FLAT = -1 };

/* An input stays as it is, and steps change the state. What is derived follows from those two, so it is only
 * written, and in an input file it is passed over in silence. */
typedef enum { ROLE_INPUT, ROLE_STATE, ROLE_DERIVED } FieldRole;

typedef struct {
    const char *name;
    int columns;                 /* 1 for [n], k for [n,k], ANY_SHAPE or FLAT */
    Element element;             /* as it is read */
    const char *unit;            /* in terms of length, mass and time; or NULL */
    const char *gadget_name;     /* in a snapshot's PartType groups, or NULL */
    const char *rows_of;         /* of a result with a row for each item: the input that has them, or "" */
    const char *const *headings; /* of its columns in a table, each as "name|other name"; or NULL */
    const char *range;           /* see range.h */
    const char *word;            /* that may stand in its place, and leaves it not given; or NULL */
    FieldRole role;
    bool one_for_all;    /* a single value serves every row */
    bool allows_complex; /* with ELEMENT_F64; see the array's `holds_complex` */
    bool unchecked;      /* reals may be infinite or NaN */
    bool allows_gaps;    /* a missing value is NaN, and no error */
    bool surveyed;       /* of measurements, among which 1e31 may mark a gap */
    bool internal;       /* it is neither written nor listed */
    bool matrix;         /* it is written as [n,k] even if k is 1 */

    /* How a FieldSet holds it. */
    bool narrow; /* in 32 bits a number */
    bool planar; /* as [columns, n], rather than as [n, columns] */
    int offset;  /* in a row's record, where compiled code fixes that */

    const char *help;
} Field;
#define FIELD(label, width) .name = (label), .columns = (width)

static inline int field_number_bytes(const Field *field) {
    return field->narrow ? 4 : 8;
}

/* What outputs hold it as. */
static inline Element field_written_as(const Field *field) {
    return field->narrow && field->element == ELEMENT_F64 ? ELEMENT_F32 : field->element;
}

/* What it takes, such as "numbers, 0 or more"; or nothing, if any will do or it is no input. */
static inline Label field_describe(const Field *field) {
    bool integer = field->element == ELEMENT_I64;
    if (field->role == ROLE_DERIVED || !(integer || field->range)) return (Label){""};
    return label_print("%snumbers%s", integer ? "whole " : "", range_after_noun(field->range).text);
}

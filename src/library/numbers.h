/* The caller's numbers, of any type and in any memory. */
#pragma once
#include "library/context.h"

static inline Element element_of_type(simgpu_type type) {
    return type == SIMGPU_F32 ? ELEMENT_F32 : type == SIMGPU_I64 ? ELEMENT_I64 : ELEMENT_F64;
}
static inline simgpu_type type_of_element(Element element) {
    return element == ELEMENT_F32 ? SIMGPU_F32 : element == ELEMENT_I64 ? SIMGPU_I64 : SIMGPU_F64;
}

typedef struct {
    const char *name;
    char *data;
    int64_t count;
    Element element;
    const Device *card; /* that holds them, or NULL */
    int64_t first_row;  /* of the array that they stand for */
} Numbers;

/* Checks an array, and waits for the caller's stream, which may be filling it. */
LOCAL Status numbers_open(Numbers *numbers, const simgpu *context, const char *name, simgpu_array array);
/* Makes an array that reads them. Set its rank and shape afterwards. */
LOCAL Array numbers_as_array(Numbers *numbers);
/* A checksum of some of them, from both ends and the middle. */
LOCAL Status numbers_sample(const Numbers *numbers, uint64_t *checksum);
/* Replaces them all by values on the host. It refuses an integer that would change, or a real that is none.
 */
LOCAL Status numbers_fill(const Numbers *numbers, const void *values, Element element);

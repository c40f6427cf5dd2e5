#include "library/numbers.h"
#include "library/call.h"
#include "math/digest.h"
#include "math/portable.h"
#include <inttypes.h>

enum { PIECE = 1 << 18, SAMPLE = 1 << 10 };

Status numbers_open(Numbers *numbers, const simgpu *context, const char *name, simgpu_array array) {
    Device *device = (Device *)&context->machine.first;
    TRY(array_check(array, name, array.type, (double)array.count));
    TRY(context_check_card(context, device, array.data));
    *numbers = (Numbers){.name = name,
                         .data = array.data,
                         .count = array.count,
                         .element = element_of_type(array.type),
                         .card = context_card_holding(context, array.data) != NO_CARD ? device : NULL};
    while (!device_idle(device)) continue;
    return numbers->card ? device_status(device) : OK;
}

static Status copy(const Numbers *numbers, void *to, const void *from, int64_t count) {
    size_t bytes = count * element_bytes(numbers->element);
    if (numbers->card) return device_copy_aside(numbers->card, to, from, bytes);
    if (bytes) memcpy(to, from, bytes);
    return OK;
}

static Status convert(const char *name, void *to, Element wanted, const void *from, Element given,
                      int64_t count) {
    for (int64_t k = 0; k < count; ++k) {
        double value = given == ELEMENT_I64   ? (double)((const int64_t *)from)[k]
                       : given == ELEMENT_F32 ? ((const float *)from)[k]
                                              : ((const double *)from)[k];
        if (wanted == ELEMENT_F32) value = ((float *)to)[k] = (float)value;
        if (wanted == ELEMENT_F64) ((double *)to)[k] = value;
        if (given != ELEMENT_I64 && wanted != ELEMENT_I64) continue;
        if (!(value == trunc(value) && fabs(value) < 0x1p63) ||
            (given == ELEMENT_I64 && (int64_t)value != ((const int64_t *)from)[k]))
            return given == ELEMENT_I64
                       ? FAIL(BAD_INPUT,
                              "%s has the integer %" PRId64 ", which a real of that size cannot hold", name,
                              ((const int64_t *)from)[k])
                       : FAIL(BAD_INPUT, "%s has %.17g, which cannot be held as an integer", name, value);
        if (wanted == ELEMENT_I64) ((int64_t *)to)[k] = (int64_t)value;
    }
    return OK;
}

/* Between some of the numbers and values on the host. */
static Status transfer(const Numbers *numbers, Slice part, char *values, Element element, bool filling) {
    if (part.count && (part.first < 0 || part.first + part.count > numbers->count))
        return FAIL(FAILED, "a rank has not the rows of %s that it needs; pass it whole on every rank",
                    numbers->name);
    int64_t own_bytes = (int64_t)element_bytes(numbers->element);
    char *own = numbers->data + part.first * own_bytes, *buffer = NULL;
    if (element == numbers->element)
        return filling ? copy(numbers, own, values, part.count) : copy(numbers, values, own, part.count);
    SCOPED_POOL pool = {0};
    TRY(POOL_ALLOCATE(&pool, buffer, smaller(part.count, PIECE) * own_bytes));
    for (int64_t done = 0; done < part.count; done += PIECE) {
        int64_t count = smaller(PIECE, part.count - done);
        char *host = values + done * element_bytes(element);
        TRY(filling ? convert(numbers->name, buffer, numbers->element, host, element, count)
                    : copy(numbers, buffer, own + done * own_bytes, count));
        TRY(filling ? copy(numbers, own + done * own_bytes, buffer, count)
                    : convert(numbers->name, host, element, buffer, numbers->element, count));
    }
    return OK;
}

Status numbers_fill(const Numbers *numbers, const void *values, Element element) {
    return numbers->count ? transfer(numbers, (Slice){0, numbers->count}, (char *)values, element, true) : OK;
}

static Status read_as(const Array *array, Slice rows, void *values, Element element) {
    const Numbers *numbers = array->source;
    int64_t width = (int64_t)array->columns * array_parts(array);
    if (array->row_axis == 1 && array->columns > 1 && array->shape[1] > 1)
        return FAIL(BAD_INPUT, "%s has shape %s; it must be [n,%d]", array->origin,
                    array_shape_label(array).text, array->columns);
    return transfer(numbers, (Slice){(rows.first - numbers->first_row) * width, rows.count * width}, values,
                    element, false);
}

static Status read_wide(const Array *array, Slice rows, void *values) {
    return read_as(array, rows, values, array_element(array));
}

static Status read_single(const Array *array, Slice rows, float *values) {
    return read_as(array, rows, values, ELEMENT_F32);
}

static RowsView find_on_card(const Array *array, Slice rows) {
    const Numbers *numbers = array->source;
    int64_t width = (int64_t)array->columns * array_parts(array),
            first = (rows.first - numbers->first_row) * width;
    if (!numbers->card || first < 0 || first + rows.count * width > numbers->count) return (RowsView){0};
    return (RowsView){.base = numbers->data + first * element_bytes(numbers->element),
                      .element = numbers->element};
}

Array numbers_as_array(Numbers *numbers) {
    bool single = numbers->element == ELEMENT_F32;
    return (Array){.origin = numbers->name,
                   .holds_integers = numbers->element == ELEMENT_I64,
                   .holds_single = single,
                   .on_card = find_on_card,
                   .source = numbers,
                   .read = read_wide,
                   .read_single = single ? read_single : NULL};
}

Status numbers_sample(const Numbers *numbers, uint64_t *checksum) {
    int64_t count = smaller(numbers->count, SAMPLE);
    for (int part = 0; count && part < 3; ++part) {
        uint64_t words[SAMPLE] = {0};
        TRY(transfer(numbers, (Slice){(numbers->count - count) / 2 * part, count}, (char *)words,
                     numbers->element, false));
        for (int k = 0; k < count; ++k) *checksum += digest_word(words[k], part * SAMPLE + k);
    }
    *checksum = digest_word(*checksum, numbers->count);
    return OK;
}

#include "io/arrays/sequence.h"

static Status read_sequence(const Array *array, Slice rows, void *values) {
    const Sequence *sequence = array->source;
    int columns = array->spec->columns;
    for (int64_t i = 0; i < rows.count; ++i)
        for (int c = 0; c < columns; ++c)
            ((double *)values)[i * columns + c] = sequence->first + (double)(rows.first + i) * sequence->step;
    return OK;
}

Array array_of_sequence(const Field *spec, int64_t rows, const Sequence *sequence) {
    return (Array){.origin = spec->name,
                   .rank = 2,
                   .shape = {rows, spec->columns},
                   .source = (void *)sequence,
                   .read = read_sequence,
                   .spec = spec,
                   .rows = rows,
                   .columns = spec->columns};
}

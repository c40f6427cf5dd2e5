#include "engine/transfer.h"
#include "math/portable.h"

enum { PIECE_BYTES = 1 << 24 };

static int64_t row_bytes(const ArraySpec *spec) {
    return spec->columns * (int64_t)element_bytes(spec->element);
}

typedef struct {
    Team *team;
    char *next;
    int64_t row_bytes;
} Upload;

static Status upload_piece(void *context, Slice rows, const void *values) {
    Upload *upload = context;
    TRY(team_copy(upload->team, upload->next, values, rows.count * upload->row_bytes));
    upload->next += rows.count * upload->row_bytes;
    return OK;
}

Status transfer_in(Team *team, const Array *array, Slice rows, void *column) {
    return array_scan(array, rows, upload_piece, &(Upload){team, column, row_bytes(array->spec)});
}

Status transfer_out(Team *team, Output *output, const ArraySpec *spec, int64_t total, Slice rows,
                    const void *column) {
    OutputArray array;
    TRY(output_array(output, spec->name, spec->element, total, spec->columns, &array));
    int64_t bytes = row_bytes(spec), limit = smaller(rows.count, divide_up(PIECE_BYTES, bytes));
    Pool pool = {0};
    void *values = pool_allocate(&pool, limit, bytes);
    Status status = values ? OK : FAILED;
    for (int64_t done = 0; status == OK && done < rows.count; done += limit) {
        Slice piece = slice_piece(rows, done, limit);
        status = team_copy(team, values, (const char *)column + done * bytes, piece.count * bytes);
        if (status == OK) status = output_rows(&array, piece, values);
    }
    pool_clear(&pool);
    return status;
}

static Status write_piece(void *array, Slice rows, const void *values) {
    return output_rows(array, rows, values);
}

Status transfer_copy(Output *output, const Array *array) {
    const ArraySpec *spec = array->spec;
    OutputArray copy;
    TRY(output_array(output, spec->name, spec->element, array->rows, spec->columns, &copy));
    return array_scan(array, slice_even(array->rows, output->comm->size, output->comm->rank), write_piece,
                      &copy);
}

#include "engine/transfer.h"
#include "math/portable.h"

enum { PIECE_BYTES = 1 << 24 };

typedef struct {
    Team *team;
    const Field *spec;
    char *next;
    const double *origin;
} Upload;

static Status upload_bytes(Upload *upload, const void *values, size_t bytes) {
    upload->next += bytes;
    return team_copy(upload->team, upload->next - bytes, values, bytes);
}

static Status upload_piece(void *context, Slice rows, const void *values) {
    Upload *upload = context;
    return upload_bytes(upload, values,
                        rows.count * upload->spec->columns * element_bytes(upload->spec->element));
}

static Status upload_rounded(void *context, Slice rows, const void *values) {
    Upload *upload = context;
    int columns = upload->spec->columns;
    Pool pool = {0};
    float *rounded = NULL;
    TRY(POOL_ALLOCATE(&pool, rounded, rows.count * columns));
    for (int64_t k = 0; k < rows.count * columns; k += columns)
        for (int c = 0; c < columns; ++c)
            rounded[k + c] =
                (float)(((const double *)values)[k + c] - (upload->origin ? upload->origin[c] : 0));
    Status status = upload_bytes(upload, rounded, rows.count * columns * sizeof *rounded);
    pool_clear(&pool);
    return status;
}

Status transfer_in(Team *team, const Array *array, Slice rows, void *column) {
    return array_scan(array, rows, upload_piece, &(Upload){team, array->spec, column, NULL});
}

Status transfer_in_f32(Team *team, const Array *array, Slice rows, const double *origin, float *column) {
    return array_scan(array, rows, upload_rounded, &(Upload){team, array->spec, (char *)column, origin});
}

/* Moves the chosen rows to the front, and counts them. */
static int64_t keep_chosen(char *rows, int64_t count, int64_t row_bytes, const int64_t *labels,
                           int64_t label) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count; ++i)
        if (labels[i] == label) memmove(rows + kept++ * row_bytes, rows + i * row_bytes, row_bytes);
    return kept;
}

Status transfer_chosen(Team *team, const OutputArray *array, Slice rows, const void *column,
                       const int64_t *labels, int64_t label) {
    int64_t bytes = array->columns * (int64_t)element_bytes(array->element),
            limit = smaller(rows.count, divide_up(PIECE_BYTES, bytes));
    Pool pool = {0};
    char *values = pool_allocate(&pool, limit, bytes);
    Status status = values ? OK : FAILED;
    Slice written = {rows.first, 0};
    for (int64_t done = 0; status == OK && done < rows.count; done += limit) {
        int64_t count = slice_piece(rows, done, limit).count;
        status = team_copy(team, values, (const char *)column + done * bytes, count * bytes);
        written = (Slice){written.first + written.count,
                          labels ? keep_chosen(values, count, bytes, labels + done, label) : count};
        if (status == OK) status = output_rows(array, written, values);
    }
    pool_clear(&pool);
    return status;
}

Status transfer_rows(Team *team, const OutputArray *array, Slice rows, const void *column) {
    return transfer_chosen(team, array, rows, column, NULL, 0);
}

Status transfer_out(Team *team, Output *output, const Field *spec, int64_t total, Slice rows,
                    const void *column) {
    OutputArray array;
    TRY(output_array(output, spec->name, spec->element, total, spec->columns, &array));
    return transfer_rows(team, &array, rows, column);
}

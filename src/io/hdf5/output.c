/* HDF5 only lays the file out, on the first rank and in memory, where it can meet no full disk and needs no
 * MPI-IO. Datasets are contiguous, and each rank writes its values straight to their place, from any thread.
 * HDF5's own bytes are copied in between them at the end. */
#include "io/hdf5/output.h"
#include "comm/slice.h"
#include "io/hdf5/checksum.h"
#include "math/digest.h"
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first block has room for the headers of all datasets that are streamed, so that these lie at the same
 * places with any version of HDF5. */
enum { HEADER_BLOCK = 1 << 13, COPY_BYTES = 1 << 16, LEAST_ON_CARD = 1 << 14, PIECE_BYTES = 1 << 22 };

static Status check_hdf5(const Output *output, int64_t outcome) {
    return outcome >= 0 ? OK : FAIL(FAILED, "cannot write %s: %s", output->shared.path, hdf5_cause());
}

/* The skeleton is sparse. HDF5's usual driver would insist on a real path for it. */
static Status open_skeleton(Output *output) {
    output->skeleton = memfd_create("simgpu", MFD_CLOEXEC);
    if (output->skeleton < 0) return shared_failure(&output->shared);
    SCOPED_HID access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_stdio(access);
    H5Pset_file_locking(access, false, true);
    H5Pset_meta_block_size(access, HEADER_BLOCK);
    H5Pset_small_data_block_size(access, 0);
    output->file =
        H5Fcreate(label_print("/proc/self/fd/%d", output->skeleton).text, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    return check_hdf5(output, output->file);
}

Status output_reopen(Output *output, Comm *comm, const char *path, const char *kept) {
    *output = (Output){.comm = comm, .skeleton = -1, .file = H5I_INVALID_HID};
    TRY(shared_open(&output->shared, &output->pool, comm, path, kept));
    TRY(shared_reserve(&output->shared, (Slice){0, HEADER_BLOCK}));
    return comm->rank == 0 ? open_skeleton(output) : OK;
}

Status output_open(Output *output, Comm *comm, const char *path) {
    return output_reopen(output, comm, path, NULL);
}

static Status copy_bytes(Output *output, int64_t from, int64_t to) {
    for (char bytes[COPY_BYTES]; from < to; from += COPY_BYTES) {
        Slice piece = {from, smaller(to - from, COPY_BYTES)};
        if (pread(output->skeleton, bytes, piece.count, from) != piece.count)
            return shared_failure(&output->shared);
        TRY(shared_write(&output->shared, piece, bytes));
    }
    return OK;
}

/* The head comes last, since a kept file has its mark there. */
static Status copy_skeleton(Output *output) {
    herr_t closed = H5Fclose(output->file);
    output->file = H5I_INVALID_HID;
    TRY(check_hdf5(output, closed));
    struct stat about;
    if (fstat(output->skeleton, &about) != 0 || ftruncate(output->shared.descriptor, about.st_size) != 0)
        return shared_failure(&output->shared);
    int64_t place = OUTPUT_HEAD_BYTES;
    for (const Stretch *extent = output->extents; extent; extent = extent->next) {
        TRY(copy_bytes(output, place, extent->bytes.first));
        place = extent->bytes.first + extent->bytes.count;
    }
    TRY(copy_bytes(output, place, about.st_size));
    if (output->shared.kept && fsync(output->shared.descriptor) != 0) return shared_failure(&output->shared);
    return copy_bytes(output, 0, OUTPUT_HEAD_BYTES);
}

static Status finish(Output *output) {
    SharedFile *shared = &output->shared;
    if (shared->kept) TRY(shared_settle(shared)); /* its head will say that all values are there */
    if (output->comm->rank == 0) TRY(copy_skeleton(output));
    TRY(shared_settle(shared));
    Status status = output->previous ? checksum_append(shared->descriptor, output->comm) : OK;
    if (status != OK) return FAIL(status, "cannot write %s: %s", shared->path, status_message());
    return shared_rename(shared, shared->name, output->previous);
}

void output_discard(Output *output) {
    hdf5_close(output->file);
    if (output->skeleton >= 0) close(output->skeleton);
    shared_close(&output->shared);
    pool_clear(&output->pool);
}

Status output_close(Output *output, Status status) {
    status = comm_agree(output->comm, status);
    if (status == OK) status = comm_agree(output->comm, finish(output));
    output_discard(output);
    return status;
}

Status output_group(Output *output, const char *path) {
    if (output->comm->rank != 0 || hdf5_has(output->file, path, H5I_GROUP)) return OK;
    SCOPED_HID group = H5Gcreate2(output->file, path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return check_hdf5(output, group);
}

Status output_link(Output *output, const char *target, const char *path) {
    if (output->comm->rank != 0) return OK;
    return check_hdf5(output,
                      H5Lcreate_hard(output->file, target, output->file, path, H5P_DEFAULT, H5P_DEFAULT));
}

Status output_numbers(Output *output, const char *path, const char *name, hid_t type, int count,
                      const void *values) {
    if (output->comm->rank != 0) return OK;
    SCOPED_HID space = count ? H5Screate_simple(1, (hsize_t[]){count}, NULL) : H5Screate(H5S_SCALAR);
    SCOPED_HID group = H5Oopen(output->file, path, H5P_DEFAULT);
    SCOPED_HID attribute = H5Acreate2(group, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    TRY(check_hdf5(output, attribute));
    return check_hdf5(output, H5Awrite(attribute, type, values));
}

Status output_real(Output *output, const char *path, const char *name, double value) {
    return output_numbers(output, path, name, H5T_NATIVE_DOUBLE, 0, &value);
}

Status output_integer(Output *output, const char *path, const char *name, int64_t value) {
    return output_numbers(output, path, name, H5T_NATIVE_INT64, 0, &value);
}

Status output_text(Output *output, const char *path, const char *name, const char *value) {
    SCOPED_HID type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return output_numbers(output, path, name, type, 0, &value);
}

static Status write_list(Output *output, const Parameter *parameter, const List *list) {
    if (parameter->one_for_all && list->count == 1)
        return output_real(output, "/", parameter->name, list->values[0]);
    if (!parameter->integer)
        return output_numbers(output, "/", parameter->name, H5T_NATIVE_DOUBLE, list->count, list->values);
    int64_t values[LIST_CAPACITY];
    for (int k = 0; k < list->count; ++k) values[k] = (int64_t)list->values[k];
    return output_numbers(output, "/", parameter->name, H5T_NATIVE_INT64, list->count, values);
}

Status output_parameter(Output *output, const Parameter *parameter, const void *config) {
    const void *field = parameter_value(parameter, config);
    switch (parameter->kind) {
    case PARAMETER_REAL:
        if (parameter->choices && *(const double *)field == 0)
            return output_text(output, "/", parameter->name, parameter->choices);
        return output_real(output, "/", parameter->name, *(const double *)field);
    case PARAMETER_INTEGER: return output_integer(output, "/", parameter->name, *(const int64_t *)field);
    case PARAMETER_TEXT: return output_text(output, "/", parameter->name, *(const char *const *)field);
    case PARAMETER_LIST: return write_list(output, parameter, field);
    case PARAMETER_FLAG: return output_integer(output, "/", parameter->name, *(const bool *)field);
    case PARAMETER_CHOICE:
        return output_text(output, "/", parameter->name,
                           choice_name(parameter->choices, *(const int *)field).text);
    }
    return OK;
}

Status output_parameters(Output *output, const Parameter *parameters, const void *config) {
    for (const Parameter *row = parameters; row->name; ++row)
        if (!row->transient && parameter_has_value(row, config)) TRY(output_parameter(output, row, config));
    return OK;
}

static Status lay_out(Output *output, const char *path, hid_t type, hid_t space, Slice *bytes) {
    SCOPED_HID creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, output->hollow ? H5D_ALLOC_TIME_LATE : H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    SCOPED_HID dataset = H5Dcreate2(output->file, path, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    TRY(check_hdf5(output, dataset));
    if (!bytes->count || output->hollow) return OK;
    bytes->first = (int64_t)H5Dget_offset(dataset);
    TRY(check_hdf5(output, bytes->first));
    Stretch *extent = NULL, **place = &output->extents;
    TRY(POOL_ALLOCATE(&output->pool, extent, 1));
    while (*place && (*place)->bytes.first < bytes->first) place = &(*place)->next;
    *extent = (Stretch){.bytes = *bytes, .next = *place};
    *place = extent;
    return OK;
}

/* It leaves room for as much again, in which the caller will want its copy. */
static Status keep_on_card(Output *output, Slice bytes, OutputArray *array) {
    if (bytes.count < LEAST_ON_CARD || 2 * (double)bytes.count > device_free_bytes(output->card)) return OK;
    char *memory = device_allocate(output->card, bytes.count, 1, MEMORY_DEVICE);
    if (!memory) return OK;
    TRY(POOL_ALLOCATE(&output->card->buffers, array->on_card, 1));
    *array->on_card = (CardDataset){.bytes = bytes, .memory = memory, .next = output->on_card};
    output->on_card = array->on_card;
    device_fill(output->card, memory, 0, bytes.count);
    while (!device_idle(output->card)) continue;
    return device_status(output->card);
}

Status output_flat(Output *output, const char *path, Element element, bool is_complex, int rank,
                   const int64_t *shape, OutputArray *array) {
    *array = (OutputArray){.output = output, .element = element, .columns = is_complex ? 2 : 1};
    hsize_t extents[ARRAY_RANK_LIMIT];
    Slice bytes = {0, array->columns * (int64_t)element_bytes(element)};
    for (int axis = 0; axis < rank; ++axis) {
        extents[axis] = shape[axis];
        bytes.count *= shape[axis];
    }
    hid_t number = element == ELEMENT_F64   ? H5T_NATIVE_DOUBLE
                   : element == ELEMENT_F32 ? H5T_NATIVE_FLOAT
                                            : H5T_NATIVE_INT64;
    SCOPED_HID type = is_complex ? hdf5_complex_type(number, "r", "i") : H5Tcopy(number);
    SCOPED_HID space = H5Screate_simple(rank, extents, NULL);
    if (output->comm->rank == 0) TRY(lay_out(output, path, type, space, &bytes));
    TRY(comm_broadcast(output->comm, &bytes, sizeof bytes, 0));
    array->offset = bytes.first;
    if (output->card) TRY(keep_on_card(output, bytes, array));
    output->layout += digest_word((uint64_t)bytes.count, bytes.first);
    return shared_reserve(&output->shared, bytes);
}

Status output_array(Output *output, const char *path, Element element, int64_t rows, int columns,
                    OutputArray *array) {
    return columns > 1 ? output_matrix(output, path, element, rows, columns, array)
                       : output_flat(output, path, element, false, 1, &rows, array);
}

Status output_matrix(Output *output, const char *path, Element element, int64_t rows, int columns,
                     OutputArray *array) {
    TRY(output_flat(output, path, element, false, 2, (int64_t[]){rows, columns}, array));
    array->columns = columns;
    return OK;
}

Status output_field(Output *output, const Field *field, int64_t rows, OutputArray *array) {
    output->hollow = output->outline;
    TRY((field->matrix ? output_matrix : output_array)(output, field->name, field_written_as(field), rows,
                                                       field->columns, array));
    output->hollow = false;
    return field->unit ? output_text(output, field->name, "dimension", field->unit) : OK;
}

static Slice bytes_of(const OutputArray *array, Slice rows) {
    int64_t row_bytes = array->columns * (int64_t)element_bytes(array->element);
    return (Slice){array->offset + rows.first * row_bytes, rows.count * row_bytes};
}

static char *place_on_card(const OutputArray *array, Slice rows) {
    return array->on_card->memory + (bytes_of(array, rows).first - array->offset);
}

char *output_claim(const OutputArray *array, int64_t first, int64_t span, int64_t rows) {
    array->on_card->hull = slice_hull(array->on_card->hull, bytes_of(array, (Slice){first, span}));
    array->on_card->written += bytes_of(array, (Slice){0, rows}).count;
    return place_on_card(array, (Slice){first, span});
}

Status output_rows(const OutputArray *array, Slice rows, const void *values) {
    if (array->on_card)
        return device_copy_aside(array->output->card, output_claim(array, rows.first, rows.count, rows.count),
                                 values, bytes_of(array, rows).count);
    if (array->output->note) TRY(array->output->note(array->output->noted, bytes_of(array, rows)));
    return shared_write(&array->output->shared, bytes_of(array, rows), values);
}

Status output_from_device(Team *team, const OutputArray *array, Slice rows, const void *values) {
    TRY(team_wait(team));
    if (array->on_card || !device_is_gpu(team->device)) return output_rows(array, rows, values);
    SCOPED_POOL pool = {0};
    char *buffer = NULL;
    int64_t row_bytes = bytes_of(array, (Slice){0, 1}).count,
            limit = smaller(rows.count, divide_up(PIECE_BYTES, row_bytes));
    TRY(POOL_ALLOCATE(&pool, buffer, limit * row_bytes));
    for (int64_t done = 0; done < rows.count; done += limit) {
        Slice piece = slice_piece(rows, done, limit);
        TRY(team_copy(team, buffer, (const char *)values + done * row_bytes, piece.count * row_bytes));
        TRY(output_rows(array, piece, buffer));
    }
    return OK;
}

Status output_read_rows(const OutputArray *array, Slice rows, void *values) {
    if (array->on_card)
        return device_copy_aside(array->output->card, values, place_on_card(array, rows),
                                 bytes_of(array, rows).count);
    return shared_read(&array->output->shared, bytes_of(array, rows), values);
}

Status output_shared(Output *output, const char *path, Element element, int64_t count, const void *values) {
    OutputArray array;
    TRY(output_array(output, path, element, count, 1, &array));
    Slice own = slice_even(count, output->comm->size, output->comm->rank);
    return output_rows(&array, own, (const char *)values + own.first * element_bytes(element));
}

Status output_piece(void *array, Slice rows, const void *values) {
    return output_rows(array, rows, values);
}

Status output_copy(Output *output, const char *path, const Array *array) {
    OutputArray copy;
    if (array->spec->columns <= ANY_SHAPE && array->rank)
        TRY(output_flat(output, path, array->spec->element, array->holds_complex, array->rank, array->shape,
                        &copy));
    else
        TRY(output_array(output, path, array->spec->element, array->rows, array->columns, &copy));
    copy.columns = array->columns * array_parts(array);
    return array_scan(array, slice_even(array->rows, output->comm->size, output->comm->rank), output_piece,
                      &copy);
}

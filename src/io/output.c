/* On a full disk, parallel HDF5 can report success and lose data, or hang while closing. So datasets are
 * contiguous, their space is reserved before HDF5 hears of them, and writes are independent. */
#include "io/output.h"
#include "comm/slice.h"
#include "io/whole_file.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { METADATA_BYTES = 1 << 18, DATASET_METADATA_BYTES = 1 << 13, WRITE_LIMIT = 1 << 30 };

static Status cannot_write(const Output *output, const char *cause) {
    return FAIL(FAILED, "cannot write %s: %s", output->path, cause);
}
static Status check_system(const Output *output, bool done) {
    return done ? OK : cannot_write(output, strerror(errno));
}
static Status check_hdf5(const Output *output, int64_t outcome) {
    return outcome >= 0 ? OK : cannot_write(output, hdf5_cause());
}

/* Some file systems cannot reserve; they get no such protection. */
static Status reserve(Output *output, int64_t bytes) {
    output->reserved += bytes;
    bool done = output->comm->rank != 0 || fallocate(output->descriptor, 0, 0, output->reserved) == 0 ||
                errno == EOPNOTSUPP;
    return comm_agree(output->comm, check_system(output, done));
}

static Status open_temporary(Output *output) {
    Comm *comm = output->comm;
    const char *slash = strrchr(output->path, '/'), *folder = NULL;
    output->name = slash ? slash + 1 : output->path;
    TRY(pool_print(&output->pool, &folder, "%.*s.", (int)(output->name - output->path), output->path));
    output->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TRY(check_system(output, output->folder >= 0));
    int process = getpid();
    TRY(comm_broadcast(comm, &process, sizeof process, 0));
    TRY(pool_print(&output->pool, &output->temporary, TEMPORARY_PREFIX "%d", process));
    output->descriptor = openat(output->folder, output->temporary, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return check_system(output, output->descriptor >= 0);
}

Status output_open(Output *output, Comm *comm, const char *path) {
    *output = (Output){.comm = comm, .folder = -1, .descriptor = -1, .file = H5I_INVALID_HID};
    TRY(pool_print(&output->pool, &output->path, "%s", path));
    TRY(open_temporary(output));
    TRY(reserve(output, METADATA_BYTES));
    /* MPI-IO aborts on a long path and misreads one with a colon, so it gets this short one. */
    Label alias = label_print("/proc/self/fd/%d/%s", output->folder, output->temporary);
    SCOPED_HID access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, comm->data, MPI_INFO_NULL);
    output->file = H5Fcreate(alias.text, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    TRY(comm_agree(comm, check_hdf5(output, output->file)));
    return reserve(output, 0); /* again, as creating emptied the file */
}

static Status close_file(Output *output) {
    enum { KINDS = H5F_OBJ_DATASET | H5F_OBJ_LOCAL };
    for (hid_t dataset = 0; H5Fget_obj_ids(output->file, KINDS, 1, &dataset) > 0;)
        TRY(check_hdf5(output, H5Dclose(dataset)));
    TRY(check_hdf5(output, H5Fclose(output->file)));
    return check_system(output, fsync(output->descriptor) == 0);
}

Status output_close(Output *output, Status status) {
    Comm *comm = output->comm;
    status = comm_agree(comm, status);
    if (output->file >= 0) {
        char message[MESSAGE_LIMIT];
        snprintf(message, sizeof message, "%s", status_message());
        Status closed = close_file(output);
        status = status == OK ? comm_agree(comm, closed) : FAIL(status, "%s", message);
    }
    if (status == OK && comm->rank == 0) {
        status = check_system(output,
                              renameat(output->folder, output->temporary, output->folder, output->name) == 0);
        fsync(output->folder);
    }
    status = comm_agree(comm, status);
    if (status != OK && output->descriptor >= 0) unlinkat(output->folder, output->temporary, 0);
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->folder >= 0) close(output->folder);
    pool_clear(&output->pool);
    return status;
}

Status output_group(Output *output, const char *path) {
    TRY(comm_agree(output->comm, OK));
    SCOPED_HID group = H5Gcreate2(output->file, path, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    return check_hdf5(output, group);
}

Status output_link(Output *output, const char *target, const char *path) {
    TRY(comm_agree(output->comm, OK));
    return check_hdf5(output,
                      H5Lcreate_hard(output->file, target, output->file, path, H5P_DEFAULT, H5P_DEFAULT));
}

Status output_numbers(Output *output, const char *path, const char *name, hid_t type, int count,
                      const void *values) {
    TRY(comm_agree(output->comm, OK));
    SCOPED_HID space = count ? H5Screate_simple(1, (hsize_t[]){count}, NULL) : H5Screate(H5S_SCALAR);
    SCOPED_HID group = H5Gopen2(output->file, path, H5P_DEFAULT);
    SCOPED_HID attribute = H5Acreate2(group, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    TRY(check_hdf5(output, attribute));
    return check_hdf5(output, H5Awrite(attribute, type, values));
}

Status output_real(Output *output, const char *path, const char *name, double value) {
    return output_numbers(output, path, name, H5T_NATIVE_DOUBLE, 0, &value);
}

Status output_whole(Output *output, const char *path, const char *name, int64_t value) {
    return output_numbers(output, path, name, H5T_NATIVE_INT64, 0, &value);
}

Status output_text(Output *output, const char *path, const char *name, const char *value) {
    if (strlen(value) > 256) TRY(reserve(output, (int64_t)strlen(value) + DATASET_METADATA_BYTES));
    SCOPED_HID type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return output_numbers(output, path, name, type, 0, &value);
}

Status output_parameter(Output *output, const Parameter *parameter, const void *config) {
    const void *field = parameter_field(parameter, config);
    switch (parameter->kind) {
    case PARAMETER_REAL: return output_real(output, "/", parameter->name, *(const double *)field);
    case PARAMETER_WHOLE: return output_whole(output, "/", parameter->name, *(const int64_t *)field);
    case PARAMETER_TEXT: return output_text(output, "/", parameter->name, *(const char *const *)field);
    case PARAMETER_LIST:
        return output_numbers(output, "/", parameter->name, H5T_NATIVE_DOUBLE, ((const List *)field)->count,
                              ((const List *)field)->values);
    case PARAMETER_FLAG: return output_whole(output, "/", parameter->name, *(const bool *)field);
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

static hid_t type_of(Element element) {
    return element == ELEMENT_F64   ? H5T_NATIVE_DOUBLE
           : element == ELEMENT_F32 ? H5T_NATIVE_FLOAT
                                    : H5T_NATIVE_INT64;
}

static void shape_of(const OutputArray *array, int64_t rows, hsize_t shape[ARRAY_RANK_LIMIT]) {
    shape[0] = rows;
    for (int axis = 1; axis < array->rank; ++axis)
        shape[axis] = array->shape ? array->shape[axis] : array->columns;
}

static hid_t space_of(const OutputArray *array, int64_t rows) {
    hsize_t shape[ARRAY_RANK_LIMIT];
    shape_of(array, rows, shape);
    return H5Screate_simple(array->rank, shape, NULL);
}

static Status create_dataset(OutputArray *array, const char *path, int64_t rows) {
    Output *output = array->output;
    TRY(reserve(output,
                rows * array->columns * (int64_t)element_bytes(array->element) + DATASET_METADATA_BYTES));
    SCOPED_HID space = space_of(array, rows);
    SCOPED_HID creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    array->handle =
        H5Dcreate2(output->file, path, type_of(array->element), space, H5P_DEFAULT, creation, H5P_DEFAULT);
    return check_hdf5(output, array->handle);
}

Status output_array(Output *output, const char *path, Element element, int64_t rows, int columns,
                    OutputArray *array) {
    *array = (OutputArray){output, H5I_INVALID_HID, element, columns > 1 ? 2 : 1, columns};
    return create_dataset(array, path, rows);
}

Status output_matrix(Output *output, const char *path, Element element, int64_t rows, int columns,
                     OutputArray *array) {
    *array = (OutputArray){output, H5I_INVALID_HID, element, 2, columns};
    return create_dataset(array, path, rows);
}

Status output_rows(const OutputArray *array, Slice rows, const void *values) {
    int64_t row_bytes = array->columns * (int64_t)element_bytes(array->element),
            limit = WRITE_LIMIT / row_bytes;
    SCOPED_HID space = H5Dget_space(array->handle);
    for (int64_t done = 0; done < rows.count; done += limit) {
        Slice piece = slice_piece(rows, done, limit);
        SCOPED_HID memory = space_of(array, piece.count);
        hsize_t first[ARRAY_RANK_LIMIT] = {piece.first}, shape[ARRAY_RANK_LIMIT];
        shape_of(array, piece.count, shape);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, first, NULL, shape, NULL);
        TRY(check_hdf5(array->output, H5Dwrite(array->handle, type_of(array->element), memory, space,
                                               H5P_DEFAULT, (const char *)values + done * row_bytes)));
    }
    return OK;
}

static Status write_piece(void *array, Slice rows, const void *values) {
    return output_rows(array, rows, values);
}

Status output_copy(Output *output, const char *path, const Array *array) {
    OutputArray copy = {output, H5I_INVALID_HID, array->spec->element, array->columns > 1 ? 2 : 1,
                        array->columns};
    if (array->spec->columns == ANY_SHAPE && array->rank > 1) {
        copy.rank = array->rank;
        copy.shape = array->shape;
    }
    TRY(create_dataset(&copy, path, array->rows));
    return array_scan(array, slice_even(array->rows, output->comm->size, output->comm->rank), write_piece,
                      &copy);
}

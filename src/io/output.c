/* On a full disk, parallel HDF5 can report success and lose data, or hang while closing. So datasets are
 * contiguous, and their space is reserved before HDF5 hears of them. HDF5 only lays them out: the values go
 * straight to their place in the file, which also lets one thread write while another reads through HDF5. */
#include "io/output.h"
#include "comm/slice.h"
#include "io/folder.h"
#include "io/seal.h"
#include "io/whole_file.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { METADATA_BYTES = 1 << 18, DATASET_METADATA_BYTES = 1 << 13, LARGE_WRITE = 1 << 20 };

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
    int process = getpid(); /* a checkpoint may be written while the result is open */
    TRY(comm_broadcast(comm, &process, sizeof process, 0));
    TRY(pool_print(&output->pool, &output->temporary, TEMPORARY_PREFIX "%d%s", process,
                   strcmp(output->name, RESULT_NAME) ? "" : "r"));
    output->descriptor = openat(output->folder, output->temporary, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    /* Without locks, NFS writes whole pages, and so could undo another node's part of one. */
    struct statfs system;
    output->locks =
        comm->size > 1 && fstatfs(output->folder, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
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
    if (status == OK && output->previous) {
        status = seal_add(output->descriptor, comm);
        if (status != OK) status = cannot_write(output, status_message());
    }
    if (status == OK && comm->rank == 0) {
        if (output->previous) renameat(output->folder, output->name, output->folder, output->previous);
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
    if (hdf5_has(output->file, path, H5I_GROUP)) return OK;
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

static Status write_list(Output *output, const Parameter *parameter, const List *list) {
    if (!parameter->whole)
        return output_numbers(output, "/", parameter->name, H5T_NATIVE_DOUBLE, list->count, list->values);
    int64_t values[LIST_CAPACITY];
    for (int k = 0; k < list->count; ++k) values[k] = (int64_t)list->values[k];
    return output_numbers(output, "/", parameter->name, H5T_NATIVE_INT64, list->count, values);
}

Status output_parameter(Output *output, const Parameter *parameter, const void *config) {
    const void *field = parameter_field(parameter, config);
    switch (parameter->kind) {
    case PARAMETER_REAL:
        if (parameter->choices && *(const double *)field == 0)
            return output_text(output, "/", parameter->name, parameter->choices);
        return output_real(output, "/", parameter->name, *(const double *)field);
    case PARAMETER_WHOLE: return output_whole(output, "/", parameter->name, *(const int64_t *)field);
    case PARAMETER_TEXT: return output_text(output, "/", parameter->name, *(const char *const *)field);
    case PARAMETER_LIST: return write_list(output, parameter, field);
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

Status output_flat(Output *output, const char *path, Element element, bool is_complex, int rank,
                   const int64_t *shape, OutputArray *array) {
    *array = (OutputArray){output, element, is_complex ? 2 : 1};
    hsize_t extents[ARRAY_RANK_LIMIT];
    int64_t bytes = array->columns * (int64_t)element_bytes(element);
    for (int axis = 0; axis < rank; ++axis) {
        extents[axis] = shape[axis];
        bytes *= shape[axis];
    }
    TRY(reserve(output, bytes + DATASET_METADATA_BYTES));
    SCOPED_HID type = is_complex ? hdf5_complex_type(type_of(element), "r", "i") : H5Tcopy(type_of(element));
    SCOPED_HID space = H5Screate_simple(rank, extents, NULL);
    SCOPED_HID creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    SCOPED_HID dataset = H5Dcreate2(output->file, path, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    TRY(check_hdf5(output, dataset));
    array->offset = bytes ? (int64_t)H5Dget_offset(dataset) : 0;
    return check_hdf5(output, array->offset);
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

static Slice bytes_of(const OutputArray *array, Slice rows) {
    int64_t row_bytes = array->columns * (int64_t)element_bytes(array->element);
    return (Slice){array->offset + rows.first * row_bytes, rows.count * row_bytes};
}

static void lock_bytes(const Output *output, short kind, Slice bytes) {
    if (output->locks)
        fcntl(output->descriptor, F_SETLKW,
              &(struct flock){.l_type = kind, .l_start = bytes.first, .l_len = bytes.count});
}

static Status transfer(const Output *output, Slice bytes, char *values, bool writing) {
    if (!bytes.count) return OK;
    Status status = OK;
    lock_bytes(output, writing ? F_WRLCK : F_RDLCK, bytes);
    for (int64_t done = 0, moved = 0; status == OK && done < bytes.count; done += moved) {
        moved = writing ? pwrite(output->descriptor, values + done, bytes.count - done, bytes.first + done)
                        : pread(output->descriptor, values + done, bytes.count - done, bytes.first + done);
        status = check_system(output, moved > 0);
    }
    lock_bytes(output, F_UNLCK, bytes);
    return status;
}

Status output_rows(const OutputArray *array, Slice rows, const void *values) {
    Slice bytes = bytes_of(array, rows);
    TRY(transfer(array->output, bytes, (char *)values, true));
    /* The disk starts now, rather than when the file is closed. */
    if (bytes.count >= LARGE_WRITE)
        sync_file_range(array->output->descriptor, bytes.first, bytes.count, SYNC_FILE_RANGE_WRITE);
    return OK;
}

Status output_read_rows(const OutputArray *array, Slice rows, void *values) {
    return transfer(array->output, bytes_of(array, rows), values, false);
}

Status output_shared(Output *output, const char *path, Element element, int64_t count, const void *values) {
    OutputArray array;
    TRY(output_array(output, path, element, count, 1, &array));
    Slice own = slice_even(count, output->comm->size, output->comm->rank);
    return output_rows(&array, own, (const char *)values + own.first * element_bytes(element));
}

static Status write_piece(void *array, Slice rows, const void *values) {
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
    return array_scan(array, slice_even(array->rows, output->comm->size, output->comm->rank), write_piece,
                      &copy);
}

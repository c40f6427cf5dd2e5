#include "io/hdf5/hdf5.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCKING "HDF5_USE_FILE_LOCKING"
static bool we_ended_locking;

static bool locking_is_off(void) {
    const char *setting = getenv(LOCKING);
    return setting && (strcmp(setting, "FALSE") == 0 || strcmp(setting, "0") == 0);
}

/* HDF5 takes any failure of flock for another program's lock, and reads zeros for a virtual dataset's source
 * that it cannot lock. Only this variable reaches the files that it opens itself. hdf5_open locks instead. */
void hdf5_start(void) {
    we_ended_locking = !locking_is_off();
    setenv(LOCKING, "FALSE", true);
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

enum { CAUSE_LIMIT = 256 };

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *cause) {
    if (depth == 0) snprintf(cause, CAUSE_LIMIT, "%.*s", (int)strcspn(error->desc, "\n"), error->desc);
    return 0;
}

const char *hdf5_cause(void) {
    static _Thread_local char cause[CAUSE_LIMIT];
    snprintf(cause, sizeof cause, "HDF5 gives no reason");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
    return cause;
}

void hdf5_close(hid_t handle) {
    if (handle >= 0) H5Idec_ref(handle);
}

void hdf5_close_at(void *handle) {
    hdf5_close(*(const hid_t *)handle);
}

Status hdf5_keep(Pool *pool, hid_t handle) {
    return pool_defer_copy(pool, hdf5_close_at, &handle, sizeof handle);
}

bool hdf5_is_file(const char *path) {
    struct stat about; /* HDF5 would wait for ever on a pipe */
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && H5Fis_hdf5(path) > 0;
}

static void close_descriptor(void *descriptor) {
    close(*(const int *)descriptor);
}

/* Gives flock's errno. A pool holds the lock; without one it is only tried. */
static int take_lock(Pool *pool, const char *path) {
    if (locking_is_off() && !we_ended_locking) return 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return 0;
    int refusal = flock(descriptor, LOCK_SH | LOCK_NB) != 0 ? errno : 0;
    if (pool)
        return pool_defer_copy(pool, close_descriptor, &descriptor, sizeof descriptor) == OK ? refusal : 0;
    close(descriptor);
    return refusal;
}

/* `refusal` is take_lock's. Where the file system has no locks, HDF5 must not ask for one. */
static hid_t open_file(const char *path, int refusal) {
    if (refusal == EWOULDBLOCK) return H5I_INVALID_HID;
    if (!refusal) return H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access), errors = H5Eget_current_stack();
    H5Pclose(access);
    H5Eset_current_stack(errors);
    return file;
}

/* Only in a program that calls the library, whose environment is its own. */
static bool hdf5_fails_to_lock(const char *path) {
    int refusal = locking_is_off() ? 0 : take_lock(NULL, path);
    return refusal && refusal != EWOULDBLOCK;
}

Status hdf5_open(Pool *pool, const char *path, hid_t *file) {
    struct stat about;
    if (stat(path, &about) != 0 || access(path, R_OK) != 0)
        return FAIL(BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return FAIL(BAD_INPUT, "%s is not a file; name an HDF5 file, such as a folder's result.h5", path);
    if (!hdf5_is_file(path)) return FAIL(BAD_INPUT, "%s is not an HDF5 file", path);
    int refusal = take_lock(pool, path);
    *file = open_file(path, refusal);
    if (*file >= 0) return hdf5_keep(pool, *file);
    const char *cause = hdf5_cause();
    if (strstr(cause, "truncated"))
        return FAIL(BAD_INPUT, "%s is cut short; copy or write it again (%s)", path, cause);
    if (refusal == EWOULDBLOCK || strstr(cause, "open for write"))
        return FAIL(BAD_INPUT, "%s is open for writing in another program; close it there", path);
    return FAIL(BAD_INPUT, "%s is damaged: %s", path, cause);
}

bool hdf5_has(hid_t location, const char *path, H5I_type_t kind) {
    SCOPED_HID object = H5Oopen(location, path, H5P_DEFAULT);
    return object >= 0 && H5Iget_type(object) == kind;
}

/* In HDF5's order: an absolute name, under HDF5_VDS_PREFIX, beside the file that names it, and from here. */
static hid_t open_source_file(const char *parent, const char *name) {
    if (strcmp(name, ".") == 0) name = parent;
    if (name == parent || (name[0] == '/' && access(name, F_OK) == 0))
        return open_file(name, take_lock(NULL, name));
    if (name[0] == '/') name = strrchr(name, '/') + 1;
    char resolved[PATH_MAX] = "", path[2 * PATH_MAX];
    const char *prefix = getenv("HDF5_VDS_PREFIX");
    const char *places[] = {prefix, parent, "", realpath(parent, resolved)};
    for (size_t k = 0; k < sizeof places / sizeof *places; ++k) {
        if (!places[k]) continue;
        const char *slash = strrchr(places[k], '/');
        int length = places[k] == prefix ? (int)strlen(prefix) : slash ? (int)(slash - places[k] + 1) : 0;
        snprintf(path, sizeof path, "%.*s%s%s", length, places[k], length && places[k] == prefix ? "/" : "",
                 name);
        if (access(path, F_OK) == 0) return open_file(path, take_lock(NULL, path));
    }
    return H5I_INVALID_HID;
}

enum { VIRTUAL_DEPTH_LIMIT = 4 };

/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
static Status visit_sources(hid_t dataset, int depth, Hdf5Visit *visit, void *context) {
    char parent[PATH_MAX] = "", name[PATH_MAX] = "", path[PATH_MAX] = "";
    H5Fget_name(dataset, parent, sizeof parent);
    TRY(visit(dataset, parent, context));
    SCOPED_HID creation = H5Dget_create_plist(dataset);
    bool is_virtual = H5Pget_layout(creation) == H5D_VIRTUAL;
    if ((depth || is_virtual) && hdf5_fails_to_lock(parent))
        return FAIL(BAD_INPUT, "is virtual, on a file system without locks; set " LOCKING
                               "=FALSE before the program starts");
    size_t count = 0;
    if (!is_virtual || H5Pget_virtual_count(creation, &count) < 0) return OK;
    if (depth == VIRTUAL_DEPTH_LIMIT)
        return FAIL(BAD_INPUT, "is virtual, and its sources are nested more than %d deep or in a ring",
                    depth);
    for (size_t k = 0; k < count; ++k) {
        H5Pget_virtual_filename(creation, k, name, sizeof name - 1);
        H5Pget_virtual_dsetname(creation, k, path, sizeof path - 1);
        /* A pattern stands for the sources that exist, so none of them can be missing. */
        if (strchr(name, '%') || strchr(path, '%')) continue;
        SCOPED_HID file = open_source_file(parent, name);
        SCOPED_HID source = H5Dopen2(file, path, H5P_DEFAULT);
        if (source < 0)
            return FAIL(BAD_INPUT, "is virtual, and its source %s:%s cannot be read; put that file beside %s",
                        name, path, parent);
        TRY(visit_sources(source, depth + 1, visit, context));
    }
    return OK;
}

Status hdf5_each_source(hid_t dataset, Hdf5Visit *visit, void *context) {
    return visit_sources(dataset, 0, visit, context);
}

static bool is_attribute(hid_t object) {
    return H5Iget_type(object) == H5I_ATTR;
}

hid_t hdf5_type(hid_t object) {
    return is_attribute(object) ? H5Aget_type(object) : H5Dget_type(object);
}
hid_t hdf5_space(hid_t object) {
    return is_attribute(object) ? H5Aget_space(object) : H5Dget_space(object);
}

static H5T_class_t class_of(hid_t object) {
    SCOPED_HID type = hdf5_type(object);
    return H5Tget_class(type);
}

/* MATLAB stores an empty array as the list of its sizes, and an object as a list of handles. */
static bool is_marked(hid_t object, const char *mark) {
    return !is_attribute(object) && H5Aexists(object, mark) > 0;
}

Label hdf5_matlab_class(hid_t object) {
    if (!is_marked(object, "MATLAB_class")) return (Label){""};
    SCOPED_HID attribute = H5Aopen(object, "MATLAB_class", H5P_DEFAULT);
    SCOPED_POOL pool = {0};
    const char *name = NULL;
    bool named = class_of(attribute) == H5T_STRING && hdf5_stored_count(attribute) == 1 &&
                 hdf5_text(&pool, attribute, "MATLAB_class", &name) == OK;
    return label_print("%s", named ? name : "");
}

bool hdf5_holds_characters(hid_t object) {
    return strcmp(hdf5_matlab_class(object).text, "char") == 0;
}

int64_t hdf5_stored_count(hid_t object) {
    SCOPED_HID space = hdf5_space(object);
    return is_marked(object, "MATLAB_empty") ? 0 : H5Sget_simple_extent_npoints(space);
}

int64_t hdf5_count(hid_t object) {
    return hdf5_holds_characters(object) ? 1 : hdf5_stored_count(object);
}

herr_t hdf5_read_all(hid_t object, hid_t memory_type, void *values) {
    return is_attribute(object) ? H5Aread(object, memory_type, values)
                                : H5Dread(object, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
}

bool hdf5_holds_text(hid_t object) {
    return class_of(object) == H5T_STRING || hdf5_holds_characters(object);
}

bool hdf5_holds_numbers(hid_t object) {
    H5T_class_t kind = class_of(object);
    return (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM) && !hdf5_holds_characters(object) &&
           !is_marked(object, "MATLAB_object_decode");
}

double hdf5_file_bytes(hid_t object) {
    SCOPED_HID file = H5Iget_file_id(object);
    hsize_t bytes = 0;
    H5Fget_filesize(file, &bytes);
    return (double)bytes;
}

hid_t hdf5_complex_type(hid_t part, const char *real, const char *imaginary) {
    hid_t type = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part));
    H5Tinsert(type, real, 0, part);
    H5Tinsert(type, imaginary, H5Tget_size(part), part);
    return type;
}

Hdf5Printer hdf5_hush(void) {
    Hdf5Printer printer = {0};
    H5Eget_auto2(H5E_DEFAULT, &printer.print, &printer.context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return printer;
}

void hdf5_restore(Hdf5Printer printer) {
    H5Eset_auto2(H5E_DEFAULT, printer.print, printer.context);
}

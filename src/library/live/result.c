#include "library/live/result.h"
#include "comm/slice.h"
#include "math/portable.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 22 };

static Status lost(void) {
    return FAIL(FAILED, "cannot read a result in memory: %s", strerror(errno));
}

Status result_take(Result *result, Output *output, Status status) {
    *result =
        (Result){.descriptor = status == OK ? fcntl(output->shared.descriptor, F_DUPFD_CLOEXEC, 0) : -1};
    result->card = output->card;
    result->on_card = output->on_card;
    result->held = result->descriptor >= 0;
    status = output_close(output, status == OK && !result->held ? lost() : status);
    if (status != OK) result_close(result);
    return status;
}

Status result_share(Result *result, Comm *world, int leader) {
    result->world = world;
    result->leader = leader;
    if (world->rank == leader) {
        SCOPED_HID access = H5Pcreate(H5P_FILE_ACCESS);
        H5Pset_fapl_stdio(access);
        H5Pset_file_locking(access, false, true);
        result->file =
            H5Fopen(label_print("/proc/self/fd/%d", result->descriptor).text, H5F_ACC_RDONLY, access);
        if (result->file < 0) return FAIL(FAILED, "cannot read a result in memory: %s", hdf5_cause());
        result->bytes = lseek(result->descriptor, 0, SEEK_END);
    }
    TRY(comm_broadcast(world, &result->bytes, sizeof result->bytes, leader));
    result->shared = true;
    return OK;
}

void result_close(Result *result) {
    if (result->file > 0) hdf5_close(result->file);
    if (result->held) close(result->descriptor);
    *result = (Result){0};
}

static hid_t open_attribute(hid_t file, const char *name) {
    const char *slash = strrchr(name, '/');
    Label place = label_print("/%.*s", slash ? (int)(slash - name) : 0, name);
    return H5Aopen_by_name(file, place.text, slash ? slash + 1 : name, H5P_DEFAULT, H5P_DEFAULT);
}

static void look_up(hid_t file, const char *name, ResultItem *item) {
    item->is_attribute = !hdf5_has(file, name, H5I_DATASET);
    SCOPED_HID object = item->is_attribute ? open_attribute(file, name) : H5Dopen2(file, name, H5P_DEFAULT);
    if (object < 0 || (item->is_attribute && hdf5_count(object) > LIST_CAPACITY)) return;
    SCOPED_HID type = hdf5_type(object);
    SCOPED_HID space = hdf5_space(object);
    hsize_t shape[ARRAY_RANK_LIMIT];
    item->found = true;
    item->is_text = hdf5_holds_text(object);
    item->is_complex = H5Tget_class(type) == H5T_COMPOUND;
    item->element = H5Tget_class(type) == H5T_INTEGER                 ? ELEMENT_I64
                    : H5Tget_size(type) == (item->is_complex ? 8 : 4) ? ELEMENT_F32
                                                                      : ELEMENT_F64;
    item->axes = H5Sget_simple_extent_dims(space, shape, NULL);
    for (int axis = 0; axis < item->axes; ++axis) item->shape[axis] = (int64_t)shape[axis];
    if (!item->is_attribute) /* an outline has no place for some */
        item->found = (item->offset = hdf5_count(object) ? (int64_t)H5Dget_offset(object) : 0) >= 0;
    else if (!item->is_text)
        item->found = H5Aread(object, item->element == ELEMENT_I64 ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE,
                              item->values) >= 0;
}

Status result_find(const Result *result, const char *name, ResultItem *item) {
    *item = (ResultItem){0};
    if (result->file > 0) look_up(result->file, name, item);
    return comm_broadcast(result->world, item, sizeof *item, result->leader);
}

typedef struct {
    FILE *lines;
    const char *group; /* with its slash, or empty */
} Listing;

static herr_t list_attribute(UNUSED hid_t group, const char *name, UNUSED const H5A_info_t *about,
                             void *context) {
    const Listing *listing = context;
    return *name != '_' && fprintf(listing->lines, "%s%s\n", listing->group, name) < 0 ? -1 : 0;
}

static herr_t list_link(hid_t root, const char *name, UNUSED const H5L_info_t *about, void *lines) {
    if (!hdf5_has(root, name, H5I_GROUP))
        return list_attribute(root, name, NULL, &(Listing){.lines = lines, .group = ""});
    Label group = label_print("%s/", name);
    return H5Aiterate_by_name(root, name, H5_INDEX_NAME, H5_ITER_INC, NULL, list_attribute,
                              &(Listing){.lines = lines, .group = group.text}, H5P_DEFAULT);
}

static Status list_names(hid_t file, Pool *pool, const char **text) {
    char *printed = NULL;
    FILE *lines = open_memstream(&printed, &(size_t){0});
    if (!lines) return lost();
    bool listed = H5Aiterate2(file, H5_INDEX_NAME, H5_ITER_INC, NULL, list_attribute,
                              &(Listing){.lines = lines, .group = ""}) >= 0 &&
                  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, list_link, lines) >= 0;
    listed &= fclose(lines) == 0;
    *text = printed;
    TRY(pool_defer(pool, free, printed));
    return listed ? OK : lost();
}

Status result_text(const Result *result, const char *name, Pool *pool, const char **text) {
    int64_t length = 0;
    const char *own = "";
    char *copy = NULL;
    if (result->file > 0) {
        SCOPED_HID attribute = name ? open_attribute(result->file, name) : H5I_INVALID_HID;
        TRY(name ? hdf5_text(pool, attribute, name, &own) : list_names(result->file, pool, &own));
        length = (int64_t)strlen(own);
    }
    TRY(comm_broadcast(result->world, &length, sizeof length, result->leader));
    TRY(POOL_ALLOCATE(pool, copy, length + 1));
    *text = memcpy(copy, own, strlen(own) + 1);
    return comm_broadcast(result->world, copy, length, result->leader);
}

Status result_read_from_card(const Result *result, Slice bytes, void *values, bool *done) {
    const CardDataset *own = result->on_card;
    while (own && (own->written != own->hull.count || slice_common(own->hull, bytes).count < bytes.count))
        own = own->next;
    *done = own || !bytes.count;
    TRY(comm_reduce(result->world, done, 1, MPI_C_BOOL, MPI_LAND));
    return *done && own && bytes.count
               ? device_copy_aside(result->card, values, own->memory + (bytes.first - own->bytes.first),
                                   bytes.count)
               : OK;
}

/* What lies past the end of this rank's file is zeros. */
static Status read_file(const Result *result, Slice bytes, char *values) {
    int64_t done = 0;
    for (ssize_t moved = result->held; moved && done < bytes.count; done += moved) {
        moved = pread(result->descriptor, values + done, bytes.count - done, bytes.first + done);
        if (moved < 0) return lost();
    }
    memset(values + done, 0, bytes.count - done);
    return OK;
}

static Status read_own(const Result *result, Slice bytes, char *values) {
    TRY(read_file(result, bytes, values));
    for (const CardDataset *own = result->on_card; own; own = own->next) {
        Slice common = slice_common(own->hull, bytes);
        if (common.count)
            TRY(device_copy_aside(result->card, values + (common.first - bytes.first),
                                  own->memory + (common.first - own->bytes.first), common.count));
    }
    return OK;
}

/* Gives every rank the same bytes, a piece at a time. */
static Status scan(const Result *result, Slice bytes, ArrayUse *use, void *context) {
    SCOPED_POOL pool = {0};
    int32_t *words = NULL;
    TRY(POOL_ALLOCATE(&pool, words, smaller(bytes.count, PIECE_BYTES) / 4 + 1));
    for (int64_t done = 0; done < bytes.count; done += PIECE_BYTES) {
        Slice piece = slice_piece(bytes, done, PIECE_BYTES);
        TRY(read_own(result, piece, (char *)words));
        TRY(comm_reduce(result->world, words, (int)divide_up(piece.count, 4), MPI_INT32_T, MPI_BOR));
        TRY(use(context, piece, words));
    }
    return OK;
}

typedef struct {
    Slice bytes;
    char *values;
} Wanted;

static Status keep_wanted(void *context, Slice piece, const void *values) {
    const Wanted *wanted = context;
    Slice common = slice_common(piece, wanted->bytes);
    if (common.count)
        memcpy(wanted->values + (common.first - wanted->bytes.first),
               (const char *)values + (common.first - piece.first), common.count);
    return OK;
}

Status result_read(const Result *result, Slice bytes, void *values) {
    if (result->world->size == 1) return bytes.count ? read_own(result, bytes, values) : OK;
    int64_t ends[2] = {bytes.count ? -bytes.first : -result->bytes,
                       bytes.count ? bytes.first + bytes.count : 0};
    TRY(comm_reduce(result->world, ends, 2, MPI_INT64_T, MPI_MAX));
    return scan(result, (Slice){-ends[0], larger(ends[1] + ends[0], 0)}, keep_wanted,
                &(Wanted){.bytes = bytes, .values = values});
}

/* The ranks take turns. */
static Status write_piece(void *context, Slice piece, const void *values) {
    const SharedFile *file = context;
    return piece.first / PIECE_BYTES % file->comm->size == file->comm->rank
               ? shared_write(file, piece, values)
               : OK;
}

Status result_save(const Result *result, const char *path) {
    SCOPED_POOL pool = {0};
    SharedFile file;
    Status status = shared_open(&file, &pool, result->world, path, NULL);
    if (status == OK) status = scan(result, (Slice){0, result->bytes}, write_piece, &file);
    if (status == OK) status = shared_settle(&file);
    status = comm_agree(result->world, status == OK ? shared_rename(&file, file.name, NULL) : status);
    shared_close(&file);
    return status;
}

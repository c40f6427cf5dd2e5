#include "io/hdf5/extents.h"
#include "comm/slice.h"
#include "io/arrays/source.h"
#include "io/hdf5/dataset.h"
#include "math/digest.h"
#include "math/portable.h"
#include <stdlib.h>

enum { WORDS = sizeof(Extent) / sizeof(int64_t), PIECE_WORDS = 1 << 14 };
static const Field spec = {FIELD("_written", WORDS), .element = ELEMENT_I64};

static Status reserve(Extents *extents, int64_t count) {
    if (extents->items && count <= extents->capacity) return OK;
    Extent *items = reallocarray(extents->items, 2 * count + 1, sizeof *items);
    if (!items) return FAIL(FAILED, "the host is out of memory");
    extents->items = items;
    extents->capacity = 2 * count + 1;
    return OK;
}

Status extents_add(void *context, Slice bytes) {
    Extents *extents = context;
    if (!bytes.count) return OK;
    Status status = OK;
    pthread_mutex_lock(&extents->mutex);
    Extent *last = extents->count > extents->summed ? &extents->items[extents->count - 1] : NULL;
    if (last && last->repeats == 1) last->stride = bytes.first - last->first;
    if (last && last->bytes == bytes.count && bytes.first == last->first + last->repeats * last->stride)
        ++last->repeats;
    else if ((status = reserve(extents, extents->count + 1)) == OK)
        extents->items[extents->count++] = (Extent){.first = bytes.first, .bytes = bytes.count, .repeats = 1};
    pthread_mutex_unlock(&extents->mutex);
    return status;
}

static Status find_sum(const Source *file, const Extent *extent, uint64_t *sum) {
    uint64_t words[PIECE_WORDS];
    *sum = 0;
    for (int64_t repeat = 0; repeat < extent->repeats; ++repeat)
        for (int64_t done = 0; done < extent->bytes; done += sizeof words) {
            Slice piece = slice_piece((Slice){extent->first + repeat * extent->stride, extent->bytes}, done,
                                      sizeof words);
            int64_t count = divide_up(piece.count, sizeof *words);
            words[count - 1] = 0;
            TRY(source_read(file, piece, words));
            for (int64_t k = 0; k < count; ++k) *sum += digest_word(words[k], piece.first + k);
        }
    return OK;
}

Status extents_save(Extents *extents, const char *path, Output *checkpoint) {
    const Source *file = NULL;
    if (source_open(&checkpoint->pool, path, &file) != OK) return FAILED;
    for (; extents->summed < extents->count; ++extents->summed) {
        Extent *extent = &extents->items[extents->summed];
        if (find_sum(file, extent, &extent->sum) != OK) return FAILED;
    }
    int64_t total = extents->count, first = 0;
    TRY(comm_offsets(checkpoint->comm, &total, &first, 1));
    OutputArray array;
    TRY(output_matrix(checkpoint, spec.name, ELEMENT_I64, total, WORDS, &array));
    return output_rows(&array, (Slice){first, extents->count}, extents->items);
}

Status extents_recall(Extents *extents, const char *path, Job *checkpoint, Comm *comm, bool *sound) {
    Array array;
    TRY(dataset_open_path(&checkpoint->pool, checkpoint->file, checkpoint->path, spec.name, &array));
    TRY(array_conform(&array, &spec));
    Slice own = slice_even(array.rows, comm->size, comm->rank);
    TRY(reserve(extents, own.count));
    TRY(array_read(&array, own, extents->items));
    const Source *file = NULL;
    TRY(source_open(&checkpoint->pool, path, &file));
    uint64_t sum = 0;
    *sound = true;
    for (int64_t k = 0; *sound && k < own.count; ++k)
        *sound = find_sum(file, &extents->items[k], &sum) == OK && sum == extents->items[k].sum;
    TRY(comm_reduce(comm, sound, 1, MPI_C_BOOL, MPI_LAND));
    extents->count = extents->summed = *sound ? own.count : 0;
    return OK;
}

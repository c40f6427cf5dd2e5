#include "io/receipts.h"
#include "comm/slice.h"
#include "io/dataset.h"
#include "io/source.h"
#include "math/digest.h"
#include "math/portable.h"
#include <stdlib.h>

enum { WORDS = sizeof(Receipt) / sizeof(int64_t), PIECE_WORDS = 1 << 14 };
static const ArraySpec spec = {"_written", WORDS, ELEMENT_I64};

static Status make_room(Receipts *receipts, int64_t count) {
    if (count <= receipts->capacity) return OK;
    Receipt *items = reallocarray(receipts->items, 2 * count, sizeof *items);
    if (!items) return FAIL(FAILED, "the host is out of memory");
    receipts->items = items;
    receipts->capacity = 2 * count;
    return OK;
}

static Status add(Receipts *receipts, Slice bytes) {
    Receipt *last = receipts->count > receipts->summed ? &receipts->items[receipts->count - 1] : NULL;
    if (last && last->repeats == 1) last->stride = bytes.first - last->first;
    if (last && last->bytes == bytes.count && bytes.first == last->first + last->repeats * last->stride) {
        ++last->repeats;
        return OK;
    }
    TRY(make_room(receipts, receipts->count + 1));
    receipts->items[receipts->count++] = (Receipt){bytes.first, bytes.count, .repeats = 1};
    return OK;
}

Status receipts_add(Receipts *receipts, Slice bytes) {
    pthread_mutex_lock(&receipts->mutex);
    Status status = bytes.count ? add(receipts, bytes) : OK;
    pthread_mutex_unlock(&receipts->mutex);
    return status;
}

void receipts_close(Receipts *receipts) {
    free(receipts->items);
    *receipts = (Receipts){0};
}

static Status find_sum(const Source *file, const Receipt *receipt, uint64_t *sum) {
    uint64_t words[PIECE_WORDS];
    *sum = 0;
    for (int64_t repeat = 0; repeat < receipt->repeats; ++repeat)
        for (int64_t done = 0; done < receipt->bytes; done += sizeof words) {
            Slice piece = slice_piece((Slice){receipt->first + repeat * receipt->stride, receipt->bytes},
                                      done, sizeof words);
            int64_t count = divide_up(piece.count, sizeof *words);
            words[count - 1] = 0;
            TRY(source_read(file, piece, words));
            for (int64_t k = 0; k < count; ++k) *sum += digest_word(words[k], piece.first + k);
        }
    return OK;
}

Status receipts_save(Receipts *receipts, const char *path, Output *checkpoint) {
    const Source *file = NULL;
    Comm *comm = checkpoint->comm;
    if (source_open(&checkpoint->pool, path, &file) != OK) return FAILED;
    for (Receipt *receipt = NULL; receipts->summed < receipts->count; ++receipts->summed) {
        receipt = &receipts->items[receipts->summed];
        if (find_sum(file, receipt, &receipt->sum) != OK) return FAILED;
    }
    int64_t *counts = NULL, total = 0, first = 0;
    TRY(POOL_ALLOCATE(&checkpoint->pool, counts, comm->size));
    TRY(comm_gather(comm, &receipts->count, counts, sizeof *counts));
    for (int r = 0; r < comm->size; total += counts[r++])
        if (r == comm->rank) first = total;
    OutputArray array;
    TRY(output_matrix(checkpoint, spec.name, ELEMENT_I64, total, WORDS, &array));
    return output_rows(&array, (Slice){first, receipts->count}, receipts->items);
}

Status receipts_recall(Receipts *receipts, const char *path, Job *checkpoint, Comm *comm, bool *sound) {
    Array array;
    TRY(dataset_open_path(&checkpoint->pool, checkpoint->file, checkpoint->path, spec.name, &array));
    TRY(array_conform(&array, &spec));
    Slice own = slice_even(array.rows, comm->size, comm->rank);
    TRY(make_room(receipts, own.count));
    TRY(array_read(&array, own, receipts->items));
    const Source *file = NULL;
    TRY(source_open(&checkpoint->pool, path, &file));
    uint64_t sum = 0;
    *sound = true;
    for (int64_t k = 0; *sound && k < own.count; ++k)
        *sound = find_sum(file, &receipts->items[k], &sum) == OK && sum == receipts->items[k].sum;
    TRY(comm_reduce(comm, sound, 1, MPI_C_BOOL, MPI_LAND));
    receipts->count = receipts->summed = *sound ? own.count : 0;
    return OK;
}

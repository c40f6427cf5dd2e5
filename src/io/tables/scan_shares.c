/* Each rank guesses that its share starts after a line end, among plain rows. The shares are then joined in
 * order, and a rank whose guess was wrong scans again. So the outcome is that of one scan from the top. */
#include "comm/slice.h"
#include "io/tables/scan.h"
#include "math/portable.h"

enum { LEAST_SHARED_BYTES = 1 << 16, LEAST_STRIDE = 1 << 13, INDEX_ENTRIES = 1 << 14, LEAST_ENTRIES = 256 };

typedef struct {
    Scan from, to;
    Status status;
    bool exact; /* it started from what the shares before it give, and not from a guess */
} Share;

static void scan_share(TextTable *text, Share *share, int64_t end) {
    share->to = share->from;
    share->status = scan_rows(text, &share->to, end);
}

static void forget_share(TextTable *text) {
    text->index_count = 0;
    memset(text->column_marks, 0, sizeof text->column_marks);
}

/* Moves to the first line after a line end in the bytes. */
static Status guess_start(TextTable *text, Slice bytes, Scan *scan) {
    char piece[1 << 12];
    scan->next.offset = bytes.first + bytes.count;
    for (int64_t done = -1, found = 0; !found && done < bytes.count; done += sizeof piece) {
        Slice some = {bytes.first + done, smaller(sizeof piece, bytes.count - done)};
        TRY(source_read(text->lines.source, some, piece));
        for (int64_t k = 0; !found && k < some.count; ++k)
            if ((found = piece[k] == '\n' || piece[k] == '\r')) scan->next.offset = some.first + k + 1;
    }
    return scan_rows(text, scan, 0);
}

static bool follows(const Layout *layout, const Scan *scan, const Share *share) {
    return share->exact ||
           (share->status == OK && !share->from.ended && share->from.next.offset == scan->next.offset &&
            !scan->trailer && share->from.labels_are_data == scan->labels_are_data &&
            !(layout->ends_at_count && scan->seen + share->to.seen - share->from.seen > layout->count));
}

/* A guess counts its rows and lines from the wrong numbers. */
static void append(Scan *scan, const Share *share, IndexEntry *index, int64_t entries) {
    int64_t rows = scan->seen - share->from.seen, lines = scan->next.number - share->from.next.number;
    Scan to = share->to;
    to.last = to.rows > share->from.rows ? to.last + lines : scan->last;
    to.rows = to.rows > share->from.rows ? to.rows + rows : scan->rows;
    to.trailer += to.trailer ? lines : 0;
    to.seen += rows;
    to.next.number += lines;
    to.columns = (int)larger(to.columns, scan->columns);
    *scan = to;
    for (int64_t k = 0; k < entries; ++k) index[k].row += rows, index[k].place.number += lines;
}

/* Joins the shares as far as they follow each other, and returns how many do. */
static int join(const TextTable *text, const Share *shares, int ranks, Scan *scan) {
    int joined = 0;
    for (; joined < ranks && !scan->ended && shares[joined].status == OK &&
           follows(&text->layout, scan, &shares[joined]);
         ++joined)
        append(scan, &shares[joined], NULL, 0);
    return joined;
}

static Status share_index(Pool *pool, TextTable *text) {
    Comm *comm = text->comm;
    Slice *slices = NULL;
    int64_t *counts = NULL;
    IndexEntry *all = NULL;
    TRY(POOL_ALLOCATE(pool, slices, comm->size));
    TRY(POOL_ALLOCATE(pool, counts, comm->size));
    TRY(comm_gather(comm, &text->index_count, counts, sizeof *counts));
    for (int r = 0; r < comm->size; ++r) slices_append(slices, r, counts[r]);
    TRY(POOL_ALLOCATE(pool, all, slices_end(slices, comm->size)));
    memcpy(all + slices[comm->rank].first, text->index, text->index_count * sizeof *all);
    text->index = all;
    text->index_count = slices_end(slices, comm->size);
    TRY(comm_gather_slices(comm, all, sizeof *all, slices));
    TRY(comm_reduce(comm, text->column_marks, sizeof text->column_marks / 4, MPI_INT32_T, MPI_BOR));
    text->marks = 0;
    for (size_t c = 0; c < sizeof text->column_marks; ++c) text->marks |= text->column_marks[c];
    return OK;
}

static Status settle(Pool *pool, TextTable *text, Scan *scan, Slice bytes) {
    Comm *comm = text->comm;
    const Scan top = *scan;
    int64_t end = comm->rank + 1 < comm->size ? bytes.first + bytes.count : INT64_MAX;
    Share own = {.from = top, .exact = comm->rank == 0}, *shares = NULL;
    TRY(POOL_ALLOCATE(pool, shares, comm->size));
    if (!own.exact) forget_share(text);
    if (!own.exact) own.status = guess_start(text, bytes, &own.from);
    if (own.status == OK) scan_share(text, &own, end);
    int joined = 0;
    for (;;) {
        TRY(comm_gather(comm, &own, shares, sizeof own));
        *scan = top;
        joined = join(text, shares, comm->size, scan);
        if (joined == comm->size || scan->ended) break;
        if (shares[joined].exact) return comm_agree(comm, joined == comm->rank ? own.status : OK);
        if (comm->rank == joined)
            own = (Share){.from = *scan, .exact = true};
        else if (comm->rank > joined && scan->labels_are_data && !own.from.labels_are_data)
            own.from.labels_are_data = true;
        else
            continue;
        forget_share(text);
        scan_share(text, &own, end);
    }
    Scan before = top;
    if (comm->rank >= joined) forget_share(text);
    join(text, shares, comm->rank, &before);
    append(&before, &own, text->index, text->index_count);
    return share_index(pool, text);
}

/* Every rank takes the first row, which may be the one that others are checked against. */
Status scan_in_shares(Pool *pool, TextTable *text, Scan *scan) {
    int64_t bytes = text->lines.source->bytes;
    int ranks = text->comm && bytes >= LEAST_SHARED_BYTES ? text->comm->size : 1;
    int64_t entries = larger(INDEX_ENTRIES / ranks, LEAST_ENTRIES);
    text->index_stride = larger(bytes / ranks / entries + 1, LEAST_STRIDE);
    TRY(POOL_ALLOCATE(pool, text->index, smaller(entries, bytes / LEAST_STRIDE) + 4));
    TRY(scan_rows(text, scan, 0));
    if (ranks == 1 || scan->ended) return scan_rows(text, scan, INT64_MAX);
    Slice own = slice_even(bytes - scan->next.offset, ranks, text->comm->rank);
    return settle(pool, text, scan, (Slice){scan->next.offset + own.first, own.count});
}

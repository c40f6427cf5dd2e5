#include "engine/fourier/slabs.h"
#include "math/portable.h"

enum { STAGES = 3 }; /* a chunk arrives, is worked on, and leaves */

Status slabs_create(Slabs *slabs, Team *team, int value_bytes, int64_t height, int64_t width,
                    int64_t chunks) {
    int ranks = team->comm->size;
    *slabs =
        (Slabs){.team = team, .value_bytes = value_bytes, .height = height, .width = width, .chunks = chunks};
    TRY(POOL_ALLOCATE(&team->pool, slabs->rows, ranks));
    TRY(POOL_ALLOCATE(&team->pool, slabs->columns, ranks));
    TRY(POOL_ALLOCATE(&team->pool, slabs->in_box, ranks));
    TRY(POOL_ALLOCATE(&team->pool, slabs->in_chunk, ranks));
    for (int r = 0; r < ranks; ++r) {
        slabs->rows[r] = slice_by_share(height, team->shares, ranks, r);
        slabs->columns[r] = slice_by_share(width, team->shares, ranks, r);
        int64_t count = slabs->columns[r].count;
        if (count) slabs->rounds = larger(slabs->rounds, divide_up(count, divide_up(count, chunks)));
    }
    return OK;
}

/* Scratch holds up to three chunks, and then one box: this rank's rows of every rank's chunk. */
static int64_t chunk_values(int64_t height, int64_t chunks, int64_t columns) {
    return height * smaller(columns, STAGES * divide_up(columns, chunks));
}

static int64_t box_values(int64_t width, int64_t chunks, int ranks, int64_t rows) {
    return rows * smaller(width, width / chunks + ranks);
}

/* A second box takes chunks back while others still leave, unless few columns would make it large. */
static bool has_two_boxes(int64_t width, int ranks) {
    return width >= 4 * (int64_t)ranks;
}

double slabs_scratch(int64_t height, int64_t width, int64_t chunks, int ranks, int64_t rows,
                     int64_t columns) {
    return (double)chunk_values(height, chunks, columns) +
           (double)box_values(width, chunks, ranks, rows) * (has_two_boxes(width, ranks) ? 2 : 1);
}

static Slice chunk_columns(const Slabs *slabs, int rank, int64_t round) {
    int64_t size = divide_up(slabs->columns[rank].count, slabs->chunks);
    return slice_piece(slabs->columns[rank], round * size, size);
}

static char *chunk_at(const Slabs *slabs, int64_t round) {
    return slabs->stages + round % STAGES * slabs->height *
                               chunk_columns(slabs, slabs->team->comm->rank, 0).count * slabs->value_bytes;
}

static void lay_out_trade(const Slabs *slabs, int64_t round) {
    const Comm *comm = slabs->team->comm;
    int64_t own = chunk_columns(slabs, comm->rank, round).count;
    for (int r = 0; r < comm->size; ++r) {
        slabs->in_box[r] = (Slice){r ? slices_end(slabs->in_box, r) : 0,
                                   slabs->rows[comm->rank].count * chunk_columns(slabs, r, round).count};
        slabs->in_chunk[r] = (Slice){slabs->rows[r].first * own, slabs->rows[r].count * own};
    }
}

static void move_box(const Slabs *slabs, int64_t round, bool packing) {
    int64_t rows = slabs->rows[slabs->team->comm->rank].count;
    char *box = packing ? slabs->outbox : slabs->inbox;
    for (int r = 0; r < slabs->team->comm->size && rows; ++r) {
        Slice columns = chunk_columns(slabs, r, round);
        char *place = slabs->slab + columns.first * slabs->value_bytes;
        FftCopy copy = {.from = packing ? place : box,
                        .to = packing ? box : place,
                        .value_bytes = slabs->value_bytes,
                        .count = {1, rows, columns.count},
                        .from_step = {0, packing ? slabs->width : columns.count, 1},
                        .to_step = {0, packing ? columns.count : slabs->width}};
        LAUNCH(slabs->team->device, fft_copy, &copy);
        box += rows * columns.count * slabs->value_bytes;
    }
}

static Status take_round(const Slabs *slabs, int64_t round, bool returns, ColumnWork *work, void *context) {
    bool fetching = round + 1 < slabs->rounds, returning = returns && round > 0;
    if (fetching) {
        move_box(slabs, round + 1, true);
        lay_out_trade(slabs, round + 1);
        TRY(team_begin_trade(slabs->team, slabs->outbox, slabs->in_box, chunk_at(slabs, round + 1),
                             slabs->in_chunk, slabs->value_bytes));
    }
    if (fetching && returning && !has_two_boxes(slabs->width, slabs->team->comm->size))
        TRY(team_end_trades(slabs->team));
    if (returning) {
        lay_out_trade(slabs, round - 1);
        TRY(team_begin_trade(slabs->team, chunk_at(slabs, round - 1), slabs->in_chunk, slabs->inbox,
                             slabs->in_box, slabs->value_bytes));
    }
    Slice columns = round < 0 ? (Slice){0, 0} : chunk_columns(slabs, slabs->team->comm->rank, round);
    if (columns.count) TRY(work(context, chunk_at(slabs, round), columns));
    TRY(team_end_trades(slabs->team));
    if (returning) move_box(slabs, round - 1, false);
    return OK;
}

Status slabs_visit_columns(Slabs *slabs, void *slab, void *scratch, bool returns, ColumnWork *work,
                           void *context) {
    const Comm *comm = slabs->team->comm;
    int64_t rows = slabs->rows[comm->rank].count, columns = slabs->columns[comm->rank].count;
    slabs->slab = slab;
    slabs->stages = scratch;
    slabs->inbox = slabs->outbox =
        slabs->stages + chunk_values(slabs->height, slabs->chunks, columns) * slabs->value_bytes;
    if (has_two_boxes(slabs->width, comm->size))
        slabs->inbox += box_values(slabs->width, slabs->chunks, comm->size, rows) * slabs->value_bytes;
    for (int64_t round = -1; round <= slabs->rounds; ++round)
        TRY(take_round(slabs, round, returns, work, context));
    return OK;
}

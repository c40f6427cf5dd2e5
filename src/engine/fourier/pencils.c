#include "engine/fourier/pencils.h"

/* With so many rounds for each box, the boxes take an eighth of the grid's room. */
enum { SLAB_BOXES = 2, PENCIL_BOXES = 5, ROUNDS_A_BOX = 8 };

static int64_t mode_bytes(const Grid *grid) {
    return 2 * (int64_t)real_bytes(grid->precision);
}

static int boxes_of(const Pencils *pencils) {
    return !pencils_are_shared(pencils) ? 0 : pencils->columns > 1 ? PENCIL_BOXES : SLAB_BOXES;
}

static int64_t rounds_for(const Pencils *pencils, double bytes, int least, int64_t planes) {
    double chunks = bytes / pencils->chunk_bytes, most = bytes / fmin(pencils->chunk_bytes / 32, 0x1p22);
    return larger((int64_t)fmin(fmax(chunks, fmin(least, most)), (double)smaller(planes, 1 << 20)), 1);
}

/* In passes over a byte. Sending one counts as two, and a message as 16 KiB sent. Boxes that outgrow a
 * quarter of the grid's room are worth much time, since ranks are often added for their memory. */
static double estimate(Pencils *pencils) {
    const Grid *grid = &pencils->grid;
    int64_t planes = divide_up(grid->length[0], pencils->rows), kept = grid_kept(grid),
            strip = divide_up(kept, pencils->columns);
    double unit = (double)mode_bytes(grid),
           first = unit * (double)(planes * divide_up(grid->length[1], pencils->columns) * kept),
           second = unit * (double)(planes * grid->length[1] * strip),
           third = unit * (double)(grid->length[0] * (grid->length[1] > 1
                                                          ? divide_up(grid->length[1], pencils->rows) * strip
                                                          : divide_up(kept, pencils->rows)));
    pencils->rounds = pencils_are_shared(pencils)
                          ? (int)rounds_for(pencils, second, ROUNDS_A_BOX * boxes_of(pencils), planes)
                          : 1;
    double sent = (pencils->columns > 1 ? first : 0) + second +
                  0x1p14 * pencils->rounds * (pencils->rows + pencils->columns - 2),
           excess = fmax((double)boxes_of(pencils) / pencils->rounds - 0.25, 0);
    return (first + second + third + 2 * sent) * (1 + 4 * excess * fmin(second / 0x1p20, 1));
}

Pencils pencils_choose(const Grid *grid, int ranks, int rank, const double *shares, double chunk_bytes) {
    bool solid = grid->length[1] > 1, uneven = false;
    int64_t most_rows = smaller(grid->length[0], ranks),
            most_columns = solid ? smaller(grid->length[1], grid_kept(grid)) : 1;
    for (int r = 0; shares && r < ranks; ++r)
        uneven |= shares[r] > 1.5 * shares[0] || shares[0] > 1.5 * shares[r];
    Pencils best = {0};
    double least = INFINITY;
    for (int rows = uneven ? ranks : (int)most_rows; rows > (uneven ? ranks - 1 : 0); --rows) {
        Pencils table = {.grid = *grid,
                         .rows = rows,
                         .columns = (int)smaller(ranks / rows, most_columns),
                         .rank = rank,
                         .shares = rows == ranks ? shares : NULL,
                         .chunk_bytes = chunk_bytes};
        double cost = estimate(&table) * (rows * table.columns == ranks ? 1 : 64);
        if (cost < least && (ranks == 1 || pencils_are_shared(&table))) best = table, least = cost;
    }
    return best;
}

Slice pencils_row_part(const Pencils *pencils, int row, int64_t total) {
    if (row >= pencils->rows) return (Slice){0};
    return pencils->shares ? slice_by_share(total, pencils->shares, pencils->rows, row)
                           : slice_even(total, pencils->rows, row);
}

Slice pencils_column_part(const Pencils *pencils, int column, int64_t total) {
    return slice_even(total, pencils->columns, column);
}

int64_t pencils_plane_count(const Pencils *pencils, int row) {
    return pencils_row_part(pencils, row, pencils->grid.length[0]).count;
}

Slice pencils_own_planes(const Pencils *pencils, int row, int round) {
    return slice_even(pencils_plane_count(pencils, row), pencils->rounds, round);
}

int64_t pencils_planes_before(const Pencils *pencils, int round) {
    int64_t planes = 0;
    for (int row = 0; row < pencils->rows; ++row) planes += pencils_own_planes(pencils, row, round).first;
    return planes;
}

/* All but its planes. */
static GridBox outline(const Pencils *pencils, Layout layout) {
    const Grid *grid = &pencils->grid;
    int row = pencils_row(pencils), column = pencils_column(pencils);
    GridBox box = {.grid = *grid, .items = 1, .at = {{0, grid->length[0]}, {0, 1}, {0, grid->length[2]}}};
    if (layout == IN_PLANES) {
        box.at[0].count = pencils_plane_count(pencils, row);
        box.at[1] = pencils_column_part(pencils, column, grid->length[1]);
    } else if (grid->length[1] > 1) {
        box.at[1] = pencils_row_part(pencils, row, grid->length[1]);
        box.at[2] = pencils_column_part(pencils, column, grid_kept(grid));
    } else {
        box.at[2] = pencils_row_part(pencils, row, grid_kept(grid));
    }
    box.item_step = box.at[0].count * box.at[1].count * box.at[2].count;
    return box;
}

GridBox pencils_box(const Pencils *pencils, Layout layout, int box, int64_t *place) {
    GridBox found = outline(pencils, layout);
    *place = 0;
    if (layout == IN_COLUMNS) return found;
    Slice own = pencils_own_planes(pencils, pencils_row(pencils), box);
    *place = own.first * found.at[1].count * found.at[2].count;
    found.at[0] = (Slice){pencils_planes_before(pencils, box), own.count};
    for (int row = 0; row < pencils_row(pencils); ++row)
        found.at[0].first += pencils_own_planes(pencils, row, box).count;
    return found;
}

int64_t pencils_values(const Pencils *pencils, Layout layout) {
    return outline(pencils, layout).item_step;
}

/* The planes start so far on that no modes are written over those that have yet to be read. */
PencilRoom pencils_room(const Pencils *pencils, int64_t items, bool apart) {
    const Grid *grid = &pencils->grid;
    GridBox planes = outline(pencils, IN_PLANES);
    double columns = (double)pencils_bytes(pencils, IN_COLUMNS),
           space = (double)pencils_bytes(pencils, IN_PLANES), all = (double)items * columns, lead = 0;
    PencilRoom room = {.boxes = boxes_of(pencils), .steps = 1};
    if (!room.boxes) {
        int64_t count = larger(items * grid->length[0], 1);
        if (!apart) room.steps = rounds_for(pencils, all, grid->real ? SLAB_BOXES * ROUNDS_A_BOX : 1, count);
        if (grid->real)
            lead = fmin(all - (double)items * space +
                            all / (double)count * (double)(2 * divide_up(count, room.steps)),
                        all);
    }
    for (int round = 1; room.boxes && round <= pencils->rounds; ++round) {
        int64_t sent = pencils_own_planes(pencils, pencils_row(pencils), round).first;
        lead =
            fmax(lead, (double)(items - 1) * fmax(columns - space, 0) +
                           columns / (double)grid->length[0] * (double)pencils_planes_before(pencils, round) -
                           space / (double)larger(planes.at[0].count, 1) * (double)sent);
    }
    room.planes_at = aligned_bytes(lead);
    room.bytes = aligned_bytes(fmax(all, room.planes_at + (double)items * space));
    int64_t kept = grid_kept(grid), strip = pencils_column_part(pencils, pencils_column(pencils), kept).count;
    room.box_bytes =
        aligned_bytes((double)(divide_up(planes.at[0].count, pencils->rounds) * mode_bytes(grid) *
                               larger(planes.at[1].count * kept, grid->length[1] * strip)));
    return room;
}

/* The part of a field that one rank has on its device in one round, and the memory that it takes. */
#pragma once
#include "device/device.h"
#include "engine/fourier/problem.h"

typedef enum {
    CUT_NONE,  /* whole items */
    CUT_SLABS, /* some planes of each */
    CUT_LINE,  /* some rows of a line that is folded into a matrix, and always held as complex */
} Cut;

/* An item's modes are a matrix of `height` rows. Unless it is a line, these lie along its first axis. */
typedef struct {
    const Problem *problem;
    Cut cut;
    int64_t height, width;
    int ranks;      /* that share an item */
    int64_t chunks; /* see slabs.h */
    Slice outer, inner, rows, columns;
} Part;

/* All of one item. A line is folded into `fold` rows. */
LOCAL Part part_of_one_item(const Problem *problem, Cut cut, int64_t fold);

static inline int64_t part_items(const Part *part) {
    return part->outer.count * part->inner.count;
}
/* Whether the values in space are real on the device. */
static inline bool part_is_real(const Part *part) {
    return part->problem->real && part->cut != CUT_LINE;
}
/* Whether a line's modes are put in their natural order, which takes a second slab. */
static inline bool part_unfolds(const Part *part) {
    return part->cut == CUT_LINE && part->problem->operation < SPECTRUM;
}

/* Some values of each item, and how many reals make a value. */
typedef struct {
    Slice values;
    int parts;
} Extent;

/* Those that the device starts with, and ends with. */
LOCAL Extent part_input(const Part *part);
LOCAL Extent part_output(const Part *part);
/* Where the first `limit` values of each item lie in an array that has `each` of them. */
LOCAL Runs part_runs(const Part *part, Slice values, int64_t limit, int64_t each);

/* The transform along all axes that the part holds whole, and that of a chunk of columns. */
LOCAL FftShape part_row_shape(const Part *part, bool forward);
LOCAL FftShape part_column_shape(const Part *part, bool forward, int64_t columns);

/* How many shells are summed at once. */
LOCAL int64_t part_shell_window(const Part *part);

/* One block of device memory, in bytes: [slab, gap, spare, means, shells]. Steps that cannot work in place go
 * back and forth between the slab and the spare one. Whichever is idle adjoins the gap, and with it is the
 * scratch. */
typedef struct {
    double slab, gap, spare, means, shells;
} Arena;

LOCAL Arena part_arena(const Part *part);
static inline double arena_bytes(Arena arena) {
    return arena.slab + arena.gap + arena.spare + arena.means + arena.shells;
}

/* Plans the part's transforms, and gives the largest work area. */
LOCAL double part_work_bytes(const Part *part, Device *device);

static inline bool part_inverts_half_line(const Part *part) {
    return part->cut == CUT_LINE && part->problem->operation == REAL_INVERSE;
}

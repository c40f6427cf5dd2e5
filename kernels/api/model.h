/* Between the program and a compiled agent model, which exports these as in CodeLaunch:
 *
 *   simgpu_describe    fills `info`
 *   simgpu_create      runs INIT, on agents that were read or on new ones with ids from `first_id` on
 *   simgpu_settle      wraps and checks the positions of agents that were read
 *   simgpu_observe     runs OBSERVE, in place
 *   simgpu_census      counts the agents of each kind
 *   simgpu_judge       sets `stops` in the faults by STOP_WHEN
 *   simgpu_phase_NAME  runs a phase, of agents or of cells
 *   simgpu_create_cells, simgpu_observe_cells
 *   simgpu_ensemble    takes a SharedRuns, if it was compiled for that; see api/ensemble.h */
#pragma once
#include "api/types.h"

enum { MODEL_LIST_LIMIT = 48, MODEL_NAME_LIMIT = 64, MODEL_KIND_LIMIT = 16, MODEL_BIN_LIMIT = 1024 };
enum { MODEL_TOTAL_LIMIT = MODEL_LIST_LIMIT + MODEL_BIN_LIMIT, MODEL_PASS_LIMIT = 10000 };
/* A GPU's threads in a block, and the agents in place and the rows of cells that each takes. */
enum { MODEL_BLOCK = 128, MODEL_IN_PLACE_EACH = 4, MODEL_ROWS_EACH = 8 };
/* The tallies are all that a model totals, in the order of TotalSlots. */
enum {
    MODEL_FIELDS,
    MODEL_PARAMS,
    MODEL_TALLIES,
    MODEL_TABLES,
    MODEL_GRIDS,
    MODEL_PHASES,
    MODEL_KINDS,
    MODEL_REPEATS,
    MODEL_LISTS
};

typedef union {
    double number;
    int64_t integer;
} ModelValue;

typedef struct {
    char name[MODEL_NAME_LIMIT], help[256];
    int offset; /* of a field or a grid in its record; a tally's first slot, or a repeat's */
    int bytes;  /* of a number */
    int width;  /* the numbers in a vector, or a histogram's bins; else 0 */
    bool integer;
    bool in_place, of_cells; /* a phase that changes agents where they lie, and one of cells */
    int first, last;         /* the phases of a repeat */
    ModelValue value;        /* a parameter's default, or a phase's radius */
} ModelItem;

/* An agent's record is its id, its position, its fields, and at `won_offset` an int32_t of won claims. */
enum { RECORD_ID = 0, RECORD_POSITION = 8 };

/* The totals lie in a row: sums, counts of kinds, minima, maxima and bins. Each member is where those end. */
typedef struct {
    int own_sums, sums, minima, maxima, all;
} TotalSlots;

typedef struct {
    int dimensions, won_offset, cell_bytes, letter_bytes;
    double reach;                                                 /* GRID_REACH */
    bool dynamic;                                                 /* it uses spawn, die or claim */
    bool linked;                                                  /* it uses FOR_LINKED */
    bool creates, creates_cells, observes, observes_cells, stops; /* it has these optional blocks */
    TotalSlots slots;
    int count[MODEL_LISTS];
    ModelItem items[MODEL_LISTS][MODEL_LIST_LIMIT];
} ModelInfo;

/* The column of the record's member at `offset` starts at base + offset × capacity. */
typedef struct {
    char *base;
    int64_t capacity;
} RecordColumns;

/* A box of cells. An axis that space does not have is 1 long. */
typedef struct {
    int low[3], size[3];
} CellBox;

/* An axis has `spans` stretches a radius wide. Where those would far outnumber the agents, the axis is
 * folded: span s shares cell s mod `cells` with distant ones, which keeps a crowd in a vast box apart. */
typedef struct {
    int dimensions;
    int spans[3], cells[3];
    bool wraps[3]; /* its first and last cells are neighbours: it is periodic or folded */
    double per_length[3], first_span[3]; /* the span of x is x per_length + first_span */
    double marks_a_length;               /* see mark_along */
    CellBox held;                        /* by this rank, round the end of an axis that wraps */
} CellGrid;

/* A rank's cells of a model's grids, with `reach` more on each side. Cell (x, y, z) of the whole is item
 * origin + x + y pitch[1] + z pitch[2] of a column. */
typedef struct {
    CellGrid lattice;
    CellBox own;
    int reach;
    int64_t origin, pitch[3];
    RecordColumns from, to;
} GridWindow;

/* What an agent adds to a cell. The last deposit on a cell gathers the others in `digits`, which start two
 * below its own. If one lies outside them, it follows `next` through them all instead. */
enum { DEPOSIT_DIGITS = 7 };
typedef struct {
    ModelValue value;
    int64_t cell;
    int32_t grid, next, scattered;
    int64_t digits[DEPOSIT_DIGITS];
} GridDeposit;

/* The head of a message, or a whole link. On its way, `to` turns from an id into an address: the rank × 2³² +
 * the row, or −1 if nobody has that id. */
typedef struct {
    int64_t to, sender, order;
} Letter;

/* Row i has `items` from start[i] to start[i + 1] − 1, less those that are −1. */
typedef struct {
    const int32_t *start, *items;
} RowLists;

typedef struct {
    uint64_t key, lot;
    double priority;
    int64_t id;
    int64_t home; /* 2 × the agent's row + the slot, or −1 if it died */
    int64_t rank;
} AgentClaim;

typedef struct {
    int64_t row, parent, order;
} AgentBirth;

/* Zeroed before a phase. The counts go on past the room that there is. */
typedef struct {
    int64_t agents, births, claims, deposits, letters;
    int64_t later_letters; /* that are not their sender's first */
    int64_t faulty;        /* for the host: ranks that have met a fault */
    /* The model's sums are followed at once by a word for each other slot; see math/totals.h. */
    ExactSum tallies[MODEL_LIST_LIMIT];
    int64_t room[MODEL_BIN_LIMIT];
} PhaseCounts;

/* Each of the first three is INT64_MAX − the lowest id that has that fault, or 0. */
typedef struct {
    int64_t lost;   /* its position is not finite */
    int64_t coarse; /* its position is too large for the precision; see ModelCall */
    int64_t halted; /* by REQUIRE, or for a misuse of the language. The rest is about that agent. */
    int32_t lock, line;
    bool misuse, of_cell;
    bool stops; /* no fault: STOP_WHEN holds */
    char message[256];
} ModelFaults;

typedef struct {
    const double *values;
    int64_t shape[8];
} ModelTable;

typedef struct {
    ModelInfo *info;
    ModelValue params[MODEL_LIST_LIMIT];
    double totals[MODEL_LIST_LIMIT], box[3];
    const double *bins; /* of the histograms */
    const ModelTable *tables;
    uint64_t seed;
    int64_t step, pass, population, next_id;
    int periodic; /* a bit for each axis */

    /* For INIT. New agents are of each kind in turn, up to these ids. `given` has a bit for the position and
     * then each field that was read, or for each grid. */
    int64_t first_id, kind_ends[MODEL_KIND_LIMIT];
    uint64_t given;
    bool reads;

    /* Beyond the first, a coordinate has too few digits left for the model's moves. Beyond the second, which
     * is no larger, it has too few for the radii, unless it needs no rounding. */
    double move_limit, limit;
    double plain[3]; /* the smaller of that and the box */
    bool rehearsal;  /* positions are left as the model sets them */
    ModelFaults *faults;

    /* So many rows of `from`, its first unless they are listed, go to `to` from `to_first` on, unless the
     * phase is in place. */
    RecordColumns from, to;
    int64_t count, to_first;
    const int32_t *rows;
    PhaseCounts *counts;

    /* With a radius, `from` is in order of cell and id, and has the halo too. */
    double radius;
    CellGrid grid;
    const int32_t *cell_start;
    const void *packed;    /* on a GPU, the positions once more, in rows of 1, 2 or 4 reals */
    const uint32_t *marks; /* and roughly; see mark_along */

    AgentBirth *births;
    AgentClaim *claims;
    GridDeposit *deposits;
    char *outbox;
    int64_t birth_capacity, claim_capacity, deposit_capacity, letter_capacity;

    /* These are set only in a phase. The items of links are rows of `from`, and those of mail are letters. */
    GridWindow grids;
    RowLists links, mail;
    const char *inbox;
} ModelCall;

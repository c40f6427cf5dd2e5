/* Between the program and a compiled agent model, which exports these as in CodeLaunch:
 *
 *   simgpu_describe    fills `info`
 *   simgpu_create      makes agents with ids from `first_id` on, and runs INIT
 *   simgpu_settle      wraps and checks the positions of agents that were read
 *   simgpu_observe     runs OBSERVE, in place
 *   simgpu_phase_NAME  runs a phase */
#pragma once
#include "api/types.h"

enum { MODEL_LIST_LIMIT = 48, MODEL_NAME_LIMIT = 64, MODEL_BLOCK = 128, MODEL_IN_PLACE_EACH = 4 };
enum { MODEL_FIELDS, MODEL_PARAMS, MODEL_TALLIES, MODEL_TABLES, MODEL_PHASES, MODEL_LISTS };

typedef union {
    double number;
    int64_t integer;
} ModelValue;

typedef struct {
    char name[MODEL_NAME_LIMIT], help[256];
    int offset, bytes; /* of a field in a record, or the size of a parameter */
    bool integer;
    bool in_place;    /* a phase that changes agents where they lie */
    ModelValue value; /* a parameter's default, or a phase's radius */
} ModelItem;

/* An agent's record is its id, its position, its fields, and at `won_offset` an int32_t of won claims. */
enum { RECORD_ID = 0, RECORD_POSITION = 8 };

typedef struct {
    int dimensions, won_offset;
    bool dynamic;  /* it uses spawn, die or claim */
    bool observes; /* it has an OBSERVE */
    int count[MODEL_LISTS];
    ModelItem items[MODEL_LISTS][MODEL_LIST_LIMIT];
} ModelInfo;

/* The column of the record's member at `offset` starts at base + offset × capacity. */
typedef struct {
    char *base;
    int64_t capacity;
} RecordColumns;

/* An axis has `spans` stretches a radius wide. Where those would far outnumber the agents, the axis is
 * folded: span s shares cell s mod `cells` with distant ones, which keeps a crowd in a vast box apart.
 *
 * A layer is the cells at one index on the last axis. A rank holds `layers` of them from `first_layer` on,
 * round the end if that axis wraps. */
typedef struct {
    int dimensions;
    int spans[3], cells[3];
    bool wraps[3]; /* its first and last cells are neighbours: it is periodic or folded */
    double per_length[3], first_span[3]; /* the span of x is x per_length + first_span */
    int first_layer, layers;
} CellGrid;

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
    int64_t agents, births, claims;
    int64_t faulty; /* for the host: ranks that have met a fault */
    ExactSum tallies[MODEL_LIST_LIMIT];
} PhaseCounts;

/* Each of the first three is INT64_MAX − the lowest id that has that fault, or 0. */
typedef struct {
    int64_t lost;   /* its position is not finite */
    int64_t coarse; /* its position is too large for the precision; see ModelCall */
    int64_t halted; /* by REQUIRE, or for a misuse of the language. The rest is about that agent. */
    int32_t lock, line;
    bool misuse;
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
    const ModelTable *tables;
    uint64_t seed;
    int64_t step, population, first_id;
    bool periodic;

    /* Beyond the first, a coordinate has too few digits left for the model's moves. Beyond the second, which
     * is no larger, it has too few for the radii, unless it needs no rounding. */
    double move_limit, limit;
    double plain[3]; /* the smaller of that and the box */
    bool rehearsal;  /* positions are left as the model sets them */
    ModelFaults *faults;

    /* Rows `own` of `from` go to `to`, from row 0 on, unless the phase is in place. */
    RecordColumns from, to;
    Slice own;
    PhaseCounts *counts;

    /* With a radius, `from` is in order of cell and id, and has the halo too. */
    double radius;
    CellGrid grid;
    const int32_t *cell_start;
    const void *packed; /* on a GPU, the positions once more, in rows of 1, 2 or 4 reals */

    AgentBirth *births;
    AgentClaim *claims;
    int64_t birth_capacity, claim_capacity;
} ModelCall;

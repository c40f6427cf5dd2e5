/* Kernels that sort and move agents, whatever their model. math/agents.h has what each does to one item. */
#pragma once
#include "api/tiling.h"

typedef struct {
    int16_t offset, bytes;
} RecordMember;

enum { RECORD_MEMBER_LIMIT = 132 };

/* The members of a record: the id, each axis of the position, and then the rest. */
typedef struct {
    Precision precision;
    int dimensions, record_bytes, members;
    RecordMember member[RECORD_MEMBER_LIMIT];
} RecordLayout;

/* Each of these has one item for each of `count` rows of `from`. With one rank the map is not set.
 *
 *   agents_route    sends an agent to the other ranks whose tiles are within its reach. While it counts, it
 *                   raises notes[r] to 1 + its depth there, and counts those up to `deepest` in notes[ranks].
 *   agents_bin      finds its cell, or −1 if this rank does not hold that or it is deeper than `deepest`, and
 *                   counts it in `cell_count`. Word −1 of that gets `first_row`.
 *   agents_list     after the counts are summed into `cell_start`, lists the ids by cell
 *   agents_place    copies it to its row of `to`, in order of cell and id
 *   agents_choose   sets `cell` to whether row first_row + i is a sorted one from `shallowest` to `deepest`
 *   agents_enlist   after those are summed into `arrival`, lists the chosen rows in `rows` */
typedef struct {
    int64_t count;
    RecordLayout layout;
    RecordColumns from, to;
    CellGrid grid;
    TileMap map;
    double inmost[3][2]; /* agents within these bounds are too deep in the tile to need a closer look */
    Router router;
    int64_t *notes;
    int shallowest, deepest, first_row;
    int32_t *cell, *arrival, *cell_count, *cell_start, *rows;
    int64_t *ids;
    void *packed;
    uint32_t *marks;
} AgentSort;

/* An agent's work is that of so many candidates for its neighbours. */
enum { AGENT_COST = 30 };

/*   agents_crowd   counts each agent in `crowds`, by a hash of its cell in `grid`
 *   agents_weigh   takes one in each `stride` of the `rows`, and adds the cost of them all to `load`
 *                  [2^level, 3, bins], by its node at that level of the cuts and its place on each axis */
typedef struct {
    int64_t count, rows, stride, crowd_count;
    Precision precision;
    RecordColumns from;
    CellGrid grid; /* with no dimensions if there are no neighbours */
    TileMap map;
    CellBox held; /* the places whose agents this rank has, and so sees in `crowds` */
    int level, bins;
    int32_t *crowds;
    int64_t *load;
} AgentWeighing;

/*   agents_unpack   copies `count` records to the rows of `columns` from `first` on
 *   agents_pack     copies those `rows` of the columns to the records */
typedef struct {
    int64_t count, first;
    RecordLayout layout;
    char *records;
    RecordColumns columns;
    const int64_t *rows;
} AgentRecords;

/* agents_export: fills `points` [count,3] and `weight`, from the member at `weight_offset` or else with 1.
 * Raises range[0] to the bits of the largest |weight|, and range[1] to INT64_MAX − those of the least above
 * 0. */
typedef struct {
    int64_t count;
    RecordLayout layout;
    RecordColumns from;
    int weight_offset, weight_bytes;
    bool weight_is_integer;
    double *points, *weight;
    int64_t *range;
} AgentExport;

/*   births_list    copies the parent of every `stride`-th birth to `parents`
 *   births_route   sends each parent to the rank whose range of ids has it, and notes its place in `slots`.
 *                  Rank r has those up to splitters[r].
 *   births_rank    replaces each of `numbers`, which is a parent, by the id of its first child, where
 * `parents` [total] are the same sorted births_number  gives each child its id, from the number at its slot
 * or, with no slots, at its own place */
typedef struct {
    int64_t count, stride, total, next_id;
    const AgentBirth *births;
    Router router;
    const int64_t *splitters;
    int64_t *parents, *numbers, *slots, *ids;
} BirthWork;

/*   claims_route   sends each claim to the rank that judges its key
 *   claims_enter   leaves each key's best claim in `table` [table_size], which starts as −1
 *   claims_reply   marks this rank's winners in `won` while it counts, and sends the others' `home` to theirs
 *   claims_award   marks the winners in `won`, where `homes` has `count` */
typedef struct {
    int64_t count, table_size;
    const AgentClaim *claims;
    int32_t *table;
    Router router;
    const int64_t *homes;
    int32_t *won;
} ClaimWork;

// clang-format off
#define AGENT_KERNELS(K) \
    K(agents_route, AgentSort) \
    K(agents_bin, AgentSort) \
    K(agents_list, AgentSort) \
    K(agents_place, AgentSort) \
    K(agents_choose, AgentSort) \
    K(agents_enlist, AgentSort) \
    K(agents_crowd, AgentWeighing) \
    K(agents_weigh, AgentWeighing) \
    K(agents_unpack, AgentRecords) \
    K(agents_pack, AgentRecords) \
    K(agents_export, AgentExport) \
    K(births_list, BirthWork) \
    K(births_route, BirthWork) \
    K(births_rank, BirthWork) \
    K(births_number, BirthWork) \
    K(claims_route, ClaimWork) \
    K(claims_enter, ClaimWork) \
    K(claims_reply, ClaimWork) \
    K(claims_award, ClaimWork)
// clang-format on

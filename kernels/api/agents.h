/* Kernels that sort and move agents, whatever their model. math/agents.h has what each does to one item. */
#pragma once
#include "api/model.h"

typedef struct {
    int16_t offset, bytes;
} RecordMember;

/* The members of a record: the id, each axis of the position, and then the rest. */
typedef struct {
    Precision precision;
    int dimensions, record_bytes, members;
    RecordMember member[MODEL_LIST_LIMIT + 5];
} RecordLayout;

/* Each of these has one item for each of `count` rows of `from`. Rank r owns layers cuts[r] … cuts[r+1] − 1.
 *
 *   agents_weigh    counts the agents in each of `load_bins` bands of layers
 *   agents_route    sends an agent to the other ranks that own its layer or one beside it
 *   agents_bin      finds its cell, or −1 if this rank does not hold that, and counts it in `cell_count`
 *   agents_list     after the counts are summed into `cell_start`, lists the ids by cell
 *   agents_place    copies it to its row of `to`, in order of cell and id */
typedef struct {
    int64_t count;
    RecordLayout layout;
    RecordColumns from, to;
    CellGrid grid;
    const int32_t *cuts;
    Router router;
    int64_t *load;
    int load_bins;
    int32_t *cell, *arrival, *cell_count, *cell_start;
    int64_t *ids;
    void *packed;
} AgentSort;

/* agents_unpack: copies `count` records to the rows of `to` from `first` on. */
typedef struct {
    int64_t count, first;
    RecordLayout layout;
    const char *records;
    RecordColumns to;
} AgentUnpack;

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

/*   births_list    copies each birth's parent to `parents`
 *   births_number  gives each child its id, where `parents` [total] is every rank's, sorted */
typedef struct {
    int64_t count, total, next_id;
    const AgentBirth *births;
    int64_t *parents, *ids;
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

#define AGENT_KERNELS(K)          \
    K(agents_weigh, AgentSort)    \
    K(agents_route, AgentSort)    \
    K(agents_bin, AgentSort)      \
    K(agents_list, AgentSort)     \
    K(agents_place, AgentSort)    \
    K(agents_unpack, AgentUnpack) \
    K(agents_export, AgentExport) \
    K(births_list, BirthWork)     \
    K(births_number, BirthWork)   \
    K(claims_route, ClaimWork)    \
    K(claims_enter, ClaimWork)    \
    K(claims_reply, ClaimWork)    \
    K(claims_award, ClaimWork)

/* Fetching a rank's essential tree, a level in each round. A rank asks for what its own groups may open, by
 * the walk's test, so that it misses nothing and takes little more. Blocks that need no more are walked while
 * the answers travel. */
#pragma once
#include "comm/team.h"

/* Where a rank keeps the cells or the bodies that it has. */
typedef struct {
    Buffer *buffer;
    int64_t count;
} Store;

typedef struct {
    Team *team;
    TreeImport work;
    int32_t *queue, *queued; /* see TreeProblem */
    TreePeer *peers;         /* on the host */
    struct Asked *asked;
    Slice *mine[ITEM_KINDS],
        *theirs[ITEM_KINDS]; /* for each rank: what this one asks of it, and it of this one */
    Buffer requests, served[ITEM_KINDS];
} Import;

/* For up to `room` bodies, and usually so many cells and bodies from other ranks. It sets the problem's
 * `chosen`. */
LOCAL Status import_allocate(Import *self, Team *team, TreeProblem *problem, int64_t room, double cells,
                             double bodies);
/* Starts from the top of the tree, which ends the store of cells. It updates the problem's addresses, and
 * adds the time of any walks to `*seconds`. */
COLLECTIVE Status import_all(Import *self, TreeProblem *problem, Store cells, Store bodies, double *seconds);

/* A GPU's stack of cells has so many bits for each. */
enum { CELL_LIMIT = 1 << 29 };
LOCAL Status tree_check_size(int64_t cells, int64_t bodies);

/* Barnes and Hut's method with quadrupoles, over bodies in the order of api/curve.h. The tree follows from
 * the bodies alone. A rank builds the cells of its own places, imports those of others that it needs, and
 * walks the tree for each of its groups of consecutive places.
 *
 * A cell is the bodies that share some first digits of the key, followed by the block's number. It is split
 * at the first digit in which they differ if it lies in several blocks, or has over TREE_LEAF bodies. So no
 * leaf lies on two ranks, and a rank can tell its own cells from the two keys beside its range, its ghosts.
 */
#pragma once
#include "api/bodies.h"
#include "api/curve.h"

#define TREE_KERNELS(K)         \
    K(tree_pack, TreeBuild)     \
    K(tree_mark, TreeBuild)     \
    K(tree_split, TreeBuild)    \
    K(tree_sum, TreeBuild)      \
    K(tree_branches, TreeBuild) \
    K(tree_bound, TreeImport)   \
    K(tree_want, TreeImport)    \
    K(tree_ask, TreeImport)     \
    K(tree_serve, TreeImport)   \
    K(tree_choose, TreeImport)  \
    K(tree_walk, TreeProblem)

enum { TREE_LEAF = 24, TREE_GROUP = 32, BLOCK_GROUPS = CURVE_BLOCK / TREE_GROUP };
/* Below the root: the digits of a key, and those of a block's number. */
enum { TREE_DEPTH = CURVE_DEPTH + 11 };

/* A cell's reals: its centre of mass and mass; three times its second moments over its mass, and half the
 * trace of those; and how far its bodies reach from the centre. */
enum {
    CELL_MASS = 3,
    CELL_XX,
    CELL_YY,
    CELL_ZZ,
    CELL_XY,
    CELL_XZ,
    CELL_YZ,
    CELL_TRACE,
    CELL_REACH,
    CELL_REALS
};

/* In a box, the coordinates of f32 bodies and cells are integers, of which the side has 2^so many. Bodies may
 * lie outside it by so many cut-offs, so that cells can be kept while their bodies cross a face. */
enum { BOX_BITS = 30 };
#define BOX_SLACK 0.125

enum { SHARE_BITS = 6, HOLDER_BITS = 16 };

/* It follows a cell's reals. */
typedef struct {
    int32_t first, count; /* of its bodies */
    int32_t child;        /* the first of its children, which are consecutive cells */
    uint32_t children : 4;
    /* The softening classes of its bodies with mass, and where their mean size lies between those two. */
    uint32_t low : CLASS_BITS, high : CLASS_BITS, share : SHARE_BITS;
    uint32_t holder
        : HOLDER_BITS; /* 0 if these indices are this rank's, and else 1 + the rank whose they are */
} TreeLink;

/* tree_walk: gives the bodies of some blocks their accelerations and potentials, and adds to the blocks'
 * costs. */
typedef struct {
    Precision precision;
    double G, theta;
    Softening softening;
    /* In a periodic box the tree gives only the short range of math/short_range.h, whose cut-off is then the
     * frame's unit. This is the box's side in that unit, or 0 in open space. */
    double period;
    int mass_shift;
    bool with_potential, adds; /* as in GravityProblem, like the next two */
    uint64_t *fault, evaluation;

    BodyColumns bodies;
    CurveFrame frame;
    double sizes2[SOFTENING_CLASSES]; /* softening_size2 in the frame */
    CurveList list;
    uint32_t *active; /* a bit for each place, or NULL for all; a block's groups are its active places */
    /* [4] reals for each of this rank's places; then a body at NaN, in place of all that was not imported;
     * and then the imported ones. A mass that is not 0 ends in the bits of its softening class. */
    void *packed;
    void *cells; /* this rank's own, then the top of the tree from `root` on, and then the imported ones */
    int32_t root;

    int64_t *costs;  /* of each block */
    uint8_t *chosen; /* whether tree_choose has taken each block; or NULL */
    /* It walks the first `*queued` blocks of `queue`, up to `blocks`. With no queue it walks all that were
     * not chosen. */
    int32_t *queue, *queued;
    int64_t blocks;
} TreeProblem;

/* A largest cell that lies on one rank. Each level has up to 7 at each end of the rank's range. */
enum { BRANCH_LIMIT = 14 * TREE_DEPTH };
typedef struct {
    int64_t key, block; /* of its first body */
} TreeBranch;

/*   tree_pack       fills `packed`, with an item for each body and one more, and makes the root unless it is
 * `kept` tree_mark       fills `active`, with an item for each of its words tree_split      makes the
 * children of the cells of a level, and counts them whether or not they fit tree_sum        finds the reals
 * of `count` cells from `first` on, whose children have theirs tree_branches   lists the branches in order
 * with copies of their cells, as one item */
typedef struct {
    int64_t count, first;
    TreeProblem tree;
    int64_t first_block, ghosts[2]; /* a ghost is −1 where there is none */
    int level;
    bool kept;            /* the cells are those of the last build, and only their reals are to change */
    int32_t *level_cells; /* [TREE_DEPTH + 2]; the last counts the branches */
    int64_t capacity;     /* in cells */
    TreeBranch *branches;
    void *branch_cells;
} TreeBuild;

/* A box of level 0 bounds a group, and any other bounds 8 of the level below. The last level has one. */
enum { BOX_LEVELS = 11 };
typedef struct {
    double low[3], high[3];
    int32_t waits; /* the last round in which its bodies may have needed something */
} TreeBox;

/* What two ranks exchange in a round: requests one way, and then cells and bodies the other. */
enum { ITEM_REQUEST, ITEM_CELL, ITEM_BODY, ITEM_KINDS };
typedef struct {
    int32_t counts[ITEM_KINDS]; /* that this rank has asked of the peer so far */
    int32_t firsts[ITEM_KINDS]; /* where those start in `requests`, `cells` and `packed` */
    int32_t served[ITEM_KINDS]; /* where the peer's start in `served` */
} TreePeer;

/* For the children of a cell, or the bodies of a leaf. */
typedef struct {
    int32_t first, count; /* on their holder */
    int32_t offset;       /* among all of their kind that the sender asks of it */
    uint32_t kind : 4, sender : 28;
} TreeRequest;

/*   tree_bound    finds the boxes of a level
 *   tree_want     counts the requests for those of the cells from `first` on that this rank's groups may open
 *   tree_ask      writes those requests, and links their cells to where the answers will lie
 *   tree_serve    answers requests
 *   tree_choose   queues blocks that need nothing of this round, with an item for each block */
typedef struct {
    int64_t count, first;
    TreeProblem tree;
    TreeBox *boxes;
    int level, top_level;
    int32_t level_first[BOX_LEVELS + 1];
    int round, rank; /* rounds count from 1 */
    TreePeer *peers;
    TreeRequest *requests;
    void *served[ITEM_KINDS]; /* the requests that have come, and their answers */
} TreeImport;

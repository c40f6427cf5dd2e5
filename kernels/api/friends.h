/* Friends-of-friends groups (Davis et al. 1985). Two points are friends if they are no farther apart than the
 * linking length, in f64, and a group's label is its least row. */
#pragma once
#include "api/bodies.h"
#include "api/curve.h"

#define FRIEND_KERNELS(K)              \
    K(friends_route, FriendsSearch)    \
    K(friends_keys, FriendsSearch)     \
    K(friends_arrange, FriendsSearch)  \
    K(friends_index, FriendsSearch)    \
    K(friends_link, FriendsSearch)     \
    K(friends_gather, FriendsSearch)   \
    K(friends_label, FriendsSearch)    \
    K(friends_relabel, FriendsSearch)  \
    K(friends_agree, FriendsAgreement) \
    K(friends_list, FriendsCatalogue)  \
    K(friends_sum, FriendsCatalogue)   \
    K(friends_number, FriendsCatalogue)

/* Cells are at least as wide as the linking length. A key is a cell's number, and then one of its octants. */
typedef struct {
    double origin[3], per_length, length2;
    double box;   /* or 0 in open space */
    int cells;    /* along each axis */
    bool cliques; /* an octant is so small that all its points are friends */
    /* Along each axis. A block of cells goes to one rank with the next layer of cells, so that every pair of
     * friends meets somewhere. */
    int blocks;
} FriendGrid;

typedef struct {
    double x[3];
    int64_t row; /* with FRIEND_SHARED if it has gone to several ranks */
} Friend;
#define FRIEND_SHARED (INT64_C(1) << 62)

/*   friends_route     sends each of this rank's bodies to the ranks of its blocks
 *   friends_keys      fills the list, from the points that have `arrived` or, if that is NULL, from the
 * bodies friends_arrange   copies them in the order of the sorted list, and joins those of an octant
 *   friends_index     finds where each range of keys starts
 *   friends_link      joins all other friends
 *   friends_gather    gives each tree its least row, and counts its points up to `fewest`
 *   friends_label     fills `labels`, in the first order; a group that is too small gets `none`
 *   friends_relabel   lowers each tree's least row to the `labels` of its points */
typedef struct {
    int64_t count, points;
    FriendGrid grid;
    BodyColumns bodies;
    Router router;
    const Friend *arrived;
    CurveList list;
    Friend *sorted;
    int32_t *parents, *octant_ends;
    int32_t *starts; /* of the keys with the same bits from `shift` up */
    int shift;
    int64_t *least, *sizes, fewest, none, *labels;
} FriendsSearch;

/* friends_agree: lowers each body's label to those of the copies that were sent; or, if it `spreads`, gives
 * the copies that one, and sets `*changed` if any had another. */
typedef struct {
    int64_t count, first_row;
    const Friend *sent;
    int64_t *copies, *labels;
    bool spreads;
    int32_t *changed;
} FriendsAgreement;

/* The bodies of one group that a rank has. Sums are of mass, of mass times the offset from the origin, and of
 * momentum, as in math/scaled.h. */
enum { GROUP_MASS, GROUP_OFFSET, GROUP_MOMENTUM = GROUP_OFFSET + 3, GROUP_SUMS = GROUP_MOMENTUM + 3 };
typedef struct {
    int64_t label, count, number;
    double origin[3];
    int64_t limbs[GROUP_SUMS][2];
} GroupPart;

/* The list has the bodies in order of label and row.
 *
 *   friends_list     counts the parts, and lists them in any order if there is room, each with its first
 * place friends_sum      adds MEMBER_RUN bodies to the parts, which are now in order of label friends_number
 * replaces each body's label by its part's number, or by −1 */
enum { MEMBER_RUN = 16 };
typedef struct {
    int64_t count, none;
    BodyColumns bodies;
    CurveList list;
    double box;
    GroupPart *parts;
    int32_t part_count, *listed;
    int64_t peaks[GROUP_SUMS]; /* see ScaledSums; `none` is also how many terms there may be */
    int64_t *labels;
} FriendsCatalogue;

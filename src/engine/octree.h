/* An octree over the rows of a set (Barnes and Hut 1986; see api/tree.h). Positions are all-gathered, every
 * rank builds the whole tree, and each walks it for a share of the groups that cost as much in the last walk.
 */
#pragma once
#include "engine/fields.h"

typedef struct {
    const FieldSet *set;
    TreeProblem problem;
    OrderKeys sorting;
    Slice *groups;  /* [ranks] */
    int32_t *costs; /* on the host */
} Octree;

/* The work of a build and a walk, in interactions of the direct sum. */
LOCAL double octree_effort(int64_t count);

/* `law` has the problem's first group. The team owns the memory. */
LOCAL Status octree_allocate(Octree *tree, const FieldSet *set, TreeProblem law);
/* From the field `position`, and the masses that the caller has gathered into the problem. */
COLLECTIVE Status octree_build(Octree *tree, int position);
/* Leaves every body's sums in the problem's `forces`, on all ranks. */
COLLECTIVE Status octree_walk(Octree *tree);

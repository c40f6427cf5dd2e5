/* An octree over the rows of a domain (Barnes and Hut 1986; see api/tree.h). Each rank builds the cells of
 * its own places. All then make the top of the tree from one another's branches, and each imports what its
 * groups open below those, its locally essential tree (Salmon 1991). */
#pragma once
#include "engine/domain/domain.h"
#include "engine/tree/import.h"

/* The team owns its memory, and it must stay where it is. */
typedef struct Octree {
    Domain domain;
    TreeProblem problem;
    TreeBuild build;
    int depth; /* of the last build, like the next two */
    int32_t level_cells[TREE_DEPTH + 2];
    int64_t own_cells;
    uint32_t *active; /* see TreeProblem */
    Buffer cells;
    int64_t cell_count;
    Buffer branches, top; /* on the host: all ranks' branches, and then their cells and those above them */
    Slice *branch_slices;
    Import import;
} Octree;

/* The work of a build and a walk, in interactions of the direct sum. */
LOCAL double octree_effort(int64_t count);
/* The bytes that a rank with so many bodies usually imports. */
LOCAL double octree_import_bytes(const TreeProblem *law, double count);

/* `law` has the problem's first group. With `for_some`, its bodies may have step sizes. */
LOCAL Status octree_allocate(Octree *tree, FieldSet *set, TreeProblem law, bool for_some);
/* Call it once the domain has been synced, and the problem has its bodies. If the domain has not
 * been synced since the last build, the cells are `kept`, and only follow their bodies. */
COLLECTIVE Status octree_build(Octree *tree, bool kept);
/* Gives this rank's bodies their forces. */
COLLECTIVE Status octree_walk(Octree *tree);

/* Forces by the tree, across ranks. Positions are all-gathered, every rank builds the whole tree, and each
 * walks it for a share of the groups that cost as much in the last evaluation. */
#pragma once
#include "workloads/nbody/bodies.h"
#include "workloads/nbody/gravity.h"

typedef struct {
    Team *team;
    TreeProblem problem;
    OrderKeys sorting;
    const Bodies *bodies;
    Slice *groups;  /* [ranks] */
    int32_t *costs; /* on the host */
} TreeGravity;

/* Of device memory on every rank; and the work of an evaluation, in interactions of the direct sum. */
double tree_rank_bytes(int64_t count, Precision precision);
double tree_effort(int64_t count);

/* All of these are collective. The team owns the memory. */
Status tree_create(TreeGravity *tree, const Bodies *bodies, const NbodyConfig *config, Magnitudes magnitudes);
/* Queues the accelerations, and the potentials if asked for. */
Status tree_evaluate(TreeGravity *tree, bool with_potential);
/* Tells the user how far a sample of the last accelerations is from the direct sum. */
Status tree_report_error(const TreeGravity *tree);

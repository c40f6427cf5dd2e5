/* The cells that lie on several ranks. Every rank sums them alike, from the branches as they are stored. */
#pragma once
#include "api/tree.h"
#include "base/status.h"

/* Fills the cells of `top`, on the host, with the root and all below it down to the branches, which are in
 * order. Those have the cells from `first_branch` on, which must be at least twice their count. Returns how
 * many cells there are. Their links are as if they started at the cell `top->root`. */
LOCAL int32_t top_build(const TreeProblem *top, const TreeBranch *branches, int64_t count,
                        int64_t first_branch);

#include "engine/tree/top.h"
#include "math/tree_build.h"

typedef struct {
    const TreeProblem *top;
    const TreeBranch *branches;
    int64_t first_branch;
    int32_t cells;
} Top;

static int64_t digits_of(const TreeBranch *branch, bool by_key, int shift) {
    return (by_key ? branch->key : branch->block) >> shift;
}

/* For the branches from `first` up to `end`. It goes no deeper than TREE_DEPTH. */
static void make_cell(Top *self, int32_t cell, int64_t first, int64_t end) { // NOLINT(misc-no-recursion)
    const TreeProblem *top = self->top;
    const TreeBranch *branches = self->branches;
    if (end - first == 1) {
        tree_copy(tree_cell(top, cell), tree_cell(top, self->first_branch + first),
                  tree_cell_bytes(top->precision));
        return;
    }
    bool by_key = branches[first].key != branches[end - 1].key;
    int shift = first_differing_digit(digits_of(branches + first, by_key, 0),
                                      digits_of(branches + end - 1, by_key, 0)),
        children = 0;
    int64_t bounds[9] = {first};
    for (int64_t k = first + 1; k <= end; ++k)
        if (k == end || digits_of(branches + k, by_key, shift) != digits_of(branches + k - 1, by_key, shift))
            bounds[++children] = k;
    TreeLink *link = tree_link(top, cell);
    *link = (TreeLink){.child = self->cells, .children = children};
    self->cells += children;
    for (int k = 0; k < children; ++k) make_cell(self, link->child + k, bounds[k], bounds[k + 1]);
    tree_sum_cell(top, cell);
    link->child += top->root;
}

int32_t top_build(const TreeProblem *top, const TreeBranch *branches, int64_t count, int64_t first_branch) {
    Top self = {.top = top, .branches = branches, .first_branch = first_branch, .cells = 1};
    make_cell(&self, 0, 0, count);
    return self.cells;
}

/* The cells of api/tree.h, and the rules of its walk. */
#pragma once
#include "api/tree.h"
#include "math/gravity.h"
#include "math/real.h"

FORMULA int64_t tree_cell_bytes(Precision precision) {
    return CELL_REALS * (int64_t)real_bytes(precision) + (int64_t)sizeof(TreeLink);
}
FORMULA int64_t tree_body_bytes(Precision precision) {
    return 4 * (int64_t)real_bytes(precision);
}

FORMULA char *tree_cell(const TreeProblem *tree, int64_t cell) {
    return (char *)tree->cells + cell * tree_cell_bytes(tree->precision);
}
FORMULA char *tree_body(const TreeProblem *tree, int64_t place) {
    return (char *)tree->packed + place * tree_body_bytes(tree->precision);
}
FORMULA TreeLink *tree_link(const TreeProblem *tree, int64_t cell) {
    return (TreeLink *)tree_cell(tree, cell + 1) - 1;
}

/* Cells and bodies are whole numbers of these. */
typedef struct __attribute__((aligned(16), may_alias)) {
    int64_t words[2];
} TreeChunk;

FORMULA void tree_copy(void *to, const void *from, int64_t bytes) {
    for (int64_t k = 0; k < bytes / 16; ++k) ((TreeChunk *)to)[k] = ((const TreeChunk *)from)[k];
}

FORMULA double tree_softening2(const TreeProblem *tree) {
    double softening = tree->softening * power_of_two(tree->frame.shift);
    return softening * softening;
}

/* A group takes a cell whole if the cell's reach is below theta times its distance from the group's box. That
 * box can be nearly empty, as in a halo round a core. So for a cell this much smaller than the box, the
 * bodies themselves decide. */
enum { SPARSE_RATIO = 8 };

/* Such a cell joins the group's local expansion if it is FAR_RADII of the group's radii from its centre, and
 *
 *   (m / d²) (radius / d)⁴ < (theta / 3)⁴ × the strongest pull above it.
 *
 * So a cell that matters little may come near, and the errors keep the short tail that the multipoles give
 * them. The pulls are those of the cell's and its ancestors' siblings, which no order of walking changes.
 * Each is that of the second moments, m trace / (d² + softening²)², so that a point mass stays as exact as it
 * is without the expansion. A cell that reaches the group has none, as a star does not feel the cell that it
 * is in.
 *
 * All these are compared as rough logarithms, in sixteenths of a bit, which cannot leave the range of f32. */
enum { FAR_RADII = 2, NO_PULL = INT16_MIN };

FORMULA int rough_log_f32(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 19 & 0xfff) - 127 * 16;
}
FORMULA int rough_log_f64(double value) {
    return (int)(bits_of(value) >> 48 & 0x7fff) - 1023 * 16;
}

FORMULA int tree_pull(int mass, int trace, int softened2) {
    return mass + trace - 2 * softened2;
}
/* The group's part of the rule, and what the strongest pull must be above. */
FORMULA int tree_far_term(const TreeProblem *tree, double radius) {
    return 4 * rough_log_f64(3 * radius / tree->theta);
}
FORMULA int tree_weakness(int far_term, int mass, int distance2) {
    return mass + far_term - 3 * distance2;
}

/* What a group pays for a body, a cell, and a cell that joins its local expansion. */
enum { BODY_COST = 2, CELL_COST = 6, FAR_COST = 2 };

/* The block that is item `k` of a walk, or −1. */
FORMULA int64_t tree_block_at(const TreeProblem *tree, int64_t k) {
    if (k >= tree->blocks) return -1;
    if (tree->queue) return k < *tree->queued ? tree->queue[k] : -1;
    return tree->chosen && tree->chosen[k] ? -1 : k;
}

/* Takes Σ m d / r³ and Σ m / r from the frame to real units. Returns the body's fault code. */
FORMULA uint64_t tree_store(const TreeProblem *tree, int64_t place, const double sums[4]) {
    int64_t i = tree->list.order[place];
    int shift = tree->frame.shift;
    double *a = tree->bodies.acceleration + 3 * i;
    for (int c = 0; c < 3; ++c)
        force_add(&a[c], ldexp(tree->G * sums[c], 2 * shift - tree->mass_shift), tree->adds);
    /* Farther out, a light body's m / r² would underflow in silence. */
    for (int c = 0; c < 3; ++c)
        if (fabs(real_at(tree->precision, tree->packed, 4 * place + c)) >
            (tree->precision == F32 ? 0x1p50 : 0x1p330))
            a[0] = NAN;
    if (tree->with_potential)
        force_add(&tree->bodies.potential[i], 0 - ldexp(tree->G * sums[3], shift - tree->mass_shift),
                  tree->adds);
    return gravity_fault(a, tree->evaluation, row_number(tree->bodies.rows, i));
}

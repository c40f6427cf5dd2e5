/* The cells of api/tree.h, and the rules of its walk. */
#pragma once
#include "api/tree.h"
#include "math/gravity.h"
#include "math/law.h"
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

FORMULA bool tree_has_integers(const TreeProblem *tree) {
    return tree->period > 0 && tree->precision == F32;
}

/* Of a body, or of a cell's centre, in the frame. */
FORMULA double tree_coordinate(const TreeProblem *tree, const void *item, int axis) {
    return tree_has_integers(tree) ? ((const int32_t *)item)[axis] * (tree->period / (1 << BOX_BITS))
                                   : real_at(tree->precision, item, axis);
}
FORMULA void tree_set_coordinate(const TreeProblem *tree, void *item, int axis, double x) {
    if (tree_has_integers(tree))
        ((int32_t *)item)[axis] = isnan(x) ? 0 : (int32_t)rint(x * ((1 << BOX_BITS) / tree->period));
    else
        set_real(tree->precision, item, axis, x);
}

/* More than a walk in a box can be wrong about a distance. */
FORMULA double tree_box_rounding(const TreeProblem *tree) {
    return tree->period * (tree->precision == F32 ? 0x1p-22 : 0x1p-49);
}

/* Cells and bodies are whole numbers of these. */
typedef struct __attribute__((aligned(16), may_alias)) {
    int64_t words[2];
} TreeChunk;

FORMULA void tree_copy(void *to, const void *from, int64_t bytes) {
    for (int64_t k = 0; k < bytes / 16; ++k) ((TreeChunk *)to)[k] = ((const TreeChunk *)from)[k];
}

/* The nearest mass that ends in these bits. In f32 that changes it by up to 5e-7. */
FORMULA void tree_set_mass(const TreeProblem *tree, int64_t place, double mass, int which) {
    char *at = tree_body(tree, place) + 3 * real_bytes(tree->precision);
    uint64_t bits = 0;
    set_real(tree->precision, at, 0, mass);
    if (tree->softening.classes < 2 || !(real_at(tree->precision, at, 0) > 0x1p-120)) return;
    if (tree->precision == F32)
        memcpy(&bits, at, 4);
    else
        memcpy(&bits, at, 8);
    bits = (bits - which + SOFTENING_CLASSES / 2) / SOFTENING_CLASSES * SOFTENING_CLASSES + which;
    if (tree->precision == F32)
        memcpy(at, &bits, 4);
    else
        memcpy(at, &bits, 8);
}
FORMULA int tree_class_of(const void *mass) {
    return *(const unsigned char *)mass % SOFTENING_CLASSES;
}

FORMULA double tree_own_size2(const TreeProblem *tree, int64_t place) {
    return tree->sizes2[tree->softening.classes > 1
                            ? softening_class(&tree->softening, tree->bodies.type, tree->list.order[place])
                            : 0];
}

enum { WHOLE_SHARE = (1 << SHARE_BITS) - 1 };

/* A body of size² s feels a cell of several Plummer lengths with the mean of what its pairs would take. For
 * two classes that is the greatest of s, the cell's own mean, and share × high + (1 − share) × s. The spline
 * takes the greater of the first two. */
FORMULA double tree_mean_size2(const TreeProblem *tree, TreeLink link) {
    double low = tree->sizes2[link.low];
    return low + (int)link.share * (1.0 / WHOLE_SHARE) * (tree->sizes2[link.high] - low);
}

/* Such a cell is opened as if its squared reach were at least this part of the span of its squared sizes. The
 * spline's size is 2.8 lengths. */
FORMULA float tree_mixed_part(bool spline) {
    return spline ? 0.125F : 1;
}
/* It is no less than a walk finds in f32. */
FORMULA double tree_mixed_reach2(const TreeProblem *tree, TreeLink link, bool spline) {
    double span = tree->sizes2[link.high] * (1 + 0x1p-20) - tree->sizes2[link.low];
    return link.low == link.high ? 0 : tree_mixed_part(spline) * span;
}

FORMULA int count_bits(uint32_t word) {
#ifdef __CUDA_ARCH__
    return __popc(word);
#else
    return __builtin_popcount(word);
#endif
}

/* How many bodies a group has, and the place of its k-th. */
FORMULA int tree_group_size(const TreeProblem *tree, int64_t group) {
    int64_t left = tree->bodies.count - group * TREE_GROUP;
    if (tree->active) {
        left = -(group % BLOCK_GROUPS * TREE_GROUP);
        for (int w = 0; w < BLOCK_GROUPS; ++w)
            left += count_bits(tree->active[group / BLOCK_GROUPS * BLOCK_GROUPS + w]);
    }
    return (int)larger(smaller(left, TREE_GROUP), 0);
}

FORMULA int64_t tree_member(const TreeProblem *tree, int64_t group, int k) {
    if (!tree->active) return group * TREE_GROUP + k;
    int64_t word = group / BLOCK_GROUPS * BLOCK_GROUPS;
    int bit = 0;
    for (k += (int)(group - word) * TREE_GROUP; k >= count_bits(tree->active[word]); ++word)
        k -= count_bits(tree->active[word]);
    for (int reach = TREE_GROUP / 2; reach; reach /= 2)
        if (count_bits(tree->active[word] << (TREE_GROUP - bit - reach)) <= k) bit += reach;
    return word * TREE_GROUP + bit;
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

/* A group in a box walks the tree once for each image of the box that is within its reach. */
enum { BOX_IMAGES = 27, OWN_IMAGE = 13 };

FORMULA int image_shift(int image, int axis) {
    return image / (axis == 0 ? 1 : axis == 1 ? 3 : 9) % 3 - 1;
}

/* A bit for each, of those that are in reach along one axis of a group from `low` to `high`. */
FORMULA uint32_t images_in_reach(const TreeProblem *tree, int axis, double low, double high) {
    const uint32_t middle = axis == 0   ? 0x2492492
                            : axis == 1 ? 0xe07038
                                        : 0x3fe00,
                   apart = axis == 0   ? 1
                           : axis == 1 ? 3
                                       : 9;
    return middle | (low < 1 + BOX_SLACK ? middle >> apart : 0) |
           (high > tree->period - (1 + BOX_SLACK) ? middle << apart : 0);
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
    double *a = tree->bodies.acceleration + 3 * i,
           scale = tree->period > 0 ? tree->period / tree->frame.box : 1;
    for (int c = 0; c < 3; ++c)
        force_add(&a[c], ldexp(tree->G * sums[c] * scale * scale, 2 * shift - tree->mass_shift), tree->adds);
    /* Farther out, a light body's m / r² would underflow in silence. */
    for (int c = 0; c < 3; ++c)
        if (fabs(tree_coordinate(tree, tree_body(tree, place), c)) >
            (tree->precision == F32 ? 0x1p50 : 0x1p330))
            a[0] = NAN;
    if (tree->with_potential)
        force_add(&tree->bodies.potential[i], 0 - ldexp(tree->G * sums[3] * scale, shift - tree->mass_shift),
                  tree->adds);
    return gravity_fault(a, tree->evaluation, row_number(tree->bodies.rows, i));
}

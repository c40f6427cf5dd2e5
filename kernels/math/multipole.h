/* The formulas of api/multipole.h. */
#pragma once
#include "api/multipole.h"
#include "math/kdtree.h"
#include "math/lanes.h"

/* How many terms have a total degree of up to `order`. */
FORMULA int chebyshev_terms(int dimensions, int order) {
    int count = order + 1;
    if (dimensions > 1) count = count * (order + 2) / 2;
    return dimensions > 2 ? count * (order + 3) / 3 : count;
}

FORMULA int chebyshev_term(int dimensions, int a, int b, int c) {
    return chebyshev_terms(dimensions, a + b + c - 1) +
           (dimensions > 2 ? chebyshev_terms(2, b + c - 1) + c : b);
}

typedef struct {
    double along[3][MULTIPOLE_ORDER_LIMIT + 1];
} ChebyshevValues;

FORMULA void chebyshev_at(const Chebyshev *basis, const Cube *cube, const double *point,
                          ChebyshevValues *values) {
    for (int axis = 0; axis < 3; ++axis) values->along[axis][0] = 1;
    for (int axis = 0; axis < basis->dimensions; ++axis) {
        double x = (point[axis] - cube->middle[axis]) * cube->per_half, before = 1, now = x;
        for (int degree = 1; degree <= basis->order; ++degree) {
            double next = 2 * x * now - before;
            values->along[axis][degree] = before = now;
            now = next;
        }
    }
}

FORMULA double chebyshev_product(const Chebyshev *basis, const ChebyshevValues *values, int64_t term) {
    const uint8_t *degrees = basis->degrees[term];
    return values->along[0][degrees[0]] * values->along[1][degrees[1]] * values->along[2][degrees[2]];
}

/* How much of a child's polynomial of degree `low` is in its parent's of degree `high`, on one axis. */
FORMULA double chebyshev_halved(const Chebyshev *basis, int digit, int axis, int high, int low) {
    double share = basis->halving[high * (basis->order + 1) + low];
    return (high + low) & 1 && !(digit << (axis + 1) >> basis->dimensions & 1) ? -share : share;
}

FORMULA void multipole_keys_one(const MultipoleKeys *work, int64_t k) {
    const CubeFrame *frame = &work->frame;
    int64_t key = 0, cells = (int64_t)1 << frame->levels;
    bool outside = false;
    for (int axis = 0; axis < frame->dimensions; ++axis) {
        double along = (work->points[k * work->width + axis] - frame->corner[axis]) / frame->side;
        outside |= !(along >= 0 && along < 1);
        int64_t cell = outside ? 0 : (int64_t)(along * (double)cells);
        for (int level = 0; level < frame->levels; ++level)
            key |= (cell >> level & 1) << ((level + 1) * frame->dimensions - 1 - axis);
    }
    work->keys[k] = outside ? (int64_t)1 << frame->levels * frame->dimensions : key;
    work->order[k] = (int32_t)k;
}

SHARED_FORMULA void multipole_leaves_one(const MultipoleMoments *work, int64_t k) {
    const SourceLeaf leaf = work->leaves[k];
    const Chebyshev basis = work->basis;
    double *moments = work->moments + marks_slot(work->cell_marks, leaf.cell) * basis.terms;
    int64_t first = marks_slot(work->point_marks, leaf.first);
    FOR_LANES(term, 0, basis.terms) moments[term] = 0;
    for (int64_t slot = first; slot < first + leaf.count; ++slot) {
        ChebyshevValues values;
        double weight = work->weights[slot];
        chebyshev_at(&basis, &leaf.cube, work->points + slot * work->width, &values);
        FOR_LANES(term, 0, basis.terms) moments[term] += weight * chebyshev_product(&basis, &values, term);
    }
}

FORMULA void multipole_parents_one(const MultipoleMoments *work, int64_t k) {
    const Chebyshev *basis = &work->basis;
    const SourceParent *parent = work->parents + k / basis->terms;
    const uint8_t *high = basis->degrees[k % basis->terms];
    double sum = 0;
    for (int digit = 0; digit < 1 << basis->dimensions; ++digit) {
        if (parent->children[digit] < 0) continue;
        const double *moments =
            work->moments + marks_slot(work->cell_marks, parent->children[digit]) * basis->terms;
        for (int c = 0; c <= high[2]; ++c)
            for (int b = 0; b <= high[1]; ++b) {
                double row = 0;
                for (int a = 0; a <= high[0]; ++a)
                    row += chebyshev_halved(basis, digit, 0, high[0], a) *
                           moments[chebyshev_term(basis->dimensions, a, b, c)];
                sum += row * chebyshev_halved(basis, digit, 1, high[1], b) *
                       chebyshev_halved(basis, digit, 2, high[2], c);
            }
    }
    work->moments[marks_slot(work->cell_marks, parent->cell) * basis->terms + k % basis->terms] = sum;
}

/* How many of the far cells from `first` on make a group. */
FORMULA int multipole_group(const FarCell *first, int64_t left) {
    int count = 1;
    while (count < MULTIPOLE_GROUP && count < left && first[count].kind == first->kind) ++count;
    return count;
}

FORMULA const double *multipole_matrix(const Translations *translations, const TargetCell *cell, int kind) {
    return translations->values + cell->table * translations->table_values + translations->starts[kind];
}

FORMULA int multipole_turned(const MultipoleExpansions *work, FarCell far, int term) {
    return work->translations.turned[far.symmetry * work->basis.terms + term];
}

/* A far cell's moment, in the axes of its class; and the way back for what that gives. */
FORMULA double multipole_moment(const MultipoleExpansions *work, FarCell far, int64_t slot, int term) {
    int turned = multipole_turned(work, far, term);
    const double *moments = work->moments + slot * work->basis.terms;
    return turned > 0 ? moments[turned - 1] : -moments[-turned - 1];
}
FORMULA void multipole_receive(const MultipoleExpansions *work, FarCell far, int term, double value,
                               double *expansion) {
    int turned = multipole_turned(work, far, term);
    expansion[(turned > 0 ? turned : -turned) - 1] += turned > 0 ? value : -value;
}

FORMULA void multipole_descend_one(const MultipoleExpansions *work, int64_t k) {
    const Chebyshev *basis = &work->basis;
    int64_t number = work->listed[k / basis->terms];
    const TargetCell *cell = work->cells + number;
    const double *parent = work->expansions + (int64_t)cell->parent * basis->terms;
    const uint8_t *low = basis->degrees[k % basis->terms];
    double sum = 0;
    for (int c = low[2]; c <= (basis->dimensions > 2 ? basis->order - low[0] - low[1] : 0); ++c)
        for (int b = low[1]; b <= (basis->dimensions > 1 ? basis->order - low[0] - c : 0); ++b) {
            double row = 0;
            for (int a = low[0]; a <= basis->order - b - c; ++a)
                row += chebyshev_halved(basis, cell->digit, 0, a, low[0]) *
                       parent[chebyshev_term(basis->dimensions, a, b, c)];
            sum += row * chebyshev_halved(basis, cell->digit, 1, b, low[1]) *
                   chebyshev_halved(basis, cell->digit, 2, c, low[2]);
        }
    work->expansions[number * basis->terms + k % basis->terms] += sum;
}

FORMULA void multipole_far_one(const MultipoleSum *work, int64_t k) {
    const TargetTask task = work->tasks[k / MULTIPOLE_TASK];
    if (k % MULTIPOLE_TASK >= task.count) return;
    const Chebyshev basis = work->basis;
    const double *expansion = work->expansions + (int64_t)task.cell * basis.terms;
    int64_t target = work->order[task.first + k % MULTIPOLE_TASK];
    double sum = 0;
    if (work->cells[task.cell].has_field) {
        ChebyshevValues values;
        chebyshev_at(&basis, &work->cells[task.cell].cube, work->targets + target * work->centres.width,
                     &values);
        for (int term = basis.terms; term--;)
            sum += expansion[term] * chebyshev_product(&basis, &values, term);
    }
    work->out[target * work->out_step] = sum;
}

/* Building the tree of api/tree.h, a body or a cell at a time. Cells are numbered as threads come by, but
 * nothing that is summed depends on their numbers. */
#pragma once
#include "api/tree.h"
#include "math/atomic.h"
#include "math/gravity.h"
#include "math/real.h"

/* Each split makes at least two cells of more than TREE_LEAF bodies, and happens at most TREE_DEPTH times to
 * a body. */
FORMULA int64_t tree_capacity(int64_t count) {
    return count + count / 8 * 3 + 64;
}

FORMULA double sorted_middle(double *values, int count) {
    for (int k = 1; k < count; ++k)
        for (int j = k; j > 0 && values[j] < values[j - 1]; --j) {
            double was = values[j];
            values[j] = values[j - 1];
            values[j - 1] = was;
        }
    return values[count / 2];
}

/* Medians of a sample, so that a far body neither costs the others their digits nor crowds them into one
 * cell. */
FORMULA void tree_choose_frame(const TreeProblem *problem) {
    TreeFrame *frame = problem->frame;
    int size = frame_sample_size(problem->count);
    double values[FRAME_SAMPLE] = {0}, distances[FRAME_SAMPLE] = {0};
    for (int c = 0; c < 3; ++c) {
        double sample[FRAME_SAMPLE];
        for (int k = 0; k < size; ++k)
            sample[k] = values[k] = problem->position[k * problem->count / size * 3 + c];
        double middle = frame->origin[c] = sorted_middle(values, size);
        for (int k = 0; k < size; ++k) distances[k] = fmax(distances[k], fabs(sample[k] - middle));
    }
    double scale = sorted_middle(distances, size);
    if (!(scale > 0))
        scale = distances[size - 1] > 0  ? distances[size - 1]
                : problem->softening > 0 ? problem->softening
                                         : 1;
    frame->shift = -ilogb(fmin(fmax(fmax(scale, problem->softening * 0x1p-20), 0x1p-900), 0x1p900));
    frame->squeeze = 32 * scale * power_of_two(frame->shift);
    for (int level = 0; level < TREE_DEPTH + 2; ++level) frame->level_cells[level] = level == 0;
    TreeLink root = {0, (int32_t)problem->count, 0, 0};
    problem->links[0] = root;
}

FORMULA double tree_coordinate(const TreeProblem *problem, int64_t body, int axis) {
    return (problem->position[3 * body + axis] - problem->frame->origin[axis]) *
           power_of_two(problem->frame->shift);
}

FORMULA double tree_softening2(const TreeProblem *problem) {
    double softening = problem->softening * power_of_two(problem->frame->shift);
    return softening * softening;
}

/* Skilling's method (2004). */
FORMULA int64_t hilbert_key(uint32_t x[3]) {
    for (uint32_t bit = 1U << (TREE_DEPTH - 1); bit > 1; bit >>= 1)
        for (int c = 0; c < 3; ++c) {
            uint32_t set = x[c] & bit ? bit - 1 : 0, swapped = (x[0] ^ x[c]) & (bit - 1) & ~set;
            x[0] ^= set | swapped;
            x[c] ^= swapped;
        }
    int64_t key = 0;
    for (int bit = TREE_DEPTH - 1; bit >= 0; --bit)
        key = key << 3 | (x[0] >> bit & 1) << 2 | (x[1] >> bit & 1) << 1 | (x[2] >> bit & 1);
    for (int reach = 1; reach < 64; reach *= 2) key ^= key >> reach; /* from Gray's code */
    return key;
}

FORMULA void tree_key_one(const TreeProblem *problem, int64_t body) {
    double x[3], far = 0, half = 1 << (TREE_DEPTH - 1);
    for (int c = 0; c < 3; ++c) far = fmax(far, fabs(x[c] = tree_coordinate(problem, body, c)));
    uint32_t cell[3];
    for (int c = 0; c < 3; ++c)
        cell[c] =
            (uint32_t)fmin(fmax(half + half * x[c] / (problem->frame->squeeze + far), 0.0), 2 * half - 1);
    problem->keys[body] = hilbert_key(cell);
    problem->order[body] = (int32_t)body;
}

FORMULA void tree_pack_one(const TreeProblem *problem, int64_t place) {
    int64_t body = problem->order[place];
    problem->places[body] = (int32_t)place;
    for (int c = 0; c < 3; ++c)
        set_real(problem->precision, problem->packed, 4 * place + c, tree_coordinate(problem, body, c));
    set_real(problem->precision, problem->packed, 4 * place + 3,
             problem->mass[body] * power_of_two(problem->mass_shift));
}

FORMULA Slice tree_level(const TreeProblem *problem, int level) {
    Slice cells = {0, problem->frame->level_cells[level]};
    for (int above = 0; above < level; ++above) cells.first += problem->frame->level_cells[above];
    return cells;
}

/* Splits at the first digit in which the cell's keys differ, so that no cell has just one child. */
SHARED_FORMULA void tree_split_one(const TreeProblem *problem, int level, Slice cells, int64_t cell) {
    TreeLink *link = &problem->links[cell];
    const int64_t *keys = problem->keys;
    int32_t end = link->first + link->count, bounds[9] = {link->first}, children = 0;
    int64_t differing = keys[link->first] ^ keys[end - 1];
    if (link->count <= TREE_LEAF || !differing) return;
    int shift = 0;
    while (differing >> shift > 7) shift += 3;
    for (; bounds[children] < end; ++children) {
        int32_t low = bounds[children] + 1, high = end;
        int64_t digits = keys[low - 1] >> shift;
        while (low < high) {
            int32_t middle = low + (high - low) / 2;
            if (keys[middle] >> shift == digits)
                low = middle + 1;
            else
                high = middle;
        }
        bounds[children + 1] = low;
    }
    link->children = children;
    link->child = (int32_t)(cells.first + cells.count) +
                  atomic_add32(&problem->frame->level_cells[level + 1], children);
    for (int k = 0; k < children; ++k) {
        TreeLink child = {bounds[k], bounds[k + 1] - bounds[k], 0, 0};
        problem->links[link->child + k] = child;
    }
}

/* A cell's parts are its children or, in a leaf, its bodies, which are cells with no extent. */
FORMULA void tree_sum_one(const TreeProblem *problem, int64_t cell) {
    Precision precision = problem->precision;
    TreeLink link = problem->links[cell];
    const void *parts = link.children ? problem->cells : problem->packed;
    int64_t width = link.children ? CELL_REALS : 4, first = width * (link.children ? link.child : link.first),
            end = first + width * (link.children ? link.children : link.count);
    double sums[CELL_REALS] = {0};
    for (int64_t part = first; part < end; part += width) {
        double mass = real_at(precision, parts, part + CELL_MASS);
        for (int c = 0; c < 3; ++c) sums[c] += mass * real_at(precision, parts, part + c);
        sums[CELL_MASS] += mass;
    }
    double inverse = sums[CELL_MASS] > 0 ? 1 / sums[CELL_MASS] : 0;
    for (int c = 0; c < 3; ++c) sums[c] *= inverse;
    for (int64_t part = first; part < end; part += width) {
        double share = real_at(precision, parts, part + CELL_MASS) * inverse, d[3];
        if (!(share > 0)) continue;
        for (int c = 0; c < 3; ++c) d[c] = real_at(precision, parts, part + c) - sums[c];
        double products[6] = {d[0] * d[0], d[1] * d[1], d[2] * d[2], d[0] * d[1], d[0] * d[2], d[1] * d[2]};
        for (int k = 0; k < 6; ++k)
            sums[CELL_XX + k] +=
                share *
                (3 * products[k] + (link.children ? real_at(precision, parts, part + CELL_XX + k) : 0));
        sums[CELL_REACH] =
            fmax(sums[CELL_REACH], sqrt(products[0] + products[1] + products[2]) +
                                       (link.children ? real_at(precision, parts, part + CELL_REACH) : 0));
    }
    sums[CELL_TRACE] = (sums[CELL_XX] + sums[CELL_YY] + sums[CELL_ZZ]) / 2;
    /* Rounding must not let a body seem to lie outside its own cell. */
    sums[CELL_REACH] += (precision == F32 ? 0x1p-21 : 0x1p-50) *
                        (sums[CELL_REACH] + fabs(sums[0]) + fabs(sums[1]) + fabs(sums[2]));
    for (int k = 0; k < CELL_REALS; ++k) set_real(precision, problem->cells, cell * CELL_REALS + k, sums[k]);
}

/* A group takes a cell whole if the cell's reach is below theta times its distance from the group's box. That
 * box can be nearly empty, as in a halo round a core. So for a cell this much smaller than the box, the
 * bodies themselves decide. */
enum { SPARSE_RATIO = 8 };
/* So few bodies cost less than their moments. */
enum { FEW_BODIES = 2 };
enum { CELL_COST = 3 }; /* in bodies */

/* Returns the body's fault code. */
FORMULA uint64_t tree_collect_one(const TreeProblem *problem, int64_t i) {
    int64_t place = problem->places[problem->first_row + i];
    int shift = problem->frame->shift;
    double *a = problem->bodies.acceleration + 3 * i;
    for (int c = 0; c < 3; ++c)
        force_add(&a[c],
                  ldexp(problem->G * real_at(problem->precision, problem->forces, 4 * place + c),
                        2 * shift - problem->mass_shift),
                  problem->adds);
    /* Farther out, r⁻³ would underflow in silence. */
    for (int c = 0; c < 3; ++c)
        if (fabs(real_at(problem->precision, problem->packed, 4 * place + c)) >
            (problem->precision == F32 ? 0x1p40 : 0x1p330))
            a[0] = NAN;
    if (problem->with_potential)
        force_add(&problem->bodies.potential[i],
                  0 - ldexp(problem->G * real_at(problem->precision, problem->forces, 4 * place + 3),
                            shift - problem->mass_shift),
                  problem->adds);
    return gravity_fault(a, problem->evaluation, problem->first_row + i);
}

FORMULA void tree_probe_one(const TreeProbe *work, int64_t task) {
    const TreeProblem *problem = &work->problem;
    int64_t body = work->first + task / work->stripes * work->apart;
    double sums[3] = {0, 0, 0}, scale = power_of_two(problem->frame->shift),
           softening2 = tree_softening2(problem);
    for (int64_t j = task % work->stripes; j < problem->count; j += work->stripes) {
        double d[3], r2 = softening2;
        for (int c = 0; c < 3; ++c) {
            d[c] = (problem->position[3 * j + c] - problem->position[3 * body + c]) * scale;
            r2 += d[c] * d[c];
        }
        double strength = r2 > 0 ? problem->mass[j] / (r2 * sqrt(r2)) : 0;
        for (int c = 0; c < 3; ++c) sums[c] += strength * d[c];
    }
    for (int c = 0; c < 3; ++c)
        work->accelerations[3 * task + c] = ldexp(problem->G * sums[c], 2 * problem->frame->shift);
}

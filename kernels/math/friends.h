/* What the kernels of api/friends.h do for one item. Points are joined in a forest without locks, in which a
 * parent always comes before its child (Jaiganesh and Burtscher 2018). */
#pragma once
#include "api/friends.h"
#include "math/box.h"
#include "math/digest.h"
#include "math/law.h"
#include "math/router.h"
#include "math/rows.h"
#include "math/scaled.h"

/* Twice the cell's index, and one more in its upper half. */
FORMULA int half_cell(const FriendGrid *grid, const double *x, int axis) {
    return (int)fmin(fmax(2 * (x[axis] - grid->origin[axis]) * grid->per_length, 0.0), 2.0 * grid->cells - 1);
}

FORMULA int cell_beside(const FriendGrid *grid, int cell, int offset) {
    cell += offset;
    return cell < 0 ? grid->cells - 1 : cell >= grid->cells ? 0 : cell;
}

FORMULA int64_t friend_cell(const FriendGrid *grid, int64_t x, int64_t y, int64_t z) {
    return (x * grid->cells + y) * grid->cells + z;
}

FORMULA Friend friend_of_body(const BodyColumns *bodies, int64_t i) {
    const double *x = bodies->position + 3 * i;
    Friend point = {{x[0], x[1], x[2]}, row_number(bodies->rows, i)};
    return point;
}

SHARED_FORMULA void friends_route_one(const FriendsSearch *work, int64_t i) {
    const FriendGrid *grid = &work->grid;
    Friend point = friend_of_body(&work->bodies, i);
    int ranks[8], count = 0;
    for (int corner = 0; corner < 8; ++corner) {
        uint64_t block = 0;
        for (int c = 0; c < 3; ++c)
            block = block * grid->blocks +
                    (int64_t)cell_beside(grid, half_cell(grid, point.x, c) / 2, -(corner >> c & 1)) *
                        grid->blocks / grid->cells;
        int rank = (int)((digest_word(block, 0) >> 32) * work->router.ranks >> 32), k = 0;
        while (k < count && ranks[k] != rank) ++k;
        if (k == count) ranks[count++] = rank;
    }
    if (count > 1) point.row |= FRIEND_SHARED;
    for (int k = 0; k < count; ++k) {
        Friend *copy = (Friend *)router_take(&work->router, ranks[k], sizeof point);
        if (copy) *copy = point;
    }
}

FORMULA Friend friend_given(const FriendsSearch *work, int64_t i) {
    return work->arrived ? work->arrived[i] : friend_of_body(&work->bodies, i);
}

FORMULA void friends_keys_one(const FriendsSearch *work, int64_t i) {
    Friend point = friend_given(work, i);
    int x = half_cell(&work->grid, point.x, 0), y = half_cell(&work->grid, point.x, 1),
        z = half_cell(&work->grid, point.x, 2);
    work->list.keys[i] =
        friend_cell(&work->grid, x / 2, y / 2, z / 2) << 3 | (x & 1) << 2 | (y & 1) << 1 | (z & 1);
    work->list.order[i] = (int32_t)i;
}

/* Where the keys that equal the k-th end. Most runs are short, so the search starts near. */
FORMULA int64_t run_end(const int64_t *keys, int64_t count, int64_t k) {
    int64_t reach = 1;
    while (k + reach < count && keys[k + reach] == keys[k]) reach *= 2;
    return k + count_below(keys + k, smaller(reach, count - k), keys[k] + 1);
}

FORMULA void friends_arrange_one(const FriendsSearch *work, int64_t k) {
    const int64_t *keys = work->list.keys;
    bool follows = work->grid.cliques && k && keys[k - 1] == keys[k];
    work->sorted[k] = friend_given(work, work->list.order[k]);
    work->parents[k] = (int32_t)(follows ? count_below(keys, k, keys[k]) : k);
    work->octant_ends[k] = (int32_t)(work->grid.cliques ? run_end(keys, work->points, k) : k + 1);
    work->least[k] = work->none;
    work->sizes[k] = 0;
}

FORMULA void friends_index_one(const FriendsSearch *work, int64_t range) {
    work->starts[range] = (int32_t)count_below(work->list.keys, work->points, range << work->shift);
}

FORMULA int32_t first_in_cell(const FriendsSearch *work, int64_t cell) {
    const int32_t *start = work->starts + ((uint64_t)cell << 3 >> work->shift);
    return start[0] + (int32_t)count_below(work->list.keys + start[0], start[1] - start[0], 8 * cell);
}

/* It halves the path on the way. */
SHARED_FORMULA int32_t root_of(int32_t *parents, int32_t k) {
    for (int32_t parent = atomic_read32(parents + k); parent != k;) {
        int32_t above = atomic_read32(parents + parent);
        if (above != parent) atomic_write32(parents + k, above);
        k = parent, parent = above;
    }
    return k;
}

SHARED_FORMULA void join(int32_t *parents, int32_t a, int32_t b) {
    while ((a = root_of(parents, a)) != (b = root_of(parents, b))) {
        int32_t later = a > b ? a : b;
        if (atomic_swap_if(parents + later, later, a > b ? b : a) == later) return;
    }
}

FORMULA bool are_friends(const FriendGrid *grid, const double *x, const double *other) {
    double d[3];
    for (int c = 0; c < 3; ++c) d[c] = box_nearest(other[c] - x[c], grid->box);
    return square_of(d) <= grid->length2;
}

/* With the points from `first` on, up to the end of the cell `last`. One friend in an octant is enough, and
 * none is needed once others have joined the two. */
SHARED_FORMULA void link_with(const FriendsSearch *work, int32_t k, int32_t first, int64_t last) {
    const Friend own = work->sorted[k];
    while (first < work->points && work->list.keys[first] >> 3 <= last) {
        int32_t end = work->octant_ends[first];
        for (int32_t j = first; j < end; ++j) {
            if ((j - first) % 32 == 1 && root_of(work->parents, k) == root_of(work->parents, first)) break;
            if (!are_friends(&work->grid, own.x, work->sorted[j].x)) continue;
            join(work->parents, k, j);
            break;
        }
        first = end;
    }
}

/* Each pair of neighbouring cells is searched from one side. */
SHARED_FORMULA void friends_link_one(const FriendsSearch *work, int64_t item) {
    const FriendGrid *grid = &work->grid;
    int32_t k = (int32_t)item;
    int at[3], last = grid->cells - 1;
    for (int c = 0; c < 3; ++c) at[c] = half_cell(grid, work->sorted[k].x, c) / 2;
    for (int column = 4; column < 9; ++column) {
        int64_t line = friend_cell(grid, cell_beside(grid, at[0], column / 3 - 1),
                                   cell_beside(grid, at[1], column % 3 - 1), 0);
        link_with(work, k,
                  column == 4 ? work->octant_ends[k] : first_in_cell(work, line + larger(at[2] - 1, 0)),
                  line + smaller(at[2] + 1, last));
        if (at[2] == last) link_with(work, k, first_in_cell(work, line), line);
        if (at[2] == 0 && column > 4) link_with(work, k, first_in_cell(work, line + last), line + last);
    }
}

/* A group that goes on to another rank counts as large enough. The octants' ends give way to the roots. */
SHARED_FORMULA void friends_gather_one(const FriendsSearch *work, int64_t k) {
    int64_t root = work->octant_ends[k] = root_of(work->parents, (int32_t)k), row = work->sorted[k].row;
    lower_to(work->least + root, row & ~FRIEND_SHARED);
    if (atomic_read(work->sizes + root) < work->fewest)
        atomic_add(work->sizes + root, row & FRIEND_SHARED ? work->fewest : 1);
}

FORMULA void friends_label_one(const FriendsSearch *work, int64_t k) {
    int32_t root = work->octant_ends[k];
    work->labels[work->list.order[k]] = work->sizes[root] < work->fewest ? work->none : work->least[root];
}

SHARED_FORMULA void friends_relabel_one(const FriendsSearch *work, int64_t k) {
    lower_to(work->least + work->octant_ends[k], work->labels[work->list.order[k]]);
}

SHARED_FORMULA void friends_agree_one(const FriendsAgreement *work, int64_t k) {
    int64_t *label = work->labels + ((work->sent[k].row & ~FRIEND_SHARED) - work->first_row);
    if (!work->spreads) {
        lower_to(label, work->copies[k]);
    } else if (work->copies[k] != *label) {
        work->copies[k] = *label;
        atomic_write32(work->changed, 1);
    }
}

SHARED_FORMULA void friends_list_one(const FriendsCatalogue *work, int64_t k) {
    const int64_t *keys = work->list.keys;
    if (keys[k] == work->none || (k && keys[k - 1] == keys[k])) return;
    int32_t slot = atomic_add32(work->listed, 1);
    const double *x = work->bodies.position + 3 * (int64_t)work->list.order[k];
    GroupPart part = {keys[k], run_end(keys, work->bodies.count, k) - k, -1, {x[0], x[1], x[2]}, {{0}}};
    if (slot < work->part_count) work->parts[slot] = part;
}

FORMULA GroupPart *part_with(const FriendsCatalogue *work, int64_t label) {
    GroupPart *part = work->parts;
    for (int32_t left = work->part_count; left > 1; left -= left / 2)
        if (part[left / 2].label <= label) part += left / 2;
    return part;
}

SHARED_FORMULA void friends_sum_one(const FriendsCatalogue *work, int64_t item) {
    const int64_t *keys = work->list.keys, end = smaller((item + 1) * MEMBER_RUN, work->bodies.count);
    for (int64_t k = item * MEMBER_RUN; k < end && keys[k] != work->none;) {
        GroupPart *part = part_with(work, keys[k]);
        int64_t sums[GROUP_SUMS][2] = {{0}};
        for (; k < end && keys[k] == part->label; ++k) {
            int64_t i = work->list.order[k];
            double mass = work->bodies.mass[i], terms[GROUP_SUMS] = {mass};
            for (int c = 0; c < 3; ++c) {
                terms[GROUP_OFFSET + c] =
                    mass * box_nearest(work->bodies.position[3 * i + c] - part->origin[c], work->box);
                terms[GROUP_MOMENTUM + c] = mass * work->bodies.velocity[3 * i + c];
            }
            for (int q = 0; q < GROUP_SUMS; ++q) {
                Limbs limbs = limbs_of(terms[q], sum_scale(work->peaks[q], work->none));
                sums[q][0] += limbs.high, sums[q][1] += limbs.low;
            }
        }
        for (int q = 0; q < 2 * GROUP_SUMS; ++q) atomic_add(&part->limbs[q / 2][q % 2], sums[q / 2][q % 2]);
    }
}

FORMULA void friends_number_one(const FriendsCatalogue *work, int64_t i) {
    work->labels[i] = work->labels[i] == work->none ? -1 : part_with(work, work->labels[i])->number;
}

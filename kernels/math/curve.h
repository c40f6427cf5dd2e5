/* What the kernels of api/curve.h do for one item. */
#pragma once
#include "api/curve.h"
#include "math/atomic.h"
#include "math/rows.h"

FORMULA double curve_coordinate(const CurveFrame *frame, const double *position, int axis) {
    return (position[axis] - frame->origin[axis]) * power_of_two(frame->shift);
}

/* Skilling's method (2004). */
FORMULA int64_t hilbert_key(uint32_t x[3]) {
    for (uint32_t bit = 1U << (CURVE_DEPTH - 1); bit > 1; bit >>= 1)
        for (int c = 0; c < 3; ++c) {
            uint32_t set = x[c] & bit ? bit - 1 : 0, swapped = (x[0] ^ x[c]) & (bit - 1) & ~set;
            x[0] ^= set | swapped;
            x[c] ^= swapped;
        }
    int64_t key = 0;
    for (int bit = CURVE_DEPTH - 1; bit >= 0; --bit)
        key = key << 3 | (x[0] >> bit & 1) << 2 | (x[1] >> bit & 1) << 1 | (x[2] >> bit & 1);
    for (int reach = 1; reach < 64; reach *= 2) key ^= key >> reach; /* from Gray's code */
    return key;
}

FORMULA int64_t curve_key(const CurveFrame *frame, const double *position) {
    double x[3], far = 0, half = 1 << (CURVE_DEPTH - 1);
    for (int c = 0; c < 3; ++c) far = fmax(far, fabs(x[c] = curve_coordinate(frame, position, c)));
    uint32_t cell[3];
    for (int c = 0; c < 3; ++c) {
        double along = frame->box > 0 ? 2 * half * (position[c] / frame->box)
                                      : half + half * x[c] / (frame->squeeze + far);
        cell[c] = (uint32_t)fmin(fmax(along, 0.0), 2 * half - 1);
    }
    return hilbert_key(cell);
}

FORMULA void curve_keys_one(const CurveKeys *work, int64_t k) {
    int64_t i = work->first + k;
    if (work->listing) work->listing[i] = row_number(work->rows, i);
    work->list.keys[i] =
        work->position ? curve_key(&work->frame, work->position + 3 * i) : row_number(work->rows, i);
    work->list.order[i] = (int32_t)i;
}

/* Points of one key are compared pair by pair, as the tree must do with them anyway. */
FORMULA void curve_merge_one(const CurveMerge *work, int64_t k) {
    const int64_t *keys = work->from.keys, key = keys[k], bounds[3] = {0, work->split, work->count};
    int32_t index = work->from.order[k];
    int64_t place = 0;
    for (int run = 0; run < 2; ++run) {
        int64_t first = bounds[run], end = bounds[run + 1];
        bool leads = k >= first && k < end && (k == first || keys[k - 1] < key);
        int64_t at = leads ? k : first + count_below(keys + first, end - first, key);
        for (place += at - first; at < end && keys[at] == key; ++at)
            place += at != k && work->rows[work->from.order[at]] < work->rows[index];
    }
    work->to.keys[place] = key;
    work->to.order[place] = index;
}

FORMULA void curve_count_one(const CurveCount *work, int64_t k) {
    CurvePoint probe = work->probes[k];
    int64_t low = 0, high = work->entries;
    while (low < high) {
        int64_t middle = low + (high - low) / 2, key = work->list.keys[middle];
        if (key == probe.key ? work->rows[work->list.order[middle]] < probe.row : key < probe.key)
            low = middle + 1;
        else
            high = middle;
    }
    work->before[k] = low;
}

SHARED_FORMULA void curve_compact_one(const CurveCompact *work, int64_t k) {
    Slice staying = work->staying;
    if (!work->fills) {
        int32_t index = work->from.order[k < staying.first ? k : k + staying.count];
        if (index < staying.count) work->holes[atomic_add32(work->tallies, 1)] = index;
        return;
    }
    int32_t index = work->from.order[staying.first + k];
    if (index >= staying.count) {
        int32_t slot = atomic_add32(work->tallies + 1, 1);
        work->movers[slot] = index;
        index = work->holes[slot];
    }
    work->to.keys[k] = work->from.keys[staying.first + k];
    work->to.order[k] = index;
}

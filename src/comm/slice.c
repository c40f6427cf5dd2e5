#include "comm/slice.h"

Slice slice_even(int64_t total, int ranks, int rank) {
    int64_t each = total / ranks, extra = total % ranks;
    return (Slice){rank * each + smaller(rank, extra), each + (rank < extra)};
}

static int64_t boundary(int64_t total, double fraction) {
    return fraction < 1 ? smaller(llround((double)total * fraction), total) : total;
}

Slice slice_by_share(int64_t total, const double *shares, int ranks, int rank) {
    double before = 0, all = 0;
    bool equal = true;
    for (int r = 0; r < ranks; ++r) {
        if (r == rank) before = all;
        all += shares[r];
        equal &= shares[r] == shares[0];
    }
    if (equal) return slice_even(total, ranks, rank);
    int64_t first = boundary(total, before / all);
    return (Slice){first, boundary(total, (before + shares[rank]) / all) - first};
}

Slice slice_piece(Slice slice, int64_t done, int64_t limit) {
    done = smaller(done, slice.count);
    return (Slice){slice.first + done, smaller(slice.count - done, limit)};
}

/* Finding the samples that are at one place. Each goes to the rank that its place's checksum names. */
#include "math/digest.h"
#include "workloads/rbf/samples.h"

/* A record is its row, its smoothing, its point and its values. */
enum { ROW, SMOOTHING, POINT };
typedef struct {
    double *numbers;
    int64_t count, length;
    int width;
    const char *origin;
} Records;

static double *record_at(const Records *records, int64_t k) {
    return records->numbers + k * records->length;
}

static uint64_t checksum_of(const double *point, int width) {
    uint64_t sum = 0;
    for (int axis = 0; axis < width; ++axis) sum += digest_word(bits_of(point[axis] + 0.0), axis);
    return sum;
}

/* Repeats are one measurement: their mean, weighted by 1 / smoothing, with a smoothing of 1 / Σ weights. That
 * leaves the surface as it is, and the matrix well conditioned. Unsmoothed ones outweigh all others. */
static Status merge(const Records *records, double *const *repeats, int64_t count) {
    const double *best = repeats[0];
    double weights = 0;
    for (int64_t k = 1; k < count; ++k) best = repeats[k][SMOOTHING] < best[SMOOTHING] ? repeats[k] : best;
    for (int64_t k = 0; k < count; ++k)
        weights += best[SMOOTHING] > 0 ? best[SMOOTHING] / repeats[k][SMOOTHING] : 0;
    for (int64_t value = POINT + records->width; value < records->length; ++value) {
        double shift = 0;
        for (int64_t k = 0; k < count; ++k) {
            double apart = repeats[k][value] - best[value];
            if (repeats[k][SMOOTHING] == 0 && apart != 0)
                return FAIL(BAD_INPUT,
                            "%s has the same point in rows %.0f and %.0f (counted from 0), with different "
                            "values; remove one, or set smoothing above 0",
                            records->origin, best[ROW], repeats[k][ROW]);
            if (weights > 0) shift += best[SMOOTHING] / repeats[k][SMOOTHING] * apart / weights;
        }
        repeats[0][value] = best[value] + shift;
    }
    repeats[0][SMOOTHING] = weights > 0 ? best[SMOOTHING] / weights : 0;
    for (int64_t k = 1; k < count; ++k) repeats[k][SMOOTHING] = NAN;
    return OK;
}

static bool is_same_place(const Records *records, int64_t a, int64_t b) {
    for (int axis = POINT; axis < POINT + records->width; ++axis)
        if (record_at(records, a)[axis] != record_at(records, b)[axis]) return false;
    return true;
}

/* A table holds the first record of each place, and each has the next there; both plus one. */
static Status merge_all(const Records *records, bool keeps_smoothed) {
    SCOPED_POOL pool = {0};
    int64_t slots = records->count + records->count / 2 + 1;
    int32_t *table = NULL, *next = NULL;
    double **repeats = NULL;
    TRY(POOL_ALLOCATE(&pool, table, slots));
    TRY(POOL_ALLOCATE(&pool, next, records->count));
    if (!(repeats = (double **)pool_allocate(&pool, records->count, sizeof(double *)))) return FAILED;
    for (int64_t k = records->count - 1; k >= 0; --k) {
        int64_t slot = (int64_t)((checksum_of(record_at(records, k) + POINT, records->width) & UINT32_MAX) *
                                     (uint64_t)slots >>
                                 32);
        while (table[slot] && !is_same_place(records, k, table[slot] - 1)) slot = (slot + 1) % slots;
        next[k] = table[slot];
        table[slot] = (int32_t)k + 1;
    }
    for (int64_t first = 0; first < records->count; ++first) {
        int64_t count = 0;
        bool kept_apart = keeps_smoothed;
        for (int64_t k = first + 1, later = 0; k; k = later) {
            kept_apart &= (repeats[count++] = record_at(records, k - 1))[SMOOTHING] > 0;
            if ((later = next[k - 1])) next[k - 1] = 0;
        }
        if (count > 1 && !kept_apart) TRY(merge(records, repeats, count));
    }
    return OK;
}

static int rank_of(const Samples *samples, int64_t row, int ranks) {
    return ranks == 1
               ? 0
               : (int)((checksum_of(samples_point(samples, row), samples->width) >> 32) % (uint64_t)ranks);
}

Status samples_merge(Samples *samples, Comm *comm, bool keeps_smoothed, const char *origin) {
    SCOPED_POOL pool = {0};
    Records own = {
        .length = POINT + samples->width + samples->columns, .width = samples->width, .origin = origin};
    int64_t *counts = NULL, values = POINT + samples->width;
    Slice *to = NULL, *from = NULL;
    TRY(POOL_ALLOCATE(&pool, counts, comm->size));
    TRY(POOL_ALLOCATE(&pool, to, comm->size));
    TRY(POOL_ALLOCATE(&pool, from, comm->size));
    for (int64_t row = 0; row < samples->count; ++row)
        counts[rank_of(samples, row, comm->size)] += !isnan(samples->smoothing[row]);
    TRY(comm_plan_trade(comm, counts, to, from));
    TRY(POOL_ALLOCATE(&pool, own.numbers, (own.count = slices_end(to, comm->size)) * own.length));
    for (int r = 0; r < comm->size; ++r) counts[r] = to[r].first;
    for (int64_t row = 0; row < samples->count; ++row) {
        if (isnan(samples->smoothing[row])) continue;
        double *record = record_at(&own, counts[rank_of(samples, row, comm->size)]++);
        record[ROW] = (double)(samples->first + row);
        record[SMOOTHING] = samples->smoothing[row];
        memcpy(record + POINT, samples_point(samples, row), samples->width * sizeof *record);
        for (int c = 0; c < samples->columns; ++c)
            record[values + c] = samples->values[c * samples->count + row];
    }
    Records met = own;
    if (comm->size > 1) {
        TRY(POOL_ALLOCATE(&pool, met.numbers, (met.count = slices_end(from, comm->size)) * met.length));
        TRY(comm_trade(comm, own.numbers, to, met.numbers, from, own.length * sizeof(double)));
    }
    TRY(merge_all(&met, keeps_smoothed));
    if (comm->size > 1)
        TRY(comm_trade(comm, met.numbers, from, own.numbers, to, own.length * sizeof(double)));
    for (const double *record = own.numbers; record < record_at(&own, own.count); record += own.length) {
        int64_t row = (int64_t)record[ROW] - samples->first;
        samples->smoothing[row] = record[SMOOTHING];
        for (int c = 0; c < samples->columns; ++c)
            samples->values[c * samples->count + row] = record[values + c];
    }
    return OK;
}

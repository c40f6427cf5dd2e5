#include "workloads/paths/curve.h"
#include <inttypes.h>
#include <math.h>

static const Field values_spec = {FIELD("xi", 1), .range = "[0, inf)"},
                   table_spec = {FIELD("xi", 2), .range = "[0, inf)"};

static bool is_table(const PathsConfig *config, const Array *xi) {
    if (xi->rank != 2 || xi->shape[1] == 1) return false;
    return xi->shape[0] > 1 || (xi->shape[1] == 2 && config->steps != 2);
}

typedef struct {
    const Array *xi;
    double time;
} Clock;

static Status check_times(void *context, Slice rows, const void *values) {
    Clock *clock = context;
    for (int64_t i = 0; i < rows.count; ++i) {
        double time = ((const double *)values)[2 * i];
        if (time < clock->time)
            return FAIL(BAD_INPUT,
                        "%s has the time %g in row %" PRId64
                        " (counted from 0), after %g; its rows are a time and a variance, in order of time",
                        clock->xi->origin, time, rows.first + i, clock->time);
        clock->time = time;
    }
    return OK;
}

Status curve_settle(const PathsConfig *config, Array *xi) {
    if (!array_given(xi))
        return FAIL(BAD_INPUT, "process=rbergomi needs xi, the forward variance, as in xi=0.04");
    bool table = is_table(config, xi);
    TRY(array_conform(xi, table ? &table_spec : &values_spec));
    if (!xi->rows || (!table && xi->rows != 1 && xi->rows != config->steps))
        return FAIL(BAD_INPUT,
                    "%s has %" PRId64 " values; it must have one, one for each of the %" PRId64
                    " steps, or two columns of times and variances",
                    xi->origin, xi->rows, config->steps);
    /* The tolerance lets a time through that was stored in f32. */
    for (int k = 0; !table && xi->rows > 1 && k < config->maturity.count; ++k)
        if (config->maturity.values[k] > config->t_end * (1 + 1e-6))
            return FAIL(BAD_INPUT,
                        "maturity %s is after t_end=%s, where the steps of xi end; give xi as a table of "
                        "times and variances",
                        label_number(config->maturity.values[k]).text, label_number(config->t_end).text);
    return array_scan(xi, (Slice){0, xi->rows}, table ? check_times : NULL, &(Clock){xi});
}

/* A stretch over which the curve is straight. */
typedef struct {
    double start, end, first, last;
} Piece;

/* The pieces follow each other from time 0 on, and the last has no end. */
static Piece piece_at(const PathsConfig *config, const Array *xi, const double *values, int64_t k) {
    if (xi->columns == 1)
        return (Piece){.start = paths_time(config, k),
                       .end = k + 1 < xi->rows ? paths_time(config, k + 1) : INFINITY,
                       .first = values[k],
                       .last = values[k]};
    const double *before = values + 2 * (k ? k - 1 : 0), *after = values + 2 * (k < xi->rows ? k : k - 1);
    return (Piece){.start = k ? before[0] : 0,
                   .end = k < xi->rows ? after[0] : INFINITY,
                   .first = before[1],
                   .last = after[1]};
}

Status curve_means(const PathsConfig *config, const Array *xi, double end, int64_t steps, double *means) {
    Pool pool = {0};
    double *values = NULL;
    TRY(POOL_ALLOCATE(&pool, values, xi->rows * xi->columns));
    Status status = array_read(xi, (Slice){0, xi->rows}, values);
    for (int64_t step = 0, k = 0; status == OK && step < steps; ++step) {
        double from = end * ((double)step / (double)steps), to = end * ((double)(step + 1) / (double)steps);
        for (means[step] = 0;; ++k) {
            Piece piece = piece_at(config, xi, values, k);
            double low = fmax(from, piece.start), high = fmin(to, piece.end);
            if (high > low)
                means[step] += (high - low) / (to - from) *
                               (piece.first + (piece.last - piece.first) * (((low + high) / 2 - piece.start) /
                                                                            (piece.end - piece.start)));
            if (piece.end >= to) break;
        }
    }
    pool_clear(&pool);
    return status;
}

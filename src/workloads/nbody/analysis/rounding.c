/* Whether f32 keeps enough of the positions. A pair at distance d, a distance R from the frame's origin, has
 * a force error of about 1e-7 R / d. So the bodies most at risk get their forces in f64, from both the true
 * and the rounded positions. */
#include "math/portable.h"
#include "workloads/nbody/analysis/analysis.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const double error_limit = 1e-3;

Status rounding_allocate(Rounding *self, const BodySystem *bodies) {
    TRY(probes_allocate(&self->probes, bodies));
    self->probes.work.origin = bodies->origin;
    self->probes.work.bits = bodies->kept_bits;
    TRY(POOL_ALLOCATE(&bodies->team->pool, self->rows, INT64_C(2) * ROUNDING_BUCKETS));
    return DEVICE_ALLOCATE(bodies->team->device, self->probes.work.bids, INT64_C(2) * ROUNDING_BUCKETS);
}

static int by_row(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static Status find_most_at_risk(Rounding *self, int64_t buckets, int64_t *count) {
    Team *team = self->probes.bodies->team;
    BodiesRounding *work = &self->probes.work;
    int bids = 2 * (int)buckets;
    work->buckets = buckets;
    work->bodies = self->probes.bodies->columns;
    device_fill(team->device, work->bids, 0, bids * sizeof *self->rows);
    LAUNCH(team->device, bodies_most_at_risk, work);
    TRY(team_total(team, self->rows, work->bids, bids, MPI_INT64_T, MPI_MAX));
    for (int k = 0; k < bids; ++k) self->rows[k] &= (INT64_C(1) << ROW_BITS) - 1;
    qsort(self->rows, bids, sizeof *self->rows, by_row);
    *count = 1;
    for (int k = 1; k < bids; ++k)
        if (self->rows[k] != self->rows[*count - 1]) self->rows[(*count)++] = self->rows[k];
    return OK;
}

typedef struct {
    double error;
    int64_t row;
} Worst;

/* A force whose terms nearly cancel has a large relative error in any precision, so a part of their sizes is
 * its floor. */
static Status probe(Rounding *self, const int64_t *rows, int count, Worst *worst) {
    double sums[PICK_LIMIT][PROBE_SUMS];
    TRY(probes_sum(&self->probes, rows, count, sums));
    for (int k = 0; k < count; ++k) {
        double size = fmax(vector_length(sums[k] + PROBE_FORCE), sums[k][PROBE_SIZES] / 64),
               error = size > 0 ? vector_length(sums[k] + PROBE_ERROR) / size : 0;
        if (error > worst->error) *worst = (Worst){error, rows[k]};
    }
    return comm_broadcast(self->probes.bodies->team->comm, worst, sizeof *worst, 0);
}

/* A few bodies settle it, unless they come near the limit. */
Status rounding_check(Rounding *self, char flaw[MESSAGE_LIMIT]) {
    Worst worst = {0};
    if (!self->probes.work.bits) return OK;
    for (int64_t buckets = 16;; buckets = smaller(16 * buckets, ROUNDING_BUCKETS)) {
        int64_t count = 0;
        TRY(find_most_at_risk(self, buckets, &count));
        for (int64_t done = 0; done < count && worst.error <= error_limit; done += PICK_LIMIT)
            TRY(probe(self, self->rows + done, (int)smaller(count - done, PICK_LIMIT), &worst));
        if (worst.error > error_limit) break;
        if (worst.error < error_limit / 20 ||
            buckets >= smaller(self->probes.bodies->set.total, ROUNDING_BUCKETS))
            return OK;
    }
    snprintf(flaw, MESSAGE_LIMIT,
             "in f32 the force on the body in row %" PRId64
             " is %.3g%% wrong, as it is too near its neighbours for its distance from the other bodies",
             worst.row, fmin(100 * worst.error, 100));
    return OK;
}

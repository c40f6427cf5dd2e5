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
    Team *team = bodies->team;
    BodiesRounding work = {.bodies = bodies->columns,
                           .first_row = bodies->set.rows.first,
                           .origin = bodies->origin,
                           .bits = bodies->kept_bits,
                           .softening = bodies->config->softening};
    *self = (Rounding){.team = team, .work = work, .total = bodies->set.total};
    TRY(POOL_ALLOCATE(&team->pool, self->rows, INT64_C(2) * ROUNDING_BUCKETS));
    TRY(DEVICE_ALLOCATE(team->device, self->work.bids, INT64_C(2) * ROUNDING_BUCKETS));
    TRY(DEVICE_ALLOCATE(team->device, self->work.probes, INT64_C(3) * ROUNDING_BATCH));
    return DEVICE_ALLOCATE(team->device, self->work.sums, (int64_t)PROBE_SUMS * ROUNDING_BATCH);
}

static int by_row(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static Status find_most_at_risk(Rounding *self, int64_t *count) {
    int bids = 2 * (int)self->work.buckets;
    device_fill(self->team->device, self->work.bids, 0, bids * sizeof *self->rows);
    LAUNCH(self->team->device, bodies_most_at_risk, &self->work);
    TRY(team_total(self->team, self->rows, self->work.bids, bids, MPI_INT64_T, MPI_MAX));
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
    Team *team = self->team;
    BodiesRounding *work = &self->work;
    double places[ROUNDING_BATCH][3], sums[ROUNDING_BATCH][PROBE_SUMS];
    device_fill(team->device, work->probes, 0, sizeof places);
    device_fill(team->device, work->sums, 0, sizeof sums);
    for (int64_t k = 0; k < count; ++k) {
        int64_t own = rows[k] - work->first_row;
        if (own >= 0 && own < work->bodies.count)
            device_copy(team->device, work->probes + 3 * k, work->bodies.position + 3 * own, sizeof *places);
    }
    TRY(team_total(team, places, work->probes, 3 * count, MPI_DOUBLE, MPI_SUM));
    TRY(team_copy(team, work->probes, places, count * sizeof *places));
    work->count = count;
    LAUNCH(team->device, bodies_probe, work);
    TRY(team_total(team, sums, work->sums, PROBE_SUMS * count, MPI_DOUBLE, MPI_SUM));
    for (int k = 0; k < count; ++k) {
        const double *force = sums[k] + PROBE_FORCE, *miss = sums[k] + PROBE_ERROR;
        double size = fmax(hypot(hypot(force[0], force[1]), force[2]), sums[k][PROBE_SIZES] / 64),
               error = size > 0 ? hypot(hypot(miss[0], miss[1]), miss[2]) / size : 0;
        if (error > worst->error) *worst = (Worst){error, rows[k]};
    }
    return comm_broadcast(team->comm, worst, sizeof *worst, 0);
}

/* A few bodies settle it, unless they come near the limit. */
Status rounding_check(Rounding *self, char flaw[MESSAGE_LIMIT]) {
    Worst worst = {0};
    for (self->work.buckets = 16;; self->work.buckets = smaller(16 * self->work.buckets, ROUNDING_BUCKETS)) {
        int64_t count = 0;
        TRY(find_most_at_risk(self, &count));
        for (int64_t done = 0; done < count && worst.error <= error_limit; done += ROUNDING_BATCH)
            TRY(probe(self, self->rows + done, (int)smaller(count - done, ROUNDING_BATCH), &worst));
        if (worst.error > error_limit) break;
        if (worst.error < error_limit / 20 || self->work.buckets >= smaller(self->total, ROUNDING_BUCKETS))
            return OK;
    }
    snprintf(flaw, MESSAGE_LIMIT,
             "in f32 the force on the body in row %" PRId64
             " is %.3g%% wrong, as it is too near its neighbours for its distance from the other bodies",
             worst.row, fmin(100 * worst.error, 100));
    return OK;
}

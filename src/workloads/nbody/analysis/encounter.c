/* Explaining a force that was not finite. */
#include "workloads/nbody/analysis/analysis.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    int64_t row, id; /* row −1: nobody */
    double position[3], mass, distance;
} Body;

/* A rank's slice, on the host. */
typedef struct {
    Slice rows;
    double *position, *mass;
    int64_t *id;
} HostBodies;

static Status download(const BodySystem *bodies, Pool *pool, HostBodies *host) {
    host->rows = bodies->set.rows;
    TRY(fields_download(&bodies->set, POSITION, pool, &host->position));
    TRY(fields_download(&bodies->set, MASS, pool, &host->mass));
    return fields_download(&bodies->set, ID, pool, &host->id);
}

static Body body_at(const HostBodies *host, int64_t i, double distance) {
    Body body = {.row = host->rows.first + i, .id = host->id[i], .mass = host->mass[i], .distance = distance};
    memcpy(body.position, host->position + 3 * i, sizeof body.position);
    return body;
}

/* Replaces each rank's candidate by the nearest of all. */
static Status agree_on_nearest(Team *team, Body *body) {
    Body *all = NULL;
    TRY(POOL_ALLOCATE(&team->pool, all, team->comm->size));
    TRY(comm_gather(team->comm, body, all, sizeof *body));
    *body = all[0];
    for (int r = 1; r < team->comm->size; ++r)
        if (all[r].distance < body->distance) *body = all[r];
    return OK;
}

static Status find_pair(const BodySystem *bodies, int64_t row, Body *body, Body *other) {
    HostBodies host;
    TRY(download(bodies, &bodies->team->pool, &host));
    *body = *other = (Body){.row = -1, .distance = INFINITY};
    int64_t own = row - host.rows.first;
    if (own >= 0 && own < host.rows.count) *body = body_at(&host, own, 0);
    TRY(agree_on_nearest(bodies->team, body));
    for (int64_t i = 0; i < host.rows.count; ++i) {
        const double *a = body->position, *b = host.position + 3 * i;
        double distance = hypot(hypot(b[0] - a[0], b[1] - a[1]), b[2] - a[2]);
        if (i != own && host.mass[i] > 0 && distance < other->distance) *other = body_at(&host, i, distance);
    }
    return agree_on_nearest(bodies->team, other);
}

Status encounter_explain(const BodySystem *bodies, Fault encounter, const char *origin) {
    const NbodyConfig *config = bodies->config;
    Body body, other;
    TRY(find_pair(bodies, encounter.row, &body, &other));
    Status status = origin ? BAD_INPUT : FAILED;
    Label at_step = label_print("at step %" PRId64, config->schedule.step + encounter.steps + 1);
    const char *where = origin ? origin : at_step.text;
    if (bodies->law.external.count && vector_length(body.position) < other.distance)
        return FAIL(status,
                    "%s: body %" PRId64 " (row %" PRId64
                    ") met an external force that is too strong or too sudden, %.3g "
                    "from the origin; give each term's lengths above 0, or use integrator=ias15 for a cusp",
                    where, body.id, body.row, vector_length(body.position));
    if (other.row < 0)
        return FAIL(status,
                    "%s: body %" PRId64 " (row %" PRId64
                    ") is beyond the range of numbers; check the units and dt",
                    where, body.id, body.row);
    const char *remedy = bodies->law.softening.lengths[0] > 0 ? "raise softening" : "set softening above 0";
    if (encounter.stale && body.mass == 0)
        return FAIL(status, "%s: the tracer %" PRId64 " (row %" PRId64 ") hit a body; %s", where, body.id,
                    body.row, remedy);
    const Body *first = body.row < other.row ? &body : &other,
               *second = body.row < other.row ? &other : &body;
    Label pair = label_print("bodies %" PRId64 " and %" PRId64, first->id, second->id);
    if (first->id != first->row || second->id != second->row)
        text_append(pair.text, sizeof pair.text, " (rows %" PRId64 " and %" PRId64 ")", first->row,
                    second->row);

    if (encounter.stalled && other.distance > 0)
        return FAIL(status,
                    "%s: %s are so close, %.3g apart, that their steps fell below dt / 2^%d; %s, or lower dt",
                    where, pair.text, other.distance, encounter.stalled, remedy);
    if (other.distance == 0)
        return FAIL(status, "%s: %s are at the same place; %s", where, pair.text, remedy);
    return FAIL(status,
                "%s: the force between %s, %.3g apart, is out of range for the size of the system; %s%s",
                where, pair.text, other.distance,
                config->precision == F32 ? "use precision=f64, or " : "remove far bodies, or ", remedy);
}

#include "workloads/nbody/encounter.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    int64_t row, id; /* row −1: nobody */
    double position[3], mass, distance;
} Suspect;

/* A rank's slice, on the host. */
typedef struct {
    Slice rows;
    double *position, *mass;
    int64_t *id;
} Lineup;

static Status download(const Bodies *bodies, Pool *pool, Lineup *lineup) {
    int64_t count = bodies->rows.count;
    lineup->rows = bodies->rows;
    TRY(POOL_ALLOCATE(pool, lineup->position, 3 * count));
    TRY(POOL_ALLOCATE(pool, lineup->mass, count));
    TRY(POOL_ALLOCATE(pool, lineup->id, count));
    TRY(team_copy(bodies->team, lineup->position, bodies->column[POSITION], 3 * count * sizeof(double)));
    TRY(team_copy(bodies->team, lineup->mass, bodies->column[MASS], count * sizeof(double)));
    return team_copy(bodies->team, lineup->id, bodies->column[ID], count * sizeof(int64_t));
}

static Suspect suspect_at(const Lineup *lineup, int64_t i, double distance) {
    Suspect suspect = {
        .row = lineup->rows.first + i, .id = lineup->id[i], .mass = lineup->mass[i], .distance = distance};
    memcpy(suspect.position, lineup->position + 3 * i, sizeof suspect.position);
    return suspect;
}

/* Replaces each rank's candidate by the nearest of all. */
static Status agree_on_nearest(Team *team, Suspect *suspect) {
    Suspect *all = NULL;
    TRY(POOL_ALLOCATE(&team->pool, all, team->comm->size));
    TRY(comm_gather(team->comm, suspect, all, sizeof *suspect));
    *suspect = all[0];
    for (int r = 1; r < team->comm->size; ++r)
        if (all[r].distance < suspect->distance) *suspect = all[r];
    return OK;
}

static Status find_pair(const Bodies *bodies, int64_t row, Suspect *body, Suspect *other) {
    Lineup lineup;
    TRY(download(bodies, &bodies->team->pool, &lineup));
    *body = *other = (Suspect){.row = -1, .distance = INFINITY};
    int64_t own = row - lineup.rows.first;
    if (own >= 0 && own < lineup.rows.count) *body = suspect_at(&lineup, own, 0);
    TRY(agree_on_nearest(bodies->team, body));
    for (int64_t i = 0; i < lineup.rows.count; ++i) {
        const double *a = body->position, *b = lineup.position + 3 * i;
        double distance = hypot(hypot(b[0] - a[0], b[1] - a[1]), b[2] - a[2]);
        if (i != own && lineup.mass[i] > 0 && distance < other->distance)
            *other = suspect_at(&lineup, i, distance);
    }
    return agree_on_nearest(bodies->team, other);
}

Status encounter_explain(const Bodies *bodies, const NbodyConfig *config, const Array *position,
                         Encounter encounter) {
    Suspect body, other;
    TRY(find_pair(bodies, encounter.row, &body, &other));
    Status status = encounter.in_input ? BAD_INPUT : FAILED;
    Label at_step = label_print("at step %" PRId64, encounter.step);
    const char *where = encounter.in_input ? position->origin : at_step.text;
    if (other.row < 0)
        return FAIL(status,
                    "%s: body %" PRId64 " (row %" PRId64
                    ") is beyond the range of numbers; check the units and dt",
                    where, body.id, body.row);
    const char *remedy = config->softening > 0 ? "raise softening" : "set softening above 0";
    if (encounter.stale && body.mass == 0)
        return FAIL(status, "%s: the tracer %" PRId64 " (row %" PRId64 ") hit a body; %s", where, body.id,
                    body.row, remedy);
    const Suspect *first = body.row < other.row ? &body : &other,
                  *second = body.row < other.row ? &other : &body;
    Label pair = label_print("bodies %" PRId64 " and %" PRId64, first->id, second->id);
    if (first->id != first->row || second->id != second->row)
        text_append(pair.text, sizeof pair.text, " (rows %" PRId64 " and %" PRId64 ")", first->row,
                    second->row);

    if (encounter.stalled && other.distance > 0)
        return FAIL(status,
                    "%s: %s are so close, %.3g apart, that their steps fell below dt / 2^%d; %s, or lower dt",
                    where, pair.text, other.distance, HERMITE_FLOOR, remedy);
    if (other.distance == 0)
        return FAIL(status, "%s: %s are at the same place; %s", where, pair.text, remedy);
    return FAIL(status,
                "%s: the force between %s, %.3g apart, is out of range for the size of the system; %s%s",
                where, pair.text, other.distance,
                config->precision == F32 ? "use precision=f64, or " : "remove far bodies, or ", remedy);
}

/* Algorithmic regularisation: leapfrog in the logarithmic Hamiltonian (Mikkola and Tanikawa 1999; Preto and
 * Tremaine 1999), which follows an orbit through a collision, with Bulirsch and Stoer's extrapolation. A
 * weakly perturbed pair is slowed down (Mikkola and Aarseth 1996), as in PeTar (Wang et al. 2020): in its own
 * time, that is the same orbit under stronger tides. */
#include "workloads/nbody/integrators/hermite/regularised.h"

enum { ORDERS = 8, HALVING_LIMIT = 200 };
static const double tolerance = 2e-13;

/* All of it is extrapolated. Time is the group's own, and counts from the start of the step. */
typedef struct {
    double time, binding;
    double x[GROUP_LIMIT][3], v[GROUP_LIMIT][3];
    Nudge nudges[NEIGHBOUR_LIMIT + 1];
} State;

typedef struct {
    const Group *group;
    const Tides *tides;
    double left;  /* of the group's own time, at the start of the step */
    size_t bytes; /* of a State that are used */
} Motion;

static void place_at(const Neighbour *body, double time, double x[3]) {
    for (int c = 0; c < 3; ++c)
        x[c] = body->x[c] + time * (body->v[c] + time / 2 * (body->a[c] + time / 3 * body->j[c]));
}

/* Gives 1 / r. */
static double inverse_square(const double d[3], double pull[3]) {
    double y = 1 / norm_of(d);
    for (int c = 0; c < 3; ++c) pull[c] = y * y * y * d[c];
    return y;
}

/* The external force is all but linear across a group, and its tide is the jerk of one that moves by the
 * offset. */
static void find_tides(const Motion *self, const State *state, double ago, double tide[][3],
                       double reactions[][3]) {
    const Tides *tides = self->tides;
    const Group *group = self->group;
    double centre[3], mean[3] = {0};
    place_at(tides->centre, -ago, centre);
    for (int k = 0; k < group->count; ++k)
        memcpy(tide[k], external_at(&tides->law->external, centre, state->x[k], WITH_JERK).jerk,
               sizeof *tide);
    for (int p = 0; p < tides->count; ++p) {
        double d[3], on_centre[3], pull[3];
        place_at(&tides->perturbers[p], -ago, d);
        inverse_square(d, on_centre);
        memset(reactions[p], 0, sizeof *reactions);
        for (int k = 0; k < group->count; ++k) {
            inverse_square((double[]){d[0] - state->x[k][0], d[1] - state->x[k][1], d[2] - state->x[k][2]},
                           pull);
            for (int c = 0; c < 3; ++c) {
                double difference = tides->law->G * (pull[c] - on_centre[c]);
                tide[k][c] += tides->perturbers[p].mass * difference;
                reactions[p][c] -= group->members[k].mass * difference;
            }
        }
    }
    for (int c = 0; c < 3; ++c) {
        for (int k = 0; k < group->count; ++k) mean[c] += group->members[k].mass * tide[k][c];
        reactions[tides->count][c] = mean[c] /= group->centre.mass;
        for (int k = 0; k < group->count; ++k) tide[k][c] = self->tides->slow_down * (tide[k][c] - mean[c]);
    }
}

static void kick(const Motion *self, State *state, double stride) {
    const Member *members = self->group->members;
    int count = self->group->count;
    double depth = 0, a[GROUP_LIMIT][3] = {0}, tide[GROUP_LIMIT][3], reactions[NEIGHBOUR_LIMIT + 1][3],
           pull[3], G = self->tides->law->G, ago = (self->left - state->time) * self->tides->slow_down;
    for (int j = 1; j < count; ++j)
        for (int i = 0; i < j; ++i) {
            const double *from = state->x[i], *to = state->x[j];
            depth += G * members[i].mass *
                     inverse_square((double[]){to[0] - from[0], to[1] - from[1], to[2] - from[2]}, pull) *
                     members[j].mass;
            for (int c = 0; c < 3; ++c)
                a[i][c] += G * members[j].mass * pull[c], a[j][c] -= G * members[i].mass * pull[c];
        }
    find_tides(self, state, ago, tide, reactions);
    double dt = stride / depth, power = 0;
    for (int k = 0; k < count; ++k)
        for (int c = 0; c < 3; ++c) {
            double gain = dt * (a[k][c] + tide[k][c]);
            power += members[k].mass * tide[k][c] * (state->v[k][c] + gain / 2);
            state->v[k][c] += gain;
        }
    state->binding -= dt * power;
    for (int p = 0; p <= self->tides->count; ++p)
        for (int c = 0; c < 3; ++c) {
            double gain = dt * self->tides->slow_down * reactions[p][c];
            state->nudges[p].v[c] += gain;
            state->nudges[p].x[c] += gain * ago;
        }
}

static void drift(const Motion *self, State *state, double stride) {
    double depth = state->binding;
    for (int k = 0; k < self->group->count; ++k)
        depth += self->group->members[k].mass / 2 * square_of(state->v[k]);
    double dt = stride / depth;
    state->time += dt;
    for (int k = 0; k < self->group->count; ++k)
        for (int c = 0; c < 3; ++c) state->x[k][c] += dt * state->v[k][c];
}

static double nearest_pair(const Motion *self, const State *state) {
    double least = INFINITY;
    for (int j = 1; j < self->group->count; ++j)
        for (int i = 0; i < j; ++i) least = fmin(least, distance_between(state->x[i], state->x[j]));
    return least;
}

/* Rounding leaves a close pair in a wide group no better than this. */
static bool agree(const Motion *self, const State *one, const State *other) {
    double extent = 0, speed = 0, moved = 0, sped = 0, nearest = nearest_pair(self, one);
    for (int k = 0; k < self->group->count; ++k) {
        extent += norm_of(one->x[k]);
        speed += norm_of(one->v[k]);
        moved += distance_between(one->x[k], other->x[k]);
        sped += distance_between(one->v[k], other->v[k]);
    }
    double allowed = fmax(tolerance, 0x1p-46 * extent / nearest);
    speed += sqrt(self->tides->law->G * self->group->centre.mass / extent);
    return moved <= allowed * nearest && sped <= allowed * speed &&
           fabs(one->time - other->time) <= 16 * allowed * fabs(one->time);
}

/* Returns how many leapfrog steps the last try had, or 0 if they do not agree. */
static int extrapolate(const Motion *self, const State *start, double stride, State *end) {
    State table[ORDERS];
    for (int n = 1; n <= ORDERS; ++n) {
        State *newest = memcpy(&table[n - 1], start, self->bytes);
        for (int k = 0; k < n; ++k) {
            drift(self, newest, stride / n / (k ? 1 : 2));
            kick(self, newest, stride / n);
        }
        drift(self, newest, stride / n / 2);
        for (int k = n - 1; k > 0; --k) {
            double *coarse = (double *)&table[k - 1], *fine = (double *)&table[k],
                   weight = (double)(k * k) / (n * n - k * k);
            for (size_t i = 0; i < self->bytes / sizeof(double); ++i)
                coarse[i] = fine[i] + weight * (fine[i] - coarse[i]);
        }
        if (n == 1 || !agree(self, &table[0], &table[1])) continue;
        memcpy(end, table, self->bytes);
        return n;
    }
    return 0;
}

/* The end is found by Newton's method, since time runs at 1 / depth for each unit of stride. */
static bool integrate(Motion *self, Group *group, State *state) {
    double whole = self->left;
    for (int halvings = 0; fabs(self->left) > 0x1p-46 * whole;) {
        State next;
        double depth = group_depth(group->members, group->count, self->tides->law->G),
               stride = copysign(fmin(fabs(self->left) * depth, group->stride), self->left);
        int order = extrapolate(self, state, stride, &next);
        while (order && next.time / self->left > 1.01 && ++halvings < HALVING_LIMIT)
            order = extrapolate(self, state, stride *= fmax(self->left / next.time, 0.1), &next);
        if (!order) group->stride = fabs(stride) / 2;
        if (halvings + !order >= HALVING_LIMIT) return false;
        halvings = order ? 0 : halvings + 1;
        if (!order) continue;
        if (stride == group->stride)
            group->stride *= order < 6 ? 1.6 : order < 7 ? 1.15 : order < 8 ? 1 : 0.8;
        memcpy(state, &next, self->bytes);
        self->left -= state->time;
        state->time = 0;
        for (int k = 0; k < group->count; ++k) {
            memcpy(group->members[k].x, state->x[k], sizeof *state->x);
            memcpy(group->members[k].v, state->v[k], sizeof *state->v);
        }
    }
    return true;
}

bool regularised_advance(Group *group, Tides *tides) {
    for (Neighbour *other = tides->perturbers; other < tides->perturbers + tides->count; ++other)
        for (int c = 0; c < 3; ++c) {
            other->x[c] -= tides->centre->x[c], other->v[c] -= tides->centre->v[c];
            other->a[c] -= tides->centre->a[c], other->j[c] -= tides->centre->j[c];
        }
    Motion motion = {.group = group,
                     .tides = tides,
                     .left = tides->time / tides->slow_down,
                     .bytes = offsetof(State, nudges) + (tides->count + 1) * sizeof(Nudge)};
    double depth = group_depth(group->members, group->count, tides->law->G);
    State state = {.binding = depth - group_kinetic(group->members, group->count)};
    for (int k = 0; k < group->count; ++k) {
        memcpy(state.x[k], group->members[k].x, sizeof *state.x);
        memcpy(state.v[k], group->members[k].v, sizeof *state.v);
    }
    if (group->stride == 0)
        group->stride =
            depth / 4 * sqrt(cube(nearest_pair(&motion, &state)) / (tides->law->G * group->centre.mass));
    bool converged = integrate(&motion, group, &state);
    memcpy(tides->nudges, state.nudges, sizeof tides->nudges);
    return converged;
}

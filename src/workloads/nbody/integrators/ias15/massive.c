#include "workloads/nbody/integrators/ias15/massive.h"
#include "math/binaries.h"
#include "workloads/nbody/analysis/analysis.h"

typedef const Massive RadauForces;
#include "math/radau.h"

RADAU_FORMULA void add_pairs(const Massive *self, RadauBody *bodies, const Softening *softening) {
    for (int i = 1; i < self->count; ++i) {
        RadauSource own = self->sources[i];
        double pull[3] = {0}, forces = 0;
        for (int j = 0; j < i; ++j) {
            RadauSource other = self->sources[j];
            double d[3], strength = 0, size = 0;
            UNROLLED for (int c = 0; c < 3; ++c) d[c] =
                (bodies[j].x[c] - bodies[i].x[c]) + (bodies[j].moved[c] - bodies[i].moved[c]);
            radau_pair(softening,
                       softening->classes > 1 ? (int)larger(own.softening_class, other.softening_class) : 0,
                       d, &strength, &size);
            UNROLLED for (int c = 0; c < 3; ++c) {
                pull[c] += other.mu * strength * d[c];
                bodies[j].pull[c] -= own.mu * strength * d[c];
            }
            forces += other.mu * size;
            bodies[j].forces += own.mu * size;
        }
        UNROLLED for (int c = 0; c < 3; ++c) bodies[i].pull[c] += pull[c];
        bodies[i].forces += forces;
    }
}

/* Point masses get a loop of their own. */
static __attribute__((noinline)) void accelerate(const Massive *self, RadauBody *bodies) {
    const Softening *softening = &self->law->softening;
    for (int i = 0; i < self->count; ++i) radau_feel_external(&self->law->external, &bodies[i]);
    if (softening->lengths[softening->classes - 1] > 0)
        add_pairs(self, bodies, softening);
    else
        add_pairs(self, bodies, &(const Softening){.classes = 1});
}

RADAU_FORMULA void radau_accelerate(RadauForces *forces, RadauBody *bodies, UNUSED double time) {
    accelerate(forces, bodies);
}

Status massive_allocate(Massive *self, BodySystem *system) {
    Pool *pool = &system->team->pool;
    *self = (Massive){.law = &system->law, .count = (int)system->masses.sources};
    ias15_tables(&self->tables);
    TRY(POOL_ALLOCATE(pool, self->rows, self->count));
    TRY(POOL_ALLOCATE(pool, self->sources, self->count));
    TRY(POOL_ALLOCATE(pool, self->bodies, self->count));
    return POOL_ALLOCATE(pool, self->pace, 1);
}

typedef struct {
    MassiveRow *rows;
    int64_t count;
} Found;

static Status note_masses(void *context, Slice rows, const void *values) {
    Found *found = context;
    const double *mass = values;
    for (int64_t k = 0; k < rows.count; ++k)
        if (mass[k] > 0) found->rows[found->count++] = (MassiveRow){.row = rows.first + k, .mass = mass[k]};
    return OK;
}

static Status fetch_row(const BodySystem *system, MassiveRow *row) {
    const FieldSet *set = &system->set;
    Slice own = {row->row - set->rows.first, 1};
    int64_t type = 0;
    TRY(fields_get(set, POSITION, own, row->x));
    TRY(fields_get(set, VELOCITY, own, row->v));
    TRY(fields_get(set, TYPE, own, &type));
    row->softening_class = softening_class(&system->law.softening, &type, 0);
    return fields_have(set, STEP_SIZE) ? fields_get(set, STEP_SIZE, own, &row->step_size) : OK;
}

Status massive_load(Massive *self, BodySystem *system) {
    SCOPED_POOL pool = {0};
    Team *team = system->team;
    Found own = {0};
    int64_t *counts = NULL;
    Slice *slices = NULL;
    TRY(POOL_ALLOCATE(&pool, own.rows, self->count));
    TRY(POOL_ALLOCATE(&pool, counts, team->comm->size));
    TRY(POOL_ALLOCATE(&pool, slices, team->comm->size));
    TRY(fields_scan(&system->set, MASS, note_masses, &own));
    for (int64_t k = 0; k < own.count; ++k) TRY(fetch_row(system, &own.rows[k]));
    TRY(team_share(team, &own.count, counts, sizeof *counts));
    for (int r = 0; r < team->comm->size; ++r) slices_append(slices, r, counts[r]);
    memcpy(self->rows + slices[team->comm->rank].first, own.rows, own.count * sizeof *own.rows);
    TRY(team_share_slices(team, self->rows, sizeof *self->rows, slices));
    for (int i = 0; i < self->count; ++i)
        self->sources[i] = (RadauSource){.mu = system->law.G * self->rows[i].mass,
                                         .softening_class = self->rows[i].softening_class};
    return OK;
}

/* Rows that follow each other go in one copy. */
Status massive_store(const Massive *self, const BodySystem *system) {
    enum { RUN = 64 };
    const FieldSet *set = &system->set;
    for (int i = 0, length = 1; i < self->count; i += length) {
        double x[RUN][3], v[RUN][3], sizes[RUN];
        Slice own = {self->rows[i].row - set->rows.first, 0};
        for (const MassiveRow *row = self->rows + i;
             own.first >= 0 &&
             own.count < smaller(RUN, smaller(self->count - i, set->rows.count - own.first)) &&
             row->row == self->rows[i].row + own.count;
             ++row, ++own.count) {
            memcpy(x[own.count], row->x, sizeof *x);
            memcpy(v[own.count], row->v, sizeof *v);
            sizes[own.count] = row->step_size;
        }
        length = (int)larger(own.count, 1);
        if (!own.count) continue;
        TRY(fields_put(set, POSITION, own, x));
        TRY(fields_put(set, VELOCITY, own, v));
        TRY(fields_put(set, STEP_SIZE, own, sizes));
    }
    return OK;
}

void massive_begin(Massive *self, double dt) {
    *self->pace =
        (RadauPace){.wanted = fabs(dt), .longest = fabs(dt), .rough = self->law->external.count > 0};
    for (int i = 0; i < self->count; ++i) {
        self->bodies[i] = (RadauBody){0};
        memcpy(self->bodies[i].x, self->rows[i].x, sizeof self->rows[i].x);
        memcpy(self->bodies[i].v, self->rows[i].v, sizeof self->rows[i].v);
        self->pace->wanted = fmin(self->pace->wanted, self->rows[i].step_size);
    }
}

static void fill_track(const Massive *self, const RadauBody *body, int c, double h, Track *track) {
    *track = (Track){.start = body->x[c], .terms = {body->x_low[c], h * body->v[c], h * h * body->a[c] / 2}};
    for (int j = 0; j < RADAU_NODES; ++j)
        track->terms[3 + j] = h * h * sum_of_terms(self->tables.track[j], body, c);
}

double massive_step(Massive *self, double left, Track *tracks) {
    double h = radau_solve(&self->tables.steps, self, self->bodies, self->count, left, self->pace);
    for (int i = 0; h != 0 && i < self->count; ++i) {
        for (int c = 0; tracks && c < 3; ++c) fill_track(self, &self->bodies[i], c, h, tracks + 3 * i + c);
        radau_finish(&self->tables.steps, &self->bodies[i], h);
    }
    return h;
}

int64_t massive_end(Massive *self) {
    for (int i = 0; i < self->count; ++i) {
        memcpy(self->rows[i].x, self->bodies[i].x, sizeof self->rows[i].x);
        memcpy(self->rows[i].v, self->bodies[i].v, sizeof self->rows[i].v);
        self->rows[i].step_size = self->pace->wanted;
    }
    return self->pace->evaluations;
}

int64_t massive_culprit(const Massive *self) {
    int worst = 0;
    for (int i = 1; i < self->count; ++i)
        if (!(self->bodies[i].forces <= self->bodies[worst].forces)) worst = i;
    return self->rows[worst].row;
}

Status massive_save_binaries(const Massive *self, const BodySystem *system, Output *output) {
    SCOPED_POOL pool = {0};
    int32_t listed = 0;
    BodiesBinaries work = {.bodies = {.count = self->count}, .G = self->law->G, .listed = &listed};
    BodyColumns *bodies = &work.bodies;
    TRY(POOL_ALLOCATE(&pool, bodies->position, 3 * self->count));
    TRY(POOL_ALLOCATE(&pool, bodies->velocity, 3 * self->count));
    TRY(POOL_ALLOCATE(&pool, bodies->mass, self->count));
    TRY(POOL_ALLOCATE(&pool, work.partners, self->count));
    TRY(POOL_ALLOCATE(&pool, work.binaries, self->count));
    for (int i = 0; i < self->count; ++i) {
        memcpy(bodies->position + 3 * i, self->rows[i].x, sizeof self->rows[i].x);
        memcpy(bodies->velocity + 3 * i, self->rows[i].v, sizeof self->rows[i].v);
        bodies->mass[i] = self->rows[i].mass;
    }
    for (int i = 0; i < self->count; ++i) bodies_partners_one(&work, i);
    for (int i = 0; i < self->count; ++i) bodies_binaries_one(&work, i);
    for (Binary *binary = work.binaries; binary < work.binaries + listed; ++binary)
        binary->first = self->rows[binary->first].row, binary->second = self->rows[binary->second].row;
    return binaries_save(system, work.binaries, listed, output);
}

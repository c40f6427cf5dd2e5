/* The cluster's centre, and its mass round that. All sums are of integers, so any split has the same bits. */
#include "math/law.h"
#include "workloads/nbody/analysis/analysis.h"

/* Four passes over the bodies fix 33 bits of a squared radius. */
enum { SHELL_PASSES = 4, SPHERE_PASSES = 64, FEWEST_BODIES = 16 };
static const double whole_weight = 0x1p59;

Status shape_allocate(Shaper *self, const BodySystem *bodies) {
    Device *device = bodies->team->device;
    *self = (Shaper){.bodies = bodies};
    self->on_host = device_allocate(device, (int64_t)RADII * SHELL_BINS, sizeof(int64_t), MEMORY_PINNED);
    return self->on_host ? DEVICE_ALLOCATE(device, self->sums, (int64_t)RADII * SHELL_BINS) : FAILED;
}

static double real_of(int64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Leaves the sums of all ranks on the host. */
static Status weigh(const Shaper *self, const BodiesSphere *sphere) {
    Team *team = self->bodies->team;
    device_fill(team->device, self->sums, 0, SPHERE_VALUES * sizeof *self->sums);
    LAUNCH(team->device, bodies_sphere, sphere);
    TRY(team_copy(team, self->on_host, self->sums, SPHERE_VALUES * sizeof *self->sums));
    if (sphere->radius == 0 && !sphere->binds)
        return team_reduce(team, self->on_host + SPHERE_FARTHEST, 2, MPI_INT64_T, MPI_MAX);
    return team_reduce(team, self->on_host, SPHERE_FARTHEST, MPI_INT64_T, MPI_SUM);
}

/* A uniform sphere's mean squared radius is 0.6 of its own, give or take 0.26 / √n. One that is clearly above
 * that is hollow, as between two clumps, and shrinking would lose both. So it moves towards its heaviest side
 * instead. */
static bool leave_hollow(const int64_t *sums, double spread2, BodiesSphere *sphere) {
    if (spread2 < 0.63 + 0.8 / sqrt((double)sums[SPHERE_COUNT])) return false;
    int side = 0;
    for (int k = 1; k < 6; ++k) side = sums[SPHERE_SIDES + k] > sums[SPHERE_SIDES + side] ? k : side;
    sphere->centre[side / 2] += (side % 2 ? 0.5 : -0.5) * sphere->radius;
    return true;
}

/* A shrinking sphere (Power et al. 2003), from the centre of mass on. Each is centred on the mass in the
 * last, and as large as that mass's spread, until it holds under 2 √n bodies. The cluster's velocity is that
 * of the last one with a quarter of the mass. */
static Status find_centre(const Shaper *self, BodiesSphere *sphere) {
    const int64_t *sums = self->on_host;
    double fewest = fmax(2 * sqrt((double)self->bodies->masses.sources), FEWEST_BODIES), drift[3];
    if ((double)self->bodies->masses.sources <= fewest) return OK;
    TRY(weigh(self, sphere));
    sphere->radius = 1.001 * sqrt(real_of(sums[SPHERE_FARTHEST]));
    sphere->speed = fmax(sqrt(real_of(sums[SPHERE_FASTEST])), 0x1p-500);
    memcpy(drift, sphere->drift, sizeof drift);
    for (int pass = 0; pass < SPHERE_PASSES && isnormal(sphere->radius * sphere->radius * sphere->speed);
         ++pass) {
        TRY(weigh(self, sphere));
        double mass = (double)sums[SPHERE_MASS], offset[3];
        if ((double)sums[SPHERE_COUNT] < fewest || mass == 0) break;
        for (int c = 0; c < 3; ++c) {
            sphere->centre[c] += (offset[c] = (double)sums[SPHERE_OFFSET + c] / mass) * sphere->radius;
            if (mass >= whole_weight / 4)
                drift[c] = sphere->drift[c] + (double)sums[SPHERE_VELOCITY + c] / mass * sphere->speed;
        }
        double spread2 = (double)sums[SPHERE_SQUARE] / mass - square_of(offset);
        if (!leave_hollow(sums, spread2, sphere)) sphere->radius *= sqrt(fmin(fmax(spread2, 0x1p-20), 0.8));
    }
    memcpy(sphere->drift, drift, sizeof drift);
    return OK;
}

/* The mean radius of the mass, weighted by its density (von Hoerner 1963; Casertano and Hut 1985). Here that
 * is the density of shells, each √2 times as large as the last. The innermost is a sphere with several
 * bodies. */
static double core_radius(const int64_t *bins, int64_t sources) {
    double held = 0, inner = 0, weights = 0, sum = 0, unit = 0;
    for (int bin = 0; bin + 1 < SHELL_BINS && sources >= FEWEST_BODIES; ++bin) {
        held += (double)bins[bin] / whole_weight;
        if (!unit && held < (FEWEST_BODIES - 0.5) / 2 / (double)sources) continue;
        double radius = sqrt(real_of((int64_t)(bin + 1) << (63 - SHELL_BITS)));
        if (!unit) unit = radius;
        double outer = radius / unit, volume = outer * outer * outer - inner * inner * inner;
        if (held > 0 && outer < 1e50) {
            weights += held * held / volume;
            sum += held * held / volume * 0.75 *
                   (outer * outer * outer * outer - inner * inner * inner * inner) / volume;
        }
        inner = outer;
        held = 0;
    }
    return weights > 0 ? unit * sum / weights : NAN;
}

/* The distance of the body that brings the enclosed mass up to each part, found a digit at a time. */
static Status find_radii(const Shaper *self, double weight, Shape *shape) {
    static const int tenths[RADII] = {1, 5, 9};
    Team *team = self->bodies->team;
    BodiesShells work = {.bodies = self->bodies->columns, .weight = weight, .bins = self->sums};
    memcpy(work.centre, shape->centre, sizeof work.centre);
    int64_t missing[RADII] = {0}, *bins = self->on_host;
    for (int pass = 0; pass < SHELL_PASSES; ++pass) {
        work.shift = 63 - (pass + 1) * SHELL_BITS;
        device_fill(team->device, work.bins, 0, sizeof *bins * RADII * SHELL_BINS);
        LAUNCH(team->device, bodies_shells, &work);
        TRY(team_total(team, bins, work.bins, RADII * SHELL_BINS, MPI_INT64_T, MPI_SUM));
        if (!pass) shape->core_radius = core_radius(bins, self->bodies->masses.sources);
        int64_t all = 0;
        for (int bin = 0; !pass && bin < SHELL_BINS; ++bin) all += bins[bin];
        for (int k = RADII - 1; k >= 0; --k) {
            int64_t row = k, bin = 0;
            while (row && work.prefixes[row - 1] == work.prefixes[k]) --row;
            if (!pass) missing[k] = divide_up(all * tenths[k], 10);
            for (; bin + 1 < SHELL_BINS && bins[row * SHELL_BINS + bin] < missing[k]; ++bin)
                missing[k] -= bins[row * SHELL_BINS + bin];
            work.prefixes[k] = work.prefixes[k] << SHELL_BITS | (uint64_t)bin;
        }
    }
    for (int k = 0; k < RADII; ++k)
        shape->radii[k] = sqrt(real_of((int64_t)(work.prefixes[k] << work.shift)));
    return OK;
}

Status shape_find(const Shaper *self, const double totals[TOTALS], Shape *shape) {
    double mass = totals[TOTAL_MASS];
    *shape =
        (Shape){.radii = {NAN, NAN, NAN}, .centre = {NAN, NAN, NAN}, .core_radius = NAN, .bound_mass = NAN};
    if (!(mass > 1e-280)) return OK;
    BodiesSphere sphere = {.bodies = self->bodies->columns,
                           .external = self->bodies->law.external,
                           .weight = whole_weight / mass,
                           .values = self->sums};
    for (int c = 0; c < 3; ++c) {
        sphere.centre[c] = totals[TOTAL_MOMENT + c] / mass;
        sphere.drift[c] = totals[TOTAL_MOMENTUM + c] / mass;
    }
    TRY(find_centre(self, &sphere));
    memcpy(shape->centre, sphere.centre, sizeof shape->centre);
    sphere.binds = true;
    TRY(weigh(self, &sphere));
    shape->bound_mass = (double)self->on_host[SPHERE_MASS] / sphere.weight;
    return find_radii(self, sphere.weight, shape);
}

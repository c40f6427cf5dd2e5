/* Two disc galaxies of mass ½ on a parabolic orbit. Each has a halo (type 1), a disc (2) and a bulge (3). */
#include "workloads/nbody/models/models.h"
#include "workloads/nbody/models/spherical.h"

typedef struct {
    int type;
    int eighths; /* of a galaxy's bodies: most go to the disc, which makes the tails */
    double mass, scale;
} Part;

enum { HALO, DISC, BULGE, PARTS };
static const Part parts[PARTS] = {{.type = 1, .eighths = 3, .mass = 0.42, .scale = 1.0},
                                  {.type = 2, .eighths = 4, .mass = 0.055, .scale = 0.25},
                                  {.type = 3, .eighths = 1, .mass = 0.025, .scale = 0.1}};

static const double separation = 6, pericentre = 1.2, disc_thickness = 0.02, disc_edge = 6;
static const double tilts[2] = {0.25,
                                -1.0}; /* radians, about x and about y; both discs turn with the orbit */

/* Halo and bulge are Plummer spheres. The disc is exponential, and counts here as if it were round. */
static double mass_within(double radius) {
    double x = radius / parts[DISC].scale, mass = parts[DISC].mass * (1 - (1 + x) * exp(-x));
    for (int k = HALO; k < PARTS; k += BULGE)
        mass += parts[k].mass * pow(radius / hypot(radius, parts[k].scale), 3);
    return mass;
}

/* Jeans's equation, σ² = ∫ ρ M / r² dr / ρ from here outward, by midpoints in u, where r = radius + reach u /
 * (1 − u). */
static double sphere_dispersion(const Part *part, double radius) {
    enum { NODES = 24 };
    double reach = hypot(radius, part->scale), sum = 0;
    for (int k = 0; k < NODES; ++k) {
        double u = (k + 0.5) / NODES, r = radius + reach * u / (1 - u),
               dr = reach / ((1 - u) * (1 - u) * NODES);
        sum += pow(reach / hypot(r, part->scale), 5) * mass_within(r) / (r * r) * dr;
    }
    return sqrt(sum);
}

static void sphere_body(const Part *part, Draws *draws, bool with_velocity, ModelBody *body) {
    double radius = part->scale * draw_plummer_radius(draws, 0.98);
    draw_direction(draws, radius, body->position);
    if (!with_velocity) return;
    double dispersion = sphere_dispersion(part, radius), *v = body->velocity;
    do
        for (int c = 0; c < 3; ++c) v[c] = draw_normal(draws);
    while (v[0] * v[0] + v[1] * v[1] + v[2] * v[2] > 11); /* the Gaussian's tail would escape */
    for (int c = 0; c < 3; ++c) v[c] *= dispersion;
}

static void disc_body(Draws *draws, ModelBody *body) {
    double x = 0;
    do {
        x = -log(1 - draw_uniform(draws));
        x -= log(1 - draw_uniform(draws));
    } while (x > disc_edge || x == 0);
    double radius = x * parts[DISC].scale, angle = 2 * M_PI * draw_uniform(draws),
           circular = sqrt(mass_within(radius) / radius);
    double sheet = parts[DISC].mass * exp(-x) / (2 * parts[DISC].scale * parts[DISC].scale); /* π G Σ */
    double outward = 0.1 * circular * draw_normal(draws);
    double onward = circular * (0.99 + 0.07 * draw_normal(draws));
    body->position[0] = radius * cos(angle);
    body->position[1] = radius * sin(angle);
    body->position[2] = disc_thickness * draw_normal(draws);
    body->velocity[0] = outward * cos(angle) - onward * sin(angle);
    body->velocity[1] = outward * sin(angle) + onward * cos(angle);
    body->velocity[2] =
        sqrt(disc_thickness * (sheet + disc_thickness * pow(circular / radius, 2))) * draw_normal(draws);
}

static void tilt(double vector[3], int galaxy) {
    double *in_plane = &vector[1 - galaxy], before = *in_plane;
    *in_plane = before * cos(tilts[galaxy]) - vector[2] * sin(tilts[galaxy]);
    vector[2] = before * sin(tilts[galaxy]) + vector[2] * cos(tilts[galaxy]);
}

/* Rows hold the halos, then the discs, then the bulges; within each, the galaxies alternate. */
void collision_body(int64_t count, int64_t index, Draws *draws, bool with_velocity, ModelBody *body) {
    const Part *part = parts;
    int64_t first = 0, end = count * part->eighths / 8;
    for (int eighths = part->eighths; index >= end; end = count * eighths / 8) {
        first = end;
        eighths += (++part)->eighths;
    }
    int galaxy = (int)((index - first) % 2);
    int64_t members = (end - first + 1 - galaxy) / 2;
    body->type = part->type;
    body->mass = part->mass / (double)members;
    if (part == &parts[DISC])
        disc_body(draws, body);
    else
        sphere_body(part, draws, with_velocity, body);
    tilt(body->position, galaxy);
    tilt(body->velocity, galaxy);

    double side = galaxy ? -0.5 : 0.5, across = sqrt(2 * pericentre) / separation;
    body->position[0] += side * separation;
    body->velocity[0] -= side * sqrt(2 / separation - across * across);
    body->velocity[1] += side * across;
}

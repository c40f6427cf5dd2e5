#include "workloads/nbody/models/models.h"
#include "workloads/nbody/models/spherical.h"

/* Speeds are drawn by rejection, as a fraction q of the escape speed (Aarseth, Hénon and Wielen 1974). */
static void plummer(Draws *draws, bool with_velocity, ModelBody *body) {
    const double scale = 3 * M_PI / 16; /* gives E = −1/4 */
    double radius = draw_plummer_radius(draws, 0.999);
    draw_direction(draws, scale * radius, body->position);
    if (!with_velocity) return;
    double q = 0;
    do q = draw_uniform(draws);
    while (0.1 * draw_uniform(draws) > q * q * pow(1 - q * q, 3.5));
    draw_direction(draws, q * sqrt(2 / (scale * hypot(1, radius))), body->velocity);
}

/* q² f(E) for Hernquist's (1990) isotropic distribution function, up to a factor. */
static double hernquist_speed_density(double radius, double q) {
    double binding = (1 - q * q) / (1 + radius), rest = (radius + q * q) / (1 + radius);
    double f = 3 * asin(sqrt(binding)) +
               sqrt(binding * rest) * (1 - 2 * binding) * (8 * binding * binding - 8 * binding - 3);
    return q * q * f / (rest * rest * sqrt(rest));
}

/* Scale radius 1, cut at 100. */
static void hernquist(Draws *draws, bool with_velocity, ModelBody *body) {
    double root = 100.0 / 101 * sqrt(1 - draw_uniform(draws)), radius = root / (1 - root);
    draw_direction(draws, radius, body->position);
    if (!with_velocity) return;
    /* The density has one peak, near √radius in the cusp. Go down from q = 1 until it is passed. */
    double peak = 0, q = 0.9;
    for (double density = 0; (density = hernquist_speed_density(radius, q)) > peak; q *= 0.8) peak = density;
    do q = draw_uniform(draws);
    while (1.2 * peak * draw_uniform(draws) > hernquist_speed_density(radius, q));
    draw_direction(draws, q * sqrt(2 / (1 + radius)), body->velocity);
}

ModelBody model_body(const Model *model, int64_t index, bool with_velocity) {
    Draws draws = {.seed = model->seed, .item = (uint64_t)index, .drawn = 0};
    ModelBody body = {.mass = 1 / (double)model->count, .type = 1};
    switch (model->kind) {
    case PLUMMER: plummer(&draws, with_velocity, &body); break;
    case HERNQUIST: hernquist(&draws, with_velocity, &body); break;
    case SPHERE: draw_direction(&draws, cbrt(draw_uniform(&draws)), body.position); break;
    case COLLISION: collision_body(model->count, index, &draws, with_velocity, &body); break;
    case UNIVERSE: break;
    }
    return body;
}

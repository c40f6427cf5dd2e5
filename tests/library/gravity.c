#include "support.h"

enum { BODIES = 301 };
static const double G = 1.5, softening = 0.05;

/* Uneven slices. Of three ranks, the first has none. */
static int first_of(int which) {
    return ranks == 1 ? which * BODIES : BODIES * which * (which - 1) / (ranks * (ranks - 1));
}

static void check_forces(simgpu_type pairs, bool with_potential) {
    int first = first_of(rank), count = first_of(rank + 1) - first;
    double *x = noise(3 * BODIES, 1), *mass = noise(BODIES, 2), *force = zeros(3 * count),
           *depth = zeros(count);
    for (int j = 0; j < BODIES; ++j) mass[j] = j % 7 ? fabs(mass[j]) : 0;
    for (int i = 0; i < count; ++i)
        for (int j = 0; j < BODIES; ++j) {
            if (j == first + i) continue;
            double apart[3], square = softening * softening;
            for (int c = 0; c < 3; ++c) {
                apart[c] = x[3 * j + c] - x[3 * (first + i) + c];
                square += apart[c] * apart[c];
            }
            for (int c = 0; c < 3; ++c) force[3 * i + c] += G * mass[j] * apart[c] / (square * sqrt(square));
            depth[i] -= G * mass[j] / sqrt(square);
        }
    simgpu_array position = place(SIMGPU_F64, x + 3 * first, 3 * count),
                 masses = place(SIMGPU_F64, mass + first, count), acceleration = blank(3 * count),
                 potential = with_potential ? blank(count) : simgpu_none();
    SUCCEEDS(simgpu_gravity(context, G, softening, pairs, position, masses, acceleration, potential));
    MATCHES(acceleration, force, rounding(pairs));
    if (with_potential) MATCHES(potential, depth, rounding(pairs));
    MATCHES(position, x + 3 * first, 0);
}

TEST(forces_are_the_direct_sum) {
    check_forces(SIMGPU_F64, true);
    check_forces(SIMGPU_F32, true);
    check_forces(SIMGPU_F64, false);
    check_forces(SIMGPU_F64, rank == 1);
}

TEST(ranks_of_both_kinds_agree) {
    if (backend_is("cpu")) return;
    reopen(rank == 1 ? SIMGPU_CPU : SIMGPU_AUTO, 0);
    check_forces(SIMGPU_F64, true);
}

TEST(no_bodies_succeed) {
    simgpu_array none = simgpu_none();
    SUCCEEDS(simgpu_gravity(context, 1, 0, SIMGPU_F64, none, none, none, none));
}

TEST(one_ranks_bad_bodies_fail_all) {
    bool last = rank == ranks - 1;
    simgpu_array position = place(SIMGPU_F64, noise(6, rank), 6),
                 mass = place(SIMGPU_F64, (double[]){1, 1}, 2),
                 negative = place(SIMGPU_F64, (double[]){1, -1}, 2),
                 together = place(SIMGPU_F64, zeros(6), 6), out = blank(6), five = blank(5),
                 unknown = blank(6), none = simgpu_none();
    REFUSED("position has 5",
            simgpu_gravity(context, 1, 0, SIMGPU_F64, last ? five : position, mass, out, none));
    REFUSED("acceleration has 5",
            simgpu_gravity(context, 1, 0, SIMGPU_F64, position, mass, last ? five : out, none));
    REFUSED("potential has 5", simgpu_gravity(context, 1, 0, SIMGPU_F64, position, mass, out, five));
    REFUSED("mass has -1",
            simgpu_gravity(context, 1, 0, SIMGPU_F64, position, last ? negative : mass, out, none));
    REFUSED("not finite",
            simgpu_gravity(context, 1, 0, SIMGPU_F64, last ? together : position, mass, out, none));
    REFUSED("not finite",
            simgpu_gravity(context, 1, 0, SIMGPU_F32, last ? unknown : position, mass, out, none));
    REFUSED("softening", simgpu_gravity(context, 1, last ? NAN : 0, SIMGPU_F64, position, mass, out, none));
    check_forces(SIMGPU_F64, true);
}

TEST(f32_refuses_what_it_would_round_away) {
    double far = rank == ranks - 1 ? 1e5 : 0, y = 10.0 * rank,
           x[] = {0, y, 0, 1, y, 0, 2, y, 0, far + 3.0003, y, 0, far + 3.1, y, 0};
    simgpu_array position = place(SIMGPU_F64, x, 15), mass = place(SIMGPU_F64, (double[]){1, 1, 1, 1, 1}, 5);
    REFUSED("precision=f64",
            simgpu_gravity(context, 1, 0.01, SIMGPU_F32, position, mass, blank(15), simgpu_none()));
    SUCCEEDS(simgpu_gravity(context, 1, 0.01, SIMGPU_F64, position, mass, blank(15), simgpu_none()));
}

SUBJECT(gravity, CASE(f32_refuses_what_it_would_round_away), CASE(forces_are_the_direct_sum),
        CASE(ranks_of_both_kinds_agree), CASE(no_bodies_succeed), CASE(one_ranks_bad_bodies_fail_all))

/* The textbook double loop in f64 on one core. Usage: baseline_gravity_cpu N. Prints interactions a second.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    double x, y, z, mass, ax, ay, az;
} Body;

static void accelerate(Body *bodies, long count) {
    for (Body *a = bodies; a < bodies + count; ++a) {
        double ax = 0, ay = 0, az = 0;
        for (const Body *b = bodies; b < bodies + count; ++b) {
            if (a == b) continue;
            double dx = b->x - a->x, dy = b->y - a->y, dz = b->z - a->z,
                   r2 = dx * dx + dy * dy + dz * dz + 1e-4;
            double strength = b->mass / (r2 * sqrt(r2));
            ax += strength * dx;
            ay += strength * dy;
            az += strength * dz;
        }
        a->ax = ax;
        a->ay = ay;
        a->az = az;
    }
}

int main(int argc, char **argv) {
    long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    Body *bodies = count > 0 ? calloc(count, sizeof *bodies) : NULL;
    if (!bodies) return EXIT_FAILURE;
    for (long i = 0; i < count; ++i)
        bodies[i] = (Body){.x = drand48(), .y = drand48(), .z = drand48(), .mass = drand48()};
    double best = INFINITY;
    for (int run = 0; run < 3; ++run) {
        clock_t start = clock();
        accelerate(bodies, count);
        best = fmin(best, (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    int sound = isfinite(bodies->ax + bodies->ay + bodies->az);
    printf("%g\n", (double)count * (double)count / best);
    free(bodies);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}

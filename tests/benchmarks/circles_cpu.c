/* Circles as one would write it in C: a counting sort into cells a radius wide, and a scan of 27 of them.
 * It has 64³ agents in an open cube of that side, for 20 steps. Prints agent-steps a second. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIDE = 64, COUNT = SIDE * SIDE * SIDE, STEPS = 20, RADIUS = 2, CELLS = SIDE / RADIUS + 2 };

typedef struct {
    float at[3];
} Agent;

static Agent agents[COUNT], sorted[COUNT];
static int start[CELLS * CELLS * CELLS + 1];

/* The outermost cells stay empty. */
static int cell_of(Agent agent) {
    int cell = 0;
    for (int d = 0; d < 3; ++d)
        cell = cell * CELLS + 1 + (int)fminf(fmaxf(agent.at[d] / RADIUS, 0), CELLS - 3);
    return cell;
}

static Agent moved(Agent me) {
    float push[3] = {0}, met = 0;
    for (int row = 0, own = cell_of(me); row < 9; ++row) {
        int middle = own + ((row / 3 - 1) * CELLS + row % 3 - 1) * CELLS;
        for (int j = start[middle - 1]; j < start[middle + 2]; ++j) {
            float offset[3], squared = 0;
            for (int d = 0; d < 3; ++d)
                offset[d] = sorted[j].at[d] - me.at[d], squared += offset[d] * offset[d];
            if (squared == 0 || squared >= RADIUS * RADIUS) continue;
            float distance = sqrtf(squared), strength = sinf(3.141F * distance) / distance;
            for (int d = 0; d < 3; ++d) push[d] += strength * offset[d];
            ++met;
        }
    }
    for (int d = 0; d < 3; ++d) me.at[d] -= 0.05F * push[d] / fmaxf(met, 1);
    return me;
}

int main(void) {
    for (int k = 0; k < 3 * COUNT; ++k) agents[k / 3].at[k % 3] = (float)(SIDE * drand48());
    clock_t begun = clock();
    for (int step = 0; step < STEPS; ++step) {
        memset(start, 0, sizeof start);
        for (int i = 0; i < COUNT; ++i) ++start[cell_of(agents[i])];
        for (int cell = 0; cell < CELLS * CELLS * CELLS; ++cell) start[cell + 1] += start[cell];
        for (int i = 0; i < COUNT; ++i) sorted[--start[cell_of(agents[i])]] = agents[i];
        for (int i = 0; i < COUNT; ++i) agents[i] = moved(sorted[i]);
    }
    printf("%g\n", (double)COUNT * STEPS * CLOCKS_PER_SEC / (double)(clock() - begun));
    return !isfinite(agents[0].at[0]);
}

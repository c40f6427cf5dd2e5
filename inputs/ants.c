/* Ants fetch food to a nest in the middle, and lay a scent on the way home that leads others out.
 * Shows deposits, diffusion on a grid and a vector field. It stops when all the food is home.
 *
 *     simgpu-mpi workload=agents model=ants count=300 box=80 steps=2000 frame_every=50 frame_colour=laden
 */
#define DIM 2
#define FIELDS(F) F(real, heading[DIM]) F(int, laden)
#define GRIDS(G) G(real, scent) G(int, food)
#define PARAMS(P)                                                               \
    P(real, diffusion, 0.05, "Share of a cell's scent that goes to each side.") \
    P(real, evaporation, 0.02, "Share of the scent that is lost, each step.")   \
    P(real, wobble, 0.3, "Standard deviation of a turn, each step.")            \
    P(real, nest, 3, "Its radius.")
#define TALLIES(T) T(food) T(carried) T(delivered) T(scent) T(laid)
#define PHASES(X) X(sense, 0) X(walk, 0) X(spread, 0)
#include <simgpu/agent.h>

/* Two heaps. */
CELL_INIT {
    real x = me->position[0] / box[0], y = me->position[1] / box[1];
    me->food =
        min(hypot(x - (real)0.8, y - (real)0.5), hypot(x - (real)0.25, y - (real)0.2)) < (real)0.06 ? 10 : 0;
}

INIT {
    for (int d = 0; d < DIM; ++d) me->position[d] = box[d] / 2;
    for (int d = 0; d < DIM; ++d) me->heading[d] = normal();
}

OBSERVE {
    REQUIRE(param.diffusion >= 0 && param.diffusion <= (real)0.25, "diffusion must be from 0 to 0.25");
    tally(carried, me->laden);
}

CELL_OBSERVE {
    tally(food, me->food);
    tally(scent, me->scent);
}

/* One ant a step can take from a cell. */
PHASE(sense) {
    if (!me->laden && cell(food) > 0) claim(0, cell_id(), 0);
}

PHASE(walk) {
    real out[2] = {me->position[0] - box[0] / 2, me->position[1] - box[1] / 2}, away = hypot(out[0], out[1]);
    real slope[2] = {cell(scent, 1, 0) - cell(scent, -1, 0), cell(scent, 0, 1) - cell(scent, 0, -1)};
    if (won(0)) deposit(food, -1);
    me->laden |= won(0);
    if (me->laden) deposit(scent, 1);
    tally(laid, me->laden);
    bool home = me->laden && away < param.nest;
    for (int d = 0; d < DIM; ++d) {
        real outward = out[d] / max(away, (real)1);
        if (me->laden)
            me->heading[d] = home ? outward : -outward;
        else if (cell(scent) > (real)0.05)
            me->heading[d] += outward + slope[d] / cell(scent);
        me->heading[d] += param.wobble * normal();
    }
    real length = max(hypot(me->heading[0], me->heading[1]), (real)1e-6);
    for (int d = 0; d < DIM; ++d) {
        me->heading[d] /= length;
        if (me->position[d] + me->heading[d] < 0 || me->position[d] + me->heading[d] >= box[d])
            me->heading[d] *= -1;
        me->position[d] += me->heading[d];
    }
    me->laden &= !home;
    tally(delivered, home);
    tally(carried, me->laden);
}

CELL_PHASE(spread) {
    real around = cell(scent, 1, 0) + cell(scent, -1, 0) + cell(scent, 0, 1) + cell(scent, 0, -1);
    me->scent = (1 - param.evaporation) * (me->scent + param.diffusion * (around - 4 * me->scent));
    tally(food, me->food);
    tally(scent, me->scent);
}

STOP_WHEN(total.food + total.carried == 0);

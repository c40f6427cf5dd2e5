/* Direct summation across ranks. Sources are all-gathered, the ranks share the triangle of their pairs, and
 * the exact sums go back to the owners. A tracer never leaves its owner. */
#pragma once
#include "workloads/nbody/tile_shares.h"

typedef struct {
    Precision precision;
    double G, softening;
} GravityLaw;

typedef struct {
    Team *team;
    GravityProblem problem;
    Slice *sources, *words; /* for each rank: its sources, and their sums */
    TileShares shares;
    bool adapts;
} Gravity;

/* So that kernels and MPI can count sources in an int. */
enum { GRAVITY_SOURCE_LIMIT = 1 << 30 };

/* Device memory: for each body of a slice, more for each source in it, and on every rank. And the bytes that
 * a rank sends in an evaluation. */
enum { GRAVITY_BODY_BYTES = sizeof(int64_t) };
double gravity_source_bytes(void);
double gravity_rank_bytes(int64_t sources);
double gravity_exchange_bytes(int64_t sources);

/* `bodies` are this rank's, from `first_row` on; their masses must not change. The team owns all the memory.
 * Collective. */
Status gravity_create(Gravity *gravity, Team *team, GravityLaw law, BodyColumns bodies, int64_t first_row);

/* Queues the accelerations, and the potentials if asked for. Collective. */
Status gravity_evaluate(Gravity *gravity, bool with_potential);

/* On the device: the point that the last evaluation took positions from. */
const double *gravity_origin(const Gravity *gravity);

/* Runs a sliver of an evaluation and throws it away. Collective. */
Status gravity_warm_up(Gravity *gravity);

/* The first force that was not finite. */
typedef struct {
    bool found;
    int64_t evaluation; /* counted from the last gravity_take_fault */
    int64_t row;
} GravityFault;

/* Reads and resets a problem's `fault` and `evaluation`. Waits for the device. Call it at least once in 2²²
 * evaluations. Collective. */
Status gravity_take_fault(Team *team, uint64_t *word, uint64_t *evaluation, GravityFault *fault);

/* Interactions a second on this team of one, for a problem of about `bodies`. */
Status gravity_measure(Team *alone, Precision precision, int64_t bodies, double *speed);

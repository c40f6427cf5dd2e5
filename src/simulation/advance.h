/* Taking a loaded simulation forward, and saving it. All of it is collective over the team. */
#pragma once
#include "simulation/simulation.h"

/* A place at which the simulation can be saved and left. */
typedef struct {
    int64_t done, total; /* steps or rounds; the second is 0 while a job solves */
    bool gained;         /* a checkpoint would keep more than the last */
} SafePoint;

/* How a client follows a simulation. All hooks are optional, and a failure of one ends the advance. */
typedef struct {
    void *context;
    Status (*record)(void *context); /* at each step that the schedule records, with the state ready */
    Status (*ruin)(void *context);   /* when such a step has shown that the run is ruined */
    Status (*pause)(void *context, SafePoint point);
} Monitor;

/* For a job that takes steps (stepping.c). The first finds the forces or totals of a state that is new or has
 * been changed, and judges it. The second goes on to the schedule's end. */
COLLECTIVE Status simulation_examine(Simulation *self);
COLLECTIVE Status simulation_step(Simulation *self, const Monitor *monitor);
/* Makes the state ready, and the series end as a result's would: in a row of the present step, if one is due.
 */
COLLECTIVE Status simulation_note_row(Simulation *self);
/* Writes the state and the series. */
COLLECTIVE Status simulation_save_state(Simulation *self, Output *output);

/* For a job that streams (streaming.c), in this order. The first and the last may be called again after a
 * pause has ended them. */
COLLECTIVE Status simulation_solve(Simulation *self, const Monitor *monitor);
COLLECTIVE Status simulation_begin_result(Simulation *self, Output *result);
COLLECTIVE Status simulation_stream(Simulation *self, const Monitor *monitor);
/* At a pause: stores the rounds that have been computed. */
LOCAL Status simulation_flush(Simulation *self);

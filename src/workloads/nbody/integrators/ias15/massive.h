/* The bodies with mass, which every rank's host takes through the same steps. */
#pragma once
#include "workloads/nbody/integrators/ias15/tables.h"
#include "workloads/nbody/system.h"

typedef struct {
    int64_t row;
    double mass, x[3], v[3], step_size;
    int softening_class;
} MassiveRow;

/* The team owns its memory. */
typedef struct Massive {
    const GravityLaw *law;
    Ias15Tables tables;
    int count;
    MassiveRow *rows; /* as they are at the last meeting */
    RadauSource *sources;
    struct RadauBody *bodies;
    struct RadauPace *pace;
} Massive;

LOCAL Status massive_allocate(Massive *self, BodySystem *system);
/* Gathers them from the ranks' rows. */
COLLECTIVE Status massive_load(Massive *self, BodySystem *system);
/* Puts this rank's back. */
LOCAL Status massive_store(const Massive *self, const BodySystem *system);

/* Between two meetings, steps build on each other. From one to the next, only the rows last. */
LOCAL void massive_begin(Massive *self, double dt);
/* Takes a step within the time that is `left`, and returns it, or 0 if it would be too short. It fills any
 * `tracks`, which are [count, 3]. */
LOCAL double massive_step(Massive *self, double left, Track *tracks);
/* Returns how many times the forces were found. */
LOCAL int64_t massive_end(Massive *self);

/* The row of the body that feels the greatest force, after a step was too short. */
LOCAL int64_t massive_culprit(const Massive *self);
COLLECTIVE Status massive_save_binaries(const Massive *self, const BodySystem *system, Output *output);

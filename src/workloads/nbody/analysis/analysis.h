/* What is measured of the bodies, drawn or explained as a run goes. */
#pragma once
#include "engine/fourier/power_table.h"
#include "engine/image.h"
#include "workloads/nbody/system.h"

/* Where the cluster is, and how its mass lies round that. All are NaN without mass. */
typedef struct {
    double radii[RADII], centre[3], core_radius, bound_mass;
} Shape;

typedef struct {
    const BodySystem *bodies;
    int64_t *sums, *on_host; /* see BodiesShells and BodiesSphere */
} Shaper;

/* The team owns the memory. */
LOCAL Status shape_allocate(Shaper *self, const BodySystem *bodies);
/* Takes the totals of api/bodies.h. */
COLLECTIVE Status shape_find(const Shaper *self, const double totals[TOTALS], Shape *shape);

/* Of the run's first state: its energy in the frame of the centre of mass, what errors are relative to, and
 * that frame's velocity. */
enum { FIRST_ENERGY, FIRST_SCALE, FIRST_DRIFT, FIRST_VALUES = FIRST_DRIFT + 3 };
/* In an external potential, the first energy is the whole one. These are the scale of the orbit's, and the
 * first TOTAL_SHADOW. */
enum { ORBIT_SCALE, ORBIT_SHADOW, ORBIT_STRAY, ORBIT_VALUES };

typedef struct {
    const BodySystem *bodies;
    ExactSum *totals; /* on the device */
    Shaper shaper;
    int64_t worst_step; /* the system's `worst`, over all ranks and the whole run */
    double first[FIRST_VALUES], orbit[ORBIT_VALUES];
    double cosmic_work, last_scale; /* ∫ K da of Layzer and Irvine's equation, and where it has reached */
    double energy_error;            /* at the last row, like the next */
    uint64_t checksum;              /* of the bodies and the force law */
    double motion[TOTALS];          /* after the last step that was followed */
} Observer;

LOCAL const SeriesColumn *observer_series(const BodySystem *bodies);
/* The team owns the memory. */
LOCAL Status observer_allocate(Observer *self, const BodySystem *bodies);
/* Call it with the first potentials. If `job`, which may be NULL, is an output whose bodies and force law are
 * as they were saved, the run goes on from that one's first state. */
COLLECTIVE Status observer_begin(Observer *self, const Job *job);
COLLECTIVE Status observer_fill(Observer *self, double *row);
/* The tree, and steps of unequal lengths, let a cluster's momentum stray a little. That does it no harm, but
 * times the speed of an orbit it shows in the energy, and must be told apart. And a comoving run's energy is
 * judged by an integral over its steps. If so, call the second before each run of steps with a `dt` of 0, and
 * after each step. */
LOCAL bool observer_follows_steps(const Observer *self);
COLLECTIVE Status observer_follow(Observer *self, double dt, double scale);
/* Runs its kernels once, before there are forces to judge. */
COLLECTIVE Status observer_warm_up(Observer *self);
COLLECTIVE Status observer_save(const Observer *self, Output *output);

/* If an error is above the tolerance, says so, and what to change. */
LOCAL void observer_judge(const Observer *self, char ruin[MESSAGE_LIMIT]);

/* Direct sums in f64, for up to PICK_LIMIT bodies in rising order of row. */
typedef struct {
    const BodySystem *bodies;
    BodiesRounding work;
} Probes;

/* The team owns the memory. */
LOCAL Status probes_allocate(Probes *self, const BodySystem *bodies);
/* Both give every rank the answers: the bodies' values of a column of vectors, and the sums on them. */
COLLECTIVE Status probes_pick(const Probes *self, const double *column, const int64_t *rows, int count,
                              double (*values)[3]);
COLLECTIVE Status probes_sum(Probes *self, const int64_t *rows, int count, double (*sums)[PROBE_SUMS]);

enum { ROUNDING_BUCKETS = 2048 };

typedef struct {
    Probes probes;
    int64_t *rows; /* [2 ROUNDING_BUCKETS], on the host */
} Rounding;

/* It follows the forces' own. The team owns the memory. */
LOCAL Status rounding_allocate(Rounding *self, const BodySystem *bodies);

/* Call it when the forces are those of the positions. If one is wrong by over 1e-3, `flaw` says so, and else
 * is left as it is. */
COLLECTIVE Status rounding_check(Rounding *self, char flaw[MESSAGE_LIMIT]);

typedef struct {
    Image image;
    uint64_t types; /* a bit for each that is drawn */
} Frames;

/* Settles the camera from the input. */
COLLECTIVE Status frames_plan(Frames *frames, const BodySystem *bodies, const Job *job, const Array *arrays);
COLLECTIVE Status frames_draw(Frames *frames, const BodySystem *bodies, Picture *frame);

/* This rank's share of the bodies, so that each is counted once. */
LOCAL BodyColumns matter_share(const BodySystem *bodies);
/* The periodic box, or the least one round the bodies. */
COLLECTIVE Status matter_bounds(const BodySystem *bodies, Box *bounds);

/* These add the friends-of-friends groups, and the power spectrum, to an output. The first needs the bodies
 * in order, and the second deals them out. With no output, they only take their memory and free it. */
COLLECTIVE Status halos_save(const BodySystem *bodies, Output *output);
COLLECTIVE Status spectrum_save(BodySystem *bodies, const PowerTable *linear, Output *output);

/* Writes the group /binaries, from a list that every rank has, which it sorts. */
COLLECTIVE Status binaries_save(const BodySystem *bodies, Binary *list, int64_t count, Output *output);

/* Finds the source nearest to the body, and fails with a message that names both. `origin` names the
 * positions if they are as the user gave them, and is else NULL. */
COLLECTIVE Status encounter_explain(const BodySystem *bodies, Fault encounter, const char *origin);

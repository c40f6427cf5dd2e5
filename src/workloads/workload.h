/* A workload is one constant struct. The driver owns the loop, the timers and the output folder; it hands
 * each hook `self`, zeroed memory of `size` bytes that starts with the struct that `parameters` points into.
 */
#pragma once
#include "comm/team.h"
#include "engine/schedule.h"
#include "engine/series.h"
#include "io/folder/folder.h"
#include "io/job/resolve.h"

/* What a job will take, worked out before anything is allocated. */
typedef struct Plan {
    /* Given: bytes that all ranks together may use, that their nodes have, and that are free where the output
     * goes; this rank's device; and the workload's own state. */
    double budget, host_memory, disk;
    Device *device;
    const void *self;

    char summary[256];
    int64_t items; /* that are cut into slices */
    const char *item_name;
    double item_bytes, rank_bytes; /* device memory for each item of a slice, and for each rank besides */
    /* Optional, where those two are not the whole story: what a rank with this share and budget takes. */
    double (*bytes)(const struct Plan *plan, double share, double budget);
    double result_bytes;        /* on the disk, where that is known */
    const char *unable;         /* why this rank's device can take no share, or NULL */
    const char *kept_for_input; /* a transient parameter that a saved input still needs, or NULL */
    const char *chosen; /* a parameter that the job left to the program, so that a checkpoint's own stands */
    const char *rate_unit; /* if it is not the workload's usual one */
    double work;           /* of one step or of all batches, in the rate's unit */
    double effort;         /* the same, in the unit of `measure` */
    double exchange_bytes; /* that one rank sends in a step */

    const char
        *views; /* the pictures and tables that go beside a streamed result, as "first|second"; or NULL */

    /* For a workload that takes steps; they point into `self`. Steps may change `items` and `work`. */
    Schedule *schedule;
    const double *time; /* or NULL, if it is the step */
    const Field *shown; /* by snapshots.xdmf, or NULL for none */
    const SeriesColumn *series;
} Plan;

typedef struct {
    int64_t count;
    /* While a round is computed, other threads load the next and store the one before. Those hooks must then
     * keep three batches apart, leave the device's stream alone, and call neither MPI nor, to store, HDF5. */
    bool overlap;
} Rounds;

typedef struct {
    bool done;
    bool gained; /* something that a checkpoint would keep */
} Solving;

typedef struct Workload {
    const char *name, *summary, *rate_unit;
    const char *example;  /* arguments for the help */
    const char *file_use; /* how it takes a file of data, as FILE */
    const Parameter *parameters;
    const Field *arrays;
    size_t size;

    /* Optional. Once the parameters above are read, it may change `workload`, a copy of this, to add what the
     * job's own code declares. All parameters are then read again. */
    Status (*describe)(void *self, Job *job, Device *device, struct Workload *workload);
    /* Checks the job as a whole, settles the parameters that depend on others, and fills the plan. `arrays`
     * runs parallel to the table and lasts as long as `self`; this may supply absent ones. Collective. */
    Status (*plan)(void *self, Job *job, Array *arrays, Comm *comm, Plan *plan);
    /* Times a few milliseconds of made-up work on a team of one, and gives the effort done in a second. */
    Status (*measure)(const void *self, Team *alone, double *speed);

    /* The rest are collective over the team. `create` reads the input onto the devices. */
    Status (*create)(void *self, Team *team);
    /* Optional. Sets up the rest, and runs each kernel and exchange once so that first-use costs are not
     * timed. */
    Status (*prepare)(void *self);

    /* With a schedule. Takes `steps` steps from the schedule's step and waits for them; the first call takes
     * none, and a later one may not either. With `row`, also fills that row of the series, and leaves the
     * state ready to save. */
    Status (*advance)(void *self, int64_t steps, double *row);
    /* With a schedule, and optional. It follows the first row and each that is recorded. If the state is not
     * to be trusted, it says why in `ruin`, alike on all ranks. */
    Status (*judge)(void *self, char ruin[MESSAGE_LIMIT]);

    /* Without one, and optional. Work that comes before the batches and is not in the rate, a piece a call.
     */
    Status (*solve)(void *self, Solving *solving);
    /* Without one. `begin` makes the datasets that batches go into; each round then loads any batch onto the
     * device, computes it and waits, and stores it. Only `compute` counts in the rate. */
    Status (*begin)(void *self, Output *output, Rounds *rounds);
    Status (*load)(void *self, int64_t round);
    Status (*compute)(void *self, int64_t round);
    Status (*store)(void *self, int64_t round);

    /* Without one: a checkpoint's contents, once so many of this run's rounds are stored. `recall` follows
     * `prepare`, and takes that work off the plan's. */
    Status (*remember)(void *self, Output *checkpoint, int64_t rounds);
    Status (*recall)(void *self, Job *checkpoint, Plan *plan);

    /* Writes the state, or what batches have not, if there is any. */
    Status (*save)(void *self, Output *output);
    /* With a schedule. Writes a frame. */
    Status (*draw)(void *self, const Folder *folder, const char *name);
    /* Without one. Writes the plan's views. */
    Status (*illustrate)(void *self, const Folder *folder);
} Workload;

/* Ends with NULL. */
extern const Workload *const workloads[];

Status workload_find(const char *name, const Workload **workload);

/* The device memory that a rank with this share and budget takes. */
double plan_bytes(const Plan *plan, double share, double budget);
/* A `bytes` for items that pass through the device in batches. */
double plan_batch_bytes(const Plan *plan, double share, double budget);

/* For `recall`: reads how many of so many items a checkpoint has done, and takes them off the plan's work. */
Status plan_recall(Plan *plan, Job *checkpoint, int64_t items, int64_t *done);

/* These refuse what cannot fit however it is split: items in so much memory, and the result on the disk. A
 * workload calls them before it reads a whole array. */
Status plan_check_memory(const Plan *plan, const char *origin, double memory);
Status plan_check_disk(const Plan *plan);

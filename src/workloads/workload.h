/* A workload is one constant struct of tables and hooks. The simulation owns the loop and the timers. It
 * hands each hook `self`: zeroed memory of `size` bytes, which starts with the struct that `parameters`
 * points into. */
#pragma once
#include "engine/fields.h"
#include "engine/schedule.h"
#include "engine/series.h"
#include "io/job/resolve.h"
#include "io/pictures/picture.h"
#include "io/tables/csv.h"

/* What a plan is given. */
typedef struct {
    Team *team; /* all ranks, with equal shares */
    /* Bytes that they may use together, that their nodes have, and that are free where the output goes. */
    double budget, host_memory, disk;
    bool open_ended; /* the caller will say later how many steps to take */
} Resources;

/* What a job is, and what it is expected to take. Its memory is counted from `allocate`. */
typedef struct {
    char summary[320];
    int64_t items; /* that are cut into slices */
    const char *item_name;
    const char *memory_varies;  /* why the run may take more than `allocate` does, or NULL */
    double result_bytes;        /* on the disk, where that is known */
    const char *unable;         /* why this rank's device can take no share, or NULL */
    const char *kept_for_input; /* transient parameters, as "a|b", that a saved input has in place of the
                                   arrays that they generate; or NULL */
    char chosen[64]; /* parameters, as "a|b", that the job left to the program, so that a checkpoint's own
                        stand */
    const char
        *amendable; /* an array that may differ from a checkpoint's, as far as `recall` lets it; or NULL */
    const char *rate_unit; /* if it is not the workload's usual one */
    double work;           /* of one step or of all batches, in the rate's unit */
    double effort;         /* the same, in the unit of `measure` */
    double exchange_bytes; /* that one rank sends in a step */
    int exchanges;         /* in a step, where they are many; else 0 */
    const char *views;     /* the files beside a streamed result, as "table.csv|picture.png"; or NULL */

    /* For a workload that takes steps; they point into `self`. */
    FieldSet *state;
    Schedule *schedule;
    const double *time; /* or NULL, if it is the step */
    int shown;          /* how many fields of the state snapshots.xdmf shows; the first gives the points */
    const SeriesColumn *series;
} Plan;

/* The hooks of a workload that takes steps. All are collective over the team. */
typedef struct {
    /* Takes `steps` steps from the schedule's step and waits for them; the first call takes none, and a later
     * one may not either. With `row`, it also fills that row of the series, and leaves the state ready to
     * save. It corrects `*work` if the plan's was only a guess. It may end the run early, by lowering the
     * schedule's `steps`. */
    Status (*advance)(void *self, int64_t steps, double *row, double *work);
    /* Optional. It follows the first row and each that is recorded. If the state is not to be trusted, it
     * says why in `ruin`, alike on all ranks. */
    Status (*judge)(void *self, char ruin[MESSAGE_LIMIT]);
    Status (*draw)(void *self, Picture *frame);

    /* For a live simulation, and optional. The first ends the schedule at a time or, if that is NaN, accepts
     * its new `steps`. The second precedes a write, and may refuse it. The third renews what follows from
     * the fields that have been written, which have a bit each. */
    Status (*set_end)(void *self, double time);
    Status (*before_write)(void *self);
    Status (*renew)(void *self, uint64_t written);
    /* Optional. Puts rows that steps have moved between ranks back, before a caller reads or writes them. */
    Status (*restore_order)(void *self);
} Stepping;

typedef struct {
    int64_t count;
    /* While a round is computed, other threads load the next and store the one before. Those hooks must then
     * keep three batches apart, leave the device's stream alone, and call neither MPI nor, to store, HDF5. */
    bool overlap;
} Rounds;

/* The hooks of a workload whose items pass through the devices in batches. All but `load`, `store` and `view`
 * are collective over the team. */
typedef struct {
    /* Optional. Work that comes before the batches and is not in the rate, a piece a call. `*gained` is
     * whether a checkpoint would now keep more. */
    Status (*solve)(void *self, bool *done, bool *gained);
    /* `begin` makes the datasets that batches go into; each round then loads any batch onto the device,
     * computes it and waits, and stores it. Only `compute` counts in the rate. */
    Status (*begin)(void *self, Output *output, Rounds *rounds);
    Status (*load)(void *self, int64_t round);
    Status (*compute)(void *self, int64_t round);
    Status (*store)(void *self, int64_t round);
    /* A checkpoint's contents, once so many of this run's rounds are stored. `recall` follows `prepare`, and
     * takes what is done off the plan's work. */
    Status (*remember)(void *self, Output *checkpoint, int64_t rounds);
    Status (*recall)(void *self, Job *checkpoint, Plan *plan);
    /* Optional. Before anything is allocated, takes the word of a checkpoint or a result on what the plan has
     * `chosen`. */
    Status (*follow)(void *self, Job *checkpoint);
    /* Gives the plan's views of the finished result. It is called on the first rank. */
    Status (*view)(void *self, Csv *table, Picture *picture);
    Status (*print_view)(void *self, const char *name, FILE *file); /* each that follows those */
} Streaming;

typedef struct Workload {
    const char *name, *summary, *rate_unit;
    const char *example;  /* arguments for the help */
    const char *file_use; /* how it takes a file of data, as FILE */
    const Parameter *parameters;
    const Field *fields;
    size_t size;
    bool reads_slices; /* a rank reads only its even slice of an array to plan, and its rows of the state to
                          load */

    /* Optional. Once the parameters above are read, it may change `workload`, a copy of this, to add what the
     * job's own code declares. All parameters are then read again. */
    Status (*describe)(void *self, Job *job, Device *device, struct Workload *workload);
    /* Checks the job as a whole, settles the parameters that depend on others, and fills the plan. `arrays`
     * runs parallel to the fields and lasts as long as `self`; this may supply absent ones. Collective. */
    Status (*plan)(void *self, Job *job, Array *arrays, const Resources *given, Plan *plan);
    /* Times a few milliseconds of made-up work on a team of one, and gives the effort done in a second. */
    Status (*measure)(const void *self, const Plan *plan, Team *alone, double *speed);

    /* The rest are collective over the team. `allocate` takes the run's memory, and neither touches it nor
     * reads the input: to count a plan's memory, it is also run on a copy of `self` and a counting device. */
    Status (*allocate)(void *self, Team *team);
    /* Optional. Reads the input onto the devices. */
    Status (*load)(void *self);
    /* Optional. Sets up the rest, and runs each kernel and exchange once so that first uses are not timed. */
    Status (*prepare)(void *self);
    /* Optional for streaming. Writes the state, or what batches have not written. */
    Status (*save)(void *self, Output *output);

    const Stepping *stepping; /* one of these two */
    const Streaming *streaming;
} Workload;

/* Ends with NULL. */
extern const Workload *const workloads[];

LOCAL Status workload_find(const char *name, const Workload **workload);

/* For `recall`: reads how many of so many items a checkpoint has done, and takes them off the plan's work. */
LOCAL Status plan_recall(Plan *plan, Job *checkpoint, int64_t items, int64_t *done);

/* These refuse what cannot fit however it is split: the items, of so many bytes each, in so much memory; and
 * the result on the disk. A workload calls them before it reads a whole array. */
LOCAL Status plan_check_memory(const Plan *plan, const char *origin, double item_bytes, double memory);
LOCAL Status plan_check_disk(const Plan *plan, double disk);

/* How a field is divided among ranks and rounds. Its unit is one outer index with a block of inner ones.
 * Ranks either take whole units, in batches, or all work on one at a time. */
#pragma once
#include "engine/batches.h"
#include "engine/fourier/part.h"

typedef struct {
    const Problem *problem;
    bool streams; /* the field comes from a file */
    Cut cut;      /* if several ranks work */
    int64_t fold, chunks;
    int ranks;
    int64_t block, blocks, units;
    double work_ratio[2]; /* the library's work area over a slab, for whole items and for cut ones */
} Division;

COLLECTIVE Status division_plan(Division *division, const Problem *problem, bool streams, Comm *comm,
                                Device *device);

/* One rank's rounds. */
typedef struct {
    const Division *division;
    Part largest;
    int64_t capacity; /* for units at once */
    Batches units;
    int slots; /* arenas: 3 if loading and storing overlap the transforms, else 1 */
} Course;

enum { SLOT_LIMIT = 3 };

COLLECTIVE Status course_plan(Course *course, const Division *division, Team *team);
LOCAL Part course_part(const Course *course, int64_t round);
/* Plans all its transforms, and gives the largest work area. For data too large to plan, that is a guess. */
LOCAL double course_work_bytes(const Course *course, Device *device);

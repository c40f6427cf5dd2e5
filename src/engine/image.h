/* An image that points on many ranks add their weights to, with the same bits in any order. */
#pragma once
#include "comm/team.h"
#include "engine/camera.h"
#include "io/hdf5/output.h"
#include "io/job/job.h"
#include "io/pictures/picture.h"

/* The sizes of the weights that are not 0. With none, both are 1. */
typedef struct {
    double least, most;
} WeightRange;

/* Reads the whole array, if it is given. */
COLLECTIVE Status image_weight_range(const Array *weight, Team *team, WeightRange *range);

typedef struct {
    Camera *camera;
    WeightRange weights;
    ImageSums sums;
    Team *team;
    int64_t *words; /* on the host */
    double *values; /* [height, width] on the host, from image_finish */
} Image;

/* Chooses digits that keep even the lightest of so many weights to the precision. Allocates nothing. */
LOCAL Image image_plan(Camera *camera, int64_t points, WeightRange weights, Precision precision);
/* Of device memory. */
LOCAL double image_bytes(const Image *image);

/* Where it pays for deposits of so many points, and the budget has plenty left, this takes scratch memory for
 * them too. The team owns the memory. */
LOCAL Status image_allocate(Image *image, Team *team, int64_t points);
/* Call it before the first deposit. */
LOCAL void image_clear(const Image *image);
/* Plans an empty image again for other points, which must need no more digits than it was created with. */
LOCAL void image_rescale(Image *image, int64_t points, WeightRange weights, Precision precision);
/* Queues a deposit; this fills in its image. */
LOCAL void image_deposit(const Image *image, ProjectDeposit deposit);
/* Adds up all ranks' deposits into `values`, and empties the sums. */
COLLECTIVE Status image_finish(Image *image);

/* The sums so far, in a checkpoint. */
COLLECTIVE Status image_remember(const Image *image, Output *checkpoint);
LOCAL Status image_recall(const Image *image, const Job *checkpoint);

/* The finished image on the camera's scale, which is chosen now if it has none yet. */
LOCAL Picture image_picture(Image *image);

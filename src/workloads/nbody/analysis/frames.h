/* Pictures of the bodies as a run goes, all with one camera and one colour scale. */
#pragma once
#include "engine/image.h"
#include "workloads/nbody/system.h"

typedef struct {
    Image image;
    uint64_t types; /* a bit for each that is drawn */
} Frames;

/* Settles the camera from the input. */
COLLECTIVE Status frames_plan(Frames *frames, NbodyConfig *config, const Array *arrays, Comm *comm);
COLLECTIVE Status frames_draw(Frames *frames, const BodySystem *bodies, Picture *frame);

#include "workloads/nbody/from_gadget.h"

Status from_gadget(NbodyConfig *config, Job *job, Array *arrays) {
    (void)job, (void)arrays;
    return FAIL(BAD_INPUT, "%s: this kind of file is not supported", config->bodies);
}

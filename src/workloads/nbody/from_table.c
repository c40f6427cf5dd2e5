#include "workloads/nbody/from_table.h"

Status from_table(const char *path, Job *job, Array *arrays) {
    (void)job, (void)arrays;
    return FAIL(BAD_INPUT, "%s: this kind of file is not supported", path);
}

/* What one file of a GADGET, AREPO, GIZMO or SWIFT snapshot says about itself. `path` is for messages. */
#pragma once
#include "io/hdf5.h"

enum { GADGET_TYPES = 64 };

/* A header's list, which may be of any length. What it does not state is NaN. */
typedef struct {
    double of[GADGET_TYPES];
} GadgetList;

typedef struct {
    GadgetList here, total, mass;
    double time; /* or NaN */
    int files;
    bool has_group[GADGET_TYPES];
} GadgetHeader;

bool gadget_is_snapshot(hid_t file);
Status gadget_read_header(hid_t file, const char *path, GadgetHeader *header);

/* The first number of an attribute, or NaN if there is no such attribute. */
Status gadget_number(hid_t file, const char *path, const char *group, const char *name, double *value);

/* G in the units of the file's arrays, or NaN if the file does not tell. */
Status gadget_gravity(hid_t file, const char *path, double *constant);

Status gadget_refuse_cosmological(hid_t file, const char *path);

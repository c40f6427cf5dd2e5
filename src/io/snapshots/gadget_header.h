/* What one file of a GADGET, AREPO, GIZMO or SWIFT snapshot says about itself. `path` is for messages. */
#pragma once
#include "io/hdf5/hdf5.h"

enum { GADGET_TYPES = 64 };

/* A header's list, which may be of any length. What it does not state is NaN. */
typedef struct {
    double of[GADGET_TYPES];
} GadgetList;

/* What tells whether coordinates are comoving or periodic, and in which universe. What the file does not
 * state is NaN. */
typedef struct {
    double flag, scale_factor, redshift, box, matter, lambda;
    const char *flag_name;
    double hubble, periodic; /* the second is a flag */
    bool peculiar;           /* velocities are a dx/dt, as SWIFT's */
    bool oblong;             /* the box's sides differ */
    bool exotic;             /* it expands under more than matter, curvature and a constant */
} Cosmology;

/* Why they seem to be; or empty. */
LOCAL Label cosmology_reason(const Cosmology *cosmology);

typedef struct {
    GadgetList here, total, mass;
    double time; /* or NaN */
    int files;
    const char *format; /* its name, or NULL for HDF5 */
    double gravity;     /* the G that the format implies, or 0 */
    Cosmology cosmology;
    bool stray_masses; /* a block that is passed over may hold masses */
    bool has_group[GADGET_TYPES];
} GadgetHeader;

LOCAL bool gadget_is_snapshot(hid_t file);
LOCAL Status gadget_read_header(hid_t file, const char *path, GadgetHeader *header);

/* The first number of an attribute, or NaN if there is no such attribute. */
LOCAL Status gadget_number(hid_t file, const char *path, const char *group, const char *name, double *value);

/* How the run that wrote it was set. What the file does not tell is NaN. */
typedef struct {
    GadgetList softening; /* by type, as Plummer-equivalent lengths */
    GadgetList physical;  /* in a comoving run, the physical lengths that they do not outgrow */
    double eta, longest_step;
} GadgetSettings;

LOCAL Status gadget_settings(hid_t file, const char *path, bool comoving, GadgetSettings *settings);

/* What the file does not tell is NaN. */
typedef struct {
    double length, mass, speed; /* in cm, g and cm/s */
    double hubble;              /* the h that some readers divide the first two by */
    double own_hubble;          /* in a comoving run, the h that they are not yet divided by */
    double gravity;             /* G in these units */
    const char *gravity_source; /* for people */
    Label conflict;             /* a setting that the file has twice, with two values; or empty */
} GadgetUnits;

/* In cm³ / (g s²): CODATA's of 2018, and the one that GADGET-4 and AREPO have built in. */
#define NEWTON_CGS 6.6743e-8
#define GADGET_NEWTON_CGS 6.6738e-8
/* A megaparsec in cm, and 100 km/s over that in 1 / s. */
#define MEGAPARSEC_CGS 3.0856775814913673e24
#define HUBBLE_CGS (1e7 / MEGAPARSEC_CGS)

LOCAL Status gadget_units(hid_t file, const char *path, GadgetUnits *units);

/* One file of a binary snapshot. */
#pragma once
#include "io/arrays/source.h"
#include "io/snapshots/gadget_header.h"

typedef enum {
    SNAPSHOT_POSITION,
    SNAPSHOT_VELOCITY,
    SNAPSHOT_MASS,
    SNAPSHOT_ID,
    SNAPSHOT_TYPE,
    SNAPSHOT_FIELDS
} SnapshotField;

enum { BINARY_TYPES = 6 };

/* A field that a type lacks has no stride. A vector's parts lie side by side. */
typedef struct {
    GadgetHeader header;
    BinaryColumn fields[BINARY_TYPES][SNAPSHOT_FIELDS];
} Piece;

/* SnapFormat 1 and 2, in either byte order. */
LOCAL bool gadget_binary_is_file(const Source *source);
LOCAL Status gadget_binary_read(const Source *source, Piece *piece);

LOCAL bool tipsy_is_file(const Source *source);
LOCAL Status tipsy_read(const Source *source, Piece *piece);

/* Whether the file is either. */
static inline bool snapshot_is_binary(const char *path) {
    SCOPED_POOL pool = {0};
    const Source *source = NULL;
    return source_open(&pool, path, &source) == OK &&
           (gadget_binary_is_file(source) || tipsy_is_file(source));
}

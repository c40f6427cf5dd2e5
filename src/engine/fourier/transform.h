/* The distributed transform, between the two layouts of pencils.h. It is a pass along each axis, in one
 * order, so its bits are the same on any ranks. While a round's planes are transformed, those of the rounds
 * beside it travel. */
#pragma once
#include "engine/fourier/fourier.h"
#include "engine/fourier/pencils.h"

/* So many grids on the device. */
typedef struct {
    Fourier *fourier;
    const Pencils *pencils;
    int64_t items;
    PencilRoom room;
    char *memory, *scratch; /* for the room's bytes, and for its boxes */
    Slice *slices;          /* on the host: two for each rank */
} Grids;

static inline char *grids_values(const Grids *grids, Layout layout) {
    return grids->memory + (layout == IN_PLANES ? (size_t)grids->room.planes_at : 0);
}
LOCAL GridBox grids_box(const Grids *grids, Layout layout, int box);

/* Where points lie. Modes lie in the other layout. */
static inline Layout grid_space(const Grid *grid) {
    return grid->folded ? IN_COLUMNS : IN_PLANES;
}
static inline Layout other_layout(Layout layout) {
    return layout == IN_PLANES ? IN_COLUMNS : IN_PLANES;
}

/* Transforms them into the other layout, and multiplies by `factor`. A real grid goes forward from planes,
 * and back from columns. It exchanges only if the pencils are shared. */
COLLECTIVE Status grids_transform(const Grids *grids, Layout from, bool forward, double factor);

/* The largest work area of its passes. */
LOCAL double transform_work_bytes(const Grid *grid, Device *device);

/* The `chunk_bytes` that suit a device. Ranks must agree on one. */
static inline double transform_chunk_bytes(const Device *device) {
    return device_scale(device, 1 << 19, 1 << 30);
}

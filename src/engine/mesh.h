/* Points and a periodic mesh, on any ranks; see api/mesh.h. Their masses go to a grid, which can be
 * transformed and filtered, and its values come back to the nodes round them. */
#pragma once
#include "engine/fourier/transform.h"
#include "engine/route.h"

enum { MESH_LIMIT = 8192 }; /* nodes along a side */

/* The team owns its memory, and it must stay where it is. */
typedef struct {
    Team *team;
    MeshPatch patch;
    Pencils pencils;
    Fourier fourier;
    Grids grids;

    int64_t *sums; /* this rank's part of a grid, as masses */
    Buffer values; /* the patch's */
    Route route;   /* of rods */
    Buffer answers, replies;
    NodeOwner *owners; /* on the device, once they are `known` */
    bool known;
    int32_t *places, brick_count;
} Mesh;

static inline Grid mesh_grid(Precision precision, int64_t size) {
    return (Grid){.precision = precision, .real = true, .length = {size, size, size}, .wave = {1, 1, 1}};
}

/* For so many grids. Masses can go to them only if it `weighs`. */
COLLECTIVE Status mesh_allocate(Mesh *self, Team *team, Grid grid, int grids, bool weighs);
/* About what a rank sends for a deposit and a fetch, with their transforms. */
LOCAL double mesh_exchange_bytes(Grid grid, int ranks);

/* Makes the patch hold the nodes within `reach` of those nearest to this rank's bodies. Set the patch's
 * `origin` and `per_length` first. */
COLLECTIVE Status mesh_cover(Mesh *self, const BodyColumns *bodies, int reach);
/* Makes a grid the density contrast of the bodies, whose `mass` in all must be above 0. `order` may be NULL.
 */
COLLECTIVE Status mesh_deposit(Mesh *self, const BodyColumns *bodies, const int32_t *order, double mass,
                               int grid);
/* Of all grids, and not normalised. */
COLLECTIVE Status mesh_transform(Mesh *self, bool forward);
/* Gives the patch the values of the first grid. */
COLLECTIVE Status mesh_fetch(Mesh *self);

/* The first grid's. */
LOCAL GridBox mesh_modes(const Mesh *self);
LOCAL void mesh_filter(const Mesh *self, MeshFilter filter);
static inline int64_t mesh_own_nodes(const Mesh *self) {
    return pencils_values(&self->pencils, IN_PLANES);
}

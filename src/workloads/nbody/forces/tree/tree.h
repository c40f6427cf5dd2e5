/* The forces that walk the tree. */
#pragma once
#include "engine/mesh.h"
#include "engine/tree/octree.h"
#include "workloads/nbody/analysis/analysis.h"

/* The direct sum, as a walk that opens every cell; and the tree in a periodic box, with its mesh. */
extern const Force every_leaf_force, tree_mesh_force;
extern const Force tree_force;

typedef struct {
    double theta;
    int64_t mesh_size;
    double *origin; /* on the device */
    Probes probes;
    Octree *tree;

    Mesh *mesh;
    int64_t *tallies; /* see MeshPull */
    Waves waves;
} TreeForce;

extern const Parameter tree_parameters[];

/* The hooks of the tree alone. */
COLLECTIVE Status tree_force_allocate(void *state, BodySystem *system);
COLLECTIVE Status tree_force_load(void *state, BodySystem *system);
COLLECTIVE Status tree_force_add(void *state, BodySystem *system, unsigned wanted, bool adds);
/* Tells the user how far a sample of the accelerations is from the direct sum, or with `waves` from Ewald's.
 */
COLLECTIVE Status tree_force_report(TreeForce *self, BodySystem *system, const Waves *waves);

/* The series: conserved quantities and the cluster's shape, with the same bits on any split. */
#pragma once
#include "workloads/nbody/bodies.h"

extern const SeriesColumn nbody_series[];

typedef struct {
    const Bodies *bodies;
    ExactSum *totals;          /* on the device */
    int64_t *shells, *on_host; /* see BodiesShells */
    double first_energy, energy_scale;
    bool started, warned;
} Observer;

enum { OBSERVER_BYTES = TOTALS * sizeof(ExactSum) + sizeof(int64_t) * RADII * SHELL_BINS };

/* The team owns the memory. */
Status observer_create(Observer *self, const Bodies *bodies);
/* Fills a row, and warns once if the energy has drifted. Collective. */
Status observer_fill(Observer *self, const NbodyConfig *config, double *row);

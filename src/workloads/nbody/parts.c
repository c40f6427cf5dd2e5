/* The lists of forces and integrators, and the job's tables with their rows added. */
#include "workloads/nbody/system.h"

/* Each is NAME_force or NAME_integrator, in the folder NAME. */
// clang-format off
#define FORCES(X) \
    X(direct)     \
    X(tree)       \
    X(external)
#define INTEGRATORS(X) \
    X(leapfrog)        \
    X(hermite)         \
    X(ias15)           \
    X(block_leapfrog)
// clang-format on

#define DECLARE_FORCE(name) extern const Force name##_force;
#define DECLARE_INTEGRATOR(name) extern const Integrator name##_integrator;
#define LIST_FORCE(name) &name##_force,
#define LIST_INTEGRATOR(name) &name##_integrator,
FORCES(DECLARE_FORCE)
INTEGRATORS(DECLARE_INTEGRATOR)
const Force *const nbody_forces[PART_LIMIT + 1] = {FORCES(LIST_FORCE)};
const Integrator *const nbody_integrators[PART_LIMIT + 1] = {INTEGRATORS(LIST_INTEGRATOR)};

enum { PARAMETER_LIMIT = 128, FIELD_LIMIT = 32 };
Parameter nbody_parameters[PARAMETER_LIMIT];
Field nbody_arrays[FIELD_LIMIT];

static Parameter *add_rows(Parameter *row, const Parameter *rows, size_t offset, UNUSED size_t size) {
    assert(size <= sizeof(PartState));
    for (; rows && rows->name; ++rows, ++row) {
        assert(row + 1 < nbody_parameters + PARAMETER_LIMIT);
        *row = *rows;
        row->offset += offset;
    }
    return row;
}

static Field *add_fields(Field *field, const Field *fields) {
    for (; fields && fields->name; ++fields, ++field) {
        assert(field + 1 < nbody_arrays + FIELD_LIMIT);
        *field = *fields;
    }
    return field;
}

/* The parts' parameters follow the one that chooses among them. */
__attribute__((constructor)) static void make_tables(void) {
    static char methods[256], integrators[256] = "auto";
    Parameter *row = nbody_parameters;
    Field *field = add_fields(nbody_arrays, nbody_own_fields);
    for (const Parameter *own = nbody_own_parameters; own->name; ++own) {
        *row++ = *own;
        if (own->offset == offsetof(NbodyConfig, integrator)) row[-1].choices = integrators;
        if (own->offset == offsetof(NbodyConfig, method)) row[-1].choices = methods;
        for (int k = 0; own->offset == offsetof(NbodyConfig, energy_tolerance) && nbody_integrators[k]; ++k) {
            const Integrator *integrator = nbody_integrators[k];
            text_append(integrators, sizeof integrators, "|%s", integrator->name);
            row = add_rows(row, integrator->parameters, offsetof(NbodyConfig, integrators[k]),
                           integrator->size);
            field = add_fields(field, integrator->fields);
        }
        for (int k = 0; own->offset == offsetof(NbodyConfig, method) && nbody_forces[k]; ++k) {
            const Force *force = nbody_forces[k];
            if (!force->is_on) text_append(methods, sizeof methods, "%s%s", *methods ? "|" : "", force->name);
            row = add_rows(row, force->parameters, offsetof(NbodyConfig, forces[k]), force->size);
        }
    }
}

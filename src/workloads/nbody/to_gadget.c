#include "workloads/nbody/to_gadget.h"
#include "engine/transfer.h"
#include "io/arrays/sequence.h"
#include "workloads/nbody/units.h"
#include <math.h>

enum { TYPES = 64, USUAL_TYPES = 6 };

static const char *const gadget_names[NBODY_ARRAYS] = {
    [POSITION] = "Coordinates", [VELOCITY] = "Velocities",       [MASS] = "Masses",
    [ID] = "ParticleIDs",       [ACCELERATION] = "Acceleration", [POTENTIAL] = "Potential",
};

typedef struct {
    int64_t *type; /* of this rank's bodies, on the host */
    int64_t before[TYPES], total[TYPES];
    int listed; /* types in the header */
} Census;

static Status count_types(const Bodies *bodies, Pool *pool, Census *census) {
    TRY(POOL_ALLOCATE(pool, census->type, bodies->rows.count));
    TRY(team_copy(bodies->team, census->type, bodies->column[TYPE],
                  bodies->rows.count * sizeof *census->type));
    for (int64_t i = 0; i < bodies->rows.count; ++i) ++census->total[census->type[i]];
    TRY(comm_offsets(bodies->team->comm, census->total, census->before, TYPES));
    census->listed = TYPES;
    while (census->listed > USUAL_TYPES && !census->total[census->listed - 1]) --census->listed;
    return OK;
}

static Status write_header(const Census *census, double time, Output *output) {
    uint32_t low[TYPES], high[TYPES];
    const double masses[TYPES] = {0}; /* 0: they are in Masses */
    for (int t = 0; t < TYPES; ++t) {
        low[t] = (uint32_t)census->total[t];
        high[t] = (uint32_t)(census->total[t] >> 32);
    }
    TRY(output_group(output, "Header"));
    TRY(output_numbers(output, "Header", "NumPart_ThisFile", H5T_NATIVE_INT64, census->listed,
                       census->total));
    TRY(output_numbers(output, "Header", "NumPart_Total", H5T_NATIVE_UINT32, census->listed, low));
    TRY(output_numbers(output, "Header", "NumPart_Total_HighWord", H5T_NATIVE_UINT32, census->listed, high));
    TRY(output_numbers(output, "Header", "MassTable", H5T_NATIVE_DOUBLE, census->listed, masses));
    TRY(output_integer(output, "Header", "NumFilesPerSnapshot", 1));
    TRY(output_integer(output, "Header", "Flag_DoublePrecision", 1));
    TRY(output_real(output, "Header", "Time", time));
    /* No box and no cosmology. */
    static const char *const zeros[] = {"BoxSize", "Redshift", "Omega0", "OmegaLambda"};
    for (size_t k = 0; k < sizeof zeros / sizeof *zeros; ++k) TRY(output_real(output, "Header", zeros[k], 0));
    return OK;
}

/* With one type, its datasets are the root's under other names, and take no more room. */
static Status write_type(const Bodies *bodies, const Census *census, int type, Output *output) {
    TRY(output_group(output, label_print("PartType%d", type).text));
    for (int k = 0; k < NBODY_ARRAYS; ++k) {
        if (!gadget_names[k]) continue;
        const Field *spec = &nbody_arrays[k];
        Label path = label_print("PartType%d/%s", type, gadget_names[k]);
        if (census->total[type] == bodies->total) {
            TRY(output_link(output, spec->name, path.text));
            continue;
        }
        OutputArray array;
        TRY(output_array(output, path.text, spec->element, census->total[type], spec->columns, &array));
        TRY(transfer_chosen(bodies->team, &array, (Slice){census->before[type], bodies->rows.count},
                            bodies->column[k], census->type, type));
    }
    return OK;
}

/* Readers take type 0 for gas, and yt cannot open gas that has no size. It finds one from either of these:
 * the softening, and the density at the middle of a body so softened. */
static Status size_gas(const Bodies *bodies, const Census *census, double softening, Output *output) {
    static const Field size = {"PartType0/SmoothingLength", 1};
    Array sizes = array_of_sequence(&size, census->total[0], &(Sequence){softening, 0});
    TRY(output_copy(output, size.name, &sizes));
    double *values = NULL;
    TRY(POOL_ALLOCATE(&output->pool, values, bodies->rows.count));
    TRY(team_copy(bodies->team, values, bodies->columns.mass, bodies->rows.count * sizeof *values));
    Slice gas = {census->before[0], 0};
    for (int64_t i = 0; i < bodies->rows.count; ++i)
        if (census->type[i] == 0) values[gas.count++] = values[i] / (4 * M_PI / 3 * pow(softening, 3));
    OutputArray array;
    TRY(output_array(output, "PartType0/Density", ELEMENT_F64, census->total[0], 1, &array));
    return output_rows(&array, gas, values);
}

Status to_gadget(const Bodies *bodies, const NbodyConfig *config, Output *output) {
    Census census = {0};
    TRY(count_types(bodies, &output->pool, &census));
    TRY(write_header(&census, config->time, output));
    TRY(units_save(config, output));
    for (int type = 0; type < TYPES; ++type)
        if (census.total[type]) TRY(write_type(bodies, &census, type, output));
    return census.total[0] ? size_gas(bodies, &census, config->softening, output) : OK;
}

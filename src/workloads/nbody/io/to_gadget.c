/* The bodies once more as GADGET writes them, for yt, pynbody and the like. */
#include "engine/survey.h"
#include "io/arrays/sequence.h"
#include "workloads/nbody/io/io.h"
#include <math.h>
#include <string.h>

enum { TYPES = 64, USUAL_TYPES = 6 };

typedef struct {
    int64_t *type; /* of this rank's bodies, on the host; NULL if they are alike */
    int64_t before[TYPES], total[TYPES];
    int only;   /* the type that they all have, if they are */
    int listed; /* types in the header */
} Census;

static int64_t type_of(const Census *census, int64_t i) {
    return census->type ? census->type[i] : census->only;
}

static Status count_types(const BodySystem *bodies, Pool *pool, Census *census) {
    const FieldSet *set = &bodies->set;
    Survey types;
    TRY(survey_run(bodies->team, survey_plan_view(fields_view(set, TYPE, 0), set->rows.count), &types));
    if (types.least == types.most) census->total[census->only = (int)types.least] = set->rows.count;
    if (types.least < types.most) TRY(fields_download(set, TYPE, pool, &census->type));
    for (int64_t i = 0; census->type && i < set->rows.count; ++i) ++census->total[census->type[i]];
    TRY(comm_offsets(bodies->team->comm, census->total, census->before, TYPES));
    census->listed = TYPES;
    while (census->listed > USUAL_TYPES && !census->total[census->listed - 1]) --census->listed;
    return OK;
}

/* All are 0 where they do not apply. */
static Status write_cosmology(const NbodyConfig *config, Output *output) {
    bool expands = config->expands;
    TRY(output_real(output, "Header", "BoxSize", nbody_box(config)));
    TRY(output_real(output, "Header", "Redshift", expands ? 1 / config->time - 1 : 0));
    TRY(output_real(output, "Header", "Omega0", expands ? config->omega_matter : 0));
    TRY(output_real(output, "Header", "OmegaLambda", expands ? config->omega_lambda : 0));
    if (!(config->box > 0)) return OK;
    TRY(output_integer(output, "Header", "PeriodicBoundariesOn", 1));
    return output_integer(output, "Header", "ComovingIntegrationOn", expands);
}

static Status write_header(const Census *census, const NbodyConfig *config, Output *output) {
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
    TRY(output_real(output, "Header", "Time", config->time));
    return write_cosmology(config, output);
}

typedef struct {
    const Census *census;
    int64_t seen;
    int type;
    OutputArray array;
    int64_t next;
} OfType;

static Status write_of_type(void *context, Slice rows, const void *values) {
    OfType *self = context;
    int64_t bytes = 8 * (int64_t)self->array.columns, first = self->next;
    for (int64_t i = 0; i < rows.count; ++i)
        if (type_of(self->census, self->seen++) == self->type)
            memmove((char *)values + (self->next++ - first) * bytes, (const char *)values + i * bytes, bytes);
    return output_rows(&self->array, (Slice){first, self->next - first}, values);
}

/* With one type, its datasets are the root's under other names, and take no more room. GADGET's accelerations
 * are physical, so comoving ones are left out. */
static Status write_type(const BodySystem *bodies, const Census *census, int type, Output *output) {
    const FieldSet *set = &bodies->set;
    TRY(output_group(output, label_print("PartType%d", type).text));
    for (int k = 0; k < set->field_count; ++k) {
        Field field = set->fields[k];
        if (!field.gadget_name || !fields_have(set, k) || (k == ACCELERATION && bodies->config->expands))
            continue;
        Label path = label_print("PartType%d/%s", type, field.gadget_name);
        if (census->total[type] == set->total) {
            TRY(output_link(output, field.name, path.text));
            continue;
        }
        OfType chosen = {.census = census, .type = type, .next = census->before[type]};
        field.name = path.text;
        TRY(output_field(output, &field, census->total[type], &chosen.array));
        if (!output->outline) TRY(fields_scan(set, k, write_of_type, &chosen));
    }
    return OK;
}

/* Readers take type 0 for gas, and yt cannot open gas that has no size. It finds one from either of these:
 * the softening, and the density at the middle of a body so softened. */
static Status size_gas(const BodySystem *bodies, const Census *census, double softening, Output *output) {
    static const Field size = {FIELD("PartType0/SmoothingLength", 1)};
    Array sizes = array_of_sequence(&size, census->total[0], &(Sequence){softening, 0});
    TRY(output_copy(output, size.name, &sizes));
    OutputArray array;
    TRY(output_field(output, &(Field){FIELD("PartType0/Density", 1)}, census->total[0], &array));
    if (output->outline) return OK;
    double *values = NULL;
    TRY(fields_download(&bodies->set, MASS, &output->pool, &values));
    Slice gas = {census->before[0], 0};
    for (int64_t i = 0; i < bodies->set.rows.count; ++i)
        if (type_of(census, i) == 0) values[gas.count++] = values[i] / (4 * M_PI / 3 * pow(softening, 3));
    return output_rows(&array, gas, values);
}

Status to_gadget(const BodySystem *bodies, Output *output) {
    const NbodyConfig *config = bodies->config;
    Census census = {0};
    TRY(count_types(bodies, &output->pool, &census));
    TRY(write_header(&census, config, output));
    TRY(units_save(config, output));
    for (int type = 0; type < TYPES; ++type)
        if (census.total[type]) TRY(write_type(bodies, &census, type, output));
    return census.total[0]
               ? size_gas(bodies, &census, bodies->law.softening.lengths[bodies->law.softening.class_of[0]],
                          output)
               : OK;
}

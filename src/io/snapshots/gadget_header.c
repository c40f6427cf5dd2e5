#include "io/snapshots/gadget_header.h"
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ENTRY_LIMIT = 65536 };

static Status read_entries(hid_t attribute, const char *origin, GadgetList *list) {
    int64_t count = hdf5_count(attribute);
    if (count < 0 || count > ENTRY_LIMIT)
        return FAIL(BAD_INPUT, "%s declares %" PRId64 " values; the limit is %d", origin, count, ENTRY_LIMIT);
    if (!count) return OK;
    SCOPED_POOL pool = {0};
    double *values = NULL;
    TRY(POOL_ALLOCATE(&pool, values, count));
    if (hdf5_holds_text(attribute)) {
        const char *text = NULL;
        TRY(hdf5_text(&pool, attribute, origin, &text));
        if (text_to_list(text, values, count) != count)
            return FAIL(BAD_INPUT, "%s is \"%.80s\"; it must be a number", origin, text);
    } else if (!hdf5_holds_numbers(attribute) || H5Aread(attribute, H5T_NATIVE_DOUBLE, values) < 0)
        return FAIL(BAD_INPUT, "%s must hold plain numbers", origin);
    for (int64_t k = 0; k < count && k < GADGET_TYPES; ++k) list->of[k] = values[k];
    return OK;
}

static Status read_list(hid_t file, const char *path, const char *group, const char *name, GadgetList *list) {
    for (int k = 0; k < GADGET_TYPES; ++k) list->of[k] = NAN;
    if (H5Aexists_by_name(file, group, name, H5P_DEFAULT) <= 0) return OK;
    SCOPED_HID attribute = H5Aopen_by_name(file, group, name, H5P_DEFAULT, H5P_DEFAULT);
    if (attribute < 0) return FAIL(BAD_INPUT, "%s: %s/%s is damaged: %s", path, group, name, hdf5_cause());
    Status status = read_entries(attribute, label_print("%s/%s", group, name).text, list);
    return status == OK ? OK : FAIL(status, "%s: %s", path, status_message());
}

Status gadget_number(hid_t file, const char *path, const char *group, const char *name, double *value) {
    GadgetList list;
    TRY(read_list(file, path, group, name, &list));
    *value = list.of[0];
    return OK;
}

/* Notes the N of PartTypeN. Stops, with 1, at a type beyond the limit. */
static herr_t mark_type(UNUSED hid_t root, const char *name, UNUSED const H5L_info_t *about,
                        void *has_group) {
    if (fnmatch("PartType+([0-9])", name, FNM_EXTMATCH) != 0) return 0;
    long type = strtol(name + strlen("PartType"), NULL, 10);
    if (type < GADGET_TYPES) ((bool *)has_group)[type] = true;
    return type >= GADGET_TYPES;
}

bool gadget_is_snapshot(hid_t file) {
    bool has_group[GADGET_TYPES] = {0};
    return H5Aexists_by_name(file, "Header", "NumPart_ThisFile", H5P_DEFAULT) > 0 ||
           H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, mark_type, has_group) > 0 ||
           memchr(has_group, true, sizeof has_group);
}

/* Looks numbers up, and keeps the first failure. After one, all are NaN. */
typedef struct {
    hid_t file;
    const char *path;
    Status status;
    Label conflict;
} Lookup;

static double look_up(Lookup *lookup, const char *group, const char *name) {
    double value = NAN;
    if (lookup->status == OK) lookup->status = gadget_number(lookup->file, lookup->path, group, name, &value);
    return value;
}

/* GIZMO keeps settings in Header, GADGET-4 in Parameters, AREPO in both, and others in Units. */
static double setting(Lookup *lookup, const char *name) {
    static const char *const groups[] = {"Header", "Parameters", "Units"};
    double value = NAN;
    for (size_t k = 0; k < sizeof groups / sizeof *groups; ++k) {
        double other = look_up(lookup, groups[k], name);
        if (fabs(other - value) > 1e-6 * fabs(value))
            lookup->conflict = label_print("%s = %g, and %g in %s", name, value, other, groups[k]);
        if (isnan(value)) value = other;
    }
    return value;
}

/* The codes write 0 for what is not set. */
static double positive_or(double value, double otherwise) {
    return value > 0 ? value : otherwise;
}

static GadgetUnits swift_units(Lookup *lookup, const char *group) {
    double length = look_up(lookup, group, "Unit length in cgs (U_L)");
    return (GadgetUnits){.length = length,
                         .mass = look_up(lookup, group, "Unit mass in cgs (U_M)"),
                         .speed = length / look_up(lookup, group, "Unit time in cgs (U_t)")};
}

static GadgetUnits named_units(Lookup *lookup) {
    double length = positive_or(setting(lookup, "UnitLength_in_cm"), setting(lookup, "UnitLength_In_CGS")),
           mass = positive_or(setting(lookup, "UnitMass_in_g"), setting(lookup, "UnitMass_In_CGS")),
           speed = positive_or(setting(lookup, "UnitVelocity_in_cm_per_s"),
                               setting(lookup, "UnitVelocity_In_CGS"));
    return (GadgetUnits){.length = length,
                         .mass = mass,
                         .speed = positive_or(speed, length / setting(lookup, "UnitTime_in_s"))};
}

/* What one unit of G is in cm³ / (g s²), or NaN. */
static double unit_of_gravity(GadgetUnits units) {
    double unit = units.length * units.speed * units.speed / units.mass;
    return units.length > 0 && units.mass > 0 && units.speed > 0 && isfinite(unit) ? unit : NAN;
}

/* A stated G outranks nature's, since test problems set it to 1 and leave the units as they are. */
Status gadget_units(hid_t file, const char *path, GadgetUnits *units) {
    Lookup lookup = {.file = file, .path = path, .status = OK};
    *units = swift_units(&lookup, "Units");
    bool swift = unit_of_gravity(*units) > 0;
    if (!swift) *units = named_units(&lookup);
    double unit = unit_of_gravity(*units);
    if (!(unit > 0)) *units = (GadgetUnits){.length = NAN, .mass = NAN, .speed = NAN};
    units->hubble = positive_or(setting(&lookup, "HubbleParam"), NAN);
    units->own_hubble = swift ? look_up(&lookup, "Cosmology", "h")
                              : setting(&lookup, "Hubble") * units->speed / units->length / HUBBLE_CGS;
    /* SWIFT may write its arrays in other units than it computes in. */
    double rescale = positive_or(unit_of_gravity(swift_units(&lookup, "InternalCodeUnits")) / unit, 1);
    const struct {
        double value;
        const char *source;
    } candidates[] = {
        {setting(&lookup, "GravityConstantInternal"), "GravityConstantInternal"},
        {setting(&lookup, "Gravitational_Constant_In_Code_Inits"), "Gravitational_Constant_In_Code_Inits"},
        {look_up(&lookup, "PhysicalConstants/InternalUnits", "newton_G") * rescale, "newton_G"},
        {look_up(&lookup, "PhysicalConstants/CGS", "newton_G") / unit, "units and newton_G"},
        {look_up(&lookup, "Constants", "GRAVITY") / unit, "units and Constants/GRAVITY"},
        {(swift ? NEWTON_CGS : GADGET_NEWTON_CGS) / unit,
         swift ? "units, with CODATA's constant," : "units, with GADGET-4's constant,"},
    };
    units->gravity = NAN;
    for (size_t k = 0; isnan(units->gravity) && k < sizeof candidates / sizeof *candidates; ++k) {
        if (candidates[k].value > 0 && isfinite(candidates[k].value)) units->gravity = candidates[k].value;
        units->gravity_source = candidates[k].source;
    }
    units->conflict = lookup.conflict;
    return lookup.status;
}

/* GADGET-4 and AREPO put types into classes, earlier GADGETs name the first six, and SWIFT has dark matter,
 * neutrinos and the rest. */
static double softening_of(Lookup *lookup, int type, bool physical, bool swift_physical,
                           double swift_length) {
    static const char *const classes[] = {"Class", "Type"}, *const names[] = {"Gas",   "Halo",  "Disk",
                                                                              "Bulge", "Stars", "Bndry"};
    for (int k = 0; k < 2; ++k) {
        double which = setting(lookup, label_print("Softening%sOfPartType%d", classes[k], type).text);
        if (which >= 0)
            return setting(
                lookup,
                label_print("Softening%s%s%g", physical ? "MaxPhys" : "Comoving", classes[k], which).text);
    }
    double named =
        type < 6 ? setting(lookup, label_print("Softening%s%s", names[type], physical ? "MaxPhys" : "").text)
                 : NAN;
    Label swift = label_print("%s %s softening length (Plummer equivalent) [internal units]",
                              swift_physical ? "Maximal physical" : "Comoving",
                              type == 1 || type == 2 ? "DM"
                              : type == 6            ? "neutrino"
                                                     : "baryon");
    return isnan(named) ? swift_length * look_up(lookup, "GravityScheme", swift.text) : named;
}

/* GIZMO gives the splines' reaches. SWIFT may write its arrays in other units than it computes in. */
Status gadget_settings(hid_t file, const char *path, bool comoving, GadgetSettings *settings) {
    Lookup lookup = {.file = file, .path = path, .status = OK};
    GadgetUnits written = swift_units(&lookup, "Units"), own = swift_units(&lookup, "InternalCodeUnits");
    double length = positive_or(own.length / written.length, 1),
           time = comoving ? 1 : length * positive_or(written.speed / own.speed, 1);
    TRY(read_list(file, path, "Header", "Fixed_ForceSoftening_Keplerian_Kernel_Extent",
                  &settings->softening));
    for (int type = 0; type < GADGET_TYPES; ++type) {
        double *stated = &settings->softening.of[type];
        *stated = isnan(*stated) ? softening_of(&lookup, type, false, !comoving, length) : *stated / 2.8;
        settings->physical.of[type] = comoving ? softening_of(&lookup, type, true, true, length) : NAN;
    }
    settings->eta = positive_or(setting(&lookup, "ErrTolIntAccuracy"),
                                look_up(&lookup, "GravityScheme", "Time integration eta"));
    settings->longest_step = positive_or(setting(&lookup, "MaxSizeTimestep"),
                                         time * look_up(&lookup, "Parameters", "TimeIntegration:dt_max"));
    return lookup.status;
}

/* GADGET-2 has no flag. It writes Redshift = 0 in a plain run, whatever Omega0 is, and the scale factor as
 * Time in a comoving one. So only Time = 1 is in doubt, and there a whole cosmology in a box decides. No
 * scale factor is 0. */
Label cosmology_reason(const Cosmology *cosmology) {
    double redshift = cosmology->redshift, mismatch = fabs(cosmology->scale_factor * (1 + redshift) - 1);
    bool filled_box = cosmology->matter > 0 && cosmology->box > 0;
    if (cosmology->flag > 0) return label_print("%s is set", cosmology->flag_name);
    if (!isnan(cosmology->flag) || cosmology->scale_factor <= 0) return (Label){""};
    if (fabs(redshift) > 1e-6 && (mismatch < 1e-3 || filled_box))
        return label_print("Redshift is %g, at Time %g", redshift, cosmology->scale_factor);
    if (mismatch < 1e-6 && filled_box && cosmology->lambda > 0)
        return label_print("Time is 1 at Redshift 0, in a box with Omega0 and OmegaLambda");
    return (Label){""};
}

static bool is_compiled_with(const Lookup *lookup, const char *option) {
    return H5Aexists_by_name(lookup->file, "Config", option, H5P_DEFAULT) > 0;
}

/* GADGET-4 and AREPO list the options that they were compiled with, and the others have a parameter. */
static void read_box(Lookup *lookup, Cosmology *cosmology) {
    static const char *const stretched[] = {"LONG_X_BITS", "LONG_Y_BITS", "LONG_Z_BITS",    "LONG_X",
                                            "LONG_Y",      "LONG_Z",      "GRAVITY_TALLBOX"};
    GadgetList sides = {0};
    if (lookup->status == OK)
        lookup->status = read_list(lookup->file, lookup->path, "Header", "BoxSize", &sides);
    cosmology->box = setting(lookup, "BoxSize");
    cosmology->oblong = islessgreater(sides.of[1], sides.of[0]) || islessgreater(sides.of[2], sides.of[0]);
    for (size_t k = 0; k < sizeof stretched / sizeof *stretched; ++k)
        cosmology->oblong |= is_compiled_with(lookup, stretched[k]);
    cosmology->periodic = is_compiled_with(lookup, "GRAVITY_NOT_PERIODIC") ? 0
                          : is_compiled_with(lookup, "PERIODIC")
                              ? 1
                              : fmax(fmax(setting(lookup, "PeriodicBoundariesOn"),
                                          look_up(lookup, "RuntimePars", "PeriodicBoundariesOn")),
                                     look_up(lookup, "Parameters", "InitialConditions:periodic"));
    if (isnan(cosmology->periodic) && is_compiled_with(lookup, "SELFGRAVITY"))
        cosmology->periodic = is_compiled_with(lookup, "VORONOI");
}

/* Where they are given, SWIFT's own densities outrank those that it writes for GADGET's readers. */
static void read_swift_cosmology(Lookup *lookup, Cosmology *cosmology) {
    double cold = look_up(lookup, "Cosmology", "Omega_cdm") + look_up(lookup, "Cosmology", "Omega_b"),
           lambda = look_up(lookup, "Cosmology", "Omega_lambda");
    cosmology->matter =
        positive_or(cold, positive_or(look_up(lookup, "Cosmology", "Omega_m"), cosmology->matter));
    cosmology->lambda = isnan(lambda) ? cosmology->lambda : lambda;
    cosmology->peculiar = true;
    cosmology->exotic = islessgreater(look_up(lookup, "Cosmology", "w_0"), -1) ||
                        islessgreater(look_up(lookup, "Cosmology", "w_a"), 0) ||
                        look_up(lookup, "Cosmology", "Omega_r") > 1e-3 ||
                        look_up(lookup, "Cosmology", "Omega_nu_0") > 1e-4;
}

static Cosmology read_cosmology(Lookup *lookup) {
    double comoving = setting(lookup, "ComovingIntegrationOn"),
           swift = look_up(lookup, "Cosmology", "Cosmological run");
    Cosmology cosmology = {.flag = fmax(comoving, swift),
                           .scale_factor =
                               positive_or(setting(lookup, "Scale-factor"), setting(lookup, "Time")),
                           .redshift = setting(lookup, "Redshift"),
                           .matter = fmax(setting(lookup, "Omega0"), setting(lookup, "Omega_Matter")),
                           .lambda = fmax(setting(lookup, "OmegaLambda"), setting(lookup, "Omega_Lambda")),
                           .flag_name = comoving > 0 ? "ComovingIntegrationOn" : "Cosmology/Cosmological run",
                           .hubble = setting(lookup, "HubbleParam")};
    read_box(lookup, &cosmology);
    if (!isnan(swift)) read_swift_cosmology(lookup, &cosmology);
    return cosmology;
}

Status gadget_read_header(hid_t file, const char *path, GadgetHeader *header) {
    *header = (GadgetHeader){0};
    herr_t outcome = H5Literate(file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, mark_type, header->has_group);
    if (outcome < 0) return FAIL(BAD_INPUT, "%s is damaged: %s", path, hdf5_cause());
    if (outcome > 0)
        return FAIL(BAD_INPUT, "%s has a particle type above %d, the limit", path, GADGET_TYPES - 1);
    TRY(read_list(file, path, "Header", "NumPart_ThisFile", &header->here));
    TRY(read_list(file, path, "Header", "NumPart_Total", &header->total));
    TRY(read_list(file, path, "Header", "MassTable", &header->mass));
    Lookup lookup = {.file = file, .path = path, .status = OK};
    header->time = look_up(&lookup, "Header", "Time");
    double files = look_up(&lookup, "Header", "NumFilesPerSnapshot");
    if (isnan(files) || files == 0) files = 1;
    if (!real_is_integer(files) || files < 1 || files > INT_MAX)
        return FAIL(BAD_INPUT, "%s: Header/NumFilesPerSnapshot is %s; it must be a number of files", path,
                    label_number(files).text);
    header->files = (int)files;
    header->cosmology = read_cosmology(&lookup);
    return lookup.status;
}

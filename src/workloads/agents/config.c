#include "workloads/agents/config.h"
#include "engine/smoothing.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

const Parameter agents_parameters[] = {
    {PARAMETER(AgentsConfig, model),
     .help =
         "A C file, or ants, boids, circles, contagion, life, life_grid, predator_prey, schelling, sir, "
         "sugarscape, walk, wealth or wolf_sheep. Given with --help agents, it lists its own parameters."},
    {PARAMETER(AgentsConfig, source), .help = "A model's text, as outputs hold it."},
    {PARAMETER(AgentsConfig, count), .range = "[0, 1e12]", .needs = "model", .transient = true,
     .help = "How many agents INIT makes, if none are read."},
    {PARAMETER(AgentsConfig, box), .range = "(0, 1e30]", .needs = "model",
     .help = "The length of the space from 0: one, or one an axis."},
    {PARAMETER(AgentsConfig, boundary), .fallback = "periodic", .needs = "model",
     .help = "periodic or open: one, or one an axis. In an open box, agents may leave."},
    {PARAMETER(AgentsConfig, grid), .yields = true, .transient = true, .integer = true, .range = "[1, 1e9]",
     .needs = "model",
     .help = "The cells of a model's grids: one number, or nx,ny. Default: as the arrays have, or one a unit "
             "of length."},
    {PARAMETER(AgentsConfig, init), .yields = true, .transient = true, .incidental = true,
     .choices = "false|true", .needs = "model",
     .help =
         "Whether INIT and CELL_INIT fill in what the input leaves out. Default: true, except for an "
         "output, and for a model with no grids, kinds, links or mail that has its positions and no count."},
    {PARAMETER(AgentsConfig, seed), .fallback = "0", .range = "[0, inf)", .needs = "model",
     .help = "Key of the random numbers."},
    {PARAMETER(AgentsConfig, replicates), .yields = true, .range = "[1, 1e9]", .needs = "model",
     .help = "Makes an ensemble of so many runs, with seeds from seed on."},
    {PARAMETER(AgentsConfig, sweep_names), .yields = true, .needs = "model",
     .help = "The parameters in the columns of sweep, such as risk,recovery. Default: its header."},
    {PARAMETER(AgentsConfig, precision), .choices = "f64|f32",
     .help = "The type real. Default: f64, or a raw kernel's columns'."},
    {PARAMETER(AgentsConfig, fast_math), .fallback = "false",
     .help = "Let a GPU approximate f32 functions and division."},
    {PARAMETER_AS("steps", AgentsConfig, schedule.steps), .incidental = true, .range = "[0, 1e15]",
     .help = "The step to end at, counted from 0."},
    SCHEDULE_PARAMETERS(AgentsConfig, "1"),
    {PARAMETER(AgentsConfig, frame_weight), .needs = "frame_every",
     .help = "The field that an agent weighs in frames. Default: 1."},
    {SMOOTHING_PARAMETER(AgentsConfig, "20 in 3-D, and else 0."), .yields = true},
    {PARAMETER(AgentsConfig, frame_colour), .yields = true, .needs = "frame_every",
     .help = "The field that colours agents, in flat frames of the box. Default with kinds: kind."},
    {PARAMETER(AgentsConfig, frame_range), .yields = true, .length = 2, .needs = "frame_every",
     .help = "Its values at the two ends of the colours. Default: each frame's least and greatest."},
    {PARAMETER(AgentsConfig, frame_size), .yields = true, .range = "(0, inf)", .needs = "frame_every",
     .help = "The side of an agent's square in them. Default: its cell, or else 0.4 of the mean spacing."},
    {PARAMETER(AgentsConfig, frame_grid), .yields = true, .needs = "frame_every",
     .help = "The grid that frames show, or none. Default: the first."},
    {PARAMETER(AgentsConfig, frame_grid_range), .yields = true, .length = 2, .needs = "frame_every",
     .help = "As frame_range, for the grid."},
    CAMERA_PARAMETERS(AgentsConfig, "frame_", "frame_every"),
    {PARAMETER(AgentsConfig, kernel), .transient = true,
     .help = "Instead of a model: a .cu or .ptx file with a raw kernel."},
    {PARAMETER(AgentsConfig, cpu_kernel), .transient = true,
     .help = "The same kernel as a C file, for CPU ranks."},
    {PARAMETER(AgentsConfig, kernel_source), .help = "The text of kernel, as outputs hold it."},
    {PARAMETER(AgentsConfig, cpu_kernel_source), .help = "The text of cpu_kernel, likewise."},
    {PARAMETER(AgentsConfig, entry), .needs = "kernel", .help = "The raw kernel's name."},
    {PARAMETER(AgentsConfig, columns), .needs = "kernel",
     .help = "The datasets that it steps, such as x,y,vx,vy."},
    {PARAMETER(AgentsConfig, block_size), .fallback = "256", .range = "[1, 1024]", .needs = "kernel",
     .help = "Its threads a block."},
    {PARAMETER_AS("_source_name", AgentsConfig, source_name), .incidental = true},
    {PARAMETER_AS("_next_id", AgentsConfig, next_id), .fallback = "0", .range = "[0, 5e18]"},
    {PARAMETER_AS("_totals", AgentsConfig, totals)},
    {0},
};

Status config_copy_table(Pool *pool, const char *mode, const char *taken, int extra, Workload *workload,
                         Parameter **empty) {
    TRY(POOL_ALLOCATE(pool, *empty, (int64_t)(sizeof agents_parameters / sizeof *agents_parameters) + extra));
    workload->parameters = *empty;
    for (const Parameter *row = agents_parameters; row->name; ++row) {
        if (row->yields && (!taken || choice_index(taken, row->name) != NO_CHOICE)) continue;
        **empty = *row;
        if (row->needs && same_name(row->needs, mode)) (*empty)->needs = NULL;
        ++*empty;
    }
    return OK;
}

bool config_reserves(const char *name) {
    const Parameter *row = parameter_find(agents_parameters, name);
    return row && !row->yields;
}

Status config_boundaries(AgentsConfig *config, Pool *pool, int dimensions, int *periodic) {
    static const char kinds[] = "open|periodic";
    int count = 0, bits = 0;
    Label spelt = {""};
    for (const char *text = config->boundary; count == 0 || *text++; text += strcspn(text, ","), ++count) {
        text += strspn(text, " ");
        int kind = choice_index(kinds, label_print("%.*s", (int)strcspn(text, ", "), text).text);
        if (kind == NO_CHOICE || count == 3)
            return FAIL(BAD_INPUT, "boundary=%.80s: it must be one of periodic|open, or one of those an axis",
                        config->boundary);
        bits |= kind << count;
        text_append(spelt.text, sizeof spelt.text, "%s%s", count ? "," : "", choice_name(kinds, kind).text);
    }
    if (dimensions && count != 1 && count != dimensions)
        return FAIL(BAD_INPUT, "boundary=%s has %d axes, but the model has DIM %d", spelt.text, count,
                    dimensions);
    bool alike = bits == 0 || bits == (1 << count) - 1;
    *periodic = (alike ? -(bits & 1) : bits) & ((1 << dimensions) - 1);
    return pool_print(pool, &config->boundary, "%s", alike ? choice_name(kinds, bits & 1).text : spelt.text);
}

static Status read_source(Job *job, SourceFile *source) {
    enum { SOURCE_LIMIT = 1 << 24 };
    struct stat about;
    if (stat(source->name, &about) != 0)
        return FAIL(BAD_INPUT, "cannot read %s: %s", source->name, strerror(errno));
    if (!S_ISREG(about.st_mode) || about.st_size >= SOURCE_LIMIT)
        return FAIL(BAD_INPUT, "%s must be a source file of under 16 MiB", source->name);
    char *text = NULL;
    TRY(POOL_ALLOCATE(&job->pool, text, about.st_size + 1));
    FILE *file = fopen(source->name, "re");
    if (!file) return FAIL(BAD_INPUT, "cannot read %s: %s", source->name, strerror(errno));
    size_t length = fread(text, 1, about.st_size, file);
    fclose(file);
    if (strlen(text) != length)
        return FAIL(BAD_INPUT, "%s is not plain text; save it as UTF-8", source->name);
    source->text = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
    return job_note_file(job, source->name);
}

Status config_source(Job *job, const char *file, const char *held, SourceFile *source) {
    const Entry *named = job_find(job, file), *entry = named ? named : job_find(job, held);
    *source = (SourceFile){held, NULL};
    if (!entry) return OK;
    if (!named) TRY(job_text(job, entry, &source->text));
    if (entry->provenance != FROM_ARGUMENT && !job->allow_code && (named || !job_vouches(job, source->text)))
        return FAIL(BAD_INPUT,
                    "%s%s %s code, which would run with your rights; if you trust it, pass --allow-code",
                    entry->prefix, entry->name, named ? "names" : "holds");
    if (!named) return OK;
    TRY(job_text(job, entry, &source->name));
    TRY(job_path(job, entry, source->name, &source->name));
    return read_source(job, source);
}

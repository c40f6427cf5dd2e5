#include "workloads/agents/config.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

const Parameter agents_parameters[] = {
    {PARAMETER(AgentsConfig, model), .help =
                                         "A C file, or circles, boids, sir, schelling, predator_prey, life "
                                         "or walk. Given with --help agents, it lists its own parameters."},
    {PARAMETER(AgentsConfig, source), .help = "A model's text, as outputs hold it."},
    {PARAMETER(AgentsConfig, count), .range = "[0, 1e12]", .needs = "model", .transient = true,
     .help = "How many agents INIT makes, if none are read."},
    {PARAMETER(AgentsConfig, box), .range = "(0, 1e30]", .needs = "model",
     .help = "The length of the space from 0: one, or one an axis."},
    {PARAMETER(AgentsConfig, boundary), .fallback = "periodic", .choices = "periodic|open", .needs = "model",
     .help = "In an open box, agents may leave."},
    {PARAMETER(AgentsConfig, seed), .fallback = "0", .range = "[0, inf)", .needs = "model",
     .help = "Key of the random numbers."},
    {PARAMETER(AgentsConfig, precision), .choices = "f64|f32",
     .help = "The type real. Default: f64, or a raw kernel's columns'."},
    {PARAMETER(AgentsConfig, fast_math), .fallback = "false",
     .help = "Let a GPU approximate f32 functions and division."},
    {PARAMETER_AS("steps", AgentsConfig, schedule.steps), .incidental = true, .range = "[0, 1e15]",
     .help = "The step to end at, counted from 0."},
    SCHEDULE_PARAMETERS(AgentsConfig, "1"),
    {PARAMETER(AgentsConfig, frame_weight), .needs = "frame_every",
     .help = "The field that an agent weighs in frames. Default: 1."},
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

Status config_copy_table(Pool *pool, const char *mode, int extra, Workload *workload, Parameter **empty) {
    enum { ROWS = sizeof agents_parameters / sizeof *agents_parameters - 1 };
    Parameter *table = NULL;
    TRY(POOL_ALLOCATE(pool, table, ROWS + extra + 1));
    workload->parameters = memcpy(table, agents_parameters, ROWS * sizeof *table);
    *empty = table + ROWS;
    for (Parameter *row = table; row < *empty; ++row)
        if (row->needs && same_name(row->needs, mode)) row->needs = NULL;
    return OK;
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

#include "app/options.h"
#include "base/parameter.h"
#include "math/portable.h"
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum { FLAG, TEXT, TIME, SIZE, THREADS, CHOICE, BALANCE, ACTION, LOG_LEVEL } OptionKind;

typedef struct {
    const char *name, *argument, *help;
    char letter; /* of its short form, if it has one */
    OptionKind kind;
    size_t offset; /* of what it sets */
    int value;     /* the action or the log's level */
} OptionRow;

#define OPTION(text, what, member) .name = (text), .kind = (what), .offset = offsetof(Options, member)

static const OptionRow table[] = {
    {OPTION("output", TEXT, output), .letter = 'o', .argument = "DIR",
     .help = "Default: the first free of STEM.out, STEM.out.2, ..."},
    {OPTION("overwrite", FLAG, overwrite),
     .help = "Replace this program's own files in DIR, once the job has finished."},
    {OPTION("resume", FLAG, resume),
     .help = "With -o: go on from the newest sound checkpoint in DIR, or start."},
    {OPTION("backend", CHOICE, settings.backend), .argument = "auto|cpu|cuda",
     .help = "auto: one rank a GPU, the others on CPUs. Also SIMGPU_BACKEND."},
    {OPTION("comm", CHOICE, settings.transport), .argument = "auto|nccl|mpi",
     .help = "auto: NCCL when every working rank has a GPU to itself."},
    {OPTION("balance", BALANCE, settings.even), .argument = "auto|even",
     .help = "auto: by measured speed, and on fewer ranks if that is faster."},
    {OPTION("threads", THREADS, settings.threads), .argument = "T",
     .help = "CPU threads a rank. Default: its share of the cores."},
    {OPTION("max-memory", SIZE, settings.max_memory), .argument = "SIZE",
     .help = "A rank's budget, such as 512M or 8G. Default: what is free."},
    {OPTION("max-walltime", TIME, max_walltime), .argument = "TIME",
     .help = "Stop with a checkpoint before 90s, 10m, 2h or [D-]HH:MM:SS are up."},
    {OPTION("checkpoint-every", TIME, checkpoint_every), .argument = "TIME",
     .help = "Default: as often as costs under 1% of the run, from 10s to 10m."},
    {OPTION("allow-code", FLAG, settings.allow_code),
     .help = "Run model or kernel source that an input file holds or names."},
    {OPTION("debug-model", FLAG, settings.debug_model),
     .help = "Run an agent model on the CPU, and stop at a bad index, a division by 0 or NaN."},
    {OPTION("check", ACTION, action), .value = ACTION_CHECK,
     .help = "Validate the job, print the plan and stop."},
    {OPTION("save-input", ACTION, action), .value = ACTION_SAVE_INPUT, .argument = "FILE",
     .help = "Write the job as one self-contained input and stop."},
    {OPTION("info", ACTION, action), .value = ACTION_INFO, .help = "Show ranks, devices and libraries."},
    {OPTION("help", ACTION, action), .letter = 'h', .value = ACTION_HELP,
     .help = "Show this; with a workload's name, its parameters and arrays."},
    {OPTION("version", ACTION, action), .value = ACTION_VERSION, .help = "Show the version."},
    {OPTION("quiet", LOG_LEVEL, log_level), .letter = 'q', .value = LOG_QUIET,
     .help = "Print only warnings and errors."},
    {OPTION("verbose", LOG_LEVEL, log_level), .letter = 'v', .value = LOG_VERBOSE, .help = "Print more."},
};
/* getopt knows an option by its letter, or else by its row counted from NO_LETTER. */
enum { OPTIONS = sizeof table / sizeof *table, NO_LETTER = 256 };

void options_each(void (*show)(const char *usage, const char *help)) {
    for (const OptionRow *row = table; row < table + OPTIONS; ++row) {
        Label usage = label_print("%s--%s %s", row->letter ? label_print("-%c, ", row->letter).text : "",
                                  row->name, row->argument ? row->argument : "");
        show(usage.text, row->help);
    }
}

static Status choose(const char *what, const char *choices, const char *text, int *choice) {
    *choice = choice_index(choices, same_name(text, "gpu") ? "cuda" : text);
    return *choice == NO_CHOICE ? FAIL(BAD_INPUT, "%s %s: it must be one of %s", what, text, choices) : OK;
}

static Status choose_action(Options *options, Action action, const char *text) {
    if (action != options->action && action < ACTION_INFO &&
        (options->action == ACTION_CHECK || options->action == ACTION_SAVE_INPUT))
        return FAIL(BAD_INPUT,
                    "--check writes nothing, and --save-input checks the job too; give one of them");
    options->action = action;
    options->save_input = text;
    return OK;
}

static Status apply(Options *options, const OptionRow *row, const char *text) {
    Label what = label_print("--%s", row->name);
    void *member = (char *)options + row->offset;
    int choice = 0;
    int64_t threads = 0;
    switch (row->kind) {
    case FLAG: *(bool *)member = true; break;
    case TEXT: *(const char **)member = text; break;
    case CHOICE: return choose(what.text, row->argument, text, member);
    case ACTION: return choose_action(options, (Action)row->value, text);
    case LOG_LEVEL: options->log_level = (LogLevel)row->value; break;
    case TIME:
        if (text_to_seconds(text, member)) break;
        return FAIL(BAD_INPUT, "%s %s: it must be a time, such as 90s, 10m, 2h or [D-]HH:MM:SS", what.text,
                    text);
    case SIZE:
        if (text_to_bytes(text, member)) break;
        return FAIL(BAD_INPUT, "%s %s: it must be a size, such as 512M or 8G", what.text, text);
    case BALANCE:
        TRY(choose(what.text, row->argument, text, &choice));
        options->settings.even = choice;
        break;
    case THREADS:
        if (!text_to_integer(text, &threads) || threads < 1 || threads > CPU_SETSIZE)
            return FAIL(BAD_INPUT, "--threads %s: it must be a whole number from 1 to %d", text, CPU_SETSIZE);
        options->settings.threads = (int)threads;
    }
    return OK;
}

static Status refuse_option(const char *word) {
    if (optopt && optopt < NO_LETTER && word[1] != '-')
        return FAIL(BAD_INPUT, "unknown option -%c; see --help", optopt);
    Label name = label_print("%.*s", (int)strcspn(word + 2, "="), word + 2);
    if (optopt) return FAIL(BAD_INPUT, "--%s takes no value", name.text);
    Nearest nearest = {.given = name.text};
    for (int k = 0; k < OPTIONS; ++k) nearest_offer(&nearest, table[k].name);
    if (nearest_is_close(&nearest))
        return FAIL(BAD_INPUT, "unknown option --%s; did you mean --%s?", name.text, nearest.best);
    return FAIL(BAD_INPUT, "unknown option --%s; see --help, and write a job's parameters as name=value",
                name.text);
}

/* `n=100.h5` is a file if there is one of that name. */
static bool is_assignment(const char *word) {
    size_t length = strcspn(word, "=/.");
    return length && word[length] == '=' && access(word, F_OK) != 0;
}

static Status sort_words(Options *options, char **words, int count) {
    options->job.assignments = words;
    for (int k = 0; k < count; ++k) {
        if (is_assignment(words[k]))
            words[options->job.assignment_count++] = words[k];
        else if (options->job.input)
            return FAIL(BAD_INPUT,
                        "both %s and %s look like the input; give one file, and the rest as name=value",
                        options->job.input, words[k]);
        else
            options->job.input = words[k];
    }
    if (count || options->action >= ACTION_INFO) return OK;
    return FAIL(BAD_INPUT, "no job is given; name an input file, or see --help");
}

Status options_parse(Options *options, int argc, char **argv) {
    *options = (Options){.log_level = LOG_NORMAL,
                         .max_walltime = INFINITY,
                         .checkpoint_every = NAN,
                         .settings = {.card = NO_CARD}};
    struct option long_options[OPTIONS + 1] = {0};
    for (int k = 0; k < OPTIONS; ++k)
        long_options[k] = (struct option){.name = table[k].name,
                                          .has_arg = table[k].argument != NULL,
                                          .val = table[k].letter ? table[k].letter : NO_LETTER + k};
    bool chosen = false;
    optind = 0; /* the library may parse many times */
    for (int code = 0; (code = getopt_long(argc, argv, ":o:hqv", long_options, NULL)) != -1;) {
        if (code == '?') return refuse_option(argv[optind - 1]);
        if (code == ':') return FAIL(BAD_INPUT, "%s needs a value; see --help", argv[optind - 1]);
        int k = 0;
        while (long_options[k].val != code) ++k;
        TRY(apply(options, &table[k], optarg));
        chosen |= table[k].offset == offsetof(Options, settings.backend);
    }
    if (options->resume && !options->output)
        return FAIL(BAD_INPUT, "--resume needs the folder to go on in; give it with -o");
    if (options->resume && options->overwrite)
        return FAIL(BAD_INPUT, "--resume goes on with a job, and --overwrite starts again; give one of them");
    const char *choice = getenv("SIMGPU_BACKEND");
    if (!chosen && choice && *choice)
        TRY(choose("SIMGPU_BACKEND", "auto|cpu|cuda", choice, (int *)&options->settings.backend));
    if (options->settings.debug_model) options->settings.backend = BACKEND_CPU;
    return sort_words(options, argv + optind, argc - optind);
}

Status options_from_words(int count, const char *const *words, Pool *pool, Options *options) {
    char **argv = NULL;
    for (int k = 0; k < count; ++k)
        if (!words || !words[k]) return FAIL(BAD_INPUT, "a word of the job is NULL");
    TRY(POOL_ALLOCATE(pool, argv, larger(count, 0) + 2));
    for (int k = 0; k <= count; ++k) argv[k] = (char *)(k ? words[k - 1] : "simgpu-mpi");
    TRY(options_parse(options, (int)larger(count, 0) + 1, argv));
    return options->action < ACTION_INFO
               ? OK
               : FAIL(BAD_INPUT, "--info, --help and --version print, so only the program takes them");
}

#include "app/options.h"
#include "base/parameter.h"
#include "math/portable.h"
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OVERWRITE = 256,
    RESUME,
    MAX_WALLTIME,
    CHECKPOINT_EVERY,
    BACKEND,
    COMM,
    BALANCE,
    THREADS,
    MAX_MEMORY,
    ALLOW_CODE,
    CHECK,
    SAVE_INPUT,
    INFO,
    VERSION
};

typedef struct {
    int code; /* a letter, if it has a short form */
    const char *name, *argument, *help;
} OptionRow;

static const OptionRow table[] = {
    {.code = 'o',
     .name = "output",
     .argument = "DIR",
     .help = "Default: the first free of STEM.out, STEM.out.2, ..."},
    {.code = OVERWRITE,
     .name = "overwrite",
     .argument = NULL,
     .help = "Replace this program's own files in DIR, once the job has finished."},
    {.code = RESUME,
     .name = "resume",
     .argument = NULL,
     .help = "With -o: go on from the newest sound checkpoint in DIR, or start."},
    {.code = BACKEND,
     .name = "backend",
     .argument = "auto|cpu|cuda",
     .help = "auto: one rank a GPU, the others on CPUs. Also SIMGPU_BACKEND."},
    {.code = COMM,
     .name = "comm",
     .argument = "auto|nccl|mpi",
     .help = "auto: NCCL when every working rank has a GPU to itself."},
    {.code = BALANCE,
     .name = "balance",
     .argument = "auto|even",
     .help = "auto: by measured speed, and on fewer ranks if that is faster."},
    {.code = THREADS,
     .name = "threads",
     .argument = "T",
     .help = "CPU threads a rank. Default: its share of the cores."},
    {.code = MAX_MEMORY,
     .name = "max-memory",
     .argument = "SIZE",
     .help = "A rank's budget, such as 512M or 8G. Default: what is free."},
    {.code = MAX_WALLTIME,
     .name = "max-walltime",
     .argument = "TIME",
     .help = "Stop with a checkpoint before 90s, 10m, 2h or [D-]HH:MM:SS are up."},
    {.code = CHECKPOINT_EVERY,
     .name = "checkpoint-every",
     .argument = "TIME",
     .help = "Default: as often as costs under 1% of the run, from 10s to 10m."},
    {.code = ALLOW_CODE,
     .name = "allow-code",
     .argument = NULL,
     .help = "Run model or kernel source that an input file holds or names."},
    {.code = CHECK, .name = "check", .argument = NULL, .help = "Validate the job, print the plan and stop."},
    {.code = SAVE_INPUT,
     .name = "save-input",
     .argument = "FILE",
     .help = "Write the job as one self-contained input and stop."},
    {.code = INFO, .name = "info", .argument = NULL, .help = "Show ranks, devices and libraries."},
    {.code = 'h',
     .name = "help",
     .argument = NULL,
     .help = "Show this; with a workload's name, its parameters and arrays."},
    {.code = VERSION, .name = "version", .argument = NULL, .help = "Show the version."},
    {.code = 'q', .name = "quiet", .argument = NULL, .help = "Print only warnings and errors."},
    {.code = 'v', .name = "verbose", .argument = NULL, .help = "Print more."},
};
enum { OPTIONS = sizeof table / sizeof *table };

void options_print_help(FILE *out) {
    for (const OptionRow *row = table; row < table + OPTIONS; ++row) {
        Label usage =
            label_print("%s--%s %s", row->code < OVERWRITE ? label_print("-%c, ", row->code).text : "",
                        row->name, row->argument ? row->argument : "");
        fprintf(out, "  %-26s %s\n", usage.text, row->help);
    }
}

static Status choose(const char *what, const char *choices, const char *text, int *choice) {
    *choice = choice_index(choices, text);
    return *choice == NO_CHOICE ? FAIL(BAD_INPUT, "%s %s: it must be one of %s", what, text, choices) : OK;
}

static Status choose_backend(const char *what, const char *text, BackendChoice *backend) {
    int choice = BACKEND_CUDA;
    if (!same_name(text, "gpu")) TRY(choose(what, "auto|cpu|cuda", text, &choice));
    *backend = (BackendChoice)choice;
    return OK;
}

static Status read_time(const char *what, const char *text, double *seconds) {
    return text_to_seconds(text, seconds)
               ? OK
               : FAIL(BAD_INPUT, "%s %s: it must be a time, such as 90s, 10m, 2h or [D-]HH:MM:SS", what,
                      text);
}

static Status apply(Options *options, int code, const char *text) {
    int choice = 0;
    int64_t threads = 0;
    switch (code) {
    case 'o': options->output = text; break;
    case ALLOW_CODE: options->settings.allow_code = true; break;
    case OVERWRITE: options->overwrite = true; break;
    case RESUME: options->resume = true; break;
    case MAX_WALLTIME: return read_time("--max-walltime", text, &options->max_walltime);
    case CHECKPOINT_EVERY: return read_time("--checkpoint-every", text, &options->checkpoint_every);
    case BACKEND: return choose_backend("--backend", text, &options->settings.backend);
    case COMM:
        TRY(choose("--comm", "auto|nccl|mpi", text, &choice));
        options->settings.transport = (Transport)choice;
        break;
    case BALANCE:
        TRY(choose("--balance", "auto|even", text, &choice));
        options->settings.even = choice;
        break;
    case THREADS:
        if (!text_to_integer(text, &threads) || threads < 1 || threads > CPU_SETSIZE)
            return FAIL(BAD_INPUT, "--threads %s: it must be a whole number from 1 to %d", text, CPU_SETSIZE);
        options->settings.threads = (int)threads;
        break;
    case MAX_MEMORY:
        if (!text_to_bytes(text, &options->settings.max_memory))
            return FAIL(BAD_INPUT, "--max-memory %s: it must be a size, such as 512M or 8G", text);
        break;
    case CHECK:
    case SAVE_INPUT:
        if (options->action == (code == CHECK ? ACTION_SAVE_INPUT : ACTION_CHECK))
            return FAIL(BAD_INPUT,
                        "--check writes nothing, and --save-input checks the job too; give one of them");
        options->action = code == CHECK ? ACTION_CHECK : ACTION_SAVE_INPUT;
        options->save_input = text;
        break;
    case INFO: options->action = ACTION_INFO; break;
    case 'h': options->action = ACTION_HELP; break;
    case VERSION: options->action = ACTION_VERSION; break;
    case 'q': options->log_level = LOG_QUIET; break;
    default: options->log_level = LOG_VERBOSE; break;
    }
    return OK;
}

static Status refuse_option(const char *word) {
    if (optopt && optopt < OVERWRITE && word[1] != '-')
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
        long_options[k] = (struct option){table[k].name, table[k].argument != NULL, NULL, table[k].code};
    bool chosen = false;
    optind = 0; /* the library may parse many times */
    for (int code = 0; (code = getopt_long(argc, argv, ":o:hqv", long_options, NULL)) != -1;) {
        if (code == '?') return refuse_option(argv[optind - 1]);
        if (code == ':') return FAIL(BAD_INPUT, "%s needs a value; see --help", argv[optind - 1]);
        TRY(apply(options, code, optarg));
        chosen |= code == BACKEND;
    }
    if (options->resume && !options->output)
        return FAIL(BAD_INPUT, "--resume needs the folder to go on in; give it with -o");
    if (options->resume && options->overwrite)
        return FAIL(BAD_INPUT, "--resume goes on with a job, and --overwrite starts again; give one of them");
    const char *choice = getenv("SIMGPU_BACKEND");
    if (!chosen && choice && *choice)
        TRY(choose_backend("SIMGPU_BACKEND", choice, &options->settings.backend));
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

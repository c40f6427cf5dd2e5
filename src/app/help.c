/* --help and --info, on standard output. */
#include "app/options.h"
#include "simulation/setup.h"
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ROW_COLUMN = 28, OPTION_COLUMN = 29, DETAIL_COLUMN = 30, LEAST_ROOM = 20 };

/* A name, and its text from a column on. A terminal gets that folded to its width, and any other reader one
 * line. */
static void print_row(const char *name, int column, const char *text) {
    struct winsize window = {0};
    bool folds = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col >= column + LEAST_ROOM;
    int place = printf("  %-*s  ", column - 4, name);
    while (folds && place + (int)strlen(text) > window.ws_col) {
        int length = window.ws_col - place;
        while (length > 0 && text[length] != ' ' && text[length - 1] != '|') --length;
        if (length <= 0) break;
        printf("%.*s\n%*s", length, text, place = column, "");
        text += length + (text[length] == ' ');
    }
    puts(text);
}

static void print_option(const char *usage, const char *help) {
    print_row(usage, OPTION_COLUMN, help);
}

static void help_general(void) {
    puts("Usage: mpirun -np N simgpu-mpi [OPTION]... [INPUT.h5] [name=value]...\n\n"
         "A job is a workload, its parameters (root attributes of INPUT.h5) and its arrays\n"
         "(root datasets). name=value overrides the input, and is enough alone. An array\n"
         "can be name=FILE:/dataset, or name=TABLE:x,y.\n\n"
         "Workloads (see --help WORKLOAD):");
    for (int k = 0; workloads[k]; ++k) print_option(workloads[k]->name, workloads[k]->summary);
    puts("\nOptions:");
    options_each(print_option);
    puts("\nA run prints its output folder. Exit status: 0 done, 1 failed while running,\n"
         "2 bad input, 75 stopped early with a checkpoint.");
}

/* docs/make_reference.py reads the layout of these rows. */
static void print_parameter(const Parameter *row) {
    char text[MESSAGE_LIMIT] = "Takes ";
    Label usage =
        label_print("%s%s%s", row->name, row->fallback ? "=" : "", row->fallback ? row->fallback : "");
    print_row(usage.text, ROW_COLUMN, row->help);
    parameter_describe(row, text, sizeof text);
    text_append(text, sizeof text, "%s%s.", row->needs ? "; used with " : "", row->needs ? row->needs : "");
    print_row("", DETAIL_COLUMN, text);
}

static void print_array(const Field *spec) {
    Label usage = spec->columns == 1 ? label_print("%s [n]", spec->name)
                                     : label_print("%s [n,%d]", spec->name, spec->columns),
          takes = field_describe(spec);
    print_row(spec->columns <= ANY_SHAPE ? spec->name : usage.text, ROW_COLUMN, spec->help);
    if (spec->unit) print_row("", DETAIL_COLUMN, label_print("Its unit is %s.", spec->unit).text);
    if (*takes.text) print_row("", DETAIL_COLUMN, label_print("Takes %s.", takes.text).text);
}

static void print_arrays(const char *heading, const Field *specs, bool results) {
    for (; specs->name; ++specs) {
        if ((specs->role == ROLE_DERIVED) != results || specs->internal) continue;
        if (heading) printf("\n%s:\n", heading);
        heading = NULL;
        print_array(specs);
    }
}

static void help_workload(const Workload *workload) {
    printf("%s: %s\n\n  simgpu-mpi %s\n\nParameters, with their defaults:\n", workload->name,
           workload->summary, workload->example);
    for (const Parameter *row = workload->parameters; row->name; ++row)
        if (row->name[0] != '_') print_parameter(row);
    print_arrays("Arrays", workload->fields, false);
    print_arrays("Arrays that the result adds", workload->fields, true);
}

/* An agent model adds rows to the tables, so with assignments the job is opened as far as that. */
static Status show_help(Simulation *simulation, void *options) {
    const JobSource *source = &((const Options *)options)->job;
    Task *task = &simulation->task;
    TRY(job_open(&task->job, NULL, source->assignments, source->assignment_count));
    task->job.only_help = true;
    const Entry *named = job_find(&task->job, "workload");
    if (source->input || named)
        TRY(workload_find(source->input ? source->input : named->text, &task->workload));
    if (task->workload && source->assignment_count) TRY(task_extend(task, &simulation->device));
    if (simulation->world->rank == 0) task->workload ? help_workload(task->workload) : help_general();
    return OK;
}

static Status show_info(Simulation *simulation, UNUSED void *options) {
    TRY(simulation_survey(simulation, true));
    if (simulation->world->rank != 0) return OK;
    const Backend *module = simulation->placement.machine->module;
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(mpi, &length);
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    printf("simgpu-mpi %s\n%.*s; HDF5 %u.%u.%u", SIMGPU_VERSION, (int)strcspn(mpi, ",\n"), mpi, major, minor,
           release);
    if (module) {
        int nccl = module->link ? module->link->load() : 0;
        printf("; %s; %s", module->libraries(),
               nccl ? label_print("NCCL %d.%d.%d", nccl / 10000, nccl / 100 % 100, nccl % 100).text
                    : "no NCCL");
    }
    putchar('\n');
    for (int r = 0; r < simulation->world->size; ++r) {
        const RankInfo *member = &simulation->ranks[r];
        printf("rank %d on %s: %s, %s%s%s\n", r, member->host, member->device.text,
               label_bytes(member->budget).text, member->why_no_gpu[0] ? "; no GPU: " : "",
               member->why_no_gpu);
    }
    return OK;
}

/* Only a model's help needs a GPU. */
Status help_show(Options options, Comm *world) {
    Machine machine;
    if (options.action == ACTION_HELP && !options.job.assignment_count)
        options.settings.backend = BACKEND_CPU;
    Simulation simulation = {.placement = {.machine = &machine, .settings = options.settings}};
    Status status = machine_open(&machine, &options.settings, world->data);
    if (status == OK)
        status =
            simulation_attempt(&simulation, options.action == ACTION_HELP ? show_help : show_info, &options);
    simulation_close(&simulation);
    machine_close(&machine);
    return status;
}

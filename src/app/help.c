/* --help and --info, on standard output. */
#include "app/options.h"
#include "base/range.h"
#include "simulation/setup.h"
#include <ctype.h>
#include <stdio.h>
#include <string.h>

static void help_general(void) {
    puts("Usage: mpirun -np N simgpu-mpi [OPTION]... [INPUT.h5] [name=value]...\n\n"
         "A job is a workload, its parameters (root attributes of INPUT.h5) and its arrays (root datasets).\n"
         "name=value overrides the input, and is enough alone. An array can be name=FILE:/dataset.\n\n"
         "Workloads (see --help WORKLOAD):");
    for (int k = 0; workloads[k]; ++k) printf("  %-26s %s\n", workloads[k]->name, workloads[k]->summary);
    puts("\nOptions:");
    options_print_help();
    puts("\nA run prints its output folder. Exit status: 0 done, 1 failed while running, 2 bad input,\n75 "
         "stopped early with a checkpoint.");
}

/* " in (0, 1)", ", 0 or more" or nothing, to follow a noun. */
static void print_range(const char *range) {
    if (!range) return;
    Label words = range_describe(range);
    printf("%s %s", isalpha((unsigned char)words.text[0]) ? "" : ",", words.text);
}

static void print_values(const Parameter *row) {
    switch (row->kind) {
    case PARAMETER_REAL:
        printf("%s%sa number", row->choices ? row->choices : "", row->choices ? ", or " : "");
        break;
    case PARAMETER_INTEGER: printf("a whole number"); break;
    case PARAMETER_CHOICE: printf("%s", row->choices); break;
    case PARAMETER_TEXT: printf("%s", row->path ? "a path" : "text"); break;
    case PARAMETER_FLAG: printf("true|false"); break;
    case PARAMETER_LIST:
        printf("%s%s numbers", row->length ? label_print("%d", row->length).text : "a list of",
               row->integer ? " whole" : "");
        break;
    }
    print_range(row->range);
}

/* docs/make_reference.py reads the layout of these rows. */
static void print_parameter(const Parameter *row) {
    Label usage =
        label_print("%s%s%s", row->name, row->fallback ? "=" : "", row->fallback ? row->fallback : "");
    printf("  %-24s  %s\n  %-24s    Takes ", usage.text, row->help, "");
    print_values(row);
    if (row->needs) printf("; used with %s", row->needs);
    puts(".");
}

static void print_array(const Field *spec) {
    Label usage = spec->columns == 1 ? label_print("%s [n]", spec->name)
                                     : label_print("%s [n,%d]", spec->name, spec->columns);
    printf("  %-24s  %s\n", spec->columns <= ANY_SHAPE ? spec->name : usage.text, spec->help);
    if (spec->unit) printf("  %-24s    Its unit is %s.\n", "", spec->unit);
    bool integer = spec->element == ELEMENT_I64;
    if (spec->role == ROLE_DERIVED || !(integer || spec->range)) return;
    printf("  %-24s    Takes %snumbers", "", integer ? "whole " : "");
    print_range(spec->range);
    puts(".");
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

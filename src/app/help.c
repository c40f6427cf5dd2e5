#include "app/help.h"
#include "base/range.h"
#include "workloads/workload.h"
#include <string.h>

static void print_general(void) {
    puts("Usage: mpirun -np N simgpu-mpi [OPTION]... [INPUT.h5] [name=value]...\n\n"
         "A job is a workload, its parameters (root attributes of INPUT.h5) and its arrays (root datasets).\n"
         "name=value overrides the input, and is enough alone. An array can be name=FILE:/dataset.\n\n"
         "Workloads (see --help WORKLOAD):");
    for (int k = 0; workloads[k]; ++k) printf("  %-24s %s\n", workloads[k]->name, workloads[k]->summary);
    puts("\nOptions:");
    options_print_help(stdout);
    puts("\nA run prints its output folder. Exit status: 0 done, 1 failed while running, 2 bad input,\n75 "
         "stopped early with a checkpoint.");
}

static void print_parameter(const Parameter *row) {
    Label usage =
        label_print("%s%s%s", row->name, row->fallback ? "=" : "", row->fallback ? row->fallback : "");
    printf("  %-24s %s", usage.text, row->help);
    if (row->choices && strchr(row->choices, '|'))
        printf(" (%s)", row->choices);
    else if (row->range && row->kind == PARAMETER_REAL)
        printf(" (%s)", range_describe(row->range).text);
    putchar('\n');
}

static void print_arrays(const ArraySpec *specs, bool results) {
    for (; specs->name; ++specs) {
        Label usage = specs->columns == 1 ? label_print("%s [n]", specs->name)
                                          : label_print("%s [n,%d]", specs->name, specs->columns);
        if (specs->columns <= ANY_SHAPE) usage = label_print("%s", specs->name);
        if (specs->result == results) printf("  %-24s %s\n", usage.text, specs->help);
    }
}

Status help_print(const char *workload_name) {
    if (!workload_name) {
        print_general();
        return OK;
    }
    const Workload *workload = NULL;
    TRY(workload_find(workload_name, &workload));
    printf("%s: %s\n\n  simgpu-mpi %s\n\nParameters, with their defaults:\n", workload->name,
           workload->summary, workload->example);
    for (const Parameter *row = workload->parameters; row->name; ++row)
        if (row->name[0] != '_') print_parameter(row);
    puts("\nArrays:");
    print_arrays(workload->arrays, false);
    puts("\nArrays that the result adds:");
    print_arrays(workload->arrays, true);
    return OK;
}

void help_info(const Roster *roster) {
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    MPI_Get_library_version(mpi, &length);
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    printf("simgpu-mpi %s\n%.*s; parallel HDF5 %u.%u.%u", SIMGPU_VERSION, (int)strcspn(mpi, ",\n"), mpi,
           major, minor, release);
    if (roster->module) {
        int nccl = roster->module->link ? roster->module->link->load() : 0;
        printf("; %s; %s", roster->module->libraries(),
               nccl ? label_print("NCCL %d.%d.%d", nccl / 10000, nccl / 100 % 100, nccl % 100).text
                    : "no NCCL");
    }
    putchar('\n');
    for (int r = 0; r < roster->world->size; ++r) {
        const Member *member = &roster->members[r];
        printf("rank %d on %s: %s, %s%s%s\n", r, member->host, member->device.text,
               label_bytes(member->budget).text, member->why_no_gpu[0] ? "; no GPU: " : "",
               member->why_no_gpu);
    }
}

#include "simulation/machine.h"
#include "device/module.h"
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void explain(Machine *machine, const char *why) {
    snprintf(machine->info.why_no_gpu, sizeof machine->info.why_no_gpu, "%s", why);
}

static RankView look_around(Machine *machine) {
    RankView view = {.choice = machine->settings.backend, .chosen = machine->settings.card};
    sched_getaffinity(0, sizeof view.cores, &view.cores);
    const char *why = "none is visible";
    if (view.choice == BACKEND_CPU)
        why = "the CPU backend was asked for";
    else if (module_load_gpu(&machine->module) != OK)
        why = status_message();
    else
        view.card_count = machine->module->list_cards(view.cards, CARD_LIMIT, &why);
    explain(machine, view.card_count ? "other ranks have every GPU of the node" : why);
    view.insists = view.chosen != NO_CARD && view.card_count;
    if (view.choice == BACKEND_AUTO && machine_pretends_hosts(machine->settings.transport))
        view.choice = BACKEND_CUDA;
    return view;
}

static Status open_cpu(Machine *machine, Device *device) {
    CpuLevel level;
    int threads = machine->info.threads;
    TRY(module_cpu_level(&level));
    TRY(device_open(device, level.backend, NO_CARD, threads,
                    label_print("CPU (%s, %s)", level.name, label_count(threads, "thread").text).text));
    device->level = level.name;
    machine_set_budget(machine, device, 0);
    return OK;
}

static Status open_first(Machine *machine, const RankView *view, int card) {
    RankInfo *info = &machine->info;
    if (card != NO_CARD) {
        info->kind = label_print("%s", view->cards[card].name);
        info->gpu_failed = device_open(&machine->first, machine->module, card, info->threads,
                                       label_print("GPU %d (%s)", card, info->kind.text).text) != OK;
        explain(machine, info->gpu_failed ? status_message() : "");
        machine->first.budget /= machine->gpu_sharers;
        if (!info->gpu_failed) return OK;
    }
    if (machine->settings.backend != BACKEND_CUDA) return open_cpu(machine, &machine->first);
    return FAIL(
        info->gpu_failed ? FAILED : BAD_INPUT,
        "the CUDA backend was asked for, but rank %d on %s has no GPU: %s; use --backend auto to run on CPUs",
        machine->world.rank, info->host, info->why_no_gpu);
}

static int choose_threads(const Settings *settings, int cores, int sharers) {
    if (settings->threads) return settings->threads;
    if (getenv("OMP_NUM_THREADS")) return omp_get_max_threads();
    return cores > sharers ? cores / sharers : 1;
}

/* What `ulimit -v` or `-d` leaves, less a reserve for the libraries and for pieces of files. */
static size_t within_limits(size_t bytes) {
    static const int kinds[] = {RLIMIT_AS, RLIMIT_DATA};
    for (int k = 0; k < 2; ++k) {
        struct rlimit limit;
        if (getrlimit(kinds[k], &limit) == 0 && limit.rlim_cur / 4 * 3 < bytes)
            bytes = limit.rlim_cur / 4 * 3;
    }
    return bytes;
}

bool machine_pretends_hosts(Transport transport) {
    const char *id = getenv("NCCL_HOSTID");
    return id && (transport == TRANSPORT_NCCL || strncmp(id, "pretend", strlen("pretend")) == 0);
}

static Status bind_on_node(Machine *machine, Comm *node) {
    SCOPED_POOL pool = {0};
    RankInfo *info = &machine->info;
    RankView *views = NULL, mine = look_around(machine);
    if (mine.insists && mine.chosen >= mine.card_count)
        return FAIL(BAD_INPUT, "there is no card %d; rank %d sees %d", mine.chosen, machine->world.rank,
                    mine.card_count);
    int *cards = NULL;
    TRY(POOL_ALLOCATE(&pool, views, node->size));
    TRY(POOL_ALLOCATE(&pool, cards, node->size));
    TRY(comm_gather(node, &mine, views, sizeof mine));
    binding_choose(views, node->size, cards);
    machine->gpu_sharers = binding_sharers(views, node->size, cards, node->rank);
    for (int r = 0; r < node->size; ++r) machine->cpu_sharers += cards[r] == NO_CARD || r == node->rank;

    gethostname(info->host, sizeof info->host - 1);
    info->cores = omp_get_num_procs();
    info->node_cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    info->node_ranks = node->size;
    info->host_memory = (double)cpu_memory().total / node->size;
    info->threads =
        choose_threads(&machine->settings, info->cores, binding_core_sharers(views, node->size, node->rank));
    return open_first(machine, &mine, cards[node->rank]);
}

Status machine_open(Machine *machine, const Settings *settings, MPI_Comm ranks) {
    *machine = (Machine){.settings = *settings};
    comm_open(&machine->world, ranks);
    comm_open(&machine->alone, MPI_COMM_SELF);
    Comm node;
    TRY(comm_open_node(&machine->world, &node));
    Status status = comm_agree(&node, bind_on_node(machine, &node));
    comm_close(&node);
    return comm_agree(&machine->world, status);
}

void machine_leave_link(Machine *machine, bool abandon) {
    if (machine->link) machine->link->leave(machine->first.stream, abandon);
    machine->link = NULL;
    machine->linked_ranks = 0;
}

void machine_close(Machine *machine) {
    machine_leave_link(machine, false);
    device_close(&machine->cpu);
    device_close(&machine->first);
    comm_close(&machine->alone);
    comm_close(&machine->world);
}

Device machine_device(const Machine *machine, bool first) {
    return device_view(first || !machine->cpu.stream ? &machine->first : &machine->cpu);
}

void machine_set_budget(const Machine *machine, Device *device, size_t max_memory) {
    size_t available = (size_t)device_free_bytes(device) /
                       (device_is_gpu(device) ? machine->gpu_sharers : machine->cpu_sharers);
    device->budget = max_memory ? max_memory : device_is_gpu(device) ? available : within_limits(available);
    device->budget_given = max_memory;
}

RankInfo machine_describe(const Machine *machine, const Device *device) {
    RankInfo info = machine->info;
    info.on_gpu = device_is_gpu(device);
    info.shares_gpu = info.on_gpu && machine->gpu_sharers > 1;
    info.gpu_failed &= !info.on_gpu;
    info.device = device->name;
    info.budget = (double)device->budget;
    if (!info.on_gpu) info.kind = label_print("%s", device->level);
    snprintf(info.backend, sizeof info.backend, "%s", device->backend->name);
    return info;
}

Status machine_fall_back(Machine *machine, const char *why) {
    explain(machine, why);
    machine->info.gpu_failed = true;
    return machine->cpu.stream ? OK : open_cpu(machine, &machine->cpu);
}

#include "app/roster.h"
#include "device/module.h"
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void explain(Member *me, const char *why) {
    snprintf(me->why_no_gpu, sizeof me->why_no_gpu, "%s", why);
}

static RankView look_around(Roster *roster, BackendChoice choice, Member *me) {
    RankView view = {.choice = choice};
    sched_getaffinity(0, sizeof view.cores, &view.cores);
    const char *why = "none is visible";
    if (choice == BACKEND_CPU)
        why = "the CPU backend was asked for";
    else if (module_load_gpu(&roster->module) != OK)
        why = status_message();
    else
        view.card_count = roster->module->list_cards(view.cards, CARD_LIMIT, &why);
    explain(me, view.card_count ? "other ranks have every GPU of the node" : why);
    return view;
}

static Status open_gpu(Roster *roster, const RankView *view, int card, Member *me) {
    const char *name = view->cards[card].name;
    TRY(device_open(&roster->device, roster->module, card, me->threads,
                    label_print("GPU %d (%s)", card, name).text));
    me->kind = label_print("%s", name);
    me->on_gpu = true;
    explain(me, "");
    return OK;
}

static Status open_cpu(Roster *roster, Member *me) {
    CpuLevel level;
    TRY(module_cpu_level(&level));
    me->kind = label_print("%s", level.name);
    Status status =
        device_open(&roster->device, level.backend, NO_CARD, me->threads,
                    label_print("CPU (%s, %s)", level.name, label_count(me->threads, "thread").text).text);
    roster->device.level = level.name;
    return status;
}

static Status open_device(Roster *roster, BackendChoice choice, const RankView *view, int card, Member *me) {
    if (*roster->gpu_fault) {
        explain(me, roster->gpu_fault);
        me->gpu_failed = true;
    } else if (card != NO_CARD) {
        if (open_gpu(roster, view, card, me) == OK) return OK;
        explain(me, status_message());
        me->gpu_failed = true;
    }
    if (choice != BACKEND_CUDA) return open_cpu(roster, me);
    return FAIL(
        me->gpu_failed ? FAILED : BAD_INPUT,
        "the CUDA backend was asked for, but rank %d on %s has no GPU: %s; use --backend auto to run on CPUs",
        roster->world->rank, me->host, me->why_no_gpu);
}

static int choose_threads(const Options *options, int cores, int sharers) {
    if (options->threads) return options->threads;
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

/* NCCL refuses two ranks on one GPU, unless NCCL_HOSTID makes them look like two hosts, as tests do. Under
 * --comm auto, the id must say that it pretends. */
static bool pretends_hosts(Transport transport) {
    const char *id = getenv("NCCL_HOSTID");
    return id && (transport == TRANSPORT_NCCL || strncmp(id, "pretend", strlen("pretend")) == 0);
}

/* Collective over the node. */
static Status bind_on_node(Roster *roster, const Options *options, Comm *node, Member *me) {
    RankView *views = NULL, mine = look_around(roster, options->choice, me);
    if (options->names_card && mine.card_count && options->card >= mine.card_count)
        return FAIL(BAD_INPUT, "there is no card %d; rank %d sees %d", options->card, roster->world->rank,
                    mine.card_count);
    if (options->choice == BACKEND_AUTO && pretends_hosts(options->transport)) mine.choice = BACKEND_CUDA;
    mine.insists = options->names_card && mine.card_count;
    mine.chosen = options->card;
    int *cards = NULL;
    TRY(POOL_ALLOCATE(&roster->pool, views, node->size));
    TRY(POOL_ALLOCATE(&roster->pool, cards, node->size));
    TRY(comm_gather(node, &mine, views, sizeof mine));
    binding_choose(views, node->size, cards);

    me->cores = omp_get_num_procs();
    me->node_cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    me->node_ranks = node->size;
    me->threads = choose_threads(options, me->cores, binding_core_sharers(views, node->size, node->rank));

    TRY(open_device(roster, options->choice, &mine, cards[node->rank], me));

    int sharers = binding_sharers(views, node->size, cards, node->rank);
    me->shares_gpu = me->on_gpu && sharers > 1;
    size_t available = roster->device.budget / sharers;
    roster->device.budget = options->max_memory ? options->max_memory
                            : me->on_gpu        ? available
                                                : within_limits(available);
    roster->device.budget_given = options->max_memory;
    me->budget = (double)roster->device.budget;
    me->host_memory = (double)cpu_memory().total / node->size;
    me->device = roster->device.name;
    snprintf(me->backend, sizeof me->backend, "%s", roster->device.backend->name);
    return OK;
}

Status roster_open(Roster *roster, const Options *options, Comm *world, const char *gpu_fault) {
    *roster = (Roster){.world = world, .gpu_fault = gpu_fault};
    Member me = {0};
    gethostname(me.host, sizeof me.host - 1);
    Comm node;
    TRY(comm_open_node(world, &node));
    Status status = comm_agree(&node, bind_on_node(roster, options, &node, &me));
    comm_close(&node);
    TRY(status);
    TRY(POOL_ALLOCATE(&roster->pool, roster->members, world->size));
    return comm_gather(world, &me, roster->members, sizeof me);
}

void roster_close(Roster *roster) {
    device_close(&roster->device);
    pool_clear(&roster->pool);
}

static Status check_linkable(const Roster *roster, Transport transport) {
    int working = 0;
    for (int r = 0; r < roster->world->size; ++r) working += roster->members[r].share > 0;
    for (int r = 0; r < roster->world->size; ++r) {
        const Member *member = &roster->members[r];
        if (member->share == 0 && working > 1 && transport == TRANSPORT_AUTO) continue;
        if (!member->on_gpu) return FAIL(BAD_INPUT, "rank %d has no GPU (%s)", r, member->why_no_gpu);
        if (member->shares_gpu && !pretends_hosts(transport))
            return FAIL(BAD_INPUT, "rank %d shares its GPU", r);
    }
    return OK;
}

Status roster_choose_link(const Roster *roster, Transport transport, bool *linked) {
    *linked = false;
    if (transport == TRANSPORT_MPI) return OK;
    if (check_linkable(roster, transport) != OK)
        return transport == TRANSPORT_AUTO
                   ? OK
                   : FAIL(BAD_INPUT, "--comm nccl needs a GPU for each rank, but %s; use --comm mpi",
                          status_message());
    const Link *link = roster->device.backend->link;
    int loaded = roster->members[roster->world->rank].share == 0 || (link && link->load());
    TRY(comm_reduce(roster->world, &loaded, 1, MPI_INT, MPI_MIN));
    *linked = loaded;
    if (!loaded && transport == TRANSPORT_NCCL)
        return FAIL(
            BAD_INPUT,
            "--comm nccl: NCCL (libnccl.so.2) was not found; build with NCCL_ROOT set, or use --comm mpi");
    if (!loaded && roster->world->size > 1)
        log_warning(
            "NCCL (libnccl.so.2) was not found, so GPUs exchange through MPI and the host, which is slower");
    return OK;
}

Status roster_join_link(Team *team, Transport transport, bool *linked) {
    char cause[MESSAGE_LIMIT];
    TRY(team_join_link(team, cause));
    *linked = !*cause;
    if (*linked) return OK;
    if (transport == TRANSPORT_NCCL)
        return FAIL(FAILED, "NCCL cannot connect the ranks: %s; use --comm mpi", cause);
    log_warning(
        "NCCL cannot connect the ranks (%s), so GPUs exchange through MPI and the host, which is slower",
        cause);
    return OK;
}

/* The ranks and their devices. A machine outlasts the simulations that run on it. */
#pragma once
#include "comm/team.h"
#include "device/binding.h"

typedef enum { TRANSPORT_AUTO, TRANSPORT_NCCL, TRANSPORT_MPI } Transport;

typedef struct {
    /* Of a machine. */
    BackendChoice backend;
    int card;          /* or NO_CARD, for any */
    int threads;       /* 0: the default */
    bool owns_process; /* and so may end it, which the library may not */
    /* Of a simulation. */
    Transport transport;
    bool even, allow_code, debug_model;
    size_t max_memory; /* 0: what is free */
} Settings;

/* What all ranks know of each. */
typedef struct {
    char host[64], backend[16];
    Label device;
    Label kind; /* devices of one kind give the same bits */
    bool on_gpu, shares_gpu, gpu_failed;
    char why_no_gpu[320];
    int threads, cores, node_cores, node_ranks;
    double budget, host_memory; /* bytes; the second is its part of its node's */

    /* Of one job; see balance.h. */
    bool unable;                /* the job has no code for its device */
    double speed, share, bytes; /* a rank with no share sits the job out */
} RankInfo;

typedef struct {
    Settings settings;
    Comm world, alone;
    const Backend *module; /* the GPU backend, if this rank could load it */
    Device first, cpu;     /* the second is opened once the first, a GPU, has failed */
    RankInfo info;         /* with the first */
    int gpu_sharers, cpu_sharers;
    const Link *link;      /* that the first has joined, or NULL */
    uint64_t linked_ranks; /* a checksum of those that last tried to join; 0 for none */
} Machine;

/* Binds each rank to a GPU or to its cores. Close it even if this fails. */
COLLECTIVE Status machine_open(Machine *machine, const Settings *settings, MPI_Comm ranks);
COLLECTIVE void machine_close(Machine *machine);

/* A view of the device that this rank now uses, or of its first one. */
LOCAL Device machine_device(const Machine *machine, bool first);
/* Sets such a device's budget from the memory that is free now, unless `max_memory` gives it. */
LOCAL void machine_set_budget(const Machine *machine, Device *device, size_t max_memory);
LOCAL RankInfo machine_describe(const Machine *machine, const Device *device);
/* From now on, this rank leaves its GPU alone. */
LOCAL Status machine_fall_back(Machine *machine, const char *why);
/* With `abandon`, queued exchanges are cancelled. */
COLLECTIVE void machine_leave_link(Machine *machine, bool abandon);

/* NCCL refuses two ranks on one GPU, unless NCCL_HOSTID makes them look like two hosts, as tests do. Under
 * --comm auto, the id must say that it pretends. */
LOCAL bool machine_pretends_hosts(Transport transport);

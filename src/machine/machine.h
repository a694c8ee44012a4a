/* The machine as this process sees it: plain data, filled at start-up. */
#pragma once

#include "base/error.h"
#include "base/system_facts.h"
#include "machine/dimms/dimms.h"
#include "machine/gpu.h"

#include <stdint.h>

/* Linux has at most 1024 NUMA nodes. */
enum { MAX_NODES = 1024, MAX_THREADS = 4096, CACHE_LEVELS = 4, NO_NODE = -1 };

/* By the operating system's numbers. */
struct node_set {
    uint64_t word[MAX_NODES / 64];
};

static inline void add_node(struct node_set *set, int index) {
    set->word[index / 64] |= (uint64_t)1 << (unsigned)index % 64;
}

static inline bool has_node(const struct node_set *set, int index) {
    return (set->word[index / 64] >> index % 64 & 1) != 0;
}

/* NODE_UNNAMED has no cores, and the firmware does not say whether it is HBM or CXL. NODE_UNKNOWN
 * has none beside it either. */
enum node_kind {
    NODE_DRAM,
    NODE_HBM,
    NODE_CXL,
    NODE_NVM,
    NODE_UNNAMED,
    NODE_UNKNOWN,
    NODE_GPU,
    NODE_EMPTY
};
static const char *const node_kind_names[] = {"DRAM",
                                              "HBM",
                                              "CXL memory",
                                              "persistent memory",
                                              "HBM or CXL memory",
                                              "unidentified memory",
                                              "GPU memory",
                                              "empty"};

struct numa_node {
    enum node_kind kind;
    int index;              /* the operating system's number */
    bool has_cores;         /* whether or not this process may use them */
    int cores, ranks;       /* its cores that this process may use, and the ranks that have any */
    struct node_set beside; /* for one without cores, the nodes whose cores are nearest */
    uint64_t total_bytes, available_bytes;
    uint64_t cache_bytes; /* of a cache on the memory's side, such as HBM in front of DRAM */
    double peak_gbps;     /* its fraction of the host's peak; NaN unless certain */
    bool memory_allowed;
    bool outside_policy; /* numactl -m keeps unplaced arrays off it */
};

/* A GPU's memory can be a node too, but is used only by name. */
static inline bool has_host_memory(const struct numa_node *node) {
    return node != NULL && node->kind < NODE_GPU && node->memory_allowed;
}

/* A rank of this machine, as one that borrows its device memory sees it. */
struct lender {
    int gpu_count, first_own_gpu, own_gpus;
    /* By its CUDA indices: */
    int known_as[MAX_GPUS];      /* in the borrower's list of GPUs; negative if that is full */
    double free_bytes[MAX_GPUS]; /* for its own arrays and those that it lends */
};

struct machine {
    char host[72], scheduler_node[72], job_id[48];

    char cpu_name[96], isas[48];
    int cores, hardware_threads; /* that this process may use */
    double cpu_quota;            /* in cores; infinite without one */
    bool cores_shared;           /* with another rank */
    bool pretend_topology;       /* hwloc was given another machine's */
    int all_cores;               /* also those that it may not */
    int small_cores, cores_without_node;
    char caches[200]; /* in words */
    struct numa_node nodes[MAX_NODES];
    int node_count;
    bool user_memory_policy; /* numactl or the like has set one */
    uint64_t available_bytes;
    char memory_limit[48]; /* what sets available_bytes */

    struct dimms dimms;
    double peak_gbps; /* of all the host's DRAM, as detected or given; NaN if unknown */
    struct system_facts system;
    finding_set findings; /* what the host's memory lacks: EMPTY_CHANNELS and UNSEEN_MODULES */
    char remarks[160];    /* those in words, as clauses joined by "; " */

    struct gpu gpus[MAX_GPUS];
    int gpu_count;
    int hidden_gpu_count; /* follow those in `gpus`: only lenders see them */
    struct error no_gpu;  /* why gpu_count is 0 */
    /* GPUs that the driver has and this process may use, but that CUDA does not offer. */
    struct lost_gpu {
        char pci_address[16], reason[200];
    } lost_gpus[MAX_GPUS];
    int lost_gpu_count;
    char driver[32];
    int first_own_gpu, own_gpus; /* this rank's */

    int local_ranks, local_rank; /* that share this machine, and this one's number among them */
    int *rank_pids;              /* their process ids, by that number */
    struct lender *lenders; /* by that number; NULL unless the run names another rank's memory */
    /* On any rank: all ranks expand `each-` lists alike. */
    int most_own_gpus, most_nodes, most_cores, most_local_ranks;
};

/* Sets the peaks of the host and of its nodes. `given_gbps` stands in for the detected one, unless
 * it is 0. */
void cpu_set_peak(struct machine *machine, double given_gbps);

static inline int known_gpus(const struct machine *machine) {
    return machine->gpu_count + machine->hidden_gpu_count;
}

static inline const struct numa_node *find_node(const struct machine *machine, int index) {
    for (int i = 0; i < machine->node_count; i++) {
        if (machine->nodes[i].index == index) {
            return &machine->nodes[i];
        }
    }
    return NULL;
}

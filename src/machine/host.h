/* Fills in the host's half of the machine. All of this comes before the plan, and nothing changes
 * the machine after it. */
#pragma once

#include "machine/machine.h"

/* Cores, caches, NUMA nodes, the limits on this process, and the memory modules. */
bool discover_host(struct machine *machine, struct error *error);

/* Hardware threads, by the operating system's numbers. */
struct thread_set {
    uint64_t word[MAX_THREADS / 64];
};

/* For the ranks on one machine to divide its cores. */
struct thread_set allowed_threads(void);
void keep_own_cores(struct machine *machine, int rank, int ranks);
/* Counts another rank in the caches and nodes of its threads. */
void count_other_rank(struct machine *machine, const struct thread_set *threads);

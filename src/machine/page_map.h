/* Which NUMA nodes this process's pages are on, from /proc/self/numa_maps. That file is exact, and
 * a container may read it. move_pages, the call meant for this, is refused there, and in Linux 6.1
 * it answers EFAULT for a page that NUMA balancing is watching. */
#pragma once

#include "base/numbers.h"
#include "machine/machine.h"

/* Adds to `pages[node]` the resident pages of the mappings that start in a span of addresses.
 *
 * The kernel walks all our page tables to write the file, which takes 6 ms for each GiB of small
 * pages. So one reading answers all calls, until `forget_page_map`. */
void count_pages(struct span addresses, uint64_t pages[MAX_NODES]);
void forget_page_map(void);

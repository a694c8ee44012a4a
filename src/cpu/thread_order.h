#ifndef POLYSTREAM_THREAD_ORDER_H
#define POLYSTREAM_THREAD_ORDER_H

#include "cpu/topology.h"

/* Fills topology->order and ->count from ->allowed. Both orders use every core before any core's
 * second thread. `close` follows the machine's order; `spread` deals over the NUMA nodes, and
 * within a node over its last-level caches. */
void order_threads(struct topology *topology);

/* The thread itself where hwloc knows no cores. */
hwloc_obj_t core_of(const struct topology *topology, hwloc_obj_t thread);

#endif

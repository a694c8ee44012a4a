/* What cgroups, resource limits and the system leave to this process. */
#pragma once

#include "machine/machine.h"

/* A host buffer is padded to whole huge pages, by no more than this. The memory that is available
 * allows for the padding of one kernel's arrays. */
enum { MOST_PADDING_BYTES = 2 << 20 };

/* Fills the CPU quota and the memory really available, in all and on each node: the least that the
 * system, the enclosing cgroups (v1 or v2) and the resource limits allow. */
void read_limits(struct machine *machine);

/* Could so much more be bound to the node at this moment, if the kernel gave up its page cache? */
bool node_has_room(const struct machine *machine, const struct numa_node *node, double bytes);

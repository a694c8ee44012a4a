#ifndef POLYSTREAM_LIMITS_H
#define POLYSTREAM_LIMITS_H

#include "machine.h"

/* Fills the CPU quota and the memory really available, in all and on each node: the least that the
 * system, the enclosing cgroups (v1 or v2) and the resource limits allow. */
void read_limits(struct machine *machine);

#endif

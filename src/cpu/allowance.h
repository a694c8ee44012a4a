#ifndef POLYSTREAM_ALLOWANCE_H
#define POLYSTREAM_ALLOWANCE_H

#include "machine.h"

/* Fills the CPU quota and the memory really available, in all and on each node: the least that the
 * system, the enclosing cgroups (v1 or v2) and the resource limits allow. */
void read_allowance(struct machine *machine);

#endif

#ifndef POLYSTREAM_LINK_TOPOLOGY_H
#define POLYSTREAM_LINK_TOPOLOGY_H

#include "machine.h"

/* Fills in each GPU's PCIe link and NVLinks, and the driver's version, as far as NVML knows. */
void read_link_topology(struct machine *machine);

#endif

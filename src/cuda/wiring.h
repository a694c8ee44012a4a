#ifndef POLYSTREAM_WIRING_H
#define POLYSTREAM_WIRING_H

#include "machine.h"

/* Fills in each GPU's PCIe link and NVLinks, and the driver's version, as far as NVML knows. */
void read_wiring(struct machine *machine);

#endif

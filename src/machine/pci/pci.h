/* What Linux says of the GPUs on the PCI bus. It needs no CUDA, so every build has it. An address
 * is spelt as in sysfs: 0000:3b:00.0. */
#pragma once

#include "machine/machine.h"

#include <string.h>

static inline bool is_mig_slice(const struct gpu *gpu) {
    return strncmp(gpu->uuid, "MIG", 3) == 0;
}

/* cards.c. Fills machine->lost_gpus, once machine->gpus holds all that CUDA lists. */
void find_lost_gpus(struct machine *machine, const char *reason);
/* Is there an NVIDIA GPU that lacks NVIDIA's driver, and that nobody meant to keep from us? */
bool has_driverless_card(void);

/* slot.c. NaN where unknown. */
struct pcie_link {
    double generation, width;
};
/* The most that the port above a device allows. */
struct pcie_link upstream_port(const char *address);
/* The nearest NUMA node that has cores, or NO_NODE. */
int node_near_device(const char *address);

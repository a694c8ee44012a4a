/* What Linux says of the GPUs on the PCI bus. It needs no CUDA, so every build has it. An address
 * is spelt as in sysfs: 0000:3b:00.0. */
#pragma once

#include "machine/machine.h"

#include <string.h>

static inline bool is_mig_slice(const struct gpu *gpu) {
    return strncmp(gpu->uuid, "MIG", 3) == 0;
}

/* cards.c. The first two add to machine->lost_gpus, once machine->gpus holds all that CUDA lists:
 * the cards that NVIDIA's driver has, and then those that it should have. */
void find_lost_gpus(struct machine *machine, const char *reason);
void find_driverless_gpus(struct machine *machine, bool driver_installed);
/* Those that the driver has, and that a scheduler, a container or the user keeps from us. */
int count_withheld_gpus(const struct machine *machine);
bool has_nvswitch(void);
bool driver_is_installed(void);

/* slot.c. NaN where unknown. */
struct pcie_link {
    double generation, width;
};

/* The links from a device up to its root port. A switch lies between each two. */
struct pcie_path {
    struct pcie_hop {
        struct pcie_link now, allowed; /* the latter by both its ends */
    } hops[8];
    int count;
    bool emulated, tunnelled; /* by a hypervisor, or Thunderbolt: the ports' figures are made up */
};

/* For a device whose own link is `now`, and can be `best`. */
struct pcie_path pcie_path_above(const char *address, struct pcie_link now, struct pcie_link best);
struct phrase pci_address_text(unsigned domain, unsigned bus, unsigned device);
/* The nearest NUMA node that has cores, or NO_NODE. */
int node_near_device(const char *address);

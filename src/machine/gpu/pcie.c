/* The PCIe links from a GPU up to its root port. */
#include "machine/gpu/queries.h"

static double link_gbps(struct pcie_link link) {
    static const double lane_gbps[] = {0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
    const bool known = link.generation >= 1 && link.generation <= COUNT_OF(lane_gbps);
    return known && link.width > 0 ? lane_gbps[(int)link.generation - 1] * link.width : NAN;
}

/* Where no data crosses PCIe, NVML's figures for it are placeholders. */
static bool uses_pcie(const struct gpu *gpu) {
    return !gpu->coherent && !gpu->shares_host_memory;
}

/* NVML knows the card's end of the first hop, also in a virtual machine. Its maximum allows for the
 * slot's generation, but is the card's own width in a narrower slot. So behind an emulated port,
 * only the width in use is known to be possible. */
static struct pcie_path path_to(const struct gpu *gpu, nvml_device device) {
    const struct pcie_link now = {NVML_NUMBER(nvmlDeviceGetCurrPcieLinkGeneration, device),
                                  NVML_NUMBER(nvmlDeviceGetCurrPcieLinkWidth, device)};
    const struct pcie_link card = {NVML_NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, device),
                                   NVML_NUMBER(nvmlDeviceGetMaxPcieLinkWidth, device)};
    struct pcie_path path = pcie_path_above(gpu->pci_address, now, card);
    if (path.emulated) {
        path.hops[0].allowed = (struct pcie_link){card.generation, now.width};
    }
    return path;
}

void read_host_link(struct machine *machine, int index) {
    struct gpu *gpu = &machine->gpus[index];
    const struct pcie_path path = path_to(gpu, nvml_find(gpu->pci_address));
    struct pcie_link narrowest = path.hops[0].allowed;
    for (const struct pcie_hop *hop = path.hops; hop < path.hops + path.count; hop++) {
        narrowest = link_gbps(hop->allowed) < link_gbps(narrowest) ? hop->allowed : narrowest;
    }
    gpu->host_link_gbps = uses_pcie(gpu) && !path.tunnelled ? link_gbps(narrowest) : NAN;
    if (!isnan(gpu->host_link_gbps)) {
        SET_TEXT(gpu->host_link, "PCIe %.0f x%.0f", narrowest.generation, narrowest.width);
    }
    gpu->uplink = first_behind_switch(machine, index);
}

void report_host_link(const struct gpu *gpu, nvml_device device, struct telemetry *telemetry) {
    if (!uses_pcie(gpu)) {
        return;
    }
    const struct pcie_path path = path_to(gpu, device);
    telemetry->pcie_gen = path.hops[0].now.generation;
    telemetry->pcie_width = path.hops[0].now.width;
    for (int i = 0; i < path.count && !path.emulated && !path.tunnelled; i++) {
        const struct pcie_link now = path.hops[i].now;
        const struct pcie_link allowed = path.hops[i].allowed;
        const bool narrowed = now.width < allowed.width;
        if (narrowed || now.generation < allowed.generation) {
            REPORT(telemetry, narrowed ? FOUND(NARROW_LINK) : FOUND(SLOW_LINK),
                   "has %s %s to PCIe %.0f x%.0f from PCIe %.0f x%.0f",
                   i == 0 ? "its link" : "a link above its switch",
                   narrowed ? "narrowed" : "slowed", now.generation, now.width, allowed.generation,
                   allowed.width);
        }
    }
}

static bool share_a_switch(nvml_device one, nvml_device other) {
    return other != NULL && NVML_NUMBER(nvmlDeviceGetTopologyCommonAncestor, one, other) <=
                                NVML_BEHIND_PCIE_SWITCHES;
}

int first_behind_switch(const struct machine *machine, int index) {
    nvml_device device = nvml_find(machine->gpus[index].pci_address);
    int first = 0;
    while (first < index && !share_a_switch(nvml_find(machine->gpus[first].pci_address), device)) {
        first++;
    }
    return first;
}

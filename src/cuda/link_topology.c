/* How the GPUs are joined to the host and to each other. */
#include "cuda/devices.h"

static double pcie_lane_gbps(double generation) {
    static const double rates[] = {0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
    return generation >= 1 && generation <= COUNT_OF(rates) ? rates[(int)generation - 1] : NAN;
}

struct pcie_link current_link(nvml_device handle) {
    return (struct pcie_link){NVML_NUMBER(nvmlDeviceGetCurrPcieLinkGeneration, handle),
                              NVML_NUMBER(nvmlDeviceGetCurrPcieLinkWidth, handle)};
}

/* NVML's maximum is meant to allow for the slot, but gives a card's own width in a narrower one.
 * A port that allows less than the link already has is emulated, and says nothing. */
struct pcie_link best_link(const struct gpu *gpu, nvml_device handle) {
    const struct pcie_link card = {NVML_NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, handle),
                                   NVML_NUMBER(nvmlDeviceGetMaxPcieLinkWidth, handle)};
    const struct pcie_link port = upstream_port(gpu->pci_address);
    const struct pcie_link now = current_link(handle);
    if (port.generation < now.generation || port.width < now.width) {
        return card;
    }
    return (struct pcie_link){port.generation < card.generation ? port.generation : card.generation,
                              port.width < card.width ? port.width : card.width};
}

/* The PCIe link of a coherent or an integrated GPU carries no data. */
static void read_host_link(struct gpu *gpu, int index, nvml_device handle) {
    const struct pcie_link link = best_link(gpu, handle);
    const bool over_pcie = !is_coherent(index) && !gpu->shares_host_memory && link.width > 0;
    gpu->host_link_gbps = over_pcie ? pcie_lane_gbps(link.generation) * link.width : NAN;
    if (!isnan(gpu->host_link_gbps)) {
        SET_TEXT(gpu->host_link, "PCIe %.0f x%.0f", link.generation, link.width);
    }
}

static bool share_a_switch(nvml_device one, nvml_device other) {
    return other != NULL && NVML_NUMBER(nvmlDeviceGetTopologyCommonAncestor, one, other) <=
                                NVML_BEHIND_PCIE_SWITCHES;
}

static int first_behind_switch(const struct machine *machine, int index) {
    nvml_device handle = nvml_find(machine->gpus[index].pci_address);
    int first = 0;
    while (first < index && !share_a_switch(nvml_find(machine->gpus[first].pci_address), handle)) {
        first++;
    }
    return first;
}

void gpu_link_hidden(struct machine *machine) {
    read_hidden_nvlinks(machine);
    for (int i = machine->gpu_count; i < known_gpus(machine); i++) {
        machine->gpus[i].uplink = first_behind_switch(machine, i);
    }
}

void read_link_topology(struct machine *machine) {
    if (NVML_CALL(nvmlSystemGetDriverVersion, machine->driver, sizeof machine->driver) != NVML_OK) {
        machine->driver[0] = '\0';
    }
    read_nvlinks(machine);
    for (int i = 0; i < machine->gpu_count; i++) {
        struct gpu *gpu = &machine->gpus[i];
        read_host_link(gpu, i, nvml_find(gpu->pci_address));
        gpu->uplink = first_behind_switch(machine, i);
    }
}

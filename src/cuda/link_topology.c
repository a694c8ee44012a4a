/* How the GPUs are joined to the host and to each other. */
#include "cuda/devices.h"
#include "cuda/nvml.h"

#include <string.h>

static double pcie_lane_gbps(double generation) {
    static const double rates[] = {0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
    return generation >= 1 && generation <= COUNT_OF(rates) ? rates[(int)generation - 1] : NAN;
}

static double nvlink_gbps(const struct cudaDeviceProp *properties) {
    if (properties->major == 8 && properties->minor == 6) {
        return 14.0625;
    }
    if (properties->major == 6) {
        return 20;
    }
    return properties->major >= 10 ? 50 : 25;
}

static void read_host_link(struct gpu *gpu, const struct cudaDeviceProp *properties,
                           nvml_device handle) {
    const double generation = NVML_NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, handle);
    const double width = NVML_NUMBER(nvmlDeviceGetMaxPcieLinkWidth, handle);
    /* A GPU that uses the host's page tables is joined to it coherently (NVLink-C2C), and its
     * PCIe link carries no data. */
    const bool over_pcie =
        !properties->pageableMemoryAccessUsesHostPageTables && !gpu->shares_host_memory;
    gpu->host_link_gbps = over_pcie && width > 0 ? pcie_lane_gbps(generation) * width : NAN;
    if (!isnan(gpu->host_link_gbps)) {
        SET_TEXT(gpu->host_link, "PCIe %.0f x%.0f", generation, width);
    }
}

static void read_nvlinks(struct machine *machine, int index, nvml_device handle) {
    struct gpu *gpu = &machine->gpus[index];
    const double rate = nvlink_gbps(&device_at(index)->properties);
    for (unsigned link = 0; link < NVML_MAX_NVLINKS; link++) {
        if (NVML_NUMBER(nvmlDeviceGetNvLinkState, handle, link) != NVML_ENABLED) {
            continue;
        }
        if (NVML_NUMBER(nvmlDeviceGetNvLinkRemoteDeviceType, handle, link) == NVML_SWITCH) {
            gpu->switch_gbps += rate;
            continue;
        }
        nvml_pci remote;
        if (NVML_CALL(nvmlDeviceGetNvLinkRemotePciInfo_v2, handle, link, &remote) != NVML_OK) {
            continue;
        }
        for (int peer = 0; peer < machine->gpu_count; peer++) {
            const struct cudaDeviceProp *other = &device_at(peer)->properties;
            if (remote.domain == (unsigned)other->pciDomainID &&
                remote.bus == (unsigned)other->pciBusID &&
                remote.device == (unsigned)other->pciDeviceID) {
                gpu->direct_gbps[peer] += rate;
            }
        }
    }
}

static bool share_a_switch(nvml_device one, nvml_device other) {
    return other != NULL && NVML_NUMBER(nvmlDeviceGetTopologyCommonAncestor, one, other) <=
                                NVML_BEHIND_PCIE_SWITCHES;
}

void read_link_topology(struct machine *machine) {
    if (NVML_CALL(nvmlSystemGetDriverVersion, machine->driver, sizeof machine->driver) != NVML_OK) {
        machine->driver[0] = '\0';
    }
    nvml_device handles[MAX_GPUS];
    for (int i = 0; i < machine->gpu_count; i++) {
        struct gpu *gpu = &machine->gpus[i];
        handles[i] = nvml_find(gpu->pci_address);
        read_host_link(gpu, &device_at(i)->properties, handles[i]);
        if (machine->gpu_count > 1) {
            read_nvlinks(machine, i, handles[i]);
        }
        for (gpu->uplink = 0;
             gpu->uplink < i && !share_a_switch(handles[gpu->uplink], handles[i]);) {
            gpu->uplink++;
        }
    }
}

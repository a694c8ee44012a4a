/* PCIe and NVLink. */
#include "session.h"

#include <stdio.h>

enum { SWITCH_PCI_BUS = 0xd0, NARROWED_BY = 2 };

int nvmlDeviceGetCurrPcieLinkGeneration(nvml_handle device, unsigned *generation) {
    return ANSWER(device, generation, is_loaded(device) ? (unsigned)sim_settings()->pcie_gen : 1);
}

int nvmlDeviceGetCurrPcieLinkWidth(nvml_handle device, unsigned *width) {
    return ANSWER(device, width, (unsigned)sim_settings()->pcie_width);
}

int nvmlDeviceGetMaxPcieLinkGeneration(nvml_handle device, unsigned *generation) {
    return ANSWER(device, generation, (unsigned)sim_settings()->pcie_gen);
}

int nvmlDeviceGetMaxPcieLinkWidth(nvml_handle device, unsigned *width) {
    return ANSWER(device, width,
                  (unsigned)sim_settings()->pcie_width *
                      (device_is(device, TELEMETRY_NARROWED) ? NARROWED_BY : 1));
}

int nvmlDeviceGetTopologyCommonAncestor(nvml_handle device, nvml_handle other, unsigned *level) {
    if (device_status(other) != NVML_SUCCESS) {
        return device_status(other);
    }
    return ANSWER(device, level,
                  sim_settings()->uplink_gbps > 0 ? NVML_ONE_PCIE_SWITCH : NVML_SAME_NUMA_NODE);
}

/* Finds the PCI bus at a link's other end. Direct links come in one group for each peer. */
static int follow_link(nvml_handle device, unsigned link, unsigned *bus) {
    const struct sim_settings *settings = sim_settings();
    if (device_status(device) != NVML_SUCCESS) {
        return device_status(device);
    }
    if (settings->nvlink == NVLINK_NONE) {
        return NVML_NOT_SUPPORTED;
    }
    unsigned group = link / (unsigned)settings->nvlink_count;
    if (settings->nvlink == NVLINK_SWITCH) {
        *bus = SWITCH_PCI_BUS;
        return group == 0 ? NVML_SUCCESS : NVML_INVALID_ARGUMENT;
    }
    for (int peer = 0; peer < settings->gpus; peer++) {
        if (sim_are_peers(device->gpu, peer) && group-- == 0) {
            *bus = FIRST_PCI_BUS + (unsigned)peer;
            return NVML_SUCCESS;
        }
    }
    return NVML_INVALID_ARGUMENT;
}

static int answer_for_link(nvml_handle device, unsigned link, unsigned *result, unsigned value) {
    unsigned bus = 0;
    const int status = follow_link(device, link, &bus);
    if (status == NVML_SUCCESS) {
        *result = value;
    }
    return status;
}

int nvmlDeviceGetNvLinkState(nvml_handle device, unsigned link, unsigned *active) {
    return answer_for_link(device, link, active, 1);
}

int nvmlDeviceGetNvLinkVersion(nvml_handle device, unsigned link, unsigned *version) {
    return answer_for_link(device, link, version, (unsigned)sim_settings()->nvlink_version);
}

int nvmlDeviceGetNvLinkRemoteDeviceType(nvml_handle device, unsigned link, unsigned *type) {
    return answer_for_link(device, link, type,
                           sim_settings()->nvlink == NVLINK_SWITCH ? NVML_REMOTE_SWITCH
                                                                   : NVML_REMOTE_GPU);
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(nvml_handle device, unsigned link, struct nvml_pci *pci) {
    unsigned bus = 0;
    const int status = follow_link(device, link, &bus);
    if (status == NVML_SUCCESS) {
        *pci = (struct nvml_pci){.bus = bus};
        (void)snprintf(pci->short_address, sizeof pci->short_address, "0000:%02hhX:00.0",
                       (unsigned char)bus);
        (void)snprintf(pci->address, sizeof pci->address, "0000%s", pci->short_address);
    }
    return status;
}

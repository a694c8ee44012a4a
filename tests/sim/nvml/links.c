/* PCIe and NVLink. */
#include "session.h"

#include <stdio.h>

enum { SWITCH_PCI_BUS = 0xd0, NARROWED_BY = 2, MAX_NVLINKS = 18, PLACEHOLDER_WIDTH = 16 };

int nvmlDeviceGetCurrPcieLinkGeneration(nvml_handle device, unsigned *generation) {
    return ANSWER(device, generation,
                  is_loaded(device) && !device_is(device, TELEMETRY_GENERATION_1)
                      ? (unsigned)sim_settings()->pcie_gen
                      : 1);
}

int nvmlDeviceGetCurrPcieLinkWidth(nvml_handle device, unsigned *width) {
    return ANSWER(device, width,
                  (unsigned)sim_settings()->pcie_width >> device_is(device, TELEMETRY_HALF_WIDTH));
}

int nvmlDeviceGetMaxPcieLinkGeneration(nvml_handle device, unsigned *generation) {
    const struct sim_settings *settings = sim_settings();
    return ANSWER(device, generation,
                  (unsigned)(settings->card_gen > 0 ? settings->card_gen : settings->pcie_gen));
}

static int card_width(nvml_handle device) {
    const struct sim_settings *settings = sim_settings();
    if (sim_has(FEATURE_INTEGRATED)) {
        return PLACEHOLDER_WIDTH;
    }
    return settings->card_width > 0
               ? settings->card_width
               : settings->pcie_width * (device_is(device, TELEMETRY_NARROWED) ? NARROWED_BY : 1);
}

int nvmlDeviceGetMaxPcieLinkWidth(nvml_handle device, unsigned *width) {
    return ANSWER(device, width, (unsigned)card_width(device));
}

int nvmlDeviceGetTopologyCommonAncestor(nvml_handle device, nvml_handle other, unsigned *level) {
    if (device_status(other) != NVML_SUCCESS) {
        return device_status(other);
    }
    return ANSWER(device, level,
                  sim_settings()->uplink_gbps > 0 ? NVML_ONE_PCIE_SWITCH : NVML_SAME_NUMA_NODE);
}

/* Finds the PCI bus at a link's other end, or 0 if it is inactive. Direct links come in one group
 * for each peer, and the card's other links have no bridge. */
static int find_far_end(nvml_handle device, unsigned link, unsigned *bus) {
    const struct sim_settings *settings = sim_settings();
    if (device_status(device) != NVML_SUCCESS) {
        return device_status(device);
    }
    if (settings->nvlink == NVLINK_NONE) {
        return NVML_NOT_SUPPORTED;
    }
    unsigned group = link / (unsigned)settings->nvlink_count;
    const int within = (int)link % settings->nvlink_count;
    *bus = 0;
    if (settings->nvlink == NVLINK_SWITCH) {
        const bool up =
            within < sim_nvlinks_up(device->gpu, NO_GPU) && !device_is(device, TELEMETRY_MIG_MODE);
        *bus = up ? SWITCH_PCI_BUS : 0;
        return group == 0 ? NVML_SUCCESS : NVML_INVALID_ARGUMENT;
    }
    for (int peer = 0; peer < settings->gpus; peer++) {
        if (sim_are_peers(device->gpu, peer) && group-- == 0) {
            *bus = within < sim_nvlinks_up(device->gpu, peer) ? FIRST_PCI_BUS + (unsigned)peer : 0;
            return NVML_SUCCESS;
        }
    }
    return link < MAX_NVLINKS ? NVML_SUCCESS : NVML_INVALID_ARGUMENT;
}

static int follow_link(nvml_handle device, unsigned link, unsigned *bus) {
    const int status = find_far_end(device, link, bus);
    return status == NVML_SUCCESS && *bus == 0 ? NVML_NOT_SUPPORTED : status;
}

static int answer_for_link(nvml_handle device, unsigned link, unsigned *result, unsigned value) {
    unsigned bus = 0;
    const int status = follow_link(device, link, &bus);
    if (status == NVML_SUCCESS) {
        *result = value;
    }
    return status;
}

/* Inactive, active or asleep: 0, 1 or 2. */
int read_nvlink_state(nvml_handle device, unsigned link, unsigned *state) {
    unsigned bus = 0;
    const int status = find_far_end(device, link, &bus);
    if (status == NVML_SUCCESS) {
        *state = bus == 0 ? 0 : 1 + device_is(device, TELEMETRY_NVLINKS_ASLEEP);
    }
    return status;
}

int nvmlDeviceGetNvLinkState(nvml_handle device, unsigned link, unsigned *active) {
    unsigned state = 0;
    const int status = read_nvlink_state(device, link, &state);
    *active = state == 1;
    return status;
}

int nvmlDeviceGetNvLinkVersion(nvml_handle device, unsigned link, unsigned *version) {
    return sim_settings()->nvlink_version == 0
               ? NVML_NOT_SUPPORTED
               : answer_for_link(device, link, version, (unsigned)sim_settings()->nvlink_version);
}

int nvmlDeviceGetNvLinkRemoteDeviceType(nvml_handle device, unsigned link, unsigned *type) {
    if (device_status(device) == NVML_SUCCESS && device_is(device, TELEMETRY_UNKNOWN_FAR_END)) {
        return answer_for_link(device, link, type, NVML_REMOTE_UNKNOWN);
    }
    return answer_for_link(device, link, type,
                           sim_settings()->nvlink == NVLINK_SWITCH ? NVML_REMOTE_SWITCH
                                                                   : NVML_REMOTE_GPU);
}

int nvmlDeviceGetNvLinkRemotePciInfo_v2(nvml_handle device, unsigned link, struct nvml_pci *pci) {
    unsigned bus = 0;
    const int status = follow_link(device, link, &bus);
    if (status == NVML_SUCCESS && device_is(device, TELEMETRY_UNKNOWN_FAR_END)) {
        *pci = (struct nvml_pci){.domain = ~0U, .bus = 0xff, .device = 0xff};
    } else if (status == NVML_SUCCESS) {
        *pci = (struct nvml_pci){.bus = bus};
        (void)snprintf(pci->short_address, sizeof pci->short_address, "0000:%02hhX:00.0",
                       (unsigned char)bus);
        (void)snprintf(pci->address, sizeof pci->address, "0000%s", pci->short_address);
    }
    return status;
}

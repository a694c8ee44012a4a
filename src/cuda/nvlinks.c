/* Where each GPU's NVLinks lead, and whether some are down. */
#include "cuda/devices.h"

#include <string.h>

/* Of one GPU, the links that are up. */
struct nvlinks {
    int up, to_switch, to_unknown;
    int to_gpu[MAX_GPUS];
};

static double nvlink_gbps(const struct cudaDeviceProp *properties) {
    if (properties->major == 8 && properties->minor == 6) {
        return 14.0625;
    }
    if (properties->major == 6) {
        return 20;
    }
    return properties->major >= 10 ? 50 : 25;
}

/* In a virtual machine a far end may have no type, and an address that is the host's or none. */
static void follow_link(const struct machine *machine, nvml_device handle, unsigned link,
                        struct nvlinks *links) {
    const double type = NVML_NUMBER(nvmlDeviceGetNvLinkRemoteDeviceType, handle, link);
    if (type == NVML_SWITCH || type == NVML_POWER_CPU) {
        links->to_switch += type == NVML_SWITCH;
        return;
    }
    nvml_pci remote;
    struct phrase address = {""};
    if (NVML_CALL(nvmlDeviceGetNvLinkRemotePciInfo_v2, handle, link, &remote) == NVML_OK) {
        address = pci_address_text(remote.domain, remote.bus, remote.device);
    }
    for (int peer = 0; peer < known_gpus(machine); peer++) {
        if (strcmp(address.text, machine->gpus[peer].pci_address) == 0) {
            links->to_gpu[peer]++;
            return;
        }
    }
    links->to_unknown += nvml_find(address.text) == NULL;
}

static struct nvlinks survey(const struct machine *machine, nvml_device handle) {
    struct nvlinks links = {0};
    for (unsigned link = 0; link < NVML_MAX_NVLINKS; link++) {
        if (NVML_NUMBER(nvmlDeviceGetNvLinkState, handle, link) == NVML_ENABLED) {
            links.up++;
            follow_link(machine, handle, link, &links);
        }
    }
    return links;
}

/* Empty for a GPU that is like no other: MIG mode turns a healthy GPU's NVLinks off. */
static struct phrase model_of(nvml_device handle) {
    struct phrase model = {""};
    unsigned mig = 0;
    if (handle == NULL ||
        (NVML_CALL(nvmlDeviceGetMigMode, handle, &mig, &(unsigned){0}) == NVML_OK && mig != 0) ||
        NVML_CALL(nvmlDeviceGetName, handle, model.text, sizeof model.text) != NVML_OK) {
        model.text[0] = '\0';
    }
    return model;
}

/* The count is compared, and not each link's state: a healthy card has inactive links wherever it
 * has no bridge. A GPU on a switch has no such excuse for having none up, nor is it affected when
 * another GPU is lost, whereas a direct link goes down with the GPU at its far end. */
static void compare_with(struct machine *machine, const struct nvlinks *own, nvml_device other,
                         const struct phrase *models, int *expected) {
    const struct phrase model = model_of(other);
    const struct nvlinks theirs = survey(machine, other);
    for (int i = 0; i < machine->gpu_count && model.text[0] != '\0'; i++) {
        const bool comparable =
            theirs.to_switch > 0 || (own[i].up > 0 && machine->lost_gpu_count == 0);
        if (comparable && strcmp(model.text, models[i].text) == 0) {
            expected[i] = MAX(expected[i], theirs.up);
        }
    }
}

void read_hidden_nvlinks(struct machine *machine) {
    for (int i = 0; i < machine->gpu_count && machine->hidden_gpu_count > 0; i++) {
        const struct nvlinks links = survey(machine, nvml_find(machine->gpus[i].pci_address));
        for (int hidden = machine->gpu_count; hidden < known_gpus(machine); hidden++) {
            machine->gpus[i].direct_gbps[hidden] = machine->gpus[hidden].direct_gbps[i] =
                links.to_gpu[hidden] * nvlink_gbps(&device_at(i)->properties);
        }
    }
}

void read_nvlinks(struct machine *machine) {
    /* NVML also counts the GPUs that CUDA_VISIBLE_DEVICES hides. */
    unsigned count = 0;
    if (NVML_CALL(nvmlDeviceGetCount_v2, &count) != NVML_OK || count < 2) {
        return;
    }
    struct nvlinks own[MAX_GPUS];
    struct phrase models[MAX_GPUS];
    int expected[MAX_GPUS] = {0};
    for (int i = 0; i < machine->gpu_count; i++) {
        nvml_device handle = nvml_find(machine->gpus[i].pci_address);
        own[i] = survey(machine, handle);
        models[i] = model_of(handle);
    }
    for (unsigned index = 0; index < count; index++) {
        nvml_device other = NULL;
        if (NVML_CALL(nvmlDeviceGetHandleByIndex_v2, index, &other) == NVML_OK) {
            compare_with(machine, own, other, models, expected);
        }
    }
    for (int i = 0; i < machine->gpu_count; i++) {
        struct gpu *gpu = &machine->gpus[i];
        const double rate = nvlink_gbps(&device_at(i)->properties);
        gpu->switch_gbps = own[i].to_unknown > 0 ? NAN : own[i].to_switch * rate;
        for (int peer = 0; peer < machine->gpu_count; peer++) {
            gpu->direct_gbps[peer] = own[i].to_gpu[peer] * rate;
        }
        if (own[i].up < expected[i]) {
            gpu->findings |= FOUND(NVLINKS_DOWN);
            JOIN(gpu->remarks, "; ", "the GPU has %s up, and another of the same model has %d",
                 count_text(own[i].up, "NVLink").text, expected[i]);
        }
    }
}

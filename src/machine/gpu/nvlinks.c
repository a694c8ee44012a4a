/* Where each GPU's NVLinks lead, and whether some are down. */
#include "machine/gpu/queries.h"

/* NVML refuses the numbers of links that a GPU lacks. Its header's limit grows with each model. */
enum { MOST_NVLINKS = 64 };

/* Of one GPU. One that is asleep wakes on demand, and counts as up. */
struct nvlinks {
    int fitted, up, to_switch, to_unknown;
    int to_gpu[MAX_GPUS];
    int partners; /* the GPUs that they lead to; a link to one that we do not see counts as one */
    bool has_version;
    char model[96]; /* empty in MIG mode, which turns a healthy GPU's NVLinks off */
};

/* Drivers differ in how they number the versions, so the rate goes by the GPU's generation. */
static double gbps_of(int count, const struct nvlinks *links, const struct gpu *gpu) {
    const double each = gpu->capability == 86 ? 14.0625 : gpu->capability >= 100 ? 50 : 25;
    return count == 0 ? 0 : links->has_version ? count * each : NAN;
}

/* In a virtual machine a far end may have no type, and an address that is the host's or none. */
static void follow_link(const struct machine *machine, nvml_device device, unsigned link,
                        struct nvlinks *links) {
    const double type = NVML_NUMBER(nvmlDeviceGetNvLinkRemoteDeviceType, device, link);
    if (type == NVML_SWITCH || type == NVML_POWER_CPU) {
        links->to_switch += type == NVML_SWITCH;
        return;
    }
    nvml_pci remote;
    struct phrase address = {""};
    if (NVML_CALL(nvmlDeviceGetNvLinkRemotePciInfo_v2, device, link, &remote) == NVML_OK) {
        address = pci_address_text(remote.domain, remote.bus, remote.device);
    }
    for (int peer = 0; peer < known_gpus(machine); peer++) {
        if (strcmp(address.text, machine->gpus[peer].pci_address) == 0) {
            links->partners += links->to_gpu[peer]++ == 0;
            return;
        }
    }
    links->partners++;
    links->to_unknown += nvml_find(address.text) == NULL;
}

static struct nvlinks survey(const struct machine *machine, nvml_device device) {
    struct nvlinks links = {0};
    for (unsigned link = 0; link < MOST_NVLINKS; link++) {
        const double state = NVML_NUMBER(nvmlDeviceGetNvLinkState, device, link);
        links.fitted += !isnan(state);
        if (state == NVML_ENABLED ||
            (!isnan(state) && nvml_field(device, NVML_NVLINK_STATE, link) == NVML_ASLEEP)) {
            links.up++;
            links.has_version =
                links.has_version || NVML_NUMBER(nvmlDeviceGetNvLinkVersion, device, link) > 0;
            follow_link(machine, device, link, &links);
        }
    }
    unsigned mig = 0;
    if (device == NULL ||
        (NVML_CALL(nvmlDeviceGetMigMode, device, &mig, &(unsigned){0}) == NVML_OK && mig != 0) ||
        NVML_CALL(nvmlDeviceGetName, device, links.model, sizeof links.model) != NVML_OK) {
        links.model[0] = '\0';
    }
    return links;
}

/* The most links that any GPU of the same model has up. The count is compared, and not each link's
 * state: a healthy card has inactive links wherever it has no bridge. A GPU on a switch has no such
 * excuse for having none up, nor is it affected when another GPU is lost, whereas a direct link
 * goes down with the GPU at its far end. */
static int most_up(const struct machine *machine, const struct nvlinks *own,
                   const struct nvlinks *all, unsigned count) {
    int most = 0;
    for (const struct nvlinks *other = all; other < all + count; other++) {
        const bool may_have_lost_partner =
            machine->lost_gpu_count > 0 && own->partners < other->partners;
        if (strcmp(other->model, own->model) == 0 && other->up > most &&
            (other->to_switch > 0 || (own->up > 0 && !may_have_lost_partner))) {
            most = other->up;
        }
    }
    return most;
}

static void report_links_down(struct gpu *gpu, const struct nvlinks *own, int expected) {
    const bool should_be_up = own->fitted > 0 && own->model[0] != '\0' && !gpu->confidential;
    if (should_be_up && own->up < expected) {
        REPORT(gpu, FOUND(NVLINKS_DOWN), "has %s up where another of the same model has %d",
               count_text(own->up, "NVLink").text, expected);
    } else if (should_be_up && own->up == 0 && has_nvswitch()) {
        REPORT(gpu, FOUND(NVLINKS_DOWN), "has no NVLink up though the machine has an NVSwitch");
    } else if (own->fitted > 0 && own->up == 0) {
        REPORT(gpu, FOUND(NO_NVLINKS), "has no NVLink up");
    }
}

void read_nvlinks(struct machine *machine) {
    /* NVML also counts the GPUs that CUDA_VISIBLE_DEVICES hides. */
    unsigned count = 0;
    (void)NVML_CALL(nvmlDeviceGetCount_v2, &count);
    count = count < MAX_GPUS ? count : MAX_GPUS;
    struct nvlinks all[MAX_GPUS];
    nvml_device devices[MAX_GPUS] = {NULL};
    for (unsigned index = 0; index < count; index++) {
        (void)NVML_CALL(nvmlDeviceGetHandleByIndex_v2, index, &devices[index]);
        all[index] = survey(machine, devices[index]);
    }
    for (struct gpu *gpu = machine->gpus; gpu < machine->gpus + machine->gpu_count; gpu++) {
        nvml_device device = nvml_find(gpu->pci_address);
        unsigned index = 0;
        while (index < count && devices[index] != device) {
            index++;
        }
        const struct nvlinks own = index < count ? all[index] : survey(machine, device);
        /* Links to an unknown end may carry peer traffic, at a rate that depends on that end. */
        gpu->switch_gbps = own.to_unknown > 0 ? NAN : gbps_of(own.to_switch, &own, gpu);
        for (int peer = 0; peer < machine->gpu_count; peer++) {
            gpu->direct_gbps[peer] = gbps_of(own.to_gpu[peer], &own, gpu);
        }
        report_links_down(gpu, &own, most_up(machine, &own, all, count));
    }
}

void read_hidden_nvlinks(struct machine *machine) {
    for (int i = 0; i < machine->gpu_count && machine->hidden_gpu_count > 0; i++) {
        struct gpu *gpu = &machine->gpus[i];
        const struct nvlinks links = survey(machine, nvml_find(gpu->pci_address));
        for (int hidden = machine->gpu_count; hidden < known_gpus(machine); hidden++) {
            gpu->direct_gbps[hidden] = machine->gpus[hidden].direct_gbps[i] =
                gbps_of(links.to_gpu[hidden], &links, gpu);
        }
    }
}

/* Where a card sits: the links above it, and the cores beside it. */
#include "base/system_file.h"
#include "machine/pci/pci.h"

#include <math.h>
#include <stdlib.h>

enum { LINUX_MAX_NODES = 1024, WIDEST_LINK = 32 };

struct phrase pci_address_text(unsigned domain, unsigned bus, unsigned device) {
    struct phrase address;
    SET_TEXT(address.text, "%04x:%02x:%02x.0", domain, bus, device);
    return address;
}

/* A device's entry is a symbolic link into the tree of bridges, so `..` leads to the one above. */
static FILE *open_above(const char *address, int levels, const char *name) {
    char up[64] = "";
    for (int level = 0; level < levels; level++) {
        APPEND(up, "../");
    }
    return system_open("/sys/bus/pci/devices/%s/%s%s", address, up, name);
}

static bool has_file(FILE *file) {
    return file != NULL && fclose(file) == 0;
}

/* `which` is "max" or "current". */
static struct pcie_link link_above(const char *address, int levels, const char *which) {
    static const double gigatransfers[] = {2.5, 5, 8, 16, 32, 64};
    char name[32];
    SET_TEXT(name, "%s_link_speed", which);
    const double speed = system_number(open_above(address, levels, name), NULL, NAN);
    SET_TEXT(name, "%s_link_width", which);
    const double width = system_number(open_above(address, levels, name), NULL, NAN);
    struct pcie_link link = {NAN, width >= 1 && width <= WIDEST_LINK ? width : NAN};
    for (int i = 0; i < COUNT_OF(gigatransfers); i++) {
        link.generation = speed == gigatransfers[i] ? i + 1.0 : link.generation;
    }
    return link;
}

/* `device` where the port's figure is unknown. */
static struct pcie_link lesser(struct pcie_link device, struct pcie_link port) {
    return (struct pcie_link){port.generation < device.generation ? port.generation
                                                                  : device.generation,
                              port.width < device.width ? port.width : device.width};
}

static bool is_hypervisors(double vendor) {
    return vendor == 0x1b36 /* QEMU */ || vendor == 0x15ad /* VMware */ ||
           vendor == 0x1414 /* Hyper-V */ || vendor == 0x1d0f /* EC2 */;
}

/* Linux 5.14 and later mark what is behind an external port as removable. */
static bool is_external(const char *address) {
    FILE *file = open_above(address, 0, "removable");
    const bool removable = file != NULL && fgetc(file) == 'r';
    return has_file(file) && removable;
}

/* A switch is two bridges, with no real link between them. So each hop's lower end is an even
 * number of levels above the device. */
struct pcie_path pcie_path_above(const char *address, struct pcie_link now, struct pcie_link best) {
    struct pcie_path path = {.hops[0] = {now, best}, .count = 1, .tunnelled = is_external(address)};
    for (int i = 0; i < COUNT_OF(path.hops); i++) {
        const double vendor = system_number(open_above(address, 2 * i + 1, "vendor"), NULL, NAN);
        if (isnan(vendor)) {
            /* Only a virtual machine has a card straight on a root bus, with no port. */
            path.emulated |= i == 0 && has_file(open_above(address, 1, "pci_bus"));
            break;
        }
        const struct pcie_link port = link_above(address, 2 * i + 1, "max");
        if (i > 0) {
            now = link_above(address, 2 * i, "current");
            best = link_above(address, 2 * i, "max");
        }
        /* A port that allows less than its link already has is emulated too. Thunderbolt's state
         * the first generation, which no switch in front of a GPU is limited to. */
        path.emulated |=
            is_hypervisors(vendor) || port.generation < now.generation || port.width < now.width;
        path.tunnelled |= i > 0 && !path.emulated && port.generation == 1;
        if (i == 0 || !isnan(port.generation + port.width)) {
            path.count += i > 0;
            path.hops[path.count - 1] = (struct pcie_hop){now, lesser(best, port)};
        }
    }
    path.count = path.emulated ? 1 : path.count;
    return path;
}

static FILE *open_cpu_list(int node) {
    return system_open("/sys/devices/system/node/node%d/cpulist", node);
}

/* Firmware may put a device on a node that has only memory. A node's `distance` has a number for
 * each node that is online, in order. */
static int nearest_with_cores(int node) {
    FILE *distances = system_open("/sys/devices/system/node/node%d/distance", node);
    int nearest = node;
    long least = 0;
    for (int other = 0; other < LINUX_MAX_NODES; other++) {
        FILE *cpus = open_cpu_list(other);
        char word[16] = "";
        if (cpus != NULL && distances != NULL && fscanf(distances, "%15s", word) != 1) {
            word[0] = '\0';
        }
        const long distance = strtol(word, NULL, 10);
        if (system_number(cpus, NULL, -1) >= 0 && (nearest == node || distance < least)) {
            nearest = other;
            least = distance;
        }
    }
    if (distances != NULL) {
        (void)fclose(distances);
    }
    return nearest;
}

int node_near_device(const char *address) {
    const int node = (int)system_number(system_open("/sys/bus/pci/devices/%s/numa_node", address),
                                        NULL, NO_NODE);
    return node < 0 || system_number(open_cpu_list(node), NULL, -1) >= 0 ? node
                                                                         : nearest_with_cores(node);
}

/* Where a card sits: the port above it, and the cores beside it. */
#include "base/system_file.h"
#include "machine/pci/pci.h"

#include <math.h>
#include <stdlib.h>

enum { LINUX_MAX_NODES = 1024, WIDEST_LINK = 32 };

/* A device's entry is a symbolic link into the tree of bridges, so its parent is the port. */
static double port_number(const char *address, const char *name) {
    return system_number(system_open("/sys/bus/pci/devices/%s/../%s", address, name), NULL, NAN);
}

struct pcie_link upstream_port(const char *address) {
    /* A hypervisor's port states a link that has nothing to do with the real one. */
    static const double emulators[] = {0x1b36 /* QEMU */, 0x15ad /* VMware */, 0x1414 /* Hyper-V */,
                                       0x1d0f /* EC2 */};
    static const double gigatransfers[] = {2.5, 5, 8, 16, 32, 64};
    struct pcie_link link = {NAN, NAN};
    const double vendor = port_number(address, "vendor");
    for (int i = 0; i < COUNT_OF(emulators); i++) {
        if (vendor == emulators[i]) {
            return link;
        }
    }
    const double speed = port_number(address, "max_link_speed");
    for (int i = 0; i < COUNT_OF(gigatransfers); i++) {
        link.generation = speed == gigatransfers[i] ? i + 1.0 : link.generation;
    }
    const double width = port_number(address, "max_link_width");
    link.width = width >= 1 && width <= WIDEST_LINK ? width : NAN;
    return link;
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

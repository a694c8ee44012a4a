#include "machine/hypervisor.h"

#include "base/system_facts.h"
#include "base/system_file.h"

#include <stdlib.h>
#include <string.h>

enum cpu_flag { FLAG_UNKNOWN, FLAG_CLEAR, FLAG_SET };

/* Only x86 has the flag. The kernel writes this file as it is read, so stop at the first CPU. */
static enum cpu_flag hypervisor_flag(void) {
    FILE *file = system_open("/proc/cpuinfo");
    if (file == NULL) {
        return FLAG_UNKNOWN;
    }
    enum cpu_flag flag = FLAG_UNKNOWN;
    char *line = NULL;
    size_t size = 0;
    while (flag == FLAG_UNKNOWN && getline(&line, &size, file) > 1) {
        if (strncmp(line, "flags", strlen("flags")) == 0) {
            flag = strstr(line, " hypervisor") != NULL ? FLAG_SET : FLAG_CLEAR;
        }
    }
    free(line);
    (void)fclose(file);
    return flag;
}

/* A guest may have no flag, or have it hidden, but its firmware still names the maker. A cloud
 * gives its name to bare metal too, so there the name counts only if nothing speaks against it. */
static const struct {
    const char *name;
    bool cloud;
} makers[] = {
    {"QEMU", false},         {"KVM", false},       {"VMware", false},
    {"Virtual", false},      {"HVM domU", false},  {"Hypervisor", false},
    {"Bochs", false},        {"BHYVE", false},     {"Parallels", false},
    {"OpenStack", false},    {"Amazon EC2", true}, {"Google Compute Engine", true},
    {"Alibaba Cloud", true},
};

bool under_hypervisor(void) {
    const enum cpu_flag flag = hypervisor_flag();
    if (flag == FLAG_SET || first_line_of(system_open("/sys/hypervisor/type")).text[0] != '\0') {
        return true;
    }
    const struct phrase vendor = first_line_of(system_open("/sys/class/dmi/id/sys_vendor"));
    const struct phrase product = first_line_of(system_open("/sys/class/dmi/id/product_name"));
    const bool bare_metal = flag == FLAG_CLEAR || strstr(product.text, "metal") != NULL;
    for (int i = 0; i < COUNT_OF(makers); i++) {
        if (strstr(vendor.text, makers[i].name) || strstr(product.text, makers[i].name)) {
            return !(makers[i].cloud && bare_metal);
        }
    }
    return false;
}

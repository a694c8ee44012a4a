/* What cgroups, resource limits and the system leave to this process. */
#include "machine/topology.h"

#include "base/numbers.h"
#include "base/system_file.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>

/* For the program itself, its threads and its page tables. */
static const double reserved_bytes = 24.0 * MIB;
static const double usable_share = 0.995;

static void limit_memory(struct machine *machine, double bytes, const char *name) {
    bytes = fmax(0, (bytes - reserved_bytes) * usable_share);
    if (bytes < (double)machine->available_bytes) {
        machine->available_bytes = (uint64_t)bytes;
        SET_TEXT(machine->memory_limit, "%s", name);
    }
}

static double number_in(const char *folder, const char *file, const char *key, double fallback) {
    return system_number(system_open("%s/%s", folder, file), key, fallback);
}

/* Cached files count as used, but are given up under pressure. */
static void apply_memory_cgroup(struct machine *machine, const char *folder) {
    const double limit = fmin(number_in(folder, "memory.limit_in_bytes", NULL, INFINITY),
                              fmin(number_in(folder, "memory.max", NULL, INFINITY),
                                   number_in(folder, "memory.high", NULL, INFINITY)));
    const double used = number_in(folder, "memory.usage_in_bytes", NULL,
                                  number_in(folder, "memory.current", NULL, 0));
    double cached = 0;
    static const char *const keys[][2] = {{"total_inactive_file", "inactive_file"},
                                          {"total_active_file", "active_file"}};
    for (int i = 0; i < COUNT_OF(keys) && isfinite(limit); i++) {
        cached += number_in(folder, "memory.stat", keys[i][0],
                            number_in(folder, "memory.stat", keys[i][1], 0));
    }
    limit_memory(machine, limit - fmax(0, used - cached), "the cgroup's limit");
}

static void apply_cpu_cgroup(struct machine *machine, const char *folder) {
    double quota = number_in(folder, "cpu.cfs_quota_us", NULL, -1);
    double period = number_in(folder, "cpu.cfs_period_us", NULL, 1);
    FILE *file = system_open("%s/cpu.max", folder);
    if (file != NULL) {
        if (fscanf(file, "%lf %lf", &quota, &period) != 2) {
            quota = -1;
        }
        (void)fclose(file);
    }
    if (quota > 0 && period > 0) {
        machine->cpu_quota = fmin(machine->cpu_quota, quota / period);
    }
}

/* Every ancestor's limit binds too. In a container the path may not exist, and only the root does.
 */
static void apply_cgroups(struct machine *machine) {
    FILE *file = system_open("/proc/self/cgroup");
    char line[PATH_MAX];
    while (file != NULL && fgets(line, sizeof line, file) != NULL) {
        char *rest = line;
        (void)strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        char *path = strsep(&rest, "\n");
        if (path == NULL || (*controllers != '\0' && !strstr(controllers, "memory") &&
                             !strstr(controllers, "cpu"))) {
            continue;
        }
        for (char *end = path + strlen(path); end != NULL; end = strrchr(path, '/')) {
            *end = '\0';
            char folder[PATH_MAX];
            SET_TEXT(folder, "/sys/fs/cgroup/%s%s", controllers, path);
            apply_memory_cgroup(machine, folder);
            apply_cpu_cgroup(machine, folder);
        }
    }
    if (file != NULL) {
        (void)fclose(file);
    }
}

static void apply_resource_limit(struct machine *machine, int resource, const char *used_key,
                                 const char *name) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        /* Address space also goes to thread stacks, malloc's arenas and alignment. */
        const double overhead = 80.0 * MIB + 10.0 * MIB * machine->cores;
        const double used = number_in("/proc/self", "status", used_key, 0) * KIB;
        limit_memory(machine, (double)limit.rlim_cur - used - overhead, name);
    }
}

static double node_available_bytes(const struct machine *machine, const struct numa_node *node) {
    if (!node->memory_allowed) {
        return 0;
    }
    /* MemAvailable says it better, unless that counts nodes which hwloc hides, as it can a GPU's.
     */
    const double system_bytes = number_in("/proc", "meminfo", "MemTotal:", 0) * KIB;
    if (machine->pretend_topology ||
        (machine->node_count == 1 && system_bytes < 1.05 * (double)node->total_bytes)) {
        return (double)node->total_bytes;
    }
    char folder[64];
    SET_TEXT(folder, "/sys/devices/system/node/node%d", node->index);
    const double kib = number_in(folder, "meminfo", "MemFree:", (double)node->total_bytes / KIB) +
                       number_in(folder, "meminfo", "Inactive(file):", 0) +
                       number_in(folder, "meminfo", "Active(file):", 0);
    return kib * KIB * usable_share;
}

/* A cpuset or numactl -m can confine a process to some nodes, and MemAvailable counts those of
 * GPUs. */
static void apply_nodes(struct machine *machine) {
    double reachable = 0;
    double host = 0;
    double on_gpus = 0;
    bool confined = false;
    for (struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        const double available = node_available_bytes(machine, node);
        node->available_bytes = (uint64_t)available;
        if (node->kind == NODE_GPU) {
            on_gpus += available;
            continue;
        }
        host += (double)node->total_bytes;
        reachable += node->outside_policy ? 0 : available;
        confined |= node->total_bytes > 0 && (node->outside_policy || !node->memory_allowed);
    }
    const double available = number_in("/proc", "meminfo", "MemAvailable:", INFINITY) * KIB;
    const bool counts_gpus =
        number_in("/proc", "meminfo", "MemTotal:", available / KIB) * KIB > host;
    limit_memory(machine, available - (counts_gpus ? on_gpus : 0), "free memory");
    if (host > 0) { /* some firmware gives its nodes no size */
        limit_memory(machine, reachable,
                     confined ? "the allowed NUMA nodes" : "the free memory of its NUMA nodes");
    }
}

void read_limits(struct machine *machine) {
    machine->cpu_quota = INFINITY;
    machine->available_bytes = UINT64_MAX;
    apply_nodes(machine);
    apply_cgroups(machine);
    apply_resource_limit(machine, RLIMIT_AS, "VmSize:", "ulimit -v");
    apply_resource_limit(machine, RLIMIT_DATA, "VmData:", "ulimit -d");
    for (struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        if (node->kind != NODE_GPU) {
            node->available_bytes = machine->node_count == 1
                                        ? machine->available_bytes
                                        : MIN(node->available_bytes, machine->available_bytes);
        }
    }
}

#include "machine/limits.h"

#include "base/numbers.h"
#include "base/system_file.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* For the program itself, its threads and its page tables. */
static const double reserved_bytes = 24.0 * MIB;
static const double usable_fraction = 0.995;

static double for_arrays(double bytes) {
    return fmax(0, (bytes - reserved_bytes) * usable_fraction);
}

static void limit_memory(struct machine *machine, double bytes, const char *name) {
    bytes = for_arrays(bytes);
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

/* What a node's MemFree overstates. Each zone of it keeps free pages that no program gets: its
 * watermark, and in the low zones a "protection" for devices that can reach no higher. A program
 * that is bound to the node is killed when only those are left. On the other hand, MemFree leaves
 * out the free pages that each CPU keeps at hand, which are many just after an array is freed. */
static void read_withheld(double bytes[MAX_NODES]) {
    FILE *file = system_open("/proc/zoneinfo");
    if (file == NULL) {
        return;
    }
    const double page_bytes = (double)sysconf(_SC_PAGESIZE);
    unsigned node = 0;
    double watermark = 0;
    double boost = 0; /* raises the watermark for a while, but nobody is killed for it */
    double managed = 0;
    char line[256];
    while (fgets(line, sizeof line, file) != NULL && node < MAX_NODES) {
        double at_hand = 0;
        if (sscanf(line, " count: %lf", &at_hand) == 1) {
            bytes[node] -= at_hand * page_bytes;
        } else if (strstr(line, "protection:") != NULL) {
            double most = 0;
            for (const char *at = strchr(line, '('); at != NULL; at = strchr(at + 1, ',')) {
                most = fmax(most, strtod(at + 1, NULL));
            }
            bytes[node] += fmin(watermark - boost + most, managed) * page_bytes;
        } else if (sscanf(line, "Node %u", &node) != 1 && sscanf(line, " boost %lf", &boost) != 1 &&
                   sscanf(line, " high %lf", &watermark) != 1) {
            (void)sscanf(line, " managed %lf", &managed);
        }
    }
    (void)fclose(file);
}

/* MemAvailable says it better for a machine's only node, unless it counts nodes which hwloc hides,
 * as it can a GPU's. */
static bool has_own_counters(const struct machine *machine, const struct numa_node *node) {
    return !machine->pretend_topology &&
           (machine->node_count > 1 || number_in("/proc", "meminfo", "MemTotal:", 0) * KIB >=
                                           1.05 * (double)node->total_bytes);
}

static double free_or_cached_bytes(const struct machine *machine, const struct numa_node *node) {
    if (!has_own_counters(machine, node)) {
        return (double)node->total_bytes;
    }
    char folder[64];
    SET_TEXT(folder, "/sys/devices/system/node/node%d", node->index);
    return KIB * (number_in(folder, "meminfo", "MemFree:", (double)node->total_bytes / KIB) +
                  number_in(folder, "meminfo", "Inactive(file):", 0) +
                  number_in(folder, "meminfo", "Active(file):", 0));
}

/* zoneinfo has lines for every CPU in every zone, so it is read only if it could matter. */
bool node_has_room(const struct machine *machine, const struct numa_node *node, double bytes) {
    const double page_tables = bytes / 512;
    const double left = free_or_cached_bytes(machine, node) - bytes - page_tables;
    double withheld[MAX_NODES] = {0};
    if (has_own_counters(machine, node) && left < (double)node->total_bytes / 2) {
        read_withheld(withheld);
    }
    return left >= withheld[node->index] || machine->pretend_topology;
}

/* A cpuset or numactl -m can confine a process to some nodes, and MemAvailable counts those of
 * GPUs. */
static void apply_nodes(struct machine *machine) {
    double withheld[MAX_NODES] = {0};
    read_withheld(withheld);
    double reachable = 0;
    double host = 0;
    double on_gpus = 0;
    bool confined = false;
    for (struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        const bool own = has_own_counters(machine, node);
        const double room = free_or_cached_bytes(machine, node) - (own ? withheld[node->index] : 0);
        const double available = node->memory_allowed ? fmax(room, 0) : 0;
        node->available_bytes = (uint64_t)(own ? for_arrays(available) : available);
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

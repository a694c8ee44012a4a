#include "cpu/topology.h"

#include "base/system_file.h"

#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static struct topology loaded;

const struct topology *topology(void) {
    return &loaded;
}

/* hwloc lists, and binds to, processors outside the inherited mask. With OMP_PROC_BIND or
 * OMP_PLACES the runtime has narrowed that mask before main, and its places are what is left of it.
 */
static void restrict_to_inherited_mask(void) {
    hwloc_bitmap_t inherited = hwloc_bitmap_alloc();
    static int processors[MAX_THREADS];
    const int places = omp_get_proc_bind() != omp_proc_bind_false ? omp_get_num_places() : 0;
    for (int place = 0; place < places; place++) {
        const int count = omp_get_place_num_procs(place);
        if (count <= MAX_THREADS) {
            omp_get_place_proc_ids(place, processors);
            for (int i = 0; i < count; i++) {
                hwloc_bitmap_set(inherited, processors[i]);
            }
        }
    }
    if (places > 0 || hwloc_get_cpubind(loaded.hwloc, inherited, HWLOC_CPUBIND_THREAD) == 0) {
        hwloc_bitmap_and(loaded.allowed, loaded.allowed, inherited);
    }
    hwloc_bitmap_free(inherited);
}

static void read_memory_policy(struct machine *machine) {
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_DEFAULT;
    const bool known = hwloc_get_membind(loaded.hwloc, nodes, &policy,
                                         HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET) == 0;
    const bool bound = known && policy == HWLOC_MEMBIND_BIND;
    machine->user_memory_policy = bound || (known && policy == HWLOC_MEMBIND_INTERLEAVE);
    for (int n = 0; n < machine->node_count && bound; n++) {
        machine->nodes[n].outside_policy = !hwloc_bitmap_isset(nodes, machine->nodes[n].index);
    }
    hwloc_bitmap_free(nodes);
}

static void list_nodes(struct machine *machine) {
    hwloc_const_nodeset_t all = hwloc_topology_get_topology_nodeset(loaded.hwloc);
    for (int index = hwloc_bitmap_first(all); index >= 0 && machine->node_count < MAX_NODES;
         index = hwloc_bitmap_next(all, index)) {
        hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(loaded.hwloc, index);
        machine->nodes[machine->node_count++] = (struct numa_node){
            .index = index,
            .total_bytes = node->attr->numanode.local_memory,
            .memory_allowed =
                hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(loaded.hwloc), index),
        };
    }
}

/* Orders the allowed threads and counts what they amount to. */
static void take_stock(struct machine *machine) {
    order_threads(&loaded);
    machine->hardware_threads = loaded.count;
    machine->cores = 0;
    memset(machine->cache, 0, sizeof machine->cache);
    for (int n = 0; n < machine->node_count; n++) {
        machine->nodes[n].cores = 0;
    }
    hwloc_obj_t previous[CACHE_LEVELS] = {0};
    for (; machine->cores < loaded.count; machine->cores++) {
        const struct hardware_thread *thread = &loaded.order[BIND_CLOSE][machine->cores];
        if (thread->sibling > 0) {
            break;
        }
        for (int n = 0; n < machine->node_count; n++) {
            machine->nodes[n].cores += machine->nodes[n].index == thread->node;
        }
        for (int level = 0; level < CACHE_LEVELS; level++) {
            if (thread->cache[level] != NULL && thread->cache[level] != previous[level]) {
                previous[level] = thread->cache[level];
                machine->cache[level].bytes = thread->cache[level]->attr->cache.size;
                machine->cache[level].count++;
            }
        }
    }
}

static void name_processor(struct machine *machine) {
    hwloc_obj_t package = hwloc_get_obj_by_type(loaded.hwloc, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package != NULL ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    struct utsname system;
    (void)uname(&system);
    SET_TEXT(machine->cpu_name, "%s", model != NULL ? model : system.machine);
    for (size_t end = strlen(machine->cpu_name); end > 0 && machine->cpu_name[end - 1] == ' ';) {
        machine->cpu_name[--end] = '\0';
    }
    /* Hypervisors give every generation one name, such as "AMD EPYC". */
    if (model != NULL && strpbrk(model, "0123456789") == NULL) {
        const char *family = hwloc_obj_get_info_by_name(package, "CPUFamilyNumber");
        const char *number = hwloc_obj_get_info_by_name(package, "CPUModelNumber");
        if (family != NULL && number != NULL) {
            APPEND(machine->cpu_name, " (family %s model %s)", family, number);
        }
    }
}

bool topology_load(struct machine *machine, struct error *error) {
    /* Nodes without memory count as disallowed, and their cores would lose their node. */
    if (hwloc_topology_init(&loaded.hwloc) != 0 ||
        hwloc_topology_set_flags(loaded.hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
        hwloc_topology_load(loaded.hwloc) != 0) {
        return FAULT(error, "hwloc cannot read this machine's topology: %s", strerror(errno));
    }
    loaded.allowed = hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(loaded.hwloc));
    machine->pretend_topology = !hwloc_topology_is_thissystem(loaded.hwloc);
    list_nodes(machine);
    if (!machine->pretend_topology) {
        restrict_to_inherited_mask();
        read_memory_policy(machine);
    }
    take_stock(machine);
    name_processor(machine);
    return loaded.count > 0 || FAULT(error, "hwloc lists no processor that this process may use");
}

struct core_mask cpu_allowed_cores(void) {
    struct core_mask mask = {{0}};
    for (int i = 0; i < loaded.count; i++) {
        const unsigned index = loaded.order[BIND_CLOSE][i].object->os_index % MAX_THREADS;
        mask.word[index / 64] |= (uint64_t)1 << index % 64;
    }
    return mask;
}

void cpu_keep_share(struct machine *machine, int share, int shares) {
    const struct span cores = take_or_share(machine->cores, share, shares);
    hwloc_bitmap_t kept = hwloc_bitmap_alloc();
    for (uint64_t i = cores.first; i < cores.first + cores.count; i++) {
        hwloc_bitmap_or(kept, kept, core_of(&loaded, loaded.order[BIND_CLOSE][i].object)->cpuset);
    }
    hwloc_bitmap_and(loaded.allowed, loaded.allowed, kept);
    hwloc_bitmap_free(kept);
    take_stock(machine);
}

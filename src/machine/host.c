#include "machine/host.h"

#include "base/numbers.h"
#include "machine/limits.h"
#include "machine/topology.h"

#include <errno.h>
#include <omp.h>
#include <string.h>

static struct topology *loaded;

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
    if (places > 0 || hwloc_get_cpubind(loaded->hwloc, inherited, HWLOC_CPUBIND_THREAD) == 0) {
        hwloc_bitmap_and(loaded->allowed, loaded->allowed, inherited);
    }
    hwloc_bitmap_free(inherited);
}

/* "L2 10 x 512 KiB + 10 x 2 MiB" */
static void describe_caches(struct machine *machine, int level) {
    for (uint64_t shown = 0;;) {
        uint64_t next = UINT64_MAX;
        int count = 0;
        start_counting_caches();
        for (int i = 0; i < loaded->count; i++) {
            hwloc_obj_t cache = loaded->order[ORDER_CLOSE][i].cache[level];
            if (is_new_cache(cache) && cache->attr->cache.size > shown &&
                cache->attr->cache.size <= next) {
                count = cache->attr->cache.size < next ? 1 : count + 1;
                next = cache->attr->cache.size;
            }
        }
        if (count == 0) {
            return;
        }
        JOIN(machine->caches, shown == 0 ? ", " : " ", shown == 0 ? "L%d" : "+", level + 1);
        APPEND(machine->caches, " %d x %s", count, byte_text(next).text);
        shown = next;
    }
}

/* Orders the allowed threads and counts what they amount to. */
static void count_cores(struct machine *machine) {
    order_threads(loaded);
    machine->hardware_threads = loaded->count;
    machine->all_cores = hwloc_get_nbobjs_by_type(loaded->hwloc, HWLOC_OBJ_CORE);
    machine->cores = machine->small_cores = machine->cores_without_node = 0;
    for (struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        node->cores = 0;
        for (int i = 0; i < loaded->count; i++) {
            const struct hardware_thread *thread = &loaded->order[ORDER_CLOSE][i];
            node->cores += thread->sibling == 0 && thread->node == node->index;
        }
        node->ranks = node->cores > 0;
    }
    for (const struct hardware_thread *thread = loaded->order[ORDER_CLOSE];
         machine->cores < loaded->count && thread->sibling == 0; thread++) {
        machine->cores++;
        machine->small_cores += thread->is_small;
        machine->cores_without_node += thread->node == NO_NODE;
    }
    machine->caches[0] = '\0';
    for (int level = 0; level < CACHE_LEVELS; level++) {
        describe_caches(machine, level);
    }
}

static bool read_topology(struct machine *machine, struct error *error) {
    if ((loaded = load_topology()) == NULL) {
        return FAULT(error, "hwloc cannot read this machine's topology: %s", strerror(errno));
    }
    loaded->allowed = hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(loaded->hwloc));
    machine->pretend_topology = !hwloc_topology_is_thissystem(loaded->hwloc);
    find_small_cores(loaded->small = hwloc_bitmap_alloc());
    if (!list_nodes(machine, error)) {
        return false;
    }
    if (!machine->pretend_topology) {
        restrict_to_inherited_mask();
        read_memory_policy(machine);
    }
    if (hwloc_bitmap_last(loaded->allowed) >= MAX_THREADS) {
        return UNAVAILABLE(error, "hardware thread %d is past the limit of %d; use taskset",
                           hwloc_bitmap_last(loaded->allowed), MAX_THREADS);
    }
    count_cores(machine);
    if (loaded->count == 0) {
        return FAULT(error, "hwloc lists no processor that this process may use");
    }
    name_processor(machine);
    return true;
}

bool discover_host(struct machine *machine, struct error *error) {
    if (!read_topology(machine, error)) {
        return false;
    }
    read_limits(machine);
    read_system_facts(&machine->system);
    read_dimms(&machine->dimms, hwloc_get_nbobjs_by_type(loaded->hwloc, HWLOC_OBJ_PACKAGE));
    machine->findings = machine->dimms.findings;
    SET_TEXT(machine->remarks, "%s", machine->dimms.lacking);
    return true;
}

struct thread_set allowed_threads(void) {
    struct thread_set mask = {{0}};
    for (int i = 0; i < loaded->count; i++) {
        const unsigned index = loaded->order[ORDER_CLOSE][i].object->os_index;
        mask.word[index / 64] |= (uint64_t)1 << index % 64;
    }
    return mask;
}

void keep_own_cores(struct machine *machine, int rank, int ranks) {
    const struct span cores = take_or_share(machine->cores, rank, ranks);
    hwloc_bitmap_t kept = hwloc_bitmap_alloc();
    for (uint64_t i = cores.first; i < cores.first + cores.count; i++) {
        hwloc_bitmap_or(kept, kept, core_of(loaded, loaded->order[ORDER_CLOSE][i].object)->cpuset);
    }
    hwloc_bitmap_and(loaded->allowed, loaded->allowed, kept);
    hwloc_bitmap_free(kept);
    count_cores(machine);
}

void count_other_rank(struct machine *machine, const struct thread_set *threads) {
    hwloc_bitmap_t theirs = hwloc_bitmap_alloc();
    for (int word = 0; word < COUNT_OF(threads->word); word++) {
        hwloc_bitmap_set_ith_ulong(theirs, word, threads->word[word]);
    }
    for (int i = 0; i < ORDER_COUNT * loaded->count; i++) {
        struct hardware_thread *thread = &loaded->order[i % ORDER_COUNT][i / ORDER_COUNT];
        for (int level = 0; level < CACHE_LEVELS; level++) {
            thread->ranks_in_cache[level] +=
                thread->cache[level] != NULL &&
                hwloc_bitmap_intersects(thread->cache[level]->cpuset, theirs);
        }
    }
    for (struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        node->ranks +=
            node->has_cores &&
            hwloc_bitmap_intersects(
                hwloc_get_numanode_obj_by_os_index(loaded->hwloc, node->index)->cpuset, theirs);
    }
    hwloc_bitmap_free(theirs);
}

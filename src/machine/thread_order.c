/* How hardware threads lie to each other, and the orders in which a team takes them. */
#include "machine/topology.h"

#include <stdlib.h>

struct ranked_thread {
    struct hardware_thread thread;
    int rank, position;
};

static struct hardware_thread describe(const struct topology *topology, hwloc_obj_t object) {
    hwloc_obj_t home = home_node_of(object);
    struct hardware_thread thread = {.object = object,
                                     .ranks_in_cache = {1, 1, 1, 1},
                                     .node = home != NULL ? (int)home->os_index : NO_NODE,
                                     .is_small =
                                         hwloc_bitmap_isset(topology->small, object->os_index)};
    thread.package = hwloc_get_ancestor_obj_by_type(topology->hwloc, HWLOC_OBJ_PACKAGE, object);
    for (hwloc_obj_t above = object; above != NULL; above = above->parent) {
        if (hwloc_obj_type_is_dcache(above->type) && above->attr->cache.depth <= CACHE_LEVELS &&
            !is_memory_side(above)) {
            thread.last_cache = thread.cache[above->attr->cache.depth - 1] = above;
        }
    }
    return thread;
}

/* Threads of a later tier are used only once those of the earlier ones all are. */
static int tier_of(const struct hardware_thread *thread) {
    return 2 * thread->sibling + thread->is_small;
}

static int by_rank(const void *left, const void *right) {
    const struct ranked_thread *one = left;
    const struct ranked_thread *other = right;
    if (tier_of(&one->thread) != tier_of(&other->thread)) {
        return tier_of(&one->thread) - tier_of(&other->thread);
    }
    return one->rank != other->rank ? one->rank - other->rank : one->position - other->position;
}

static bool all_apart(const struct hardware_thread *one, const struct hardware_thread *other) {
    return one == other;
}

static bool same_cache(const struct hardware_thread *one, const struct hardware_thread *other) {
    return one->last_cache == other->last_cache && one->node == other->node;
}

static bool same_node(const struct hardware_thread *one, const struct hardware_thread *other) {
    return one->node == other->node;
}

static bool same_socket(const struct hardware_thread *one, const struct hardware_thread *other) {
    return one->package == other->package;
}

/* Reorders so that every group gives one thread before any gives its next. */
static void deal(const struct hardware_thread *from, struct hardware_thread *to, int count,
                 bool (*together)(const struct hardware_thread *, const struct hardware_thread *)) {
    static struct ranked_thread ranked[MAX_THREADS];
    for (int i = 0; i < count; i++) {
        ranked[i] = (struct ranked_thread){from[i], 0, i};
        for (int before = 0; before < i; before++) {
            ranked[i].rank +=
                tier_of(&from[before]) == tier_of(&from[i]) && together(&from[before], &from[i]);
        }
    }
    qsort(ranked, count, sizeof *ranked, by_rank);
    for (int i = 0; i < count; i++) {
        to[i] = ranked[i].thread;
    }
}

void order_threads(struct topology *topology) {
    struct hardware_thread *close = topology->order[ORDER_CLOSE];
    struct hardware_thread *spread = topology->order[ORDER_SPREAD];
    int count = 0;
    hwloc_obj_t object = NULL;
    while (count < MAX_THREADS &&
           (object = hwloc_get_next_obj_inside_cpuset_by_type(topology->hwloc, topology->allowed,
                                                              HWLOC_OBJ_PU, object)) != NULL) {
        close[count] = describe(topology, object);
        if (count > 0 && core_of(topology, close[count - 1].object) == core_of(topology, object)) {
            close[count].sibling = close[count - 1].sibling + 1;
        }
        count++;
    }
    topology->count = count;
    deal(close, close, count, all_apart);
    deal(close, spread, count, same_cache);
    deal(spread, spread, count, same_node);
    deal(spread, spread, count, same_socket);
}

const struct hardware_thread *find_core(int number) {
    const struct hardware_thread *all = topology()->order[ORDER_CLOSE];
    for (const struct hardware_thread *thread = all; thread < all + topology()->count; thread++) {
        if (thread->sibling == 0 && (int)thread->object->os_index == number) {
            return thread;
        }
    }
    return NULL;
}

/* A socket that is split into NUMA nodes may still report one L3, of which each node uses its own
 * slices. So the nodes count before the caches. */
enum distance distance_between(const struct hardware_thread *one,
                               const struct hardware_thread *other) {
    return !same_socket(one, other)                                    ? OTHER_SOCKET
           : !same_node(one, other)                                    ? SAME_SOCKET
           : one->cache[1] != NULL && one->cache[1] == other->cache[1] ? SAME_L2
           : one->cache[2] != NULL && one->cache[2] == other->cache[2] ? SAME_L3
                                                                       : SAME_NODE;
}

/* Cores with close numbers are often neighbours on the chip, and faster than the typical pair. So
 * a hash picks the core: that is a fair sample, and the same in every run. */
int core_at_distance(int number, enum distance distance) {
    const struct hardware_thread *core = find_core(number);
    const struct hardware_thread *all = topology()->order[ORDER_CLOSE];
    int found[MAX_THREADS];
    int count = 0;
    for (const struct hardware_thread *other = all; core != NULL && other < all + topology()->count;
         other++) {
        if (other->sibling == 0 && other != core && distance_between(core, other) == distance) {
            found[count++] = (int)other->object->os_index;
        }
    }
    return count > 0 ? found[(HASH(FIRST_HASH, number) >> 16) % count] : number;
}

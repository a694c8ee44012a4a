/* From the terms of a place to this machine's places. */
#include "machine/topology.h"
#include "plan/choice.h"

static void add(struct places *places, int kind, int index) {
    places->too_many |= places->count == COUNT_OF(places->at);
    if (!places->too_many) {
        places->at[places->count++] = (struct place){kind, index};
    }
}

/* Every core comes before any core's second thread. */
static int nth_core(int n) {
    return (int)topology()->order[ORDER_CLOSE][n].object->os_index;
}

static struct place local_memory(int64_t backend, const struct machine *machine,
                                 struct place runner) {
    if (is_gpu(runner) && backend != BACKEND_HOST && backend != BACKEND_PINNED) {
        return runner;
    }
    const bool on_its_node = runner.kind == PLACE_NUMA && !machine->user_memory_policy &&
                             has_host_memory(find_node(machine, runner.index));
    return on_its_node ? runner : (struct place){PLACE_CPU, 0};
}

static void add_gpus(struct places *places, const struct machine *machine, struct span members,
                     const struct place *except) {
    for (int member = (int)members.first; member < (int)(members.first + members.count); member++) {
        const struct place gpu = {
            PLACE_GPU, member < machine->own_gpus ? machine->first_own_gpu + member : -1};
        if (except == NULL || gpu.index < 0 || !same_place(gpu, *except)) {
            add(places, gpu.kind, gpu.index);
        }
    }
}

bool names_its_gpu(const struct choice *choice) {
    const int side = copying_side(choice);
    return count_terms(choice->value[side < 0 ? AXIS_ON : side_axis(choice, side)], 1 << TERM_GPU) >
           0;
}

/* The memory of the rank that is `distance` further round this machine's ring, on the GPU where
 * that rank runs the same job. Every rank then lends what it borrows. */
static void add_lender(struct places *places, const struct choice *choice,
                       const struct machine *machine, const struct place *runner, int distance) {
    if (runner == NULL || distance >= machine->local_ranks) {
        add(places, PLACE_NO_RANK, -1);
        return;
    }
    const int rank = (machine->local_rank + distance) % machine->local_ranks;
    const struct lender *lender = &machine->lenders[rank];
    const int member = is_gpu(*runner) ? MAX(runner->index - machine->first_own_gpu, 0) : 0;
    const int gpu = is_gpu(*runner) && names_its_gpu(choice)
                        ? runner->index
                        : lender->first_own_gpu + member % MAX(lender->own_gpus, 1);
    add(places, PLACE_RANK + rank,
        gpu >= 0 && gpu < lender->gpu_count ? lender->known_as[gpu] : -1);
}

/* So that 75:25 is the same case as 3:1, and 1:1 the same as no weights. */
static void reduce_weights(struct places *places) {
    int divisor = places->weight[0];
    bool equal = true;
    for (int i = 0; i < places->count; i++) {
        equal &= places->weight[i] == places->weight[0];
        for (int other = places->weight[i]; other > 0;) { /* Euclid */
            const int rest = divisor % other;
            divisor = other;
            other = rest;
        }
    }
    for (int i = 0; i < places->count; i++) {
        places->weight[i] = equal ? 0 : places->weight[i] / divisor;
    }
}

struct places expand_places(const struct choice *choice, enum axis_id axis,
                            const struct machine *machine, const struct place *runner) {
    static const struct place_pattern own = ONE_TERM(TERM_OWN);
    static const struct place_pattern local = ONE_TERM(TERM_LOCAL);
    const struct place_pattern *pattern = choice->value[axis]->places;
    if (pattern == NULL) {
        const bool other_side_given =
            choice->set->axis[AXIS_FROM].count + choice->set->axis[AXIS_TO].count > 0;
        const enum gpu_method method = chosen_kernel(choice)->kind->gpu_method;
        pattern = method == GPU_COPY_ENGINE && other_side_given ? &own : &local;
    }
    const int member = choice->member[axis];
    struct places places = {.count = 0};
    for (const struct term *term = pattern->term; term < pattern->term + pattern->count; term++) {
        const int first = places.count;
        switch (term->kind) {
        case TERM_CPU:
        case TERM_NUMA:
        case TERM_CORE:
        case TERM_GPU:
            add(&places, (int)term->kind, term->index);
            break;
        case TERM_LOCAL:
        case TERM_OWN:
            if (runner != NULL) {
                const struct place near =
                    term->kind == TERM_OWN && runner->kind != PLACE_CORE
                        ? *runner
                        : local_memory(chosen(choice, AXIS_BACKEND), machine, *runner);
                add(&places, near.kind, near.index);
            }
            break;
        case TERM_EACH_NUMA:
            add(&places, PLACE_NUMA,
                member < machine->node_count ? machine->nodes[member].index : -1);
            break;
        case TERM_EACH_CORE:
            add(&places, PLACE_CORE, member < machine->cores ? nth_core(member) : -1);
            break;
        case TERM_EACH_DISTANCE:
            add(&places, PLACE_CORE,
                runner != NULL && runner->kind == PLACE_CORE
                    ? core_at_distance(runner->index, SAME_L2 + member)
                    : -1);
            break;
        case TERM_ALL_NUMA:
            for (const struct numa_node *node = machine->nodes;
                 node < machine->nodes + machine->node_count; node++) {
                if (runner == NULL ? node->cores > 0 : has_host_memory(node)) {
                    add(&places, PLACE_NUMA, node->index);
                }
            }
            break;
        case TERM_EACH_GPU:
        case TERM_EACH_PEER:
            add_gpus(&places, machine, (struct span){member, 1},
                     term->kind == TERM_EACH_PEER ? runner : NULL);
            break;
        case TERM_NEXT_RANK:
        case TERM_EACH_RANK:
            add_lender(&places, choice, machine, runner,
                       term->kind == TERM_EACH_RANK ? member + 1 : 1);
            break;
        default:
            add_gpus(&places, machine, (struct span){0, MAX(machine->own_gpus, 1)},
                     term->kind == TERM_ALL_PEERS ? runner : NULL);
        }
        for (int i = first; i < places.count; i++) {
            places.weight[i] = term->weight;
        }
    }
    reduce_weights(&places);
    return places;
}

bool lists_useless_node(const struct choice *choice, enum axis_id axis,
                        const struct machine *machine) {
    if (count_terms(choice->value[axis], 1 << TERM_EACH_NUMA) == 0) {
        return false;
    }
    const bool typed = choice->value[axis]->typed > 0;
    if (choice->member[axis] >= machine->node_count) {
        return !typed;
    }
    const struct numa_node *node = &machine->nodes[choice->member[axis]];
    const bool suits = axis == AXIS_ON ? node->cores > 0 : has_host_memory(node);
    return !suits && (!typed || (node->kind >= NODE_GPU && !node->has_cores));
}

struct places cores_beside(const struct machine *machine, const struct numa_node *memory) {
    struct places places = {.count = 0};
    int cores = 0;
    for (const struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        if (node->cores > 0 && has_node(&memory->beside, node->index)) {
            add(&places, PLACE_NUMA, node->index);
            cores += node->cores;
        }
    }
    return cores == 0 || cores == machine->cores
               ? (struct places){.at = {{PLACE_CPU, 0}}, .count = 1}
               : places;
}

_Static_assert((int)TERM_CPU == PLACE_CPU && (int)TERM_NUMA == PLACE_NUMA &&
                   (int)TERM_CORE == PLACE_CORE && (int)TERM_GPU == PLACE_GPU,
               "a plain term is its own place");

bool place_exists(struct place place, bool as_memory, const struct machine *machine,
                  struct error *error) {
    if (place.kind == PLACE_CPU) {
        return true;
    }
    if (is_gpu(place) && machine->gpu_count == 0) {
        *error = machine->no_gpu;
        return false;
    }
    if (place.kind == PLACE_NO_RANK) {
        return UNAVAILABLE(
            error,
            machine->local_ranks > 1
                ? "this machine has fewer ranks than another"
                : "there is no other rank on this machine; start two or more of polystream-mpi");
    }
    if (is_borrowed(place)) {
        return place.index >= 0 ||
               UNAVAILABLE(error, "%s has no GPU for this job", place_text(place).text);
    }
    if (place.index < 0) {
        return UNAVAILABLE(error, "this rank has fewer %s than another",
                           is_gpu(place)              ? "GPUs"
                           : place.kind == PLACE_CORE ? "cores"
                                                      : "NUMA nodes");
    }
    if (place.kind == PLACE_CORE) {
        return find_core(place.index) != NULL ||
               UNAVAILABLE(
                   error,
                   "core%d is not the first hardware thread of a core that this process may use",
                   place.index);
    }
    if (is_gpu(place)) {
        return place.index < machine->gpu_count ||
               UNAVAILABLE(error, "there is no gpu%d: %s visible; --list shows the GPUs",
                           place.index, count_text(machine->gpu_count, "GPU").text);
    }
    const struct numa_node *node = find_node(machine, place.index);
    if (node == NULL) {
        return UNAVAILABLE(error, "there is no numa%d; --list shows the nodes", place.index);
    }
    return !as_memory || (node->total_bytes > 0 && node->memory_allowed) ||
           UNAVAILABLE(error, "numa%d has no memory%s", place.index,
                       node->total_bytes > 0 ? " that this process may use" : "");
}

#include "plan/plan.h"

struct walk {
    const struct platform *platform;
    struct choice choice;
    bool (*visit)(const struct choice *, void *);
    void *context;
};

static struct place_pattern default_places[] = {
    {{{TERM_CPU, 0}}, 1},
    {{{TERM_EACH_GPU, 0}}, 1},
    {{{TERM_ALL_GPUS, 0}}, 1},
};
static struct value default_runners[] = {
    {.places = &default_places[0], .text = "cpu"},
    {.places = &default_places[1], .text = "each-gpu"},
    {.places = &default_places[2], .text = "all-gpus"},
};
#define KERNEL_VALUE(name, ...) {.number = KERNEL_##name},
static struct value default_kernels[] = {DEFAULT_KERNELS(KERNEL_VALUE)};
static struct value first_named = {.number = 0};
static struct value left_open = {.number = AUTO};

int64_t chosen(const struct choice *choice, enum axis axis) {
    return choice->value[axis] != NULL ? choice->value[axis]->number : AUTO;
}

enum axis side_axis(const struct choice *choice, int side) {
    const enum axis own = side == SIDE_FROM ? AXIS_FROM : AXIS_TO;
    return choice->set->axis[own].count > 0 ? own : AXIS_MEMORY;
}

static int count_gpu_terms(const struct value *value) {
    int count = 0;
    for (int i = 0; value != NULL && value->places != NULL && i < value->places->count; i++) {
        count += names_gpu(value->places->term[i].kind);
    }
    return count;
}

bool pattern_names_gpu(const struct value *value) {
    return count_gpu_terms(value) > 0;
}

int copying_side(const struct choice *choice) {
    if (chosen(choice, AXIS_KERNEL) != KERNEL_memcpy || choice->set->axis[AXIS_ON].count > 0) {
        return -1;
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct value *value = choice->value[side_axis(choice, side)];
        for (int i = 0; value->places != NULL && i < value->places->count; i++) {
            const enum term_kind kind = value->places->term[i].kind;
            if (kind == TERM_GPU || kind == TERM_EACH_GPU || kind == TERM_ALL_GPUS) {
                return side;
            }
        }
    }
    return -1;
}

uint64_t chosen_element_bytes(const struct choice *choice) {
    return chosen(choice, AXIS_TYPE) == TYPE_FLOAT ? sizeof(float) : sizeof(double);
}

bool axis_applies(const struct choice *choice, enum axis axis, bool on_gpu) {
    if (axis <= AXIS_KERNEL) {
        return true;
    }
    const struct kernel *kernel = &kernels[chosen(choice, AXIS_KERNEL)];
    const bool managed = chosen(choice, AXIS_BACKEND) == BACKEND_MANAGED;
    switch (axis) {
    case AXIS_TYPE:
        return kernel->shape != SHAPE_LATENCY;
    case AXIS_MIGRATE:
    case AXIS_ADVISE:
        return managed;
    case AXIS_STRIDE:
        return kernel->shape != SHAPE_MEMCPY;
    case AXIS_BIND:
        return !on_gpu;
    case AXIS_PAGES:
        return !on_gpu && !managed;
    case AXIS_ISA:
    case AXIS_STORES:
        return !on_gpu && is_loop(kernel) && (axis == AXIS_ISA || has_array(kernel, ARRAY_Z)) &&
               chosen(choice, AXIS_STRIDE) <= (int64_t)chosen_element_bytes(choice);
    case AXIS_THREADS:
        return !on_gpu && kernel->shape != SHAPE_LATENCY;
    case AXIS_BLOCK_SIZE:
    case AXIS_BLOCKS:
        return on_gpu && is_loop(kernel);
    case AXIS_VARIANT:
        return is_loop(kernel);
    default:
        return true;
    }
}

static struct values values_of(const struct choice *choice, enum axis axis) {
    if (choice->set->axis[axis].count > 0) {
        return choice->set->axis[axis];
    }
    switch (axis) {
    case AXIS_ON:
        if (chosen(choice, AXIS_BACKEND) == AUTO) {
            return (struct values){.at = default_runners, .count = COUNT_OF(default_runners)};
        }
        return (struct values){.at = &default_runners[chosen(choice, AXIS_BACKEND) != BACKEND_HOST],
                               .count = 1};
    case AXIS_KERNEL:
        return (struct values){.at = default_kernels, .count = COUNT_OF(default_kernels)};
    case AXIS_TYPE:
    case AXIS_MIGRATE:
    case AXIS_ADVISE:
        return (struct values){.at = &first_named, .count = 1};
    default:
        return (struct values){.at = &left_open, .count = 1};
    }
}

static int slots_of(const struct value *value, const struct machine *machine) {
    for (int i = 0; value->places != NULL && i < value->places->count; i++) {
        const enum term_kind kind = value->places->term[i].kind;
        if (kind == TERM_EACH_NUMA || kind == TERM_EACH_GPU || kind == TERM_EACH_PEER) {
            return MAX(kind == TERM_EACH_NUMA ? machine->most_nodes : machine->most_own_gpus, 1);
        }
    }
    return 1;
}

/* Does this value reach a job of the choice? A variant reaches only the executor that knows it. */
static bool value_applies(const struct walk *walk, enum axis axis, const struct value *value) {
    if (axis <= AXIS_KERNEL) {
        return true;
    }
    const struct choice *choice = &walk->choice;
    const int gpus = count_gpu_terms(choice->value[AXIS_ON]);
    const bool by_places = copying_side(choice) >= 0;
    const bool has[] = {!by_places && gpus < choice->value[AXIS_ON]->places->count,
                        by_places || gpus > 0};
    for (int on_gpu = 0; on_gpu <= 1; on_gpu++) {
        const struct executor *executor = on_gpu ? walk->platform->gpu : walk->platform->cpu;
        if (has[on_gpu] && axis_applies(choice, axis, on_gpu) &&
            (axis != AXIS_VARIANT || value->text == NULL ||
             (executor != NULL && executor->knows_variant(value->text)))) {
            return true;
        }
    }
    return false;
}

/* Places nest outside kernels, so a kernel that ignores a list of places takes only its first. */
static bool repeats_an_earlier_case(const struct choice *choice) {
    const struct kernel *kernel = &kernels[chosen(choice, AXIS_KERNEL)];
    bool needed[AXIS_COUNT] = {[AXIS_ON] = copying_side(choice) < 0};
    for (int side = 0; side < SIDE_COUNT; side++) {
        needed[side_axis(choice, side)] |= has_side(kernel, side);
    }
    for (int axis = AXIS_ON; axis <= AXIS_TO; axis++) {
        if (choice->repeat[axis] && !needed[axis]) {
            return true;
        }
    }
    return false;
}

/* The axes on which the bytes of this one size depend. */
static unsigned axes_that_change(const struct value *size) {
    if (size->number == AUTO) {
        return 1U << AXIS_STRIDE | 1U << AXIS_THREADS | 1U << AXIS_BLOCKS;
    }
    return size->unit == UNIT_ELEMENTS ? 1U << AXIS_TYPE : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): one level per axis
static bool walk_from(struct walk *walk, enum axis axis) {
    struct choice *choice = &walk->choice;
    if (axis == AXIS_COUNT) {
        return walk->visit(choice, walk->context);
    }
    if (axis == AXIS_KERNEL + 1 && repeats_an_earlier_case(choice)) {
        return true;
    }
    const struct values values = values_of(choice, axis);
    const bool several =
        values.count > 1 || slots_of(values.at, &walk->platform->machine) > 1 ||
        (axis == AXIS_SIZE && (choice->varying & axes_that_change(values.at)) != 0);
    choice->varying = (choice->varying & ~(1U << axis)) | (unsigned)several << axis;
    bool any = false;
    for (struct value *value = values.at; value < values.at + values.count; value++) {
        if (!value_applies(walk, axis, value)) {
            if (axis == AXIS_VARIANT) {
                continue;
            }
            break;
        }
        for (int slot = 0; slot < slots_of(value, &walk->platform->machine); slot++) {
            choice->value[axis] = value;
            choice->slot[axis] = slot;
            choice->repeat[axis] = any;
            any = true;
            if (!walk_from(walk, axis + 1)) {
                return false;
            }
        }
    }
    choice->value[axis] = NULL;
    choice->varying &= ~(1U << axis);
    return any || walk_from(walk, axis + 1);
}

bool plan_walk(const struct request *request, const struct platform *platform,
               bool (*visit)(const struct choice *choice, void *context), void *context) {
    for (int i = 0; i < request->set_count; i++) {
        struct walk walk = {
            platform, {.request = request, .set = &request->sets[i]}, visit, context};
        if (!walk_from(&walk, 0)) {
            return false;
        }
    }
    return true;
}

bool plan_may_use_gpu(const struct request *request) {
    for (const struct option_set *set = request->sets; set < request->sets + request->set_count;
         set++) {
        if (set->axis[AXIS_BACKEND].count == 0 && set->axis[AXIS_ON].count == 0) {
            return true;
        }
        for (int axis = AXIS_BACKEND; axis <= AXIS_TO; axis++) {
            for (int i = 0; i < set->axis[axis].count; i++) {
                const struct value *value = &set->axis[axis].at[i];
                if (axis == AXIS_BACKEND ? value->number != BACKEND_HOST
                                         : pattern_names_gpu(value)) {
                    return true;
                }
            }
        }
    }
    return false;
}

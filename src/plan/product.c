/* The product of a request's lists. It is never stored, since it can have a million choices. */
#include "machine/topology.h"
#include "plan/choice.h"

#include <string.h>

struct product {
    const struct platform *platform;
    struct choice choice;
    bool (*visit)(const struct choice *, void *);
    void *context;
};

static struct place_pattern default_places[] = {
    ONE_TERM(TERM_CPU),
    ONE_TERM(TERM_EACH_GPU),
    ONE_TERM(TERM_ALL_GPUS),
    ONE_TERM(TERM_EACH_CORE),
};
static struct value default_runners[] = {
    {.places = &default_places[0], .text = "cpu"},
    {.places = &default_places[1], .text = "each-gpu"},
    {.places = &default_places[2], .text = "all-gpus"},
};
static struct value each_core = {.places = &default_places[3], .text = "each-core"};
#define KERNEL_VALUE(name, ...) {.number = KERNEL_##name},
static struct value default_kernels[] = {DEFAULT_KERNELS(KERNEL_VALUE)};
static struct value loaded_kernel = {.number = DEFAULT_UNDER_LOAD};
#define AXIS(id, fields, fallback, ...) {.number = (fallback)},
static struct value fallbacks[] = {
#include "job/axis_table.h"
};

int64_t chosen(const struct choice *choice, enum axis_id axis) {
    return choice->value[axis] != NULL ? choice->value[axis]->number : AUTO;
}

const struct kernel *chosen_kernel(const struct choice *choice) {
    return &kernels[chosen(choice, AXIS_KERNEL)];
}

enum axis_id side_axis(const struct choice *choice, int side) {
    const enum axis_id own = side == SIDE_FROM ? AXIS_FROM : AXIS_TO;
    return choice->set->axis[own].count > 0 ? own : AXIS_MEMORY;
}

int copying_side(const struct choice *choice) {
    const bool copies = chosen_kernel(choice)->kind->gpu_method == GPU_COPY_ENGINE;
    for (int side = 0; side < SIDE_COUNT && copies && choice->set->axis[AXIS_ON].count == 0;
         side++) {
        if (count_terms(choice->value[side_axis(choice, side)], GPU_TERMS & ~RELATIVE_TERMS) > 0) {
            return side;
        }
    }
    return -1;
}

bool has_runner(const struct choice *choice, bool on_gpu) {
    const unsigned kinds = on_gpu ? GPU_TERMS : ~GPU_TERMS;
    return copying_side(choice) >= 0 ? on_gpu : count_terms(choice->value[AXIS_ON], kinds) > 0;
}

bool uses_axis(const struct choice *choice, enum axis_id axis) {
    bool used = axis == AXIS_ON ? copying_side(choice) < 0
                                : (axis < AXIS_ON || axis > AXIS_TO) && choice->value[axis] != NULL;
    for (int side = 0; side < SIDE_COUNT; side++) {
        used |= side_axis(choice, side) == axis && has_side(chosen_kernel(choice), side);
    }
    return used;
}

uint64_t chosen_element_bytes(const struct choice *choice) {
    return chosen(choice, AXIS_TYPE) == TYPE_FLOAT ? sizeof(float) : sizeof(double);
}

/* A GPU's job has threads only in a threaded variant. Threads nest outside variants, so this looks
 * at the whole list. */
static unsigned traits_on(bool on_gpu, const struct choice *choice, const struct kernel *kernel) {
    const struct values *variants = &choice->set->axis[AXIS_VARIANT];
    unsigned traits = ON_GPU | kernel->kind->gpu_traits | (kernel->kind->traits & ~THREADED);
    for (int i = 0; i < variants->count; i++) {
        traits |= is_threaded_variant(kernel, variants->at[i].text) ? THREADED : 0;
    }
    return on_gpu ? traits : ON_CPU | kernel->kind->traits;
}

bool has_traits(const struct choice *choice, const struct kernel *kernel, bool on_gpu,
                unsigned more, enum axis_id axis) {
    const unsigned traits = traits_on(on_gpu, choice, kernel) | more |
                            (has_array(kernel, ARRAY_Z) ? WRITES : 0) |
                            (chosen(choice, AXIS_LOAD) >= 0 ? LOADED : 0) |
                            (chosen(choice, AXIS_BACKEND) == BACKEND_MANAGED ? MANAGED : UNMANAGED);
    return (axes[axis].needs & ~traits) == 0;
}

bool axis_applies(const struct choice *choice, enum axis_id axis, bool on_gpu) {
    const bool dense = chosen(choice, AXIS_STRIDE) <= (int64_t)chosen_element_bytes(choice);
    return has_traits(choice, chosen_kernel(choice), on_gpu, dense ? DENSE : 0, axis);
}

static struct values values_of(const struct choice *choice, enum axis_id axis) {
    if (choice->set->axis[axis].count > 0) {
        return choice->set->axis[axis];
    }
    const struct values *kernel_list = &choice->set->axis[AXIS_KERNEL];
    if ((axis == AXIS_ON || axis == AXIS_MEMORY) && kernel_list->count == 1 &&
        is_between_cores(&kernels[kernel_list->at->number])) {
        return (struct values){&each_core, 1};
    }
    if (axis == AXIS_ON && chosen(choice, AXIS_BACKEND) == AUTO) {
        return (struct values){default_runners, COUNT_OF(default_runners)};
    }
    if (axis == AXIS_ON) {
        return (struct values){&default_runners[chosen(choice, AXIS_BACKEND) != BACKEND_HOST], 1};
    }
    if (axis == AXIS_KERNEL && choice->set->axis[AXIS_LOAD].count > 0) {
        return (struct values){&loaded_kernel, 1};
    }
    return axis == AXIS_KERNEL ? (struct values){default_kernels, COUNT_OF(default_kernels)}
                               : (struct values){&fallbacks[axis], 1};
}

static int count_members(const struct value *value, const struct machine *machine) {
    if (count_terms(value, 1 << TERM_EACH_NUMA) > 0) {
        return MAX(machine->most_nodes, 1);
    }
    if (count_terms(value, 1 << TERM_EACH_CORE) > 0) {
        return machine->most_cores;
    }
    if (count_terms(value, 1 << TERM_EACH_DISTANCE) > 0) {
        return DISTANCE_COUNT - SAME_L2;
    }
    if (count_terms(value, 1 << TERM_EACH_RANK) > 0) {
        return MAX(machine->most_local_ranks - 1, 1);
    }
    return count_terms(value, EACH_TERMS) > 0 ? MAX(machine->most_own_gpus, 1) : 1;
}

/* A variant reaches only the executor that knows it. A kind that lists its variants takes only
 * those; and with no CPU job beside it, only the threaded one at a second thread count. */
static bool variant_applies(const struct product *product, const char *name, bool on_gpu) {
    const struct choice *choice = &product->choice;
    const struct kernel *kernel = chosen_kernel(choice);
    const struct executor *executor = on_gpu ? product->platform->gpu : product->platform->cpu;
    if (kernel->kind->gpu_variants == NULL) {
        return name == NULL || (executor != NULL && executor->knows_variant(name));
    }
    const bool repeats = !has_runner(choice, false) && choice->value[AXIS_THREADS] != NULL &&
                         choice->repeat[AXIS_THREADS];
    return repeats ? is_threaded_variant(kernel, name)
                   : name == NULL || lists_gpu_variant(kernel, name);
}

/* Does this value reach a job of the choice? */
static bool value_applies(const struct product *product, enum axis_id axis,
                          const struct value *value) {
    if (axis <= AXIS_KERNEL) {
        return true;
    }
    const struct choice *choice = &product->choice;
    for (int on_gpu = 0; on_gpu <= 1; on_gpu++) {
        if (has_runner(choice, on_gpu) &&
            (axis_applies(choice, axis, on_gpu) || reaches_load(choice, axis, on_gpu)) &&
            (axis != AXIS_VARIANT || variant_applies(product, value->text, on_gpu))) {
            return true;
        }
    }
    return false;
}

/* Places nest outside kernels, so a kernel that ignores a list of places takes only its first. */
static bool repeats_an_earlier_case(const struct choice *choice) {
    for (int axis = AXIS_ON; axis <= AXIS_TO; axis++) {
        if (choice->repeat[axis] && !uses_axis(choice, axis)) {
            return true;
        }
    }
    return false;
}

/* The axes on which the bytes of this one size depend. */
static unsigned axes_that_change(const struct value *size) {
    unsigned changers = size->unit == UNIT_ELEMENTS ? 1U << AXIS_TYPE : 0;
    const bool follows_cache = size->number == AUTO || level_of_size(size->number) > 0;
    changers |= (unsigned)(level_of_size(size->number) > 0) << AXIS_KERNEL;
    for (enum axis_id axis = 0; axis < AXIS_COUNT && follows_cache; axis++) {
        changers |= (unsigned)axes[axis].changes_default_size << axis;
    }
    return changers;
}

static bool lists(const struct values *values, const struct value *wanted) {
    bool found = false;
    for (int i = 0; i < values->count && !found; i++) {
        const struct value *value = &values->at[i];
        found =
            value->number == wanted->number && value->unit == wanted->unit &&
            value->percent == wanted->percent &&
            (value->text == NULL || wanted->text == NULL ? value->text == wanted->text
                                                         : strcmp(value->text, wanted->text) == 0);
    }
    return found;
}

/* A typed list replaces that of every set of a preset, which can make its sets overlap. */
static bool was_in_an_earlier_set(const struct choice *choice) {
    for (const struct option_set *set = choice->request->sets; set < choice->set; set++) {
        bool has_it = set->both_ways == choice->set->both_ways;
        for (enum axis_id axis = 0; axis < AXIS_COUNT && has_it; axis++) {
            const bool ignored =
                (axis == AXIS_FROM && !has_side(chosen_kernel(choice), SIDE_FROM)) ||
                (axis == AXIS_TO && !has_side(chosen_kernel(choice), SIDE_TO));
            has_it = choice->value[axis] == NULL || ignored ||
                     set->axis[axis].at == choice->set->axis[axis].at ||
                     lists(&set->axis[axis], choice->value[axis]);
        }
        if (has_it) {
            return true;
        }
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): one level per axis
static bool nest_from(struct product *product, enum axis_id axis) {
    struct choice *choice = &product->choice;
    if (axis == AXIS_COUNT) {
        return was_in_an_earlier_set(choice) || product->visit(choice, product->context);
    }
    if (axis == AXIS_KERNEL + 1 && repeats_an_earlier_case(choice)) {
        return true;
    }
    const struct values values = values_of(choice, axis);
    const bool several =
        values.count > 1 || count_members(values.at, &product->platform->machine) > 1 ||
        (axis == AXIS_SIZE && (choice->varying & axes_that_change(values.at)) != 0);
    choice->varying = (choice->varying & ~(1U << axis)) | (unsigned)several << axis;
    bool any = false;
    for (const struct value *value = values.at; value < values.at + values.count; value++) {
        if (!value_applies(product, axis, value)) {
            if (axis == AXIS_VARIANT) {
                continue;
            }
            break;
        }
        for (int member = 0; member < count_members(value, &product->platform->machine); member++) {
            choice->value[axis] = value;
            choice->member[axis] = member;
            choice->repeat[axis] = any;
            any = true;
            if (!nest_from(product, axis + 1)) {
                return false;
            }
        }
    }
    choice->value[axis] = NULL;
    choice->varying &= ~(1U << axis);
    return any || nest_from(product, axis + 1);
}

bool for_each_choice(const struct request *request, const struct platform *platform,
                     bool (*visit)(const struct choice *choice, void *context), void *context) {
    for (int i = 0; i < request->set_count; i++) {
        struct product product = {
            platform, {.request = request, .set = &request->sets[i]}, visit, context};
        if (!nest_from(&product, 0)) {
            return false;
        }
    }
    return true;
}

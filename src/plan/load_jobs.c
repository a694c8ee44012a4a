/* --load: a second job on the chase's processor, which keeps the same memory busy. */
#include "plan/choice.h"

/* The chase keeps these for itself; its load has dense arrays of the default size, in order. */
bool reaches_load(const struct choice *choice, enum axis_id axis, bool on_gpu) {
    return chosen(choice, AXIS_LOAD) >= 0 && axis != AXIS_STRIDE && axis != AXIS_SIZE &&
           axis != AXIS_RANDOM &&
           has_traits(choice, &kernels[chosen(choice, AXIS_LOAD)], on_gpu, DENSE, axis);
}

static bool check_loadable(const struct job *chase, struct error *error) {
    if (moves_pages(chase)) {
        return POINTLESS(error, "--load cannot use managed memory in another place, whose pages "
                                "would move; try --backend pinned");
    }
    return chase->asked[AXIS_BIND] != BIND_NONE ||
           POINTLESS(error, "under --load the chase needs a core to itself, so --bind none cannot "
                            "be used");
}

static void describe_load(struct job *load, const struct job *chase, const struct choice *choice) {
    *load = *chase;
    load->kernel = &kernels[chase->asked[AXIS_LOAD]];
    load->is_load = true;
    load->size_percent = 0;
    for (enum axis_id axis = AXIS_LOAD; axis < AXIS_COUNT; axis++) {
        if (reaches_load(choice, axis, is_gpu(load->on))) {
            load->asked[axis] = chosen(choice, axis);
        }
    }
    load->asked[AXIS_KERNEL] = load->kernel->id;
    load->asked[AXIS_STRIDE] = load->asked[AXIS_SIZE] = AUTO;
    load->element_bytes = chosen_element_bytes(choice);
}

bool add_loads(struct bench_case *bench, const struct choice *choice, struct error *error) {
    const int chases = bench->job_count;
    for (struct job *chase = bench->jobs; chase < bench->jobs + chases && is_loaded(chase);
         chase++) {
        if (!check_loadable(chase, error)) {
            return false;
        }
        chase->side[SIDE_TO] = chase->side[SIDE_FROM];
        if (chase->asked[AXIS_LOAD_PERCENT] > 0) {
            struct job *load = &bench->jobs[bench->job_count++];
            describe_load(load, chase, choice);
            load->partner = chase;
            chase->partner = load;
        }
        chase->asked_variant = NULL;
    }
    return true;
}

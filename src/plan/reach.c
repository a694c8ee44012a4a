/* An option that reaches no job would be dropped in silence, so the plan is refused. The choices
 * are the same on any machine: a job that only this one lacks is a skipped row (see resolve.c). */
#include "plan/choice.h"

void note_reach(struct reach *reach, const struct choice *choice) {
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        reach->axis[axis] |= uses_axis(choice, axis);
    }
    /* A serial job takes no --threads, but it does run on one. */
    const struct values *threads = &choice->set->axis[AXIS_THREADS];
    reach->axis[AXIS_THREADS] |=
        has_runner(choice, false) && threads->count == 1 && threads->at->number == 1;
    const struct value *variant = choice->value[AXIS_VARIANT];
    if (variant != NULL && variant->typed > 0 && variant->typed <= MAX_VARIANTS) {
        reach->variant[variant->typed - 1] = true;
    }
    const int64_t backend = chosen(choice, AXIS_BACKEND);
    reach->host_arrays |= backend == BACKEND_HOST || backend == BACKEND_PINNED ||
                          (backend == AUTO && has_runner(choice, false));
    for (enum axis_id axis = AXIS_MEMORY; axis <= AXIS_TO && backend == AUTO; axis++) {
        reach->host_arrays |= uses_axis(choice, axis) &&
                              count_terms(choice->value[axis], ~(GPU_TERMS | RELATIVE_TERMS)) > 0;
    }
}

static bool refuse(const char *option, const char *is_for, struct error *error) {
    return INVALID(error, "--%s reaches no job: it is only for %s; leave it out", option, is_for);
}

bool check_reach(const struct reach *reach, const struct request *request, struct error *error) {
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        /* All sets have the lists that were typed. */
        const struct values *list = &request->sets[0].axis[axis];
        if (list->count == 0 || list->at->typed == 0) {
            continue;
        }
        for (int i = 0; axis == AXIS_VARIANT && i < MIN(list->count, MAX_VARIANTS); i++) {
            if (!reach->variant[i]) {
                struct phrase option;
                SET_TEXT(option.text, "variant %.60s", list->at[i].text);
                return refuse(option.text, axes[axis].is_for, error);
            }
        }
        if (!reach->axis[axis]) {
            return refuse(list->at->option, axes[axis].is_for, error);
        }
    }
    return !request->lock_memory || reach->host_arrays ||
           refuse("lock-memory", "host or pinned arrays", error);
}

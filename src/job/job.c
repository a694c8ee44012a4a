#include "job/job.h"

bool lists_gpu_variant(const struct kernel *kernel, const char *name) {
    const char *const *listed = kernel->kind->gpu_variants;
    while (listed != NULL && *listed != NULL && strcmp(*listed, name) != 0) {
        listed++;
    }
    return listed != NULL && *listed != NULL;
}

uint64_t touched_elements(const struct job *job) {
    return job->kernel->kind->steps_by_line ? job->elements / job->step
                                            : divide_up(job->elements, job->step);
}

struct span touched_in_segment(const struct job *job, int segment) {
    const struct split split = split_of(job);
    const uint64_t touched = touched_elements(job);
    struct span span = {0, dealt_to(&split, 0, touched)};
    for (int next = 1; next <= segment && next < job->segments; next++) {
        span = (struct span){span.first + span.count, dealt_to(&split, next, touched)};
    }
    return span;
}

struct split split_of(const struct job *job) {
    if (job->segments <= 1) {
        return (struct split){.segments = 1, .total = 1, .weight = {1}};
    }
    const bool by_inputs = has_side(job->kernel, SIDE_FROM) && job->side[SIDE_FROM].count > 1;
    const struct places *places = &job->side[by_inputs ? SIDE_FROM : SIDE_TO];
    struct split split = {.segments = job->segments};
    for (int segment = 0; segment < job->segments; segment++) {
        split.weight[segment] = MAX(places->weight[segment], 1);
        split.total += split.weight[segment];
    }
    return split;
}

uint64_t footprint_bytes(const struct job *job) {
    return touched_elements(job) * array_count(job->kernel) *
           MIN(job->step * job->element_bytes, job->processor.line_bytes);
}

bool has_remote_array(const struct job *job) {
    FOR_EACH_BUFFER(job, array, segment) {
        if (are_apart(place_of(job, side_of(array), segment), job->on)) {
            return true;
        }
    }
    return false;
}

const struct place *borrowed_place(const struct job *job) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct places *places = &job->side[side];
        for (int i = 0; i < places->count && has_side(job->kernel, side); i++) {
            if (is_borrowed(places->at[i])) {
                return &places->at[i];
            }
        }
    }
    return NULL;
}

int index_on_lender(const struct machine *machine, struct place place) {
    int index = 0;
    while (machine->lenders[lender_of(place)].known_as[index] != place.index) {
        index++;
    }
    return index;
}

bool moves_pages(const struct job *job) {
    return job->asked[AXIS_BACKEND] == BACKEND_MANAGED && has_remote_array(job);
}

bool migrates(const struct job *job) {
    bool home_on_gpu = false;
    FOR_EACH_BUFFER(job, array, segment) {
        home_on_gpu |= is_gpu(place_of(job, side_of(array), segment));
    }
    /* Whatever the advice, a CPU cannot map a GPU's pages over PCIe, and uses another node's in
     * place. */
    const int64_t advice = job->asked[AXIS_ADVISE];
    const bool by_fault =
        is_gpu(job->on) ? advice == ADVISE_NONE || advice == ADVISE_READ_MOSTLY : home_on_gpu;
    return moves_pages(job) && (by_fault || job->asked[AXIS_MIGRATE] == MIGRATE_PREFETCH);
}

bool prefetch_arrays(const struct task *task, void *stream, struct error *error) {
    const struct job *job = task->job;
    if (job->asked[AXIS_MIGRATE] != MIGRATE_PREFETCH) {
        return true;
    }
    FOR_EACH_BUFFER(job, array, segment) {
        struct buffer *buffer = task->array[array][segment];
        if (are_apart(buffer->place, job->on) && !buffer->kind->fetch(buffer, job, stream, error)) {
            return false;
        }
    }
    return true;
}

struct phrase place_text(struct place place) {
    static const char *const kinds[] = {"cpu", "numa", "core", "gpu", "rank"};
    const int number = is_borrowed(place) ? lender_of(place) : place.index;
    struct phrase phrase;
    SET_TEXT(phrase.text, "%s", kinds[MIN(place.kind, PLACE_NO_RANK)]);
    if (place.kind != PLACE_CPU && number >= 0) {
        APPEND(phrase.text, "%d", number);
    }
    return phrase;
}

struct phrase places_text(const struct places *places) {
    struct phrase phrase = {""};
    for (int i = 0; i < places->count; i++) {
        JOIN(phrase.text, "+", "%s", place_text(places->at[i]).text);
        if (places->weight[i] > 0) {
            APPEND(phrase.text, ":%d", places->weight[i]);
        }
    }
    return phrase;
}

/* What follows from a job's description. */
#include "stream.h"

uint64_t touched_elements(const struct job *job) {
    return job->kernel->kind->steps_by_line ? job->elements / job->step
                                            : divide_up(job->elements, job->step);
}

struct span touched_in_part(const struct job *job, int part) {
    return share_of((struct span){0, touched_elements(job)}, part, job->parts, 1);
}

uint64_t footprint_bytes(const struct job *job) {
    return touched_elements(job) * array_count(job->kernel) *
           MIN(job->step * job->element_bytes, job->processor.line_bytes);
}

bool has_remote_array(const struct job *job) {
    FOR_EACH_BUFFER(job, array, part) {
        if (are_apart(place_of(job, side_of(array), part), job->on)) {
            return true;
        }
    }
    return false;
}

bool moves_pages(const struct job *job) {
    return job->asked[AXIS_BACKEND] == BACKEND_MANAGED && has_remote_array(job);
}

bool migrates(const struct job *job) {
    bool home_on_gpu = false;
    FOR_EACH_BUFFER(job, array, part) {
        home_on_gpu |= is_gpu(place_of(job, side_of(array), part));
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
    FOR_EACH_BUFFER(job, array, part) {
        struct buffer *buffer = task->array[array][part];
        if (are_apart(buffer->place, job->on) && !buffer->kind->fetch(buffer, job, stream, error)) {
            return false;
        }
    }
    return true;
}

struct phrase place_text(struct place place) {
    static const char *const kinds[] = {"cpu", "numa", "gpu"};
    struct phrase phrase;
    SET_TEXT(phrase.text, "%s", kinds[place.kind]);
    if (place.kind != PLACE_CPU && place.index >= 0) {
        APPEND(phrase.text, "%d", place.index);
    }
    return phrase;
}

struct phrase places_text(const struct places *places) {
    struct phrase phrase = {""};
    for (int i = 0; i < places->count; i++) {
        JOIN(phrase.text, "+", "%s", place_text(places->at[i]).text);
    }
    return phrase;
}

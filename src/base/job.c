/* What follows from a job's description. */
#include "stream.h"

uint64_t touched_elements(const struct job *job) {
    /* A chase visits whole nodes only. */
    return job->kernel->shape == SHAPE_LATENCY ? job->elements / job->step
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

bool prefetch_arrays(const struct job *job, void *stream, struct error *error) {
    if (job->asked[AXIS_MIGRATE] != MIGRATE_PREFETCH) {
        return true;
    }
    FOR_EACH_BUFFER(job, array, part) {
        struct buffer *buffer = job->array[array][part];
        if (are_apart(buffer->place, job->on) && !buffer->kind->fetch(buffer, job, stream, error)) {
            return false;
        }
    }
    return true;
}

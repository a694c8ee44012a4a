#include "kernels/verify.h"

#include "job/job.h"

#include <inttypes.h>

struct chase chase_of(const struct task *task) {
    const struct job *job = task->job;
    struct chase chase = {.split = split_of(job),
                          .nodes = touched_elements(job),
                          .node_bytes = job->step * job->element_bytes};
    for (int segment = 0; segment < job->segments; segment++) {
        chase.segment[segment] = task->array[ARRAY_A][segment]->data;
    }
    return chase;
}

static struct pattern pattern_of(const struct task *task, int array, int segment,
                                 enum content content) {
    const struct job *job = task->job;
    const struct span touched = touched_in_segment(job, segment);
    return (struct pattern){
        .content = content,
        .kernel = job->kernel->id,
        .array = array,
        .type = job->element_bytes == sizeof(float) ? TYPE_FLOAT : TYPE_DOUBLE,
        .passes = (int32_t)task->evidence.last_passes,
        .first = touched.first,
        .count = touched.count,
        .step = job->step,
    };
}

static bool is_same_input(const struct pattern *held, const struct pattern *wanted) {
    return wanted->content != CONTENT_POISON && held->content == wanted->content &&
           held->array == wanted->array && held->type == wanted->type &&
           held->first == wanted->first && held->count == wanted->count &&
           held->step == wanted->step;
}

bool fill_array(struct task *task, int array, enum content content, struct error *error) {
    const struct job *job = task->job;
    const struct chase chase =
        content == CONTENT_CHASE ? chase_of(task) : (struct chase){.nodes = 0};
    for (int segment = 0; segment < job->segments; segment++) {
        struct buffer *buffer = task->array[array][segment];
        const struct pattern pattern = pattern_of(task, array, segment, content);
        if (is_same_input(&buffer->input, &pattern)) {
            continue;
        }
        buffer->input = (struct pattern){0};
        buffer->position = 0;
        if (!buffer->kind->fill(buffer, job, &pattern, &chase, error)) {
            return false;
        }
    }
    return true;
}

bool fill_inputs(struct task *task, struct error *error) {
    const struct kernel *kernel = task->job->kernel;
    for (int array = 0; array < kernel->inputs; array++) {
        if (!fill_array(task, array, kernel->kind->input, error)) {
            return false;
        }
    }
    FOR_EACH_BUFFER(task->job, array, segment) {
        task->array[array][segment]->input = (struct pattern){0};
    }
    return true;
}

bool poison_outputs(struct task *task, struct error *error) {
    task->evidence = (struct evidence){0};
    return !has_array(task->job->kernel, ARRAY_Z) ||
           fill_array(task, ARRAY_Z, CONTENT_POISON, error);
}

bool check_array(struct task *task, int array, uint64_t *terms, struct error *error) {
    const struct job *job = task->job;
    uint64_t wrong = 0;
    uint64_t first_wrong = 0;
    *terms = 0;
    for (int segment = 0; segment < job->segments; segment++) {
        struct buffer *buffer = task->array[array][segment];
        const struct pattern pattern =
            pattern_of(task, array, segment, array == ARRAY_Z ? CONTENT_RESULT : CONTENT_INITIAL);
        struct comparison comparison;
        if (!buffer->kind->compare(buffer, job, &pattern, &comparison, error)) {
            return false;
        }
        if (wrong == 0 && comparison.wrong > 0) {
            first_wrong = (pattern.first + comparison.first_wrong) * job->step;
        }
        wrong += comparison.wrong;
        *terms += comparison.terms;
    }
    return wrong == 0 || FAULT(error, "wrong data: %s in %c, the first at index %" PRIu64,
                               count_text(wrong, "element").text, "abcdez"[array], first_wrong);
}

bool check_results(struct task *task, struct error *error) {
    const struct kernel_kind *kind = task->job->kernel->kind;
    const bool right = kind->check == NULL || kind->check(task, error);
    /* Laying a chase also readies the caches for it, and its links lead into the other segments. */
    const bool lasts =
        kind->input == CONTENT_INITIAL || (!task->job->in_cache && task->job->segments == 1);
    FOR_EACH_BUFFER(task->job, array, segment) {
        const bool proven = right && lasts && array != ARRAY_Z;
        task->array[array][segment]->input =
            proven ? pattern_of(task, array, segment, kind->input) : (struct pattern){0};
    }
    return right;
}

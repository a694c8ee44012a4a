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

/* The first pass after a fill should find the caches as a pass would have left them: it has to
 * write back the lines that normal stores leave, and streaming stores leave none. */
static bool fills_past_caches(const struct task *task, int array) {
    const struct job *job = task->job;
    return !job->in_cache && job->executor->streams_stores != NULL &&
           (array != ARRAY_Z || job->executor->streams_stores(&task->variant));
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
        .streams = fills_past_caches(task, array),
        .first = touched.first,
        .count = touched.count,
        .step = job->step,
    };
}

static bool is_same_input(const struct pattern *held, const struct pattern *wanted) {
    return wanted->content != CONTENT_POISON && held->content == wanted->content &&
           held->array == wanted->array && held->type == wanted->type &&
           held->first == wanted->first && held->step == wanted->step &&
           (held->count == wanted->count ||
            (held->count > wanted->count && wanted->content == CONTENT_INITIAL));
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
        buffer->input = array != ARRAY_Z && inputs_last(job) ? pattern : buffer->input;
        buffer->filled = MAX(buffer->filled, pattern.count * job->step * job->element_bytes);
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
    /* The output may be in a buffer that was an input of another case. */
    for (int segment = 0; segment < task->job->segments && has_array(kernel, ARRAY_Z); segment++) {
        task->array[ARRAY_Z][segment]->input = (struct pattern){0};
    }
    return true;
}

void distrust_inputs(struct task *task) {
    FOR_EACH_BUFFER(task->job, array, segment) {
        if (task->array[array][segment] != NULL) {
            task->array[array][segment]->input = (struct pattern){0};
        }
    }
}

bool poison_outputs(struct task *task, struct error *error) {
    task->evidence = (struct evidence){0};
    /* An in-place kernel has z filled again before each sample. */
    return task->job->kernel->shape != SHAPE_STORE ||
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
    return kind->check == NULL || kind->check(task, error);
}

#include "measure/verify.h"

#include <inttypes.h>
#include <math.h>

static struct chase chase_of(const struct job *job) {
    struct chase chase = {.parts = job->parts,
                          .nodes = touched_elements(job),
                          .node_bytes = job->step * job->element_bytes};
    for (int part = 0; part < job->parts; part++) {
        chase.part[part] = job->array[ARRAY_A][part]->data;
    }
    return chase;
}

static struct pattern pattern_of(const struct job *job, int array, int part, enum content content) {
    const struct span touched = touched_in_part(job, part);
    return (struct pattern){
        .content = content,
        .kernel = job->kernel->id,
        .array = array,
        .type = job->element_bytes == sizeof(float) ? TYPE_FLOAT : TYPE_DOUBLE,
        .passes = (int32_t)job->run.passes,
        .first = touched.first,
        .count = touched.count,
        .step = job->step,
    };
}

static bool is_same_input(const struct pattern *held, const struct pattern *wanted) {
    return wanted->content == CONTENT_INITIAL && held->array == wanted->array &&
           held->type == wanted->type && held->first == wanted->first &&
           held->count == wanted->count && held->step == wanted->step;
}

static bool fill_array(struct job *job, int array, enum content content, struct error *error) {
    const struct chase chase =
        content == CONTENT_CHASE ? chase_of(job) : (struct chase){.parts = 0};
    for (int part = 0; part < job->parts; part++) {
        struct buffer *buffer = job->array[array][part];
        const struct pattern pattern = pattern_of(job, array, part, content);
        if (is_same_input(&buffer->input, &pattern)) {
            continue;
        }
        buffer->input = (struct pattern){0};
        if (!buffer->kind->fill(buffer, job, &pattern, &chase, error)) {
            return false;
        }
    }
    return true;
}

bool fill_inputs(struct job *job, struct error *error) {
    const bool chases = job->kernel->shape == SHAPE_LATENCY;
    for (int array = 0; array < job->kernel->inputs; array++) {
        if (!fill_array(job, array, chases ? CONTENT_CHASE : CONTENT_INITIAL, error)) {
            return false;
        }
    }
    FOR_EACH_BUFFER(job, array, part) {
        job->array[array][part]->input = (struct pattern){0};
    }
    return true;
}

bool poison_outputs(struct job *job, struct evidence *evidence, struct error *error) {
    *evidence = (struct evidence){.chase_position = evidence->chase_position};
    return !has_array(job->kernel, ARRAY_Z) || fill_array(job, ARRAY_Z, CONTENT_POISON, error);
}

bool reset_for_run(struct job *job, const struct evidence *evidence, struct error *error) {
    if (job->kernel->shape == SHAPE_LATENCY) {
        const struct chase chase = chase_of(job);
        job->run.chase_start = chase_address(&chase, evidence->chase_position);
    }
    if (job->kernel->shape == SHAPE_UPDATE && !fill_array(job, ARRAY_Z, CONTENT_INITIAL, error)) {
        return false;
    }
    FOR_EACH_BUFFER(job, array, part) {
        struct buffer *buffer = job->array[array][part];
        if (buffer->kind->send_home != NULL && !buffer->kind->send_home(buffer, job, error)) {
            return false;
        }
    }
    return true;
}

bool check_run(const struct job *job, struct evidence *evidence, struct error *error) {
    const struct run *run = &job->run;
    if (run->passes_done != run->passes) {
        return FAULT(error, "%s ran %" PRIu64 " of %" PRIu32 " passes", place_text(job->on).text,
                     run->passes_done, run->passes);
    }
    evidence->passes += run->passes;
    if (run->sum >= 0 && run->sum < 0x1p53 && run->sum == floor(run->sum)) {
        evidence->sum += (uint64_t)run->sum;
    } else {
        evidence->sum_spoiled = true;
    }
    if (job->kernel->shape != SHAPE_LATENCY) {
        return true;
    }
    /* The next run goes on from here, so a short run does not keep revisiting cached nodes. */
    const struct chase chase = chase_of(job);
    evidence->chase_position += (uint64_t)run->passes * HOPS_PER_PASS;
    return run->chase_end == chase_address(&chase, evidence->chase_position) ||
           FAULT(error, "the chase on %s ended at the wrong node", place_text(job->on).text);
}

static bool check_array(struct job *job, int array, uint64_t *terms, struct error *error) {
    uint64_t wrong = 0;
    uint64_t first_wrong = 0;
    *terms = 0;
    for (int part = 0; part < job->parts; part++) {
        struct buffer *buffer = job->array[array][part];
        const struct pattern pattern =
            pattern_of(job, array, part, array == ARRAY_Z ? CONTENT_RESULT : CONTENT_INITIAL);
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

static bool check_contents(struct job *job, const struct evidence *evidence, struct error *error) {
    uint64_t terms = 0;
    if (job->kernel->shape != SHAPE_SUM) {
        return !has_array(job->kernel, ARRAY_Z) || check_array(job, ARRAY_Z, &terms, error);
    }
    for (int array = 0; array < job->kernel->inputs; array++) {
        if (!check_array(job, array, &terms, error)) {
            return false;
        }
    }
    if (evidence->sum_spoiled) {
        return FAULT(error, "wrong data: the sum is NaN or not a whole number");
    }
    return evidence->sum == terms * evidence->passes ||
           FAULT(error, "wrong data: the sum is %" PRIu64 ", not %" PRIu64, evidence->sum,
                 terms * evidence->passes);
}

bool check_results(struct job *job, const struct evidence *evidence, struct error *error) {
    const bool right = check_contents(job, evidence, error);
    FOR_EACH_BUFFER(job, array, part) {
        const bool proven = right && array != ARRAY_Z && job->kernel->shape != SHAPE_LATENCY;
        job->array[array][part]->input =
            proven ? pattern_of(job, array, part, CONTENT_INITIAL) : (struct pattern){0};
    }
    return right;
}

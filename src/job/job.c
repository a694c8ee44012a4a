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

uint64_t buffer_bytes(const struct job *job, int array, int segment) {
    /* Only a copy engine's second and later passes use them, and moving pages have one pass. */
    const bool has_spare = array == ARRAY_Z && uses_copy_engine(job) && !moves_pages(job);
    return MAX(touched_in_segment(job, segment).count * job->step * job->element_bytes +
                   (has_spare ? job->kernel->kind->spare_bytes : 0),
               job->least_buffer_bytes);
}

bool is_placed_by_threads(const struct job *job) {
    bool by_threads = false;
    FOR_EACH_BUFFER(job, array, segment) {
        by_threads |= place_of(job, side_of(array), segment).kind != PLACE_NUMA;
    }
    return by_threads && !is_gpu(job->on) && job->machine->node_count > 1;
}

static bool same_places(const struct places *one, const struct places *other) {
    return one->count == other->count &&
           memcmp(one->at, other->at, one->count * sizeof *one->at) == 0 &&
           memcmp(one->weight, other->weight, one->count * sizeof *one->weight) == 0;
}

/* A kernel with one side uses the same buffers as one whose two sides are both there. */
static const struct places *side_or_only_side(const struct job *job, int side) {
    return &job->side[has_side(job->kernel, side) ? side : !side];
}

bool are_alike(const struct job *one, const struct job *other, unsigned may_differ) {
    bool alike = same_place(one->on, other->on) && one->is_load == other->is_load &&
                 one->step == other->step && one->size_percent == other->size_percent &&
                 (one->asked_variant == other->asked_variant || (may_differ & 1U << AXIS_VARIANT));
    for (int side = 0; side < SIDE_COUNT; side++) {
        alike &= same_places(side_or_only_side(one, side), side_or_only_side(other, side));
    }
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const int64_t first = one->asked[axis];
        const int64_t second = other->asked[axis];
        /* Some kernels ignore an axis. For --load and --random, having no value is a choice. */
        const bool ignored = (first == NOT_APPLICABLE || second == NOT_APPLICABLE) &&
                             axes[axis].fallback != NOT_APPLICABLE;
        const bool is_place = axis >= AXIS_ON && axis <= AXIS_TO;
        alike &= first == second || ignored || is_place || (may_differ & 1U << axis);
    }
    return alike;
}

bool inputs_last(const struct job *job) {
    const enum content input = job->kernel->kind->input;
    return input == CONTENT_INITIAL ||
           (input == CONTENT_CHASE && !job->in_cache && job->segments == 1);
}

/* Owns the buffers. Mapping and page-locking cost more than measuring, so a case takes over those
 * of the last one that are just as it would make them; the rest are freed before any is allocated.
 * Cases that take turns share theirs in the same way. */
#include "job/job.h"
#include "machine/page_map.h"
#include "measure/measure.h"

#include <stdlib.h>
#include <string.h>

/* Arrays that start alike in their huge pages compete for the same cache sets and DRAM banks. */
static const uint64_t skew_bytes = 8 * KIB + 640;

/* Of a long case's time. */
static const double most_time_locating = 0.01;

/* All that decides what a buffer is and where its pages lie. No padding, so memcmp can compare. */
struct recipe {
    int64_t place_kind, place_index, bytes, step;
    int64_t ordinal; /* an array keeps its buffer, and an input its contents */
    int64_t on_kind, on_index, first_thread, threads, is_load;
    int64_t asked[AXIS_COUNT];
    const struct memory_kind *kind;
};

struct entry {
    struct buffer buffer;
    struct recipe recipe;
    bool taken;  /* by the case in hand */
    bool wanted; /* by any of those that take turns */
    struct entry *next;
};

static struct entry *entries;

static struct recipe recipe_for(const struct job *job, int array, int segment) {
    const struct place place = place_of(job, side_of(array), segment);
    const int ordinal = array == ARRAY_Z ? 0 : array + has_array(job->kernel, ARRAY_Z);
    struct recipe recipe = {
        .place_kind = place.kind,
        .place_index = place.index,
        .bytes = (int64_t)buffer_bytes(job, array, segment),
        .ordinal = ordinal,
        .step = (int64_t)job->step,
        .on_kind = job->on.kind,
        .on_index = job->on.index,
        .first_thread = is_placed_by_threads(job) ? job->processor.first_thread : 0,
        .threads = is_placed_by_threads(job) ? job->processor.threads : 0,
        .is_load = job->is_load,
        .kind = job->memory[side_of(array)][segment],
    };
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        recipe.asked[axis] = axes[axis].changes_buffer ? job->asked[axis] : 0;
    }
    return recipe;
}

static struct buffer *take_existing(const struct job *job, int array, int segment) {
    const struct recipe recipe = recipe_for(job, array, segment);
    for (struct entry *entry = entries; entry != NULL; entry = entry->next) {
        if (!entry->taken && memcmp(&entry->recipe, &recipe, sizeof recipe) == 0) {
            entry->taken = entry->wanted = true;
            return &entry->buffer;
        }
    }
    return NULL;
}

static struct buffer *take_new(const struct job *job, int array, int segment, struct error *error) {
    struct entry *entry = malloc(sizeof *entry);
    if (entry == NULL) {
        (void)OUT_OF_MEMORY(error);
        return NULL;
    }
    const struct recipe recipe = recipe_for(job, array, segment);
    *entry = (struct entry){
        .buffer = {.kind = recipe.kind,
                   .place = place_of(job, side_of(array), segment),
                   .bytes = recipe.bytes,
                   .skew = is_gpu(job->on) ? 0 : recipe.ordinal * skew_bytes},
        .recipe = recipe,
        .taken = true,
        .next = entries,
    };
    if (!recipe.kind->allocate(&entry->buffer, job, error)) {
        free(entry);
        return NULL;
    }
    entries = entry;
    return &entry->buffer;
}

/* Managed pages start each case afresh, and misplaced ones get another chance. */
static void free_unwanted(void) {
    for (struct entry **link = &entries; *link != NULL;) {
        struct entry *entry = *link;
        if (entry->wanted && entry->buffer.kind->send_home == NULL && !entry->buffer.misplaced) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        entry->buffer.kind->release(&entry->buffer);
        free(entry);
    }
}

static void put_all_back(void) {
    for (struct entry *entry = entries; entry != NULL; entry = entry->next) {
        entry->taken = false;
    }
}

static void free_all_but_for(const struct bench_case *const *cases, int count) {
    for (struct entry *entry = entries; entry != NULL; entry = entry->next) {
        entry->wanted = false;
    }
    for (int i = 0; i < count; i++) {
        put_all_back();
        for (int j = 0; j < cases[i]->job_count && can_run(cases[i]); j++) {
            FOR_EACH_BUFFER(&cases[i]->jobs[j], array, segment) {
                (void)take_existing(&cases[i]->jobs[j], array, segment);
            }
        }
    }
    free_unwanted();
}

/* The plan's budget has no room for a rank's last arrays beside another's new ones. A process that
 * is alone on its machine can keep them across a case that it skips. */
void make_room_for(const struct bench_case *const *cases, int count, const struct ranks *ranks) {
    if (can_run(cases[0]) || ranks->local_count > 1) {
        free_all_but_for(cases, count);
    }
    ranks->barrier();
}

bool provide_buffers(struct task *tasks, int count, struct error *error) {
    put_all_back();
    for (struct task *task = tasks; task < tasks + count; task++) {
        FOR_EACH_BUFFER(task->job, array, segment) {
            struct buffer **buffer = &task->array[array][segment];
            if ((*buffer = take_existing(task->job, array, segment)) == NULL &&
                (*buffer = take_new(task->job, array, segment, error)) == NULL) {
                return false;
            }
        }
    }
    return true;
}

void free_buffers(void) {
    free_all_but_for(NULL, 0);
}

static void note_pages(struct job_samples *samples, const struct buffer *buffer) {
    for (int word = 0; word < COUNT_OF(buffer->nodes.word); word++) {
        samples->nodes.word[word] |= buffer->nodes.word[word];
    }
    samples->misplaced |= buffer->misplaced;
    samples->unlocated |= buffer->unlocated;
    if (buffer->page_bytes > 0 &&
        (samples->page_bytes == 0 || buffer->page_bytes < samples->page_bytes)) {
        samples->page_bytes = buffer->page_bytes;
    }
}

bool locate_pages(struct measurement *m, bool bound_too, struct error *error) {
    const double start = now_seconds();
    bool ok = true;
    for (int j = 0; j < m->running && ok; j++) {
        const struct job *job = m->tasks[j].job;
        FOR_EACH_BUFFER(job, array, segment) {
            struct buffer *buffer = m->tasks[j].array[array][segment];
            if (buffer->kind->locate != NULL && (bound_too || !buffer->bound)) {
                ok = ok && buffer->kind->locate(buffer, job, error);
                note_pages(&m->samples.job[j], buffer);
            }
        }
    }
    forget_page_map();
    m->locate_again = start + (now_seconds() - start) / most_time_locating;
    return ok;
}

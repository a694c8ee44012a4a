/* Filling and comparing memory that the CPU can address, each thread on its own share. */
#include "cpu/host_memory.h"
#include "cpu/loops.h"
#include "cpu/team.h"

struct task {
    struct buffer *buffer;
    const struct pattern *pattern;
    const struct chase *chase;
    struct comparison *comparison;
};

static void touch_share(const struct member *member, void *context) {
    const struct buffer *buffer = context;
    const uint64_t size = member->job->element_bytes;
    const struct span share = member_share(member, buffer->bytes / size);
    for (uint64_t offset = 0; offset < share.count * size; offset += 4 * KIB) {
        ((volatile char *)buffer->data)[share.first * size + offset] = 0;
    }
}

bool host_touch(struct buffer *buffer, const struct job *job, struct error *error) {
    return team_run(&job, 1, touch_share, buffer, error);
}

/* In the order of the chase, which leaves the caches as a walk round the whole cycle would. */
static void lay_chase(const struct member *member, const struct task *task) {
    const char *begin = task->buffer->data;
    const struct span share = member_share(member, task->chase->nodes);
    char *node = chase_address(task->chase, share.first);
    for (uint64_t i = 1; i <= share.count; i++) {
        char *next = chase_address(task->chase, share.first + i);
        if (node >= begin && node < begin + task->buffer->bytes) {
            *(char **)node = next;
        }
        node = next;
    }
}

static void fill_share(const struct member *member, void *context) {
    const struct task *task = context;
    if (task->pattern->content == CONTENT_CHASE) {
        lay_chase(member, task);
        return;
    }
    loops_for(widest_isa())
        ->fill[task->pattern->type](task->buffer->data, task->pattern,
                                    member_share(member, task->pattern->count));
}

bool host_fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
               const struct chase *chase, struct error *error) {
    struct task task = {buffer, pattern, chase, NULL};
    return team_run(&job, 1, fill_share, &task, error);
}

static void compare_share(const struct member *member, void *context) {
    const struct task *task = context;
    const struct comparison found =
        loops_for(widest_isa())
            ->compare[task->pattern->type](task->buffer->data, task->pattern,
                                           member_share(member, task->pattern->count));
#pragma omp critical
    {
        task->comparison->wrong += found.wrong;
        task->comparison->terms += found.terms;
        task->comparison->first_wrong = MIN(task->comparison->first_wrong, found.first_wrong);
    }
}

bool host_compare(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                  struct comparison *comparison, struct error *error) {
    *comparison = (struct comparison){.first_wrong = UINT64_MAX};
    struct task task = {buffer, pattern, NULL, comparison};
    return team_run(&job, 1, compare_share, &task, error);
}

/* Filling and comparing memory that the CPU can address. */
#include "cpu/host_memory.h"
#include "cpu/loops.h"
#include "cpu/team.h"
#include "job/job.h"

#include <stdatomic.h>

struct pattern_work {
    struct buffer *buffer;
    const struct pattern *pattern;
    const struct chase *chase;
    struct comparison *comparison;
    bool own_shares;
    _Atomic uint64_t taken;
};

/* A thread keeps to its own share where that decides on the pages' node or the lines' cache.
 * Elsewhere it takes chunks, so that the slowest does not set the time. `span` starts empty. */
static bool take_span(const struct member *member, struct pattern_work *work, struct span *span) {
    const uint64_t chunk = MIB;
    const uint64_t count = work->pattern->count;
    if (work->own_shares || count < 8 * chunk * member->count) {
        *span = span->count == 0 ? member_share(member, count) : (struct span){0};
    } else {
        const uint64_t first = atomic_fetch_add(&work->taken, chunk);
        span->first = MIN(first, count);
        span->count = MIN(chunk, count - span->first);
    }
    return span->count > 0;
}

/* In the order of the chase, which leaves the caches as a walk round the whole cycle would. So
 * threads take short stretches in turn, and not a share each. */
static void lay_chase(const struct member *member, const struct pattern_work *work) {
    const uint64_t stretch = 4096;
    const uint64_t nodes = work->chase->nodes;
    const char *begin = work->buffer->data;
    for (uint64_t first = stretch * member->index; first < nodes;
         first += stretch * member->count) {
        char *node = chase_address(work->chase, first);
        for (uint64_t i = first + 1; i <= MIN(first + stretch, nodes); i++) {
            char *next = chase_address(work->chase, i);
            if (node >= begin && node < begin + work->buffer->bytes) {
                *(char **)node = next;
            }
            node = next;
        }
    }
}

static void fill_share(const struct member *member, void *context) {
    struct pattern_work *work = context;
    if (work->pattern->content == CONTENT_CHASE) {
        lay_chase(member, work);
        return;
    }
    for (struct span span = {0}; take_span(member, work, &span);) {
        loops_for(widest_isa())->fill[work->pattern->type](work->buffer->data, work->pattern, span);
    }
}

bool host_fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
               const struct chase *chase, struct error *error) {
    struct pattern_work work = {
        buffer, pattern, chase, NULL, job->in_cache || is_placed_by_threads(job), 0};
    return team_run_with_help(job, fill_share, &work, error);
}

static void compare_share(const struct member *member, void *context) {
    struct pattern_work *work = context;
    for (struct span span = {0}; take_span(member, work, &span);) {
        const struct comparison found =
            loops_for(widest_isa())
                ->compare[work->pattern->type](work->buffer->data, work->pattern, span);
#pragma omp critical
        {
            work->comparison->wrong += found.wrong;
            work->comparison->terms += found.terms;
            work->comparison->first_wrong = MIN(work->comparison->first_wrong, found.first_wrong);
        }
    }
}

bool host_compare(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                  struct comparison *comparison, struct error *error) {
    *comparison = (struct comparison){.first_wrong = UINT64_MAX};
    struct pattern_work work = {
        buffer, pattern, NULL, comparison, job->in_cache || is_placed_by_threads(job), 0};
    return team_run_with_help(job, compare_share, &work, error);
}

/* Filling and comparing memory that the CPU can address, each thread on its own share. */
#include "cpu/host_memory.h"
#include "cpu/loops.h"
#include "cpu/team.h"
#include "job/job.h"

struct pattern_work {
    struct buffer *buffer;
    const struct pattern *pattern;
    const struct chase *chase;
    struct comparison *comparison;
};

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
    const struct pattern_work *work = context;
    if (work->pattern->content == CONTENT_CHASE) {
        lay_chase(member, work);
        return;
    }
    loops_for(widest_isa())
        ->fill[work->pattern->type](work->buffer->data, work->pattern,
                                    member_share(member, work->pattern->count));
}

bool host_fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
               const struct chase *chase, struct error *error) {
    struct pattern_work work = {buffer, pattern, chase, NULL};
    /* One thread would take seconds over a long chase. Cores under another cache cannot help,
     * because the chase would find lines there. */
    struct job team;
    if (pattern->content == CONTENT_CHASE && !is_gpu(job->on) && !job->in_cache) {
        team = with_neighbours(job);
        job = &team;
    }
    return team_run(&job, 1, fill_share, &work, error);
}

static void compare_share(const struct member *member, void *context) {
    const struct pattern_work *work = context;
    const struct comparison found =
        loops_for(widest_isa())
            ->compare[work->pattern->type](work->buffer->data, work->pattern,
                                           member_share(member, work->pattern->count));
#pragma omp critical
    {
        work->comparison->wrong += found.wrong;
        work->comparison->terms += found.terms;
        work->comparison->first_wrong = MIN(work->comparison->first_wrong, found.first_wrong);
    }
}

bool host_compare(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                  struct comparison *comparison, struct error *error) {
    *comparison = (struct comparison){.first_wrong = UINT64_MAX};
    struct pattern_work work = {buffer, pattern, NULL, comparison};
    return team_run(&job, 1, compare_share, &work, error);
}

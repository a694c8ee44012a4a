/* Core to core: two threads pass modified cache lines back and forth. */
#include "job/job.h"

#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>

/* On a mesh, a line travels by way of the cache slice that its address picks, and so one line can
 * take half as long again as another. Passes therefore go round many, and a sample visits them all.
 * Whoever makes the last hop on a line opens the next. A core can overlap those two, which at 16
 * hops on a line made distant cores look 5% nearer. */
enum {
    LINES = 32,
    HOPS_ON_A_LINE = 128,
    LINES_IN_A_PASS = 4,
    HOPS = LINES_IN_A_PASS * HOPS_ON_A_LINE
};
/* A core that prefetches a line's neighbour would take it from the other core. */
static const uint64_t least_bytes = LINES * 256;
enum { TRIES_BEFORE_YIELDING = 4096 };

static bool check_job(const struct job *job, struct error *error) {
    const struct places *from = &job->side[SIDE_FROM];
    if (job->on.kind != PLACE_CORE || from->count > 1 || from->at[0].kind != PLACE_CORE ||
        same_place(job->on, from->at[0]) || job->asked[AXIS_BACKEND] != BACKEND_HOST) {
        return INVALID(error, "core-to-core needs host memory, a core in --on and another in "
                              "--from, as in --on core0 --from each-core");
    }
    return job->asked[AXIS_SIZE] <= 0 || (uint64_t)job->asked[AXIS_SIZE] >= least_bytes ||
           POINTLESS(error, "core-to-core needs a --size of %s", byte_text(least_bytes).text);
}

static uint64_t default_bytes(const struct job *job, uint64_t usual) {
    (void)job, (void)usual;
    return least_bytes;
}

static uint64_t pass_bytes(const struct job *job) {
    return HOPS * job->element_bytes;
}

static _Atomic uint64_t *line_at(const struct task *task, uint64_t line) {
    const uint64_t pitch = touched_elements(task->job) / LINES * task->job->step;
    return (_Atomic uint64_t *)task->array[ARRAY_A][0]->data + line * pitch;
}

/* Hops are numbered through the whole case, from 1, and each writes its number over that of the one
 * before. So it can be made only when that one has been. A compare-and-swap asks for the line to
 * modify, which takes one transfer. A load and then a store would take two: to share, and to own.
 */
static uint32_t exchange(const struct task *task, int thread, uint64_t first, uint32_t passes) {
    uint64_t made = 0;
    for (uint64_t visit = first * LINES_IN_A_PASS; visit < (first + passes) * LINES_IN_A_PASS;
         visit++) {
        _Atomic uint64_t *line = line_at(task, visit % LINES);
        const uint64_t before = visit * HOPS_ON_A_LINE;
        const bool opens = visit % 2 == (uint64_t)thread;
        if (opens) {
            *line = before + 1;
            made++;
        }
        for (uint64_t hop = before + 2 + opens; hop <= before + HOPS_ON_A_LINE; hop += 2, made++) {
            /* The other thread may be waiting for this very core. */
            for (int tries = 1; !atomic_compare_exchange_strong(line, &(uint64_t){hop - 1}, hop);
                 tries++) {
                if (tries % TRIES_BEFORE_YIELDING == 0) {
                    (void)sched_yield();
                }
            }
        }
    }
    return 2 * made / HOPS;
}

static bool check_lines(const struct sample *sample, struct error *error) {
    uint64_t *passes = &sample->task->array[ARRAY_A][0]->position;
    *passes += HANDSHAKE_PASSES + sample->request.passes;
    const uint64_t visits = *passes * LINES_IN_A_PASS;
    for (uint64_t visit = visits - MIN(visits, LINES); visit < visits; visit++) {
        const uint64_t line = visit % LINES;
        const uint64_t wanted = (visit + 1) * HOPS_ON_A_LINE;
        if (*line_at(sample->task, line) != wanted) {
            return FAULT(error, "wrong data: a line ended at hop %" PRIu64 ", not %" PRIu64,
                         *line_at(sample->task, line), wanted);
        }
    }
    return true;
}

const struct kernel_kind core_to_core_kind = {
    .hops_per_pass = HOPS,
    .steps_by_line = true,
    .input = CONTENT_POISON,
    .default_samples = 5, /* a matrix has many pairs */
    .check_job = check_job,
    .default_bytes = default_bytes,
    .pass_bytes = pass_bytes,
    .check_sample = check_lines,
    .variant = {"cas", ""},
    .cpu_exchange = exchange,
    .gpu_method = GPU_CANNOT,
};

/* The exit status, and the complaints that explain it. */
#include "cli/run.h"

#include "results/wording.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COMPLAINTS = 12 };

struct complaints {
    char text[MOST_COMPLAINTS][640];
    int count; /* may exceed the texts that are kept */
};

/* Room for one more complaint; the last is overwritten once they are full. */
#define COMPLAIN(complaints, ...) \
    ((complaints)->count++,       \
     SET_TEXT((complaints)->text[MIN((complaints)->count, MOST_COMPLAINTS) - 1], __VA_ARGS__))

/* Typed lists are the same in every set. Values that share an excuse share a complaint. */
static void find_unmeasured_values(const struct option_set *set, struct complaints *complaints) {
    const char *excuse = NULL;
    char names[200] = "";
    for (enum axis axis = 0; axis < AXIS_COUNT; axis++) {
        const struct values *values = &set->axis[axis];
        for (const struct value *value = values->at;
             values->typed && value < values->at + values->count; value++) {
            if (!value->used || value->measured) {
                continue;
            }
            const char *reason = value->excuse != NULL ? value->excuse : "";
            if (excuse != NULL && strcmp(excuse, reason) == 0) {
                complaints->count--;
            } else {
                names[0] = '\0';
            }
            excuse = reason;
            JOIN(names, ", ", "--%s %s", values->option, value_text(axis, value).text);
            COMPLAIN(complaints, "nothing was measured for %s: %s", names, excuse);
        }
    }
}

static void find_unusable_gpus(const struct run_context *run, struct complaints *complaints) {
    const struct machine *machine = &run->platform->machine;
    if (run->broken_gpu || machine->no_gpu.cause == CAUSE_BROKEN_GPU) {
        COMPLAIN(complaints, "a GPU of %s is unusable%s%s", machine->host,
                 machine->no_gpu.cause != CAUSE_NONE ? ": " : "", machine->no_gpu.text);
        return;
    }
    for (int gpu = 0; gpu < machine->gpu_count; gpu++) {
        if (run->runs_on_gpu[gpu] && !run->measured_on_gpu[gpu]) {
            COMPLAIN(complaints, "gpu%d of %s is unusable: all its cases were skipped", gpu,
                     machine->host);
        }
    }
}

/* The ranks of a machine divide its GPUs, so it is the machine that must have every row. */
static void find_missing_rows(const struct run_context *run, struct complaints *complaints) {
    const struct floors *floors = run->floors;
    const size_t count = floors->expected_count;
    char *met = calloc(run->ranks->local_count + 1, count);
    if (met == NULL) {
        COMPLAIN(complaints, "out of memory");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        met[i] = (char)floors->expected[i].met;
    }
    run->ranks->share_locally(met, count, met + count);
    const struct machine *machine = &run->platform->machine;
    for (size_t i = 0; i < count && run->ranks->local_rank == 0; i++) {
        for (int rank = 0; rank < run->ranks->local_count; rank++) {
            met[i] = (char)(met[i] | met[(rank + 1) * count + i]);
        }
        if (!met[i]) {
            COMPLAIN(complaints, "%s lacks an expected row: %s",
                     machine->scheduler_node[0] != '\0' ? machine->scheduler_node : machine->host,
                     floors->expected[i].description);
        }
    }
    free(met);
}

static void collect(const void *data, size_t bytes, void *context) {
    (void)bytes;
    const struct complaints *theirs = data;
    struct complaints *all = context;
    for (int i = 0; i < MIN(theirs->count, MOST_COMPLAINTS); i++) {
        int known = 0;
        while (known < MIN(all->count, MOST_COMPLAINTS) &&
               strcmp(all->text[known], theirs->text[i]) != 0) {
            known++;
        }
        if (known == MIN(all->count, MOST_COMPLAINTS)) {
            COMPLAIN(all, "%s", theirs->text[i]);
        }
    }
    all->count += MAX(theirs->count - MOST_COMPLAINTS, 0);
}

static void tell(const struct run_context *run, const struct complaints *mine) {
    struct complaints all = {.count = 0};
    run->ranks->gather(mine, sizeof *mine, collect, &all);
    if (all.count > MOST_COMPLAINTS) {
        SET_TEXT(all.text[MOST_COMPLAINTS - 1], "and %d more", all.count - MOST_COMPLAINTS + 1);
    }
    for (int i = 0; i < MIN(all.count, MOST_COMPLAINTS); i++) {
        run->sink->complain(all.text[i]);
    }
}

int conclude(struct run_context *run) {
    enum { FAILED, SLOW, MEASURED, RATE_CHECKED, PEAK_CHECKED, UNWRITTEN, SIGNAL, AGREED };
    double any[AGREED] = {run->failed,
                          run->slow,
                          run->measured,
                          run->floors->rate_checked,
                          run->floors->peak_checked,
                          run->unwritten,
                          run->stopped_by};
    run->ranks->maximum(any, AGREED);
    if (any[SIGNAL] > 0 || any[UNWRITTEN] > 0) {
        return any[UNWRITTEN] > 0 ? STATUS_FAILED : STATUS_SIGNAL + (int)any[SIGNAL];
    }
    struct complaints complaints = {.count = 0};
    const struct error *no_gpu = &run->platform->machine.no_gpu;
    find_unmeasured_values(run->request->sets, &complaints);
    if (any[MEASURED] + any[FAILED] == 0 && complaints.count == 0) {
        COMPLAIN(&complaints, "nothing could run%s%s", no_gpu->cause != CAUSE_NONE ? ": " : "",
                 no_gpu->text);
    }
    if (run->request->health || has_floors(run->floors)) {
        find_unusable_gpus(run, &complaints);
    }
    if (!run->dry && run->floors->min_gbps > 0 && any[RATE_CHECKED] == 0 && any[MEASURED] > 0) {
        COMPLAIN(&complaints, "--min-gbps could check no row: it does not apply to latency");
    }
    if (!run->dry && run->floors->min_peak > 0 && any[PEAK_CHECKED] == 0) {
        COMPLAIN(&complaints, "--min-peak could check no row: none has a known peak");
    }
    if (!run->dry && run->floors->expected_count > 0) {
        find_missing_rows(run, &complaints);
    }
    tell(run, &complaints);
    double unavailable = complaints.count;
    run->ranks->maximum(&unavailable, 1);
    if (any[FAILED] > 0 || unavailable > 0) {
        return any[FAILED] > 0 ? STATUS_FAILED : STATUS_UNAVAILABLE;
    }
    return any[SLOW] > 0 ? STATUS_SLOW : STATUS_OK;
}

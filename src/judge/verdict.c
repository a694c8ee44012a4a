/* The exit status, and the complaints that explain it. */
#include "base/array.h"
#include "judge/judge.h"

#include <stdlib.h>
#include <string.h>

/* A value that the user typed must lead to a measured row, if any case uses it. */
struct typed_value {
    const struct value *value; /* NULL until a case uses it */
    bool ran;
    char *skip_reason; /* the first */
};

/* Room for one more complaint; the last is overwritten once they are full. */
#define COMPLAIN(complaints, ...) \
    ((complaints)->count++,       \
     SET_TEXT((complaints)->text[MIN((complaints)->count, MOST_COMPLAINTS) - 1], __VA_ARGS__))

static void note_typed_value(struct judge *judge, enum axis_id axis, const struct value *value,
                             const char *skip_reason) {
    int *count = &judge->typed_count[axis];
    for (; *count < value->typed && MAKE_ROOM(judge->typed[axis], *count); ++*count) {
        judge->typed[axis][*count] = (struct typed_value){0};
    }
    if (*count >= value->typed) {
        struct typed_value *typed = &judge->typed[axis][value->typed - 1];
        typed->value = value;
        typed->ran |= skip_reason == NULL;
        if (!typed->ran && typed->skip_reason == NULL) {
            typed->skip_reason = strdup(skip_reason);
        }
    }
}

void judge_case(struct judge *judge, const struct bench_case *bench, const struct error *error) {
    const bool ran = error->cause == CAUSE_NONE || error->cause == CAUSE_FAULT;
    judge->broken_gpu |= error->cause == CAUSE_BROKEN_GPU;
    for (int j = 0; j < bench->job_count && ran; j++) {
        judge->any_ran = true;
        if (is_gpu(bench->jobs[j].on)) {
            judge->ran_on_gpu[bench->jobs[j].on.index] = true;
        }
    }
    for (enum axis_id axis = 0; axis < AXIS_COUNT && bench->job_count > 0; axis++) {
        if (bench->value[axis] != NULL && bench->value[axis]->typed > 0) {
            note_typed_value(judge, axis, bench->value[axis], ran ? NULL : error->text);
        }
    }
}

void judge_row(struct judge *judge, const struct row *row) {
    struct verdict *verdict = &judge->verdict;
    if ((!is_total(row) || row->status == ROW_SLOW) && verdict->rows[row->status]++ == 0) {
        SET_TEXT(verdict->first[row->status], "%s of %s: %s", row_description(row).text,
                 machine_name(row), notes_text(row).text);
    }
    if (judge->ranks->count > 1) {
        compare_row(&verdict->like, row);
    }
}

/* Values that were skipped for the same reason share a complaint. */
static void find_unmeasured_values(const struct judge *judge, struct complaints *complaints) {
    const char *last_reason = NULL;
    char names[200] = "";
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        for (int i = 0; i < judge->typed_count[axis]; i++) {
            const struct typed_value *typed = &judge->typed[axis][i];
            if (typed->value == NULL || typed->ran) {
                continue;
            }
            const char *reason = typed->skip_reason != NULL ? typed->skip_reason : "";
            if (last_reason != NULL && strcmp(last_reason, reason) == 0) {
                complaints->count--;
            } else {
                names[0] = '\0';
            }
            last_reason = reason;
            JOIN(names, ", ", "--%s %s", typed->value->option, value_text(axis, typed->value).text);
            COMPLAIN(complaints, "nothing was measured for %s: %s", names, reason);
        }
    }
}

static void find_unusable_gpus(const struct judge *judge, struct complaints *complaints) {
    const struct machine *machine = &judge->plan->platform->machine;
    if (judge->broken_gpu || machine->no_gpu.cause == CAUSE_BROKEN_GPU) {
        COMPLAIN(complaints, "a GPU of %s is unusable%s%s", machine->host,
                 machine->no_gpu.cause != CAUSE_NONE ? ": " : "", machine->no_gpu.text);
        return;
    }
    for (int gpu = 0; gpu < machine->gpu_count; gpu++) {
        if (judge->plan->runs_on_gpu[gpu] && !judge->ran_on_gpu[gpu]) {
            COMPLAIN(complaints, "gpu%d of %s is unusable: all its cases were skipped", gpu,
                     machine->host);
        }
    }
}

static void complain_once(struct complaints *complaints, const char *text) {
    for (int i = 0; i < MIN(complaints->count, MOST_COMPLAINTS); i++) {
        if (strcmp(complaints->text[i], text) == 0) {
            return;
        }
    }
    COMPLAIN(complaints, "%s", text);
}

/* The ranks of a machine divide its GPUs, so it is the machine that must have every row. */
static void find_missing_rows(const struct judge *judge, struct complaints *complaints) {
    const struct floors *floors = &judge->floors;
    const struct ranks *ranks = judge->ranks;
    const size_t count = floors->expected_count;
    char *met = calloc(ranks->local_count + 1, count);
    if (met == NULL) {
        COMPLAIN(complaints, "out of memory");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        met[i] = (char)floors->expected[i].met;
    }
    ranks->share_locally(met, count, met + count);
    const struct machine *machine = &judge->plan->platform->machine;
    for (size_t i = 0; i < count && ranks->local_rank == 0; i++) {
        for (int rank = 0; rank < ranks->local_count; rank++) {
            met[i] = (char)(met[i] | met[(rank + 1) * count + i]);
        }
        char text[sizeof complaints->text[0]];
        SET_TEXT(text, "%s lacks an expected row: %s",
                 machine->scheduler_node[0] != '\0' ? machine->scheduler_node : machine->host,
                 floors->expected[i].description);
        if (!met[i]) {
            complain_once(complaints, text);
        }
    }
    free(met);
}

static void collect(const void *data, size_t bytes, void *context) {
    (void)bytes;
    const struct complaints *theirs = data;
    struct complaints *all = context;
    for (int i = 0; i < MIN(theirs->count, MOST_COMPLAINTS); i++) {
        complain_once(all, theirs->text[i]);
    }
    all->count += MAX(theirs->count - MOST_COMPLAINTS, 0);
}

void judge_run(struct judge *judge, bool dry, int stopped) {
    struct verdict *verdict = &judge->verdict;
    const struct floors *floors = &judge->floors;
    struct {
        double failed, slow, ran, rate_checked, peak_checked;
    } any = {verdict->rows[ROW_FAILED], verdict->rows[ROW_SLOW], judge->any_ran,
             floors->rate_checked, floors->peak_checked};
    AGREE(judge->ranks, any);
    find_outliers(&verdict->like);
    verdict->has_floors = has_floors(floors);
    verdict->status = stopped;
    if (stopped != 0) {
        return;
    }
    struct complaints mine = {.count = 0};
    const struct error *no_gpu = &judge->plan->platform->machine.no_gpu;
    find_unmeasured_values(judge, &mine);
    if (any.ran == 0 && mine.count == 0) {
        COMPLAIN(&mine, "nothing could run%s%s", no_gpu->cause != CAUSE_NONE ? ": " : "",
                 no_gpu->text);
    }
    if (verdict->is_health_check || verdict->has_floors) {
        find_unusable_gpus(judge, &mine);
    }
    if (!dry && floors->options.min_gbps > 0 && any.rate_checked + any.failed == 0 && any.ran > 0) {
        COMPLAIN(&mine, "--min-gbps could check no row: it does not apply to latency");
    }
    if (!dry && floors->options.min_peak > 0 && any.peak_checked == 0) {
        COMPLAIN(&mine, "--min-peak could check no row: none has a known peak");
    }
    if (!dry && floors->expected_count > 0) {
        find_missing_rows(judge, &mine);
    }
    judge->ranks->gather(&mine, sizeof mine, collect, &verdict->complaints);
    const bool incomplete = most_on_any_rank(judge->ranks, mine.count) > 0;
    verdict->status = any.failed > 0 ? STATUS_FAILED
                      : incomplete   ? STATUS_UNAVAILABLE
                      : any.slow > 0 ? STATUS_SLOW
                                     : STATUS_OK;
}

void judge_free(struct judge *judge) {
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        for (int i = 0; i < judge->typed_count[axis]; i++) {
            free(judge->typed[axis][i].skip_reason);
        }
        free(judge->typed[axis]);
    }
    floors_free(&judge->floors);
    free_comparisons(&judge->verdict.like);
}

/* A value that the user listed must lead to a measured row, if any case uses it. */
#include "base/array.h"
#include "judge/judge.h"

#include <stdarg.h>
#include <stdio.h>

/* The last one is overwritten once they are full. */
void complain(struct complaints *complaints, const char *format, ...) {
    char text[sizeof complaints->text[0] + 4];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (int i = 0; i < MIN(complaints->count, MOST_COMPLAINTS); i++) {
        if (strcmp(complaints->text[i], text) == 0) {
            return;
        }
    }
    complaints->count++;
    SET_TEXT(complaints->text[MIN(complaints->count, MOST_COMPLAINTS) - 1], "%s", text);
}

struct listed_value {
    const struct value *value; /* NULL until a case uses it */
    bool ran;
    char *skip_reason; /* the first */
};

static void note_value(struct judge *judge, enum axis_id axis, const struct value *value,
                       const char *skip_reason) {
    int *count = &judge->listed_count[axis];
    for (; *count < value->typed && MAKE_ROOM(judge->listed[axis], *count); ++*count) {
        judge->listed[axis][*count] = (struct listed_value){0};
    }
    if (*count >= value->typed) {
        struct listed_value *listed = &judge->listed[axis][value->typed - 1];
        listed->value = value;
        listed->ran |= skip_reason == NULL;
        if (skip_reason != NULL && listed->skip_reason == NULL) {
            listed->skip_reason = strdup(skip_reason);
        }
    }
}

void note_case(struct judge *judge, const struct bench_case *bench, const struct error *error) {
    const bool ran = error->cause == CAUSE_NONE || error->cause == CAUSE_FAULT;
    judge->any_ran |= ran && bench->job_count > 0;
    for (enum axis_id axis = 0; axis < AXIS_COUNT && bench->job_count > 0; axis++) {
        if (bench->value[axis] != NULL && bench->value[axis]->typed > 0) {
            note_value(judge, axis, bench->value[axis], ran ? NULL : error->text);
        }
    }
}

/* Values that were skipped for the same reason share a complaint. */
static void find_unmeasured_values(const struct judge *judge, struct complaints *complaints) {
    const char *last_reason = NULL;
    char names[200] = "";
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        for (int i = 0; i < judge->listed_count[axis]; i++) {
            const struct listed_value *listed = &judge->listed[axis][i];
            if (listed->value == NULL || listed->ran) {
                continue;
            }
            const char *reason = listed->skip_reason != NULL ? listed->skip_reason : "";
            if (last_reason != NULL && strcmp(last_reason, reason) == 0) {
                complaints->count--;
            } else {
                names[0] = '\0';
            }
            last_reason = reason;
            JOIN(names, ", ", "--%s %s", listed->value->option,
                 asked_value_text(axis, listed->value).text);
            complain(complaints, "nothing was measured for %s: %s", names, reason);
        }
    }
}

static void collect(const void *data, size_t bytes, void *context) {
    (void)bytes;
    const struct complaints *theirs = data;
    struct complaints *all = context;
    for (int i = 0; i < MIN(theirs->count, MOST_COMPLAINTS); i++) {
        complain(all, "%s", theirs->text[i]);
    }
    all->count += MAX(theirs->count - MOST_COMPLAINTS, 0);
}

void gather_complaints(struct judge *judge) {
    static struct complaints mine;
    const struct error *no_gpu = &judge->facts->machine->no_gpu;
    find_unmeasured_values(judge, &mine);
    if (most_on_any_rank(judge->ranks, judge->any_ran) == 0 && mine.count == 0) {
        complain(&mine, "nothing could run%s%s; --list shows what this machine has",
                 no_gpu->cause != CAUSE_NONE ? ": " : "", no_gpu->text);
    }
    judge->ranks->gather(&mine, sizeof mine, collect, &judge->verdict.complaints);
}

void free_listed_values(struct judge *judge) {
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        for (int i = 0; i < judge->listed_count[axis]; i++) {
            free(judge->listed[axis][i].skip_reason);
        }
        free(judge->listed[axis]);
    }
}

/* The lines that end a run: the processors that stand out, and the verdict. */
#include "report/closing.h"

#include <string.h>

enum { MOST_NAMED = 5 };

static void write_outlier(FILE *out, const struct outlier *outlier, bool is_health_check) {
    char text[512];
    SET_TEXT(text, "%s: ", outlier->name);
    if (outlier->cause == OUTLIER_SLOWER) {
        APPEND(text, "%.0f%% slower than the others in ", 100 * outlier->shortfall);
    }
    APPEND(text, "%s%s", outlier->work, outlier->in_other_cases ? " and others" : "");
    JOIN(text, outlier->notes[0] != '\0' ? "; " : "", "%s", outlier->notes);
    const char *lead = outlier->cause == OUTLIER_FAILED                      ? "FAILED "
                       : outlier->cause == OUTLIER_SLOWER && is_health_check ? "NOTED "
                                                                             : "SLOW ";
    write_wrapped(out, lead, (int)strlen(lead), text);
}

void write_outliers(FILE *out, const struct verdict *verdict) {
    const struct comparison_set *like = &verdict->like;
    for (int i = 0; i < MIN(like->outlier_count, MOST_NAMED); i++) {
        write_outlier(out, &like->outliers[i], verdict->is_health_check);
    }
    if (like->incomplete) {
        fputs("There was too little memory to compare all the ranks.\n", out);
    } else if (like->outlier_count > MOST_NAMED) {
        fprintf(out, "and %d more; polystream-report outliers lists them all\n",
                like->outlier_count - MOST_NAMED);
    } else if (like->outlier_count == 0) {
        fputs(
            like->any_compared
                ? "No host or GPU is well below the others of its model.\n"
                : "Nothing was compared: no two processors of one model ran the same job alone.\n",
            out);
    }
}

static struct cell gaps_text(const struct verdict *verdict) {
    struct cell text;
    SET_TEXT(text.text, verdict->gaps > 1 ? "%s; and %d more" : "%s", verdict->first_gap,
             verdict->gaps - 1);
    return text;
}

static bool closes_with_gaps(const struct verdict *verdict) {
    return verdict->gaps > 0 && verdict->status == STATUS_UNAVAILABLE && !verdict->is_health_check;
}

void write_gaps(FILE *out, const struct verdict *verdict) {
    if (verdict->gaps > 0 && !closes_with_gaps(verdict)) {
        write_wrapped(out, "MISSING ", (int)strlen("MISSING "), gaps_text(verdict).text);
    }
}

struct closing {
    const char *word;
    char text[4000];
};

static void add_mention(struct closing *line, const char *lead, const struct mention *mention) {
    APPEND(line->text, "%s%s", lead, mention->first);
    if (mention->rows > 1) {
        APPEND(line->text, " and %s", count_text(mention->rows - 1, "more row").text);
    }
}

static void add_unchecked(struct closing *line, const struct verdict *verdict) {
    if (verdict->narrowed_to[0] != '\0') {
        APPEND(line->text, "; unchecked: everything but %s", verdict->narrowed_to);
    }
    if (verdict->mentions[FINDING_IN_CACHE].rows > 0) {
        add_mention(line, "; the cache, not the memory, was checked in ",
                    &verdict->mentions[FINDING_IN_CACHE]);
    }
    if (verdict->lacks_telemetry) {
        APPEND(line->text, "; unchecked without NVML: ECC errors, slowdowns and link widths");
    }
    if (verdict->mentions[FINDING_UNCHECKED].rows > 0) {
        add_mention(line, "; no floor could be applied to ", &verdict->mentions[FINDING_UNCHECKED]);
    }
}

static void add_noted(struct closing *line, const struct verdict *verdict) {
    for (int i = 0; i < FINDING_COUNT; i++) {
        if (findings[i].named && verdict->mentions[i].rows > 0) {
            APPEND(line->text, "; %s", findings[i].code);
            add_mention(line, ": ", &verdict->mentions[i]);
        }
    }
    if (verdict->like.outlier_count > 0) {
        const struct outlier *worst = verdict->like.outliers;
        APPEND(line->text, "; %.0f%% slower than others of the same model: %s on %s",
               100 * worst->shortfall, worst->work, worst->name);
    }
}

static void add_recalled(struct closing *line, const struct verdict *verdict) {
    if (verdict->recalled_rows > 0) {
        APPEND(line->text, " (%d by an earlier run)", verdict->recalled_rows);
    }
}

static void add_verified(struct closing *line, const struct verdict *verdict) {
    const int count = verdict->rows[ROW_OK] + verdict->rows[ROW_SLOW];
    APPEND(line->text, "the data was correct in ");
    if (count > 2) {
        APPEND(line->text, "all %d measurements", count);
    } else {
        APPEND(line->text, count == 2 ? "both measurements" : "the one measurement");
    }
    add_recalled(line, verdict);
}

static void describe_health(struct closing *line, const struct verdict *verdict) {
    line->word = "HEALTHY";
    SET_TEXT(line->text, "%s verified", count_text(verdict->rows[ROW_OK], "row").text);
    add_recalled(line, verdict);
    APPEND(line->text, verdict->has_floors ? ", none under its floor" : "; no floor was set");
    add_unchecked(line, verdict);
    add_noted(line, verdict);
}

static void describe_pass(struct closing *line, const struct verdict *verdict) {
    line->word = verdict->has_floors ? "PASSED" : "VERIFIED";
    add_verified(line, verdict);
    if (verdict->has_floors) {
        APPEND(line->text, ", and none missed its floor");
        add_unchecked(line, verdict);
    }
    if (verdict->rows[ROW_SKIPPED] > 0) {
        APPEND(line->text, "; %d more %s skipped", verdict->rows[ROW_SKIPPED],
               verdict->rows[ROW_SKIPPED] == 1 ? "was" : "were");
    }
}

static void describe_failure(struct closing *line, const struct verdict *verdict,
                             const char *write_error) {
    const int failed = verdict->rows[ROW_FAILED];
    const int rows = verdict->rows[ROW_OK] + verdict->rows[ROW_SLOW] + failed;
    line->word = verdict->is_health_check ? "UNHEALTHY" : "FAILED";
    if (failed > 0 || (write_error == NULL && verdict->status == STATUS_SLOW)) {
        const enum row_status worst = failed > 0 ? ROW_FAILED : ROW_SLOW;
        SET_TEXT(line->text, "%d of %d rows %s; the first is %s", verdict->rows[worst], rows,
                 worst == ROW_SLOW ? "slow" : "failed", verdict->first[worst]);
    } else if (write_error != NULL) {
        SET_TEXT(line->text, "%s", write_error);
    } else if (closes_with_gaps(verdict)) {
        SET_TEXT(line->text, "%s", gaps_text(verdict).text);
    } else {
        SET_TEXT(line->text, "%s",
                 verdict->complaints.count > 0 ? verdict->complaints.text[0]
                                               : "the run could not go on");
    }
}

/* Without a floor nothing passes or fails, but something that was asked for did not run. Standard
 * error has just said why. */
static void describe_incomplete(struct closing *line, const struct verdict *verdict) {
    line->word = "INCOMPLETE";
    if (verdict->rows[ROW_OK] == 0) {
        SET_TEXT(line->text, "nothing could be measured");
    } else {
        add_verified(line, verdict);
        APPEND(line->text, ", but something that you asked for could not be measured");
    }
}

bool needs_closing_line(const struct verdict *verdict, const char *write_error) {
    if (verdict->is_health_check || write_error != NULL) {
        return verdict->is_health_check;
    }
    switch (verdict->status) {
    case STATUS_OK:
        return verdict->recalled_rows > 0 || verdict->mentions[FINDING_UNCHECKED].rows > 0;
    case STATUS_SLOW:
        return true;
    case STATUS_UNAVAILABLE: /* other gaps have their row */
        return verdict->gaps == 0 && verdict->mentions[FINDING_MISSING].rows > 0;
    default:
        return verdict->status == STATUS_FAILED && verdict->recalled_failures > 0;
    }
}

void write_closing_line(FILE *out, const struct verdict *verdict, const char *write_error) {
    struct closing line = {.text = ""};
    const int status = write_error != NULL ? STATUS_FAILED : verdict->status;
    const bool is_health_check = verdict->is_health_check;
    if (status == STATUS_OK) {
        (is_health_check ? describe_health : describe_pass)(&line, verdict);
    } else if (status > STATUS_SIGNAL) {
        line.word = is_health_check ? "UNKNOWN" : "STOPPED";
        SET_TEXT(line.text,
                 is_health_check ? "stopped by signal %d"
                                 : "signal %d ended the run early; every figure shown was verified",
                 status - STATUS_SIGNAL);
    } else if (status == STATUS_UNAVAILABLE && !is_health_check && !verdict->has_floors) {
        describe_incomplete(&line, verdict);
    } else {
        describe_failure(&line, verdict, write_error);
    }
    char lead[16];
    SET_TEXT(lead, "%s: ", line.word);
    /* Scripts take a health check's last line, so that is never wrapped. */
    if (is_health_check) {
        fprintf(out, "%s%s\n", lead, line.text);
    } else {
        write_wrapped(out, lead, (int)strlen(lead), line.text);
    }
    (void)fflush(out);
}

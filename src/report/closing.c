/* The lines that end a run: the processors that stand out, and the verdict. */
#include "report/layout.h"

#include <string.h>

enum { MOST_NAMED = 5 };

static void write_outlier(FILE *out, const struct outlier *outlier, bool is_health_check) {
    char text[512];
    SET_TEXT(text, "%s: ", outlier->name);
    if (outlier->cause == OUTLIER_SLOWER) {
        APPEND(text, "%.0f%% below its model in ", 100 * outlier->shortfall);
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
        fputs(like->any_compared ? "No host or GPU is well below the others of its model.\n"
                                 : "Nothing was compared: no two like jobs had a processor each.\n",
              out);
    }
}

void write_gaps(FILE *out, const struct verdict *verdict) {
    if (verdict->gaps > 0) {
        char text[sizeof verdict->first_gap + 32];
        SET_TEXT(text, verdict->gaps > 1 ? "%s; and %d more" : "%s", verdict->first_gap,
                 verdict->gaps - 1);
        write_wrapped(out, "MISSING ", (int)strlen("MISSING "), text);
    }
}

static void write_mention(FILE *out, const char *lead, const struct mention *mention) {
    fprintf(out, "%s%s", lead, mention->first);
    if (mention->rows > 1) {
        fprintf(out, " and %s", count_text(mention->rows - 1, "more row").text);
    }
}

static void write_unchecked(FILE *out, const struct verdict *verdict) {
    if (verdict->narrowed_to[0] != '\0') {
        fprintf(out, "; unchecked: everything but %s", verdict->narrowed_to);
    }
    if (verdict->is_health_check && verdict->mentions[FINDING_IN_CACHE].rows > 0) {
        write_mention(out, "; the cache, not the memory, was checked in ",
                      &verdict->mentions[FINDING_IN_CACHE]);
    }
    if (verdict->lacks_telemetry) {
        fputs("; unchecked without NVML: ECC errors, slowdowns and link widths", out);
    }
    if (verdict->mentions[FINDING_UNCHECKED].rows > 0) {
        write_mention(out, "; unchecked by a floor: ", &verdict->mentions[FINDING_UNCHECKED]);
    }
}

static void write_noted(FILE *out, const struct verdict *verdict) {
    for (int i = 0; i < FINDING_COUNT; i++) {
        if (findings[i].named && verdict->mentions[i].rows > 0) {
            fprintf(out, "; %s", findings[i].code);
            write_mention(out, ": ", &verdict->mentions[i]);
        }
    }
    if (verdict->like.outlier_count > 0) {
        const struct outlier *worst = verdict->like.outliers;
        fprintf(out, "; %.0f%% below its like: %s on %s", 100 * worst->shortfall, worst->work,
                worst->name);
    }
}

static void write_pass(FILE *out, const struct verdict *verdict) {
    fprintf(out, "%s: %s verified", verdict->is_health_check ? "HEALTHY" : "PASSED",
            count_text(verdict->rows[ROW_OK], "row").text);
    if (verdict->recalled_rows > 0) {
        fprintf(out, " (%d by an earlier run)", verdict->recalled_rows);
    }
    fputs(verdict->has_floors ? ", none under its floor" : "; no floor was set", out);
    write_unchecked(out, verdict);
    if (verdict->is_health_check) {
        write_noted(out, verdict);
    }
    fputc('\n', out);
}

/* Mostly the rows and the status say it all. But an earlier run's rows are not shown, and under a
 * floor a row can be slow with a figure well above it. */
static bool adds_to_the_rows(const struct verdict *verdict) {
    switch (verdict->status) {
    case STATUS_OK:
        return verdict->recalled_rows > 0 || verdict->mentions[FINDING_UNCHECKED].rows > 0;
    case STATUS_SLOW:
        return true;
    case STATUS_UNAVAILABLE: /* other gaps have their line */
        return verdict->gaps == 0 && verdict->mentions[FINDING_MISSING].rows > 0;
    default:
        return verdict->status == STATUS_FAILED && verdict->recalled_failures > 0;
    }
}

static void write_failure(FILE *out, const struct verdict *verdict, const char *write_error) {
    const int failed = verdict->rows[ROW_FAILED];
    const int rows = verdict->rows[ROW_OK] + verdict->rows[ROW_SLOW] + failed;
    char text[sizeof verdict->first[0] + 64];
    if (failed > 0 || (write_error == NULL && verdict->status == STATUS_SLOW)) {
        const enum row_status worst = failed > 0 ? ROW_FAILED : ROW_SLOW;
        SET_TEXT(text, "%d of %d rows %s, first %s", verdict->rows[worst], rows,
                 worst == ROW_SLOW ? "slow" : "failed", verdict->first[worst]);
    } else {
        SET_TEXT(text, "%s", write_error != NULL ? write_error : verdict->complaints.text[0]);
    }
    /* Scripts take a health check's last line, so that is never wrapped. */
    if (verdict->is_health_check) {
        fprintf(out, "UNHEALTHY: %s\n", text);
    } else {
        write_wrapped(out, "FAILED: ", (int)strlen("FAILED: "), text);
    }
}

void write_verdict(FILE *out, const struct verdict *verdict, const char *write_error) {
    if (!verdict->is_health_check && (write_error != NULL || !adds_to_the_rows(verdict))) {
        return;
    }
    if (write_error == NULL && verdict->status == STATUS_OK) {
        write_pass(out, verdict);
    } else if (write_error == NULL && verdict->status > STATUS_SIGNAL) {
        fprintf(out, "UNKNOWN: stopped by signal %d\n", verdict->status - STATUS_SIGNAL);
    } else {
        write_failure(out, verdict, write_error);
    }
    (void)fflush(out);
}

/* The lines that end a run: the processors that stand out, and a health check's verdict. */
#include "report/layout.h"

#include <string.h>

enum { MOST_NAMED = 5 };

static void write_outlier(FILE *out, const struct outlier *outlier) {
    char text[512];
    SET_TEXT(text, "%s: ", outlier->name);
    if (outlier->cause == OUTLIER_SLOWER) {
        APPEND(text, "%.0f%% below its model in ", 100 * outlier->shortfall);
    }
    APPEND(text, "%s%s", outlier->work, outlier->in_other_cases ? " and others" : "");
    JOIN(text, outlier->notes[0] != '\0' ? "; " : "", "%s", outlier->notes);
    const char *lead = outlier->cause == OUTLIER_FAILED ? "FAILED " : "SLOW ";
    write_wrapped(out, lead, (int)strlen(lead), text);
}

void write_outliers(FILE *out, const struct comparison_set *like) {
    for (int i = 0; i < MIN(like->outlier_count, MOST_NAMED); i++) {
        write_outlier(out, &like->outliers[i]);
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

void write_health(FILE *out, const struct verdict *verdict, const char *write_error) {
    const int failed = verdict->rows[ROW_FAILED];
    const int rows = verdict->rows[ROW_OK] + verdict->rows[ROW_SLOW] + failed;
    if (write_error == NULL && verdict->status == STATUS_OK) {
        fprintf(out, "HEALTHY: %s verified%s\n", count_text(rows, "row").text,
                verdict->has_floors ? ", none under its floor" : "; no floor was set");
    } else if (write_error == NULL && verdict->status > STATUS_SIGNAL) {
        fprintf(out, "UNKNOWN: stopped by signal %d\n", verdict->status - STATUS_SIGNAL);
    } else if (failed > 0 || (write_error == NULL && verdict->status == STATUS_SLOW)) {
        const enum row_status worst = failed > 0 ? ROW_FAILED : ROW_SLOW;
        fprintf(out, "UNHEALTHY: %d of %d rows %s, first %s\n", verdict->rows[worst], rows,
                worst == ROW_SLOW ? "slow" : "failed", verdict->first[worst]);
    } else {
        fprintf(out, "UNHEALTHY: %s\n",
                write_error != NULL ? write_error : verdict->complaints.text[0]);
    }
    (void)fflush(out);
}

#include "report/verdict.h"

#include "cli/run.h"
#include "report/layout.h"
#include "results/wording.h"

static int counts[ROW_FAILED + 1];
static char first[ROW_FAILED + 1][1200], first_complaint[640];

void verdict_note_row(const struct row *row) {
    if (!is_total(row) || row->verdict == ROW_SLOW) {
        if (counts[row->verdict]++ == 0) {
            SET_TEXT(first[row->verdict], "%s of %s: %s", row_description(row).text,
                     machine_name(row), row->notes);
        }
    }
}

void verdict_note_complaint(const char *text) {
    if (first_complaint[0] == '\0') {
        SET_TEXT(first_complaint, "%s", text);
    }
}

void write_verdict(FILE *out, int status, bool has_floor) {
    const int rows = counts[ROW_OK] + counts[ROW_SLOW] + counts[ROW_FAILED];
    if (status == STATUS_OK) {
        fprintf(out, "HEALTHY: %s verified%s\n", count_text(rows, "row").text,
                has_floor ? ", none under its floor" : "; no floor was set");
    } else if (status > STATUS_SIGNAL) {
        fprintf(out, "UNKNOWN: stopped by signal %d after %s\n", status - STATUS_SIGNAL,
                count_text(rows, "row").text);
    } else if (counts[ROW_FAILED] > 0 || status == STATUS_SLOW) {
        const enum verdict worst = counts[ROW_FAILED] > 0 ? ROW_FAILED : ROW_SLOW;
        fprintf(out, "UNHEALTHY: %d of %d rows %s, first %s\n", counts[worst], rows,
                worst == ROW_SLOW ? "slow" : "failed", first[worst]);
    } else {
        fprintf(out, "UNHEALTHY: %s\n", first_complaint);
    }
    (void)fflush(out);
}

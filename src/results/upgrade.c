/* All that is known about the rows of earlier releases. */
#include "results/saved.h"

#include <math.h>
#include <string.h>

/* A file from before the `findings` column has them only in words. */
static finding_set findings_in_notes(const struct row *row) {
    finding_set found = 0;
    for (int i = 0; i < FINDING_COUNT; i++) {
        char words[128];
        SET_TEXT(words, "%s",
                 findings[i].older_words != NULL ? findings[i].older_words
                 : findings[i].is_flag           ? findings[i].code
                                                 : "");
        for (char *rest = words; rest != NULL && *rest != '\0';) {
            found |= (finding_set)(strcasestr(row->notes, strsep(&rest, "|")) != NULL) << i;
        }
    }
    const bool shrunk = (found & FOUND(IN_CACHE)) != 0 && row->asked[AXIS_SIZE] == AUTO;
    return found | (shrunk ? FOUND(SHRUNK) : 0);
}

void upgrade_row(struct row *row, const bool has_column[MOST_COLUMNS]) {
    static const enum part_verdict verdicts[] = {[ROW_OK] = PART_OK,
                                                 [ROW_SLOW] = PART_FAULTY,
                                                 [ROW_SKIPPED] = PART_MISSING,
                                                 [ROW_FAILED] = PART_FAULTY};
    FOR_EACH_COLUMN(column) {
        if (has_column[column - columns()] || column->older == NULL) {
            continue;
        }
        if (IS_COLUMN(column, beside)) {
            row->beside_unknown = true;
        } else if (IS_COLUMN(column, asked[AXIS_VARIANT])) {
            row->asked[AXIS_VARIANT] = ANY_VALUE;
        } else if (IS_COLUMN(column, findings)) {
            row->findings = findings_in_notes(row);
        } else if (IS_COLUMN(column, time_s)) {
            /* Checks between the samples take up to half of a case's time. */
            row->time_s = 2 * row->samples * (isnan(row->passes) ? 1 : row->passes) * row->seconds;
        } else {
            (void)parse_cell(row, column, older_text(row, column));
        }
    }
    /* What was missing used to be a skipped job, mostly without a kernel. */
    if (row->status == ROW_SKIPPED &&
        (kernel_of(row) == NULL || has_finding(row, FOUND(MISSING) | FOUND(NO_REFERENCE)))) {
        row->scope = SCOPE_PART;
    }
    if (is_part(row) && row->verdict == NO_VERDICT) {
        row->verdict = verdicts[row->status];
    }
}

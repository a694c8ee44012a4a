/* Which findings a row earns, and which of them make it slow. docs/clusters.md has the table. */
#include "judge/judge.h"

#include <math.h>
#include <string.h>

/* Healthy GPUs read at 85 to 97% of their pin rate, and ECC in GDDR costs an eighth of that. */
static const double least_read_percent = 65;

static void note_shortfall(struct row *row, finding_set finding, double least_gbps,
                           const char *words) {
    const bool excused = has_finding(row, FOUND(POWER_CAP) | FOUND(OTHER_PROCESS));
    NOTE(row, excused ? FOUND(EXCUSED) : finding, "%s", words);
    row->floor_gbps = excused ? row->floor_gbps : fmax(row->floor_gbps, least_gbps);
}

static void check_pin_rate(struct row *row) {
    if (is_gpu(row->context.runner) && strcmp(row->asked[AXIS_KERNEL], "read") == 0 &&
        route_text(row).text[0] == '\0' && row->peak_percent < least_read_percent &&
        !has_finding(row, FOUND(OVERSUBSCRIBED))) {
        struct phrase words;
        SET_TEXT(words.text, "it reads at only %.0f%% of its memory's peak", row->peak_percent);
        note_shortfall(row, FOUND(UNDER_PEAK), row->peak_gbps * least_read_percent / 100,
                       words.text);
    }
}

static void check_like(struct row *row, double standard_gbps) {
    const double least_gbps = standard_gbps * (1 - LIKE_FAULTY_SHORTFALL);
    if (judged_gbps(row) < least_gbps && !has_finding(row, FINDINGS_THAT(spoils))) {
        struct phrase words;
        SET_TEXT(words.text,
                 "a second try was still %.0f%% under the %.4g GB/s of others of its model",
                 100 * (1 - judged_gbps(row) / standard_gbps), standard_gbps);
        note_shortfall(row, FOUND(UNDER_LIKE), least_gbps, words.text);
    }
}

static void check_job(struct judge *judge, struct row *row, const double *standards) {
    if (judge->verdict.is_health_check && judge->is_plain) {
        check_pin_rate(row);
    }
    if (standards != NULL) {
        check_like(row, standards[row->context.job]);
    }
    if (has_finding(row, FOUND(SHRUNK)) && !is_window(row)) {
        row->findings |= FOUND(MISSING);
        complain(&judge->complaints,
                 "the memory of %s of %s was not measured: %s; free some memory, or give --size",
                 part_text(row).text, machine_name(row), findings[FINDING_SHRUNK].meaning);
    }
}

void note_faults(struct row *row, finding_set found) {
    for (int i = 0; i < FINDING_COUNT; i++) {
        if ((found >> i & 1) != 0 && findings[i].status != 0) {
            NOTE(row, (finding_set)1 << i, "%s", findings[i].meaning);
        }
    }
}

void find_faults(struct judge *judge, const struct rows *rows, const double *standards) {
    FOR_EACH_ROW(row, rows) {
        if (!judge->is_strict || !is_measured(row) || is_load_row(row)) {
            continue;
        }
        floors_apply(&judge->floors, row);
        if (!is_total(row)) {
            check_job(judge, row, standards);
        }
        if (has_finding(row, findings_of_status(STATUS_SLOW))) {
            row->status = ROW_SLOW;
        }
    }
}

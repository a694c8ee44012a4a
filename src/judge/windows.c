/* A burn-in is as bad as its worst window. */
#include "judge/standards.h"
#include "judge/verdict.h"

static void note_faults(struct window_tally *tally, const struct row *window) {
    const finding_set faults = window->findings & findings_of_status(STATUS_SLOW);
    if ((faults & ~tally->findings & ~MISSES) != 0) {
        SET_TEXT(tally->gpu_remarks, "%s", window->context.gpu_remarks);
    }
    if (tally->miss[0] == '\0') {
        SET_TEXT(tally->miss, "%s", window->context.miss);
    }
    tally->findings |= faults | interference(window);
    tally->any_unexplained |= has_finding(window, MISSES) && interference(window) == 0;
}

void tally_window(struct window_tally *tally, const struct row *window) {
    if (window->status == ROW_SLOW) {
        note_faults(tally, window);
        tally->first_slow_s = tally->slow++ == 0 ? window->elapsed_s : tally->first_slow_s;
    }
}

void tally_earlier_window(struct window_tally *tally, const struct row *window) {
    tally->earlier_status = window->status;
    if (window->status == ROW_SLOW) {
        note_faults(tally, window);
    }
}

void judge_by_windows(const struct window_tally *tally, struct row *row) {
    if (!is_measured(row) || is_total(row) ||
        (tally->slow == 0 && tally->earlier_status == ROW_OK)) {
        return;
    }
    row->status = tally->earlier_status == ROW_FAILED ? ROW_FAILED : ROW_SLOW;
    struct phrase words;
    if (tally->slow > 0 && row->status == ROW_SLOW) {
        SET_TEXT(words.text, "slow in %s, first at %g s", count_text(tally->slow, "window").text,
                 tally->first_slow_s);
    } else {
        SET_TEXT(words.text, "%s in a window of an interrupted run",
                 row->status == ROW_FAILED ? "failed" : "slow");
    }
    /* Other work in one slow window does not excuse the rest. */
    const finding_set kept =
        tally->any_unexplained ? findings_of_status(STATUS_SLOW) : ~(finding_set)0;
    const finding_set added = tally->findings & kept & ~row->findings;
    NOTE(row, added, "%s", words.text);
    for (finding_set rest = added; rest != 0; rest &= rest - 1) {
        NOTE(row, 0, "%s", first_meaning(rest));
    }
    if ((added & FINDINGS_THAT(from_driver)) != 0) {
        SET_TEXT(row->context.gpu_remarks, "%s", tally->gpu_remarks);
    }
    if (row->context.miss[0] == '\0') {
        SET_TEXT(row->context.miss, "%s%s%s", words.text, tally->miss[0] != '\0' ? ": " : "",
                 tally->miss);
    }
}

#include "report/closing.h"

#include <string.h>

void write_named_parts(struct page page, const struct verdict *verdict, bool of_many_ranks) {
    static const char *const leads[] = {[STATUS_OK] = "NOTED ",
                                        [STATUS_FAILED] = "FAILED ",
                                        [STATUS_UNAVAILABLE] = "MISSING ",
                                        [STATUS_SLOW] = "FAULTY ",
                                        [STATUS_UNKNOWN] = "UNKNOWN "};
    char text[sizeof verdict->named[0]];
    /* The closing line of a verdict names the first. */
    const int count = has_verdict(verdict) && verdict->named_count == 1 ? 0 : verdict->named_count;
    for (const struct named_part *part = verdict->named;
         part < verdict->named + MIN(count, MOST_NAMED); part++) {
        const bool only_compared = !has_verdict(verdict) && part->status != STATUS_FAILED;
        SET_TEXT(text, "%s %s", part->name, part->cause);
        write_paragraph(page, "- ", only_compared ? "SLOW " : leads[part->status], text);
    }
    if (count > MOST_NAMED) {
        SET_TEXT(text, "and %d more; polystream-report outliers lists them all",
                 count - MOST_NAMED);
        write_paragraph(page, "- ", "", text);
    } else if (verdict->named_count == 0 && of_many_ranks && !has_verdict(verdict)) {
        write_paragraph(
            page, "", "",
            verdict->any_compared
                ? "No host or GPU is well below the others of its model."
                : "Nothing was compared: no two processors of one model ran the same job alone.");
    }
}

struct sentence {
    char text[4000];
};

static void add_text(struct sentence *line, const char *format, const char *text) {
    if (*text != '\0') {
        APPEND(line->text, format, text);
    }
}

static void add_mention(struct sentence *line, const char *format, const struct mention *mention) {
    add_text(line, format, mention->first);
    if (mention->rows > 1) {
        APPEND(line->text, " and %s", count_text(mention->rows - 1, "more row").text);
    }
}

static void add_named(struct sentence *line, const struct verdict *verdict, int others,
                      const char *one_is, const char *others_are) {
    JOIN(line->text, "; ", "%s %s", verdict->named->name, verdict->named->cause);
    if (others > 0) {
        APPEND(line->text, "; %s %s", count_text(others, "more part").text,
               others == 1 ? one_is : others_are);
    }
}

/* What a pass does not vouch for. */
static void add_unchecked(struct sentence *line, const struct verdict *verdict) {
    add_text(line, "; speed unchecked: %s", verdict->unchecked_speed);
    add_text(line, "; the check was narrowed to %s", verdict->narrowed_to);
    add_text(line, "; rows with %s were held to no built-in standard", verdict->slowed_by);
    add_mention(line, "; the cache, not the memory, was checked in %s", &verdict->in_cache);
    add_mention(line, "; no floor could be applied to %s", &verdict->without_floor);
    add_mention(line, "; only a reference could judge the link in %s", &verdict->unchecked_links);
    add_mention(line, "; skipped: %s", &verdict->skipped);
    if (verdict->lacks_telemetry) {
        APPEND(line->text, "; unchecked without NVML: ECC errors, slowdowns and link widths");
    }
}

static void add_verified(struct sentence *line, const struct verdict *verdict) {
    const int count = verdict->rows[ROW_OK] + verdict->rows[ROW_SLOW];
    APPEND(line->text, "the data was correct in ");
    APPEND(line->text,
           count > 2    ? "all %d measurements"
           : count == 2 ? "both measurements"
                        : "the one measurement",
           count);
    if (verdict->recalled_rows > 0) {
        APPEND(line->text, " (%d by an earlier run)", verdict->recalled_rows);
    }
}

static const char *describe_pass(struct sentence *line, const struct verdict *verdict) {
    const int parts = verdict->parts[PART_OK];
    const int skipped = verdict->rows[ROW_SKIPPED];
    if (verdict->is_health_check) {
        SET_TEXT(line->text, "%s %s ok", count_text(parts, "part").text, parts == 1 ? "is" : "are");
        if (verdict->recalled_rows > 0) {
            APPEND(line->text, " (%s by an earlier run)",
                   count_text(verdict->recalled_rows, "measurement").text);
        }
    } else {
        add_verified(line, verdict);
    }
    if (!has_verdict(verdict)) {
        if (skipped > 0) {
            APPEND(line->text, "; %d more %s skipped", skipped, skipped == 1 ? "was" : "were");
        }
        return "VERIFIED";
    }
    APPEND(line->text, verdict->has_floors ? ", and none missed its floor" : "");
    add_unchecked(line, verdict);
    if (verdict->named_count > 0) {
        add_named(line, verdict, verdict->named_count - 1, "has a remark", "have remarks");
    }
    return verdict->is_health_check ? "HEALTHY" : "PASSED";
}

static const char *describe_failure(struct sentence *line, const struct ending *ending) {
    const struct verdict *verdict = ending->verdict;
    const int *parts = verdict->parts;
    const int failed = verdict->rows[ROW_FAILED];
    if (has_verdict(verdict) && verdict->named_count > 0 && ending->status != STATUS_OK &&
        verdict->named->status == ending->status) {
        add_named(line, verdict, parts[PART_UNKNOWN] + parts[PART_FAULTY] + parts[PART_MISSING] - 1,
                  "is not ok", "are not ok");
    } else if (failed > 0) {
        SET_TEXT(line->text, "%d of %s failed; the first is %s", failed,
                 count_text(verdict->rows[ROW_OK] + verdict->rows[ROW_SLOW] + failed, "row").text,
                 verdict->first[ROW_FAILED]);
    } else if (ending->status == STATUS_SLOW) {
        SET_TEXT(line->text, "a row of an earlier run is slow: %s", verdict->first[ROW_SLOW]);
    } else {
        SET_TEXT(line->text, "%s",
                 ending->write_error != NULL     ? ending->write_error
                 : verdict->complaints.count > 0 ? verdict->complaints.text[0]
                                                 : "the run could not go on");
    }
    return ending->status == STATUS_UNKNOWN ? "UNKNOWN"
           : verdict->is_health_check       ? "UNHEALTHY"
                                            : "FAILED";
}

/* Returns the line's first word. */
static const char *describe(struct sentence *line, const struct ending *ending) {
    const struct verdict *verdict = ending->verdict;
    if (ending->status == STATUS_OK) {
        return describe_pass(line, verdict);
    }
    if (ending->status > STATUS_SIGNAL) {
        SET_TEXT(line->text,
                 verdict->is_health_check
                     ? "stopped by signal %d"
                     : "signal %d ended the run early; every figure shown was verified",
                 ending->status - STATUS_SIGNAL);
        if (verdict->parts[PART_FAULTY] > 0) {
            add_named(line, verdict, 0, "", "");
        }
        return verdict->is_health_check ? "UNKNOWN" : "STOPPED";
    }
    if (ending->status != STATUS_UNAVAILABLE || has_verdict(verdict)) {
        return describe_failure(line, ending);
    }
    /* Without a floor nothing passes or fails. Standard error has just said what did not run. */
    if (verdict->rows[ROW_OK] == 0) {
        SET_TEXT(line->text, "nothing could be measured");
    } else {
        add_verified(line, verdict);
        APPEND(line->text, ", but something that you asked for could not be measured");
    }
    return "INCOMPLETE";
}

bool needs_closing_line(const struct ending *ending) {
    const struct verdict *verdict = ending->verdict;
    if (verdict->is_health_check || ending->write_error != NULL) {
        return verdict->is_health_check;
    }
    return ending->status == STATUS_OK
               ? verdict->recalled_rows > 0 || verdict->without_floor.rows > 0 ||
                     verdict->withheld_gpus > 0
               : ending->status < STATUS_SIGNAL &&
                     (verdict->has_floors || verdict->recalled_failures > 0);
}

void write_closing_line(struct page page, const struct ending *ending) {
    struct sentence line = {""};
    char lead[16];
    SET_TEXT(lead, "%s: ", describe(&line, ending));
    const int withheld = ending->verdict->withheld_gpus;
    if (withheld > 0) {
        APPEND(line.text,
               "; %s of this machine %s hidden from this process and went unmeasured (ask the "
               "scheduler for %s)",
               count_text(withheld, "GPU").text, withheld == 1 ? "is" : "are",
               withheld == 1 ? "it" : "them");
    }
    /* Scripts take the last line of a verdict, so that is never wrapped. */
    if (has_verdict(ending->verdict) && !page.markdown) {
        fputs(lead, page.out);
        write_text(page, line.text);
        fputc('\n', page.out);
    } else {
        write_paragraph(page, "", lead, line.text);
    }
}

#include "report/layout.h"

#include "base/build.h"

#include <math.h>
#include <string.h>

enum { MOST_MARKS = 3 }; /* on one line */

void write_title(FILE *out, const struct run_facts *facts) {
    char title[512];
    SET_TEXT(title, "polystream %s on %s", build_version,
             facts->ranks > 1 ? count_text(facts->ranks, "rank").text : facts->machine->host);
    if (*facts->label != '\0') {
        JOIN(title, ": ", "%s", facts->label);
    }
    write_wrapped(out, "", 0, title);
}

void join_once(char *list, size_t size, const char *separator, const char *item) {
    if (strstr(list, item) == NULL) {
        text_join(list, size, separator, "%s", item);
    }
}

struct phrase figure_text(double figure) {
    struct phrase phrase = {"-"};
    if (figure < 0.01) {
        SET_TEXT(phrase.text, "%.2g", figure);
    } else if (isfinite(figure)) {
        SET_TEXT(phrase.text, "%.*f",
                 figure < 0.9995    ? 3
                 : figure < 99.995  ? 2
                 : figure < 9999.95 ? 1
                                    : 0,
                 figure);
    }
    return phrase;
}

double headline_figure(const struct row *row) {
    return row->context.in_ns ? row->latency_ns : row->gbps;
}

const char *status_word(const struct row *row) {
    return row->status == ROW_FAILED ? "failed" : "skipped";
}

bool varies(const struct row *row, enum axis_id axis) {
    return (row->context.varying >> axis & 1) != 0;
}

int add_footnote(struct footnotes *footnotes, finding_set found, const char *remarks) {
    const finding_set flags = found & FINDINGS_THAT(is_flag);
    char text[sizeof footnotes->text[0]] = "";
    for (int i = 0; i < FINDING_COUNT; i++) {
        if (flags == (finding_set)1 << i && *remarks == '\0') {
            SET_TEXT(text, "%s: %s", findings[i].code, findings[i].meaning);
        } else if ((flags >> i & 1) != 0) {
            JOIN(text, "; ", "%s", findings[i].code);
        }
    }
    JOIN(text, *remarks != '\0' ? "; " : "", "%s", remarks);
    for (int i = 0; i < footnotes->count; i++) {
        if (strcmp(footnotes->text[i], text) == 0) {
            return i + 1;
        }
    }
    if (footnotes->count == MAX_FOOTNOTES) {
        return 0;
    }
    SET_TEXT(footnotes->text[footnotes->count], "%s", text);
    return ++footnotes->count;
}

struct phrase mark_notes(FILE *out, struct footnotes *footnotes, finding_set found,
                         const char *remarks) {
    finding_set flags = found & FINDINGS_THAT(is_flag);
    if (footnotes->count > MAX_FOOTNOTES - MOST_MARKS && (flags != 0 || *remarks != '\0')) {
        write_footnotes(out, footnotes);
    }
    /* Each flag is a footnote, and all that is left when the marks run out is one more. */
    struct phrase marks = {""};
    for (int left = MOST_MARKS; left > 1 && flags != 0; left--, flags &= flags - 1) {
        JOIN(marks.text, ",", "%d", add_footnote(footnotes, flags & -flags, ""));
    }
    if (flags != 0 || *remarks != '\0') {
        JOIN(marks.text, ",", "%d", add_footnote(footnotes, flags, remarks));
    }
    return marks;
}

void write_footnotes(FILE *out, struct footnotes *footnotes) {
    for (int i = 0; i < footnotes->count; i++) {
        char lead[16];
        SET_TEXT(lead, "  [%d] ", i + 1);
        write_wrapped(out, lead, (int)strlen(lead), footnotes->text[i]);
    }
    footnotes->count = 0;
}

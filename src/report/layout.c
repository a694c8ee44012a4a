#include "report/layout.h"

#include "base/build.h"
#include "report/wrap.h"

#include <math.h>
#include <string.h>

enum { MOST_MARKS = 3 }; /* on one line */

void write_title(FILE *out, const struct run_facts *facts) {
    char title[512];
    SET_TEXT(title, "polystream %s on %s", build_version,
             facts->ranks > 1 ? count_text(facts->ranks, "rank").text : facts->machine->host);
    if (facts->label != NULL && *facts->label != '\0') {
        JOIN(title, ": ", "%s", facts->label);
    }
    write_wrapped(out, "", 0, title);
}

struct phrase figure_text(double figure) {
    struct phrase phrase = {"-"};
    if (figure < 0.01) {
        SET_TEXT(phrase.text, "%.2g", figure);
    } else if (isfinite(figure)) {
        SET_TEXT(phrase.text, "%.*f",
                 figure < 1     ? 3
                 : figure < 100 ? 2
                 : figure < 1e4 ? 1
                                : 0,
                 figure);
    }
    return phrase;
}

bool is_latency(const struct row *row) {
    return strcmp(row->kernel, kernels[KERNEL_latency].name) == 0;
}

double headline_figure(const struct row *row) {
    return is_latency(row) ? row->latency_ns : row->gbps;
}

bool varies(const struct row *row, enum axis axis) {
    return (row->varying >> axis & 1) != 0;
}

const char *machine_name(const struct row *row) {
    return row->node[0] != '\0' ? row->node : row->host;
}

struct phrase constants_text(const struct row *row) {
    struct phrase phrase = {""};
    if (!varies(row, AXIS_SIZE) && !isnan(row->array_bytes)) {
        JOIN(phrase.text, ", ", "%s per array", byte_text((uint64_t)row->array_bytes).text);
    }
    const struct {
        enum axis axis;
        const char *text, *before, *after;
    } settings[] = {
        {AXIS_TYPE, row->type, "", ""},
        {AXIS_MIGRATE, row->migrate, "", ""},
        {AXIS_ADVISE, row->advise, "advice ", ""},
        {AXIS_PAGES, row->pages, "", " pages"},
        {AXIS_ISA, row->isa, "", ""},
        {AXIS_BLOCK_SIZE, row->block_size, "block ", ""},
        {AXIS_BLOCKS, row->blocks, "grid ", ""},
    };
    for (int i = 0; i < COUNT_OF(settings); i++) {
        if (!varies(row, settings[i].axis) && settings[i].text[0] != '\0' &&
            strcmp(settings[i].text, "auto") != 0) {
            JOIN(phrase.text, ", ", "%s%s%s", settings[i].before, settings[i].text,
                 settings[i].after);
        }
    }
    if (!varies(row, AXIS_STRIDE) && row->stride > row->array_bytes / row->elements) {
        JOIN(phrase.text, ", ", "stride %.0f", row->stride);
    }
    return phrase;
}

/* Of the flag that `notes` starts with; "" if it starts with none. */
static const char *explanation(const char *notes) {
    static const char *const flags[][2] = {
        {"in-cache", ": under four times the cache, so not the memory's own rate"},
        {"noisy", ": the samples disagree by over 5%"},
        {"throttled", ": the GPU lowered its clocks"},
        {"oversubscribed", ": more threads or ranks than cores or GPUs"},
        {"staged", ": no peer access, so the copy went through the host"},
    };
    const size_t length = strcspn(notes, ";");
    for (int i = 0; i < COUNT_OF(flags); i++) {
        if (length == strlen(flags[i][0]) && strncmp(notes, flags[i][0], length) == 0) {
            return flags[i][1];
        }
    }
    return "";
}

int add_footnote(struct footnotes *footnotes, const char *notes, size_t length) {
    char text[sizeof footnotes->text[0]];
    const bool one_flag = strcspn(notes, ";") >= length;
    SET_TEXT(text, "%.*s%s", (int)length, notes, one_flag ? explanation(notes) : "");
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

struct phrase mark_notes(FILE *out, struct footnotes *footnotes, const char *notes) {
    if (footnotes->count > MAX_FOOTNOTES - MOST_MARKS && *notes != '\0') {
        write_footnotes(out, footnotes);
    }
    struct phrase marks = {""};
    for (int left = MOST_MARKS; *notes != '\0'; left--) {
        /* Each flag is a footnote, and all that follows the flags is one more. */
        const size_t length =
            left > 1 && *explanation(notes) != '\0' ? strcspn(notes, ";") : strlen(notes);
        JOIN(marks.text, ",", "%d", add_footnote(footnotes, notes, length));
        notes += length + strspn(notes + length, "; ");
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

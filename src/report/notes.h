/* Footnotes. They are numbered through the whole run, and each is written once. */
#pragma once

#include "machine/findings.h"
#include "report/layout.h"

struct notes {
    char **text;
    int count, written;
    int room;       /* for new ones, besides flags and grave ones; past it, a cell is marked [+] */
    bool has_grave; /* among those that are not written yet */
    enum { NONE_LEFT_OUT, SOME_LEFT_OUT, SAID_SO } overflow;
};

/* Gives each flag a footnote, and the text one. Returns their marks, "[1,3]", or nothing. */
struct phrase mark_notes(struct notes *notes, finding_set flags, const char *text, bool is_grave);
/* Those that have not been written yet. */
void write_notes(struct page page, struct notes *notes);
void free_notes(struct notes *notes);

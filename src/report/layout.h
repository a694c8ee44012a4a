/* What the tables for people have in common: figures, headings and footnotes. */
#ifndef POLYSTREAM_LAYOUT_H
#define POLYSTREAM_LAYOUT_H

#include "report/format.h"

enum { MAX_FOOTNOTES = 9 };

void write_title(FILE *out, const struct run_facts *facts);

/* About four digits; "-" for NaN. */
struct phrase figure_text(double figure);
/* GB/s, or nanoseconds for latency. */
double headline_figure(const struct row *row);
bool is_latency(const struct row *row);
bool varies(const struct row *row, enum axis axis);
/* The scheduler's name for the row's machine, or else its host name. */
const char *machine_name(const struct row *row);
/* What a row's figures are about, less what its own line says: "512 MiB per array, double". */
struct phrase constants_text(const struct row *row);

struct footnotes {
    char text[MAX_FOOTNOTES][sizeof(struct error)];
    int count;
};

/* Adds the row's notes and returns their marks: "1,3". Writes out the footnotes when they are full.
 */
struct phrase mark_notes(FILE *out, struct footnotes *footnotes, const char *notes);
/* The number of the footnote that says the first `length` bytes of `notes`; 0 if there is no room.
 */
int add_footnote(struct footnotes *footnotes, const char *notes, size_t length);
void write_footnotes(FILE *out, struct footnotes *footnotes);

#endif

/* What the tables for people have in common: figures, headings and footnotes. */
#pragma once

#include "report/format.h"

enum { SCREEN_COLUMNS = 80, MAX_FOOTNOTES = 9 };

/* Writes `lead`, then `text` from column `indent`, broken between words to fit the screen. Control
 * characters become spaces, so that a label cannot steer the terminal. */
void write_wrapped(FILE *out, const char *lead, int indent, const char *text);

/* Cuts off the spaces at the end, and returns `text`. */
char *trim_end(char *text);
/* Adds the item to a list that lacks it. */
void join_once(char *list, size_t size, const char *separator, const char *item);

void write_title(FILE *out, const struct run_facts *facts);

/* About four digits; "-" for NaN. */
struct phrase figure_text(double figure);
/* GB/s, or nanoseconds for latency. */
double headline_figure(const struct row *row);
/* In place of the figure of a row that has none. */
const char *status_word(const struct row *row);
bool varies(const struct row *row, enum axis_id axis);

struct footnotes {
    char text[MAX_FOOTNOTES][sizeof(struct error)];
    int count;
};

/* Adds a row's flags and remarks and returns their marks: "1,3". Writes out the footnotes when they
 * are full. */
struct phrase mark_notes(FILE *out, struct footnotes *footnotes, finding_set found,
                         const char *remarks);
/* The number of one footnote for all of them; 0 if there is no room. */
int add_footnote(struct footnotes *footnotes, finding_set found, const char *remarks);
void write_footnotes(FILE *out, struct footnotes *footnotes);

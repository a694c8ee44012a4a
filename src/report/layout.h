/* What the tables for people have in common: figures, headings and footnotes. */
#pragma once

#include "report/format.h"

enum { SCREEN_COLUMNS = 80, MAX_FOOTNOTES = 9 };

/* Writes `lead`, then `text` from column `indent`, broken between words to fit the screen. Control
 * characters become spaces, so that a label cannot steer the terminal. */
void write_wrapped(FILE *out, const char *lead, int indent, const char *text);

void write_title(FILE *out, const struct run_facts *facts);

/* About four digits; "-" for NaN. */
struct phrase figure_text(double figure);
/* GB/s, or nanoseconds for latency. */
double headline_figure(const struct row *row);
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

/* matrix.c: results over two lists of places. Kernels nest inside places, so the entries are held
 * until their set of options is done. */
bool belongs_in_matrix(const struct row *row);
/* `rows` are one case's. False if there is no memory. */
bool matrix_add(const struct row *rows, int count);
/* A job under `each-rank`. Where machines have the same pair of ranks, the worst is shown. */
bool matrix_add_pair(const struct row *row);
/* Should the held entries be written before this row is dealt with? */
bool matrices_are_complete(const struct row *next);
void write_matrices(FILE *out);

/* closing.c */
void write_outliers(FILE *out, const struct verdict *verdict);
void write_gaps(FILE *out, const struct verdict *verdict);
/* `write_error` is NULL unless the results could not be written. */
void write_verdict(FILE *out, const struct verdict *verdict, const char *write_error);

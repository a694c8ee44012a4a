/* The one line that ends a health check. */
#ifndef POLYSTREAM_VERDICT_H
#define POLYSTREAM_VERDICT_H

#include "report/format.h"

void verdict_note_row(const struct row *row);
void verdict_note_complaint(const char *text);
void write_verdict(FILE *out, int status, bool has_floor);

#endif

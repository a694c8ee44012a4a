#ifndef POLYSTREAM_WRAP_H
#define POLYSTREAM_WRAP_H

#include <stdio.h>

enum { SCREEN_COLUMNS = 80 };

/* Writes `lead`, then `text` from column `indent`, broken between words to fit the screen. Control
 * characters become spaces, so that a label cannot steer the terminal. */
void write_wrapped(FILE *out, const char *lead, int indent, const char *text);

#endif

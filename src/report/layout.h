/* Text for people, on a screen or as Markdown. */
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <stdio.h>

enum { SCREEN_COLUMNS = 80 };

struct page {
    FILE *out;
    bool markdown;
};

/* Writes `lead`, then `text` from column `indent`, broken between words to fit the screen. Control
 * characters become spaces, so that a label cannot steer the terminal. */
void write_wrapped(FILE *out, const char *lead, int indent, const char *text);
/* The same on one line, where it stays text in Markdown too. */
void write_text(struct page page, const char *text);
/* On a screen it is wrapped, after `lead`. In Markdown it follows `markup`, as a block of its own.
 */
void write_paragraph(struct page page, const char *markup, const char *lead, const char *text);

/* What a vendor asks first about a slow machine. */
#pragma once

#include "base/text.h"

#include <stdio.h>

/* Each is empty where it is unknown. */
struct system_facts {
    char bios[96];       /* vendor, version and date */
    char kernel[96];     /* as `uname -r` gives it */
    char governor[32];   /* of the first CPU */
    char huge_pages[16]; /* the mode of transparent huge pages: always, madvise or never */
};

void read_system_facts(struct system_facts *facts);

/* Trims `text`, and turns all but printable ASCII into '?': firmware strings have no encoding. */
struct phrase printable_text(const char *text);

/* As printable text. Closes the file; empty if that is NULL. */
struct phrase first_line_of(FILE *file);

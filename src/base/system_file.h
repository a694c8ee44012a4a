/* Files under /proc and /sys. POLYSTREAM_SYSROOT names a folder that stands for /. */
#pragma once

#include "base/text.h"

#include <stdbool.h>
#include <stdio.h>

const char *system_root(void);

/* NULL if it cannot be read. */
PRINTF_LIKE(1) FILE *system_open(const char *format, ...);

/* The number after the word `key`, or the file's first number if `key` is NULL. Closes the file,
 * which may be NULL. `fallback` if there is no such number. */
double system_number(FILE *file, const char *key, double fallback);

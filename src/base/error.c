#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void set_error(struct error *error, enum cause cause, const char *format, ...) {
    /* Through a copy, so that a message can quote the one it replaces. */
    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(error->text, text, sizeof text);
    error->cause = cause;
}

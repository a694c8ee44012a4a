#include "base/system_file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *system_root(void) {
    const char *root = getenv("POLYSTREAM_SYSROOT");
    return root != NULL ? root : "";
}

FILE *system_open(const char *format, ...) {
    char path[PATH_MAX];
    SET_TEXT(path, "%s", system_root());
    const size_t used = strlen(path);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(path + used, sizeof path - used, format, arguments);
    va_end(arguments);
    return fopen(path, "re");
}

double system_number(FILE *file, const char *key, double fallback) {
    if (file == NULL) {
        return fallback;
    }
    char word[128];
    bool next_is_it = key == NULL;
    while (fscanf(file, "%127s", word) == 1) {
        if (next_is_it) {
            char *end = NULL;
            const double number = strtod(word, &end);
            fallback = end != word ? number : fallback;
            break;
        }
        next_is_it = strcmp(word, key) == 0;
    }
    (void)fclose(file);
    return fallback;
}

/* Standard output or a file, written in whole chunks so that a killed run leaves no partial row. */
#pragma once

#include "base/error.h"

#include <limits.h>

enum opening {
    OPEN_NEW,
    OPEN_OVER,   /* --force */
    OPEN_APPEND, /* shared with other processes, under a lock */
};

struct destination {
    int descriptor;
    const char *path; /* NULL for standard output */
    enum opening opening;
    bool reader_left; /* as `head` does once it has its lines */
    bool is_file, is_new;
    long provisional_bytes; /* at the end of the file; the next write replaces them */
    char draft[PATH_MAX], target[PATH_MAX]; /* if set, the first is written and then renamed */
};

/* `atomic`: a reader sees the old file or the whole new one, never a part. */
bool destination_open(struct destination *destination, const char *path, enum opening opening,
                      bool atomic, struct error *error);
/* Opening changes no file's contents; one of these follows. */
bool destination_start(const struct destination *destination, struct error *error);
void destination_abandon(struct destination *destination);
/* The last `provisional_bytes` of the data go only to a file, where the next write replaces them.
 */
bool destination_write(struct destination *destination, const char *data, size_t bytes,
                       long provisional_bytes, struct error *error);
/* For OPEN_APPEND. Writes the header to an empty file, and reads the first bytes of any other into
 * `start`. */
bool destination_write_header(struct destination *destination, const char *header, size_t bytes,
                              char *start, size_t start_size, struct error *error);
/* Without `keep`, a draft is thrown away. */
bool destination_close(struct destination *destination, bool keep, struct error *error);

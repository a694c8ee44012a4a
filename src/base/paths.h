/* Names of files that need not exist yet. */
#pragma once

#include <stdbool.h>

/* The name at the end of a chain of symbolic links. `target` holds PATH_MAX bytes. */
void follow_links(const char *path, char *target);
/* Do two paths name one file? Never if either is NULL. */
bool same_file(const char *one, const char *other);

#include "base/paths.h"

#include "base/text.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void follow_links(const char *path, char *target) {
    enum { MOST_LINKS = 40 };
    (void)snprintf(target, PATH_MAX, "%s", path);
    char next[PATH_MAX];
    ssize_t length = 0;
    for (int i = 0; i < MOST_LINKS && (length = readlink(target, next, sizeof next - 1)) > 0; i++) {
        const char *slash = strrchr(target, '/');
        target[next[0] != '/' && slash != NULL ? slash + 1 - target : 0] = '\0';
        text_join(target, PATH_MAX, "", "%.*s", (int)length, next);
    }
}

/* Of a file that need not exist: its folder's status, and its name in that folder. */
static bool locate(const char *path, struct stat *folder, char *name) {
    char target[PATH_MAX];
    follow_links(path, target);
    char *slash = strrchr(target, '/');
    (void)snprintf(name, PATH_MAX, "%s", slash != NULL ? slash + 1 : target);
    if (slash != NULL) {
        slash[1] = '\0';
    }
    return stat(slash != NULL ? target : ".", folder) == 0;
}

bool same_file(const char *one, const char *other) {
    if (one == NULL || other == NULL) {
        return false;
    }
    struct stat first;
    struct stat second;
    char names[2][PATH_MAX];
    const bool comparable = stat(one, &first) == 0
                                ? S_ISREG(first.st_mode) && stat(other, &second) == 0
                                : locate(one, &first, names[0]) &&
                                      locate(other, &second, names[1]) &&
                                      strcmp(names[0], names[1]) == 0;
    return strcmp(one, other) == 0 ||
           (comparable && first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

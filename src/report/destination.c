#include "report/destination.h"

#include "base/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool system_fault(const struct destination *destination, const char *doing,
                         struct error *error) {
    return FAULT(error, "cannot %s %s: %s", doing,
                 destination->path != NULL ? destination->path : "standard output",
                 strerror(errno));
}

/* Never as descriptor 1 or 2, which a daemon may have closed: the table would land in the file. */
static int open_apart(const char *path, int flags) {
    const int lowest = open(path, flags | O_CLOEXEC, 0666);
    if (lowest < 0 || lowest > STDERR_FILENO) {
        return lowest;
    }
    const int apart = fcntl(lowest, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    (void)close(lowest);
    return apart;
}

bool destination_open(struct destination *destination, const char *path, enum opening opening,
                      bool atomic, struct error *error) {
    *destination =
        (struct destination){.descriptor = STDOUT_FILENO, .path = path, .opening = opening};
    if (path == NULL) {
        return true;
    }
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    destination->is_file = !exists || S_ISREG(status.st_mode);
    destination->is_new = !exists && !atomic;
    int flags = O_WRONLY;
    if (destination->is_file) {
        if (exists && opening == OPEN_NEW) {
            return FAULT(error, "%s exists; give --force to overwrite it%s", path,
                         atomic ? "" : ", or --append to add to a CSV");
        }
        static const int by_opening[] = {O_WRONLY | O_EXCL, O_WRONLY, O_RDWR | O_APPEND};
        flags = O_CREAT | (atomic ? O_WRONLY | O_TRUNC | O_NOFOLLOW : by_opening[opening]);
        if (atomic) {
            /* A rename would replace a symbolic link, and not the file that it names. */
            follow_links(path, destination->target);
            SET_TEXT(destination->draft, "%s.%ld.tmp", destination->target, (long)getpid());
        }
    } else if (opening == OPEN_APPEND) {
        return FAULT(error, "cannot append to %s: it is not a regular file", path);
    }
    const bool drafts = destination->draft[0] != '\0';
    destination->descriptor = open_apart(drafts ? destination->draft : path, flags);
    if (drafts && destination->descriptor >= 0) {
        /* Metrics are read by a collector that runs as another user, whatever our umask is. */
        (void)fchmod(destination->descriptor, 0644);
    }
    return destination->descriptor >= 0 || system_fault(destination, "write", error);
}

bool destination_start(const struct destination *destination, struct error *error) {
    return !destination->is_file || destination->opening != OPEN_OVER ||
           ftruncate(destination->descriptor, 0) == 0 || system_fault(destination, "write", error);
}

void destination_abandon(struct destination *destination) {
    (void)destination_close(destination, false, &(struct error){0});
    /* Another process may have begun to append to a file that this one made. */
    if (destination->is_new && destination->opening != OPEN_APPEND) {
        (void)unlink(destination->path);
    }
}

/* A chunk that does not fit is taken back, so the file still ends with a whole row. */
static bool write_whole(struct destination *destination, const char *data, size_t bytes,
                        struct error *error) {
    const off_t start = destination->is_file ? lseek(destination->descriptor,
                                                     -destination->provisional_bytes, SEEK_END)
                                             : 0;
    const off_t end = start + (off_t)bytes;
    while (bytes > 0) {
        const ssize_t written = write(destination->descriptor, data, bytes);
        if (written < 0 && errno != EINTR) {
            destination->reader_left = errno == EPIPE;
            (void)system_fault(destination, "write", error);
            if (destination->is_file && ftruncate(destination->descriptor, start) != 0) {
                APPEND(error->text, "; its last row is incomplete");
            }
            return false;
        }
        data += written > 0 ? written : 0;
        bytes -= written > 0 ? written : 0;
    }
    return end >= start + destination->provisional_bytes ||
           ftruncate(destination->descriptor, end) == 0 ||
           system_fault(destination, "write", error);
}

/* Several processes may append to one file. */
static bool set_lock(const struct destination *destination, short type, struct error *error) {
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET};
    int status = 0;
    while (destination->opening == OPEN_APPEND &&
           (status = fcntl(destination->descriptor, F_SETLKW, &lock)) != 0 && errno == EINTR) {
    }
    return status == 0 || system_fault(destination, "lock", error);
}

bool destination_write(struct destination *destination, const char *data, size_t bytes,
                       long provisional_bytes, struct error *error) {
    const long unwritten = destination->is_file ? 0 : provisional_bytes;
    const bool ok = bytes == 0 || (set_lock(destination, F_WRLCK, error) &&
                                   write_whole(destination, data, bytes - unwritten, error));
    destination->provisional_bytes = ok ? provisional_bytes - unwritten : 0;
    (void)set_lock(destination, F_UNLCK, &(struct error){0});
    return ok;
}

static bool read_start(const struct destination *destination, off_t size, char *start,
                       size_t start_size, struct error *error) {
    char last = 0;
    if (pread(destination->descriptor, start, start_size, 0) < 0 ||
        pread(destination->descriptor, &last, 1, size - 1) < 0) {
        return system_fault(destination, "read", error);
    }
    return last == '\n' ||
           FAULT(error, "cannot append to %s: its last line is incomplete", destination->path);
}

bool destination_write_header(struct destination *destination, const char *header, size_t bytes,
                              char *start, size_t start_size, struct error *error) {
    if (!set_lock(destination, F_WRLCK, error)) {
        return false;
    }
    const off_t size = lseek(destination->descriptor, 0, SEEK_END);
    const bool ok = size == 0 ? write_whole(destination, header, bytes, error)
                              : read_start(destination, size, start, start_size, error);
    (void)set_lock(destination, F_UNLCK, &(struct error){0});
    return ok;
}

bool destination_close(struct destination *destination, bool keep, struct error *error) {
    if (destination->path == NULL) {
        return true;
    }
    /* Network file systems report a full disk only now. */
    bool ok = close(destination->descriptor) == 0 || system_fault(destination, "write", error);
    if (destination->draft[0] != '\0') {
        ok = ok && (!keep || rename(destination->draft, destination->target) == 0 ||
                    system_fault(destination, "replace", error));
        (void)unlink(destination->draft);
    }
    return ok;
}

/* Runs a command in the guest. Each time that polystream is about to write to standard output, it
 * is held, with the arrays of the row's case still in place, while this prints where they are:
 *
 *   @[{"cpus": [0, 2], "arrays": [[[0, 512], [1, 512]]]}]
 *
 * That is one process with threads bound to CPUs 0 and 2, and one array with 512 pages on node 0
 * and then 512 on node 1. A page that is not resident is on node -1. The nodes come from each
 * page's physical address, which polystream never reads, so the two cannot share a mistake.
 *
 * With --refuse, the NUMA calls fail as they do under Docker's default filter. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, MOST_ZONES = 64, MOST_PIDS = 32768 };

static struct zone {
    int node;
    unsigned long first, pages;
} zones[MOST_ZONES];
static int zone_count;
/* Where each thread was last bound. A process's first thread is let loose between samples. */
static int last_cpu_plus_one[MOST_PIDS];
static FILE *out;

static FILE *open_of(int pid, const char *name) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

static void read_zones(void) {
    FILE *file = fopen("/proc/zoneinfo", "re");
    struct zone zone = {0};
    char line[256];
    while (file != NULL && fgets(line, sizeof line, file) != NULL) {
        (void)sscanf(line, "Node %d", &zone.node);
        (void)sscanf(line, " spanned %lu", &zone.pages);
        if (sscanf(line, " start_pfn: %lu", &zone.first) == 1 && zone_count < MOST_ZONES) {
            zones[zone_count++] = zone;
        }
    }
    if (file != NULL) {
        (void)fclose(file);
    }
}

/* In an entry of pagemap, the top bit says "resident" and the low 55 are the physical page. */
static int node_of(uint64_t entry) {
    for (int i = 0; i < zone_count && entry >> 63 != 0; i++) {
        if ((entry << 9 >> 9) - zones[i].first < zones[i].pages) {
            return zones[i].node;
        }
    }
    return -1;
}

static void print_array(int pid, unsigned long start, unsigned long end) {
    FILE *file = open_of(pid, "pagemap");
    if (file == NULL || fseek(file, (long)(start / PAGE_BYTES * sizeof(uint64_t)), SEEK_SET) != 0) {
        abort();
    }
    int node = -1;
    int pages = 0;
    fputc('[', out);
    for (uint64_t entry = 0; start < end && fread(&entry, sizeof entry, 1, file) == 1;
         start += PAGE_BYTES, pages++) {
        if (pages > 0 && node_of(entry) != node) {
            fprintf(out, "[%d,%d],", node, pages);
            pages = 0;
        }
        node = node_of(entry);
    }
    fprintf(out, "[%d,%d]]", node, pages);
    (void)fclose(file);
}

/* An array is a run of adjoining areas that were advised for or against huge pages. */
static void print_arrays(int pid) {
    FILE *file = open_of(pid, "smaps");
    unsigned long area[2] = {0};
    unsigned long array[2] = {0};
    const char *comma = "";
    char line[512];
    while (file != NULL && fgets(line, sizeof line, file) != NULL) {
        unsigned long read[2];
        if (sscanf(line, "%lx-%lx", &read[0], &read[1]) == 2) {
            memcpy(area, read, sizeof area);
        } else if (strncmp(line, "VmFlags:", strlen("VmFlags:")) != 0) {
            continue;
        } else if (strstr(line, " hg") != NULL || strstr(line, " nh") != NULL) {
            array[0] = array[0] != 0 ? array[0] : area[0];
            array[1] = area[1];
        } else if (array[0] != 0) {
            fputs(comma, out);
            print_array(pid, array[0], array[1]);
            comma = ",";
            array[0] = 0;
        }
    }
    if (file != NULL) {
        (void)fclose(file);
    }
}

static void note_binding(int thread) {
    cpu_set_t cpus;
    if (sched_getaffinity(thread, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1) {
        for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
            last_cpu_plus_one[thread] = CPU_ISSET(cpu, &cpus) ? cpu + 1 : last_cpu_plus_one[thread];
        }
    }
}

static int ascending(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

/* The numbers that end the paths which match a pattern, in the order of their making. */
static int list_ids(const char *pattern, int *ids) {
    glob_t found = {0};
    (void)glob(pattern, 0, NULL, &found);
    const int count = (int)found.gl_pathc;
    for (int i = 0; i < count; i++) {
        ids[i] = (int)strtol(strrchr(found.gl_pathv[i], '/') + 1, NULL, 10);
    }
    globfree(&found);
    qsort(ids, count, sizeof *ids, ascending);
    return count;
}

static void print_cpus(int pid) {
    static int threads[MOST_PIDS];
    char pattern[64];
    (void)snprintf(pattern, sizeof pattern, "/proc/%d/task/*", pid);
    const char *comma = "";
    for (int i = 0, count = list_ids(pattern, threads); i < count; i++) {
        /* Those that never bound themselves are not of a team, whatever they inherited. */
        if (last_cpu_plus_one[threads[i]] != 0) {
            note_binding(threads[i]);
        }
        if (last_cpu_plus_one[threads[i]] > 0) {
            fprintf(out, "%s%d", comma, last_cpu_plus_one[threads[i]] - 1);
            comma = ",";
        }
    }
}

static bool is_polystream(int pid) {
    FILE *file = open_of(pid, "comm");
    char name[32] = "";
    if (file != NULL) {
        (void)!fscanf(file, "%31s", name);
        (void)fclose(file);
    }
    return strncmp(name, "polystream", strlen("polystream")) == 0;
}

static void print_processes(void) {
    static int pids[MOST_PIDS];
    const char *comma = "";
    fputs("@[", out);
    for (int i = 0, count = list_ids("/proc/[0-9]*", pids); i < count; i++) {
        if (pids[i] > getpid() && is_polystream(pids[i])) {
            fprintf(out, "%s{\"cpus\":[", comma);
            print_cpus(pids[i]);
            fputs("],\"arrays\":[", out);
            print_arrays(pids[i]);
            fputs("]}", out);
            comma = ",";
        }
    }
    fputs("]\n", out);
    (void)fflush(out);
}

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF(value, answer) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), BPF_STMT(BPF_RET | BPF_K, answer)

/* For this process and all that it starts. Returns the descriptor on which held calls arrive. */
static int install_filter(bool refuse) {
    const uint32_t numa = refuse ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_ALLOW;
    struct sock_filter rules[] = {LOAD(nr),
                                  IF(SYS_mbind, numa),
                                  IF(SYS_get_mempolicy, numa),
                                  IF(SYS_set_mempolicy, numa),
                                  IF(SYS_move_pages, numa),
                                  IF(SYS_migrate_pages, numa),
                                  IF(SYS_sched_setaffinity, SECCOMP_RET_USER_NOTIF),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 0, 3),
                                  LOAD(args[0]),
                                  IF(STDOUT_FILENO, SECCOMP_RET_USER_NOTIF),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &filter);
}

static void serve(int listener) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
        return;
    }
    if (call.data.nr == SYS_sched_setaffinity) {
        last_cpu_plus_one[call.pid] = last_cpu_plus_one[call.pid] ?: -1;
        note_binding((int)call.pid);
    } else if (is_polystream((int)call.pid)) {
        print_processes();
    }
    struct seccomp_notif_resp go_on = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    (void)ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &go_on);
}

int main(int argc, char **argv) {
    const bool refuse = argc > 1 && strcmp(argv[1], "--refuse") == 0;
    read_zones();
    out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");
    const int listener = install_filter(refuse);
    const int child = listener >= 0 && out != NULL && argc > 1 + refuse ? fork() : -1;
    if (child == 0) {
        execvp(argv[1 + refuse], argv + 1 + refuse);
    }
    if (child <= 0) {
        perror("observe");
        return 127;
    }
    struct pollfd events[] = {{listener, POLLIN, 0},
                              {(int)syscall(SYS_pidfd_open, child, 0), POLLIN, 0}};
    while (poll(events, 2, -1) > 0 && events[1].revents == 0) {
        serve(listener);
    }
    int status = 0;
    (void)waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

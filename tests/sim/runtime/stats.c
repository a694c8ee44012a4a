#include "stats.h"

#include "ipc.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

struct sim_stats sim_stats;
struct sim_held sim_held;

uint64_t cpus_of_thread(void) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    (void)sched_getaffinity(0, sizeof cpus, &cpus);
    uint64_t bits = 0;
    for (int cpu = 0; cpu < 64; cpu++) {
        bits |= (uint64_t)(CPU_ISSET(cpu, &cpus) != 0) << cpu;
    }
    return bits;
}

static void write_stats(const char *path) {
    FILE *file = fopen(path, "w");
    if (file == NULL) {
        perror("sim: bad setting SIM_STATS");
        _exit(EXIT_BAD_SETTING);
    }
    const char *separator = "{";
#define PRINT(name)                                                                  \
    (void)fprintf(file, "%s\n  \"%s\": %" PRIu64, separator, #name, sim_stats.name); \
    separator = ",";
    SIM_STATS(PRINT)
    (void)separator;
    (void)fputs("\n}\n", file);
    (void)fclose(file);
}

__attribute__((destructor)) static void report_at_exit(void) {
    if (sim_settings()->stats_path != NULL) {
        write_stats(sim_settings()->stats_path);
    }
    ipc_leave();
    const struct sim_held held = sim_held;
    /* A broken context refuses the calls that would release things. */
    if (!sim_is_broken() && held.allocations + held.registrations + held.streams + held.events +
                                    held.graphs + held.peers !=
                                0) {
        sim_violation(
            "leaked %d allocations, %d registrations, %d streams, %d events, %d graphs and "
            "%d enabled peers",
            held.allocations, held.registrations, held.streams, held.events, held.graphs,
            held.peers);
    }
}

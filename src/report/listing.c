/* --list and --dry-run, on standard output. */
#include "report/layout.h"
#include "report/output.h"

#include <math.h>

enum { INDENT = 8 };

static void list_cpu(const struct machine *machine) {
    char text[400];
    SET_TEXT(text, "%s, %s and %s allowed", machine->cpu_name,
             count_text(machine->cores, "core").text,
             count_text(machine->hardware_threads, "thread").text);
    if (isfinite(machine->cpu_quota)) {
        APPEND(text, ", a quota of %.3g cores", machine->cpu_quota);
    }
    write_wrapped(stdout, "cpu", INDENT, text);
    write_wrapped(stdout, "vectors", INDENT, machine->isas);
    text[0] = '\0';
    for (int level = 0; level < CACHE_LEVELS; level++) {
        if (machine->cache[level].count > 0) {
            JOIN(text, ", ", "L%d %d x %s", level + 1, machine->cache[level].count,
                 byte_text(machine->cache[level].bytes).text);
        }
    }
    write_wrapped(stdout, "caches", INDENT, text[0] != '\0' ? text : "unknown");
    SET_TEXT(text, "%s available, by %s", byte_text(machine->available_bytes).text,
             machine->memory_limit);
    write_wrapped(stdout, "memory", INDENT, text);
    for (const struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        SET_TEXT(text, "%s, %s, %s available", count_text(node->cores, "core").text,
                 byte_text(node->total_bytes).text, byte_text(node->available_bytes).text);
        write_wrapped(stdout, place_text((struct place){PLACE_NUMA, node->index}).text, INDENT,
                      text);
    }
}

static void list_gpu(const struct machine *machine, int index) {
    const struct gpu *gpu = &machine->gpus[index];
    char text[600];
    SET_TEXT(text, "%s, %s%s, L2 %s", gpu->name, byte_text(gpu->total_bytes).text,
             gpu->shares_host_memory ? " shared with the host" : "",
             byte_text(gpu->cache_bytes).text);
    if (!isnan(gpu->peak_gbps)) {
        APPEND(text, ", peak %.4g GB/s", gpu->peak_gbps);
    }
    write_wrapped(stdout, place_text((struct place){PLACE_GPU, index}).text, INDENT, text);
    SET_TEXT(text, "%s at %s", gpu->uuid, gpu->pci_address);
    write_wrapped(stdout, "", INDENT, text);
    SET_TEXT(text, "nearest node %s",
             gpu->near_node >= 0 ? place_text((struct place){PLACE_NUMA, gpu->near_node}).text
                                 : "unknown");
    if (gpu->host_link[0] != '\0') {
        APPEND(text, ", %s (%.3g GB/s each way)", gpu->host_link, gpu->host_link_gbps);
    }
    if (gpu->uplink != index) {
        APPEND(text, ", behind gpu%d's PCIe switch", gpu->uplink);
    }
    if (gpu->switch_gbps > 0) {
        APPEND(text, ", NVLink switch (%.4g GB/s each way)", gpu->switch_gbps);
    }
    write_wrapped(stdout, "", INDENT, text);
    char peers[512] = "";
    for (int peer = 0; peer < machine->gpu_count; peer++) {
        if (gpu->reaches[peer]) {
            JOIN(peers, ", ", "gpu%d", peer);
        }
        if (gpu->reaches[peer] && gpu->direct_gbps[peer] > 0) {
            APPEND(peers, " (NVLink, %.4g GB/s)", gpu->direct_gbps[peer]);
        }
    }
    SET_TEXT(text, "peer access to %s", peers[0] != '\0' ? peers : "none");
    write_wrapped(stdout, "", INDENT, text);
}

void list_machine(const struct machine *machine) {
    write_wrapped(stdout, "host", INDENT, machine->host);
    list_cpu(machine);
    for (int index = 0; index < machine->gpu_count; index++) {
        list_gpu(machine, index);
    }
    if (machine->gpu_count == 0) {
        write_wrapped(stdout, "gpu", INDENT, machine->no_gpu.text);
    } else if (machine->driver[0] != '\0') {
        write_wrapped(stdout, "driver", INDENT, machine->driver);
    }
}

void list_case(const struct bench_case *bench, int number, int total) {
    (void)total;
    const struct job *job = bench->jobs;
    static const char line[] = "%-6s %-7s %-7s %-9s %-7s %-7s %10s %10s";
    if (number == 1) {
        printf(line, "case", "kernel", "backend", "on", "from", "to", "per array", "memory");
        putchar('\n');
    }
    char label[16];
    SET_TEXT(label, "%d", number);
    printf(line, label, job->kernel->name, asked_text(job, AXIS_BACKEND).text,
           places_text(&bench->runners).text,
           has_side(job->kernel, SIDE_FROM) ? case_places_text(bench, SIDE_FROM).text : "-",
           has_side(job->kernel, SIDE_TO) ? case_places_text(bench, SIDE_TO).text : "-",
           job->elements > 0 ? byte_text(array_bytes(job)).text : "-",
           can_run(bench) ? byte_text(bench->needed_bytes).text : "-");
    struct phrase remarks = settings_text(bench, job, VARIED);
    if (bench->both_ways) {
        JOIN(remarks.text, ", ", "both ways");
    }
    printf("%s%s%s%s\n", remarks.text[0] != '\0' ? "  " : "", remarks.text,
           can_run(bench) ? "" : "  skipped: ", can_run(bench) ? "" : bench->skip.text);
}

/* --list and --dry-run, on standard output, and the machine at the top of a survey. */
#include "report/labels.h"
#include "report/layout.h"
#include "report/output.h"

#include "job/job.h"

#include <math.h>

enum { INDENT = 8 };

static void list_item(struct page page, const char *name, const char *text) {
    char lead[32];
    SET_TEXT(lead, page.markdown ? "%s: " : "%-7s ", name);
    write_paragraph(page, "- ", lead, text);
}

static void list_node(const struct machine *machine, const struct numa_node *node) {
    char text[400];
    SET_TEXT(text, "%s, %s", count_text(node->cores, "core").text,
             node->kind == NODE_EMPTY ? "no memory" : byte_text(node->total_bytes).text);
    if (node->kind != NODE_EMPTY) {
        APPEND(text, " of %s, %s available", node_kind_names[node->kind],
               byte_text(node->available_bytes).text);
    }
    if (node->cache_bytes > 0) {
        APPEND(text, ", behind a memory-side cache of %s", byte_text(node->cache_bytes).text);
    }
    if (node->peak_gbps < machine->peak_gbps) {
        APPEND(text, ", peak %.4g GB/s", node->peak_gbps);
    }
    const char *lead = ", beside";
    for (const struct numa_node *other = machine->nodes;
         other < machine->nodes + machine->node_count && !node->has_cores; other++) {
        if (has_node(&node->beside, other->index)) {
            APPEND(text, "%s numa%d", lead, other->index);
            lead = " and";
        }
    }
    write_wrapped(stdout, place_text((struct place){PLACE_NUMA, node->index}).text, INDENT, text);
}

static void list_dimms(struct page page, const struct machine *machine, const char *remarks) {
    char text[1200];
    describe_dimms(&machine->dimms, text, sizeof text);
    if (!isnan(machine->peak_gbps)) {
        JOIN(text, ", ", "peak %.4g GB/s", machine->peak_gbps);
    }
    list_item(page, "dimms", text);
    list_item(page, text[0] != '\0' ? "" : "dimms", remarks);
}

static void list_cpu(const struct machine *machine) {
    char text[400];
    SET_TEXT(text, "%s, of which this process may use %s with %s", machine->cpu_name,
             count_text(machine->cores, "core").text,
             count_text(machine->hardware_threads, "hardware thread").text);
    if (machine->small_cores > 0) {
        APPEND(text, "; %d fast cores and %d small ones", machine->cores - machine->small_cores,
               machine->small_cores);
    }
    if (machine->cores_without_node > 0) {
        APPEND(text, "; %d cores in no NUMA node", machine->cores_without_node);
    }
    if (isfinite(machine->cpu_quota)) {
        APPEND(text, "; a quota limits it to the time of %.3g cores", machine->cpu_quota);
    }
    write_wrapped(stdout, "cpu", INDENT, text);
    write_wrapped(stdout, "vectors", INDENT, machine->isas);
    write_wrapped(stdout, "caches", INDENT,
                  machine->caches[0] != '\0' ? machine->caches : "unknown");
    SET_TEXT(text, "%s available, limited by %s", byte_text(machine->available_bytes).text,
             machine->memory_limit);
    write_wrapped(stdout, "memory", INDENT, text);
    list_dimms((struct page){stdout, false}, machine, machine->dimms.remarks);
    char empty[6 * MAX_NODES] = "";
    for (const struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        if (node->kind == NODE_EMPTY && !node->has_cores) {
            JOIN(empty, ", ", "%d", node->index);
        } else {
            list_node(machine, node);
        }
    }
    if (empty[0] != '\0') {
        APPEND(empty, ": these NUMA nodes have no cores and no memory");
        write_wrapped(stdout, "nodes", INDENT, empty);
    }
}

static struct phrase model_text(const struct gpu *gpu) {
    struct phrase model;
    SET_TEXT(model.text, "%s, %s%s, L2 %s", gpu->name, byte_text(gpu->total_bytes).text,
             gpu->shares_host_memory ? " shared with the host" : "",
             byte_text(gpu->cache_bytes).text);
    if (!isnan(gpu->peak_gbps)) {
        APPEND(model.text, ", peak %.4g GB/s", gpu->peak_gbps);
    }
    return model;
}

static void list_gpu(const struct machine *machine, int index) {
    const struct gpu *gpu = &machine->gpus[index];
    char text[600];
    write_wrapped(stdout, place_text((struct place){PLACE_GPU, index}).text, INDENT,
                  model_text(gpu).text);
    SET_TEXT(text, "%s at %s", gpu->uuid, gpu->pci_address);
    write_wrapped(stdout, "", INDENT, text);
    SET_TEXT(text, "nearest NUMA node %s",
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
    if (gpu->findings != 0) {
        write_wrapped(stdout, "", INDENT, gpu->remarks);
    }
    char peers[512] = "";
    for (int peer = 0; peer < machine->gpu_count; peer++) {
        if (gpu->reaches[peer]) {
            JOIN(peers, ", ", "gpu%d", peer);
        }
        if (gpu->reaches[peer] && gpu->direct_gbps[peer] > 0) {
            APPEND(peers, " (NVLink, %.4g GB/s)", gpu->direct_gbps[peer]);
        }
    }
    SET_TEXT(text, "peer access to %s", peers[0] != '\0' ? peers : "no other GPU");
    write_wrapped(stdout, "", INDENT, text);
}

static void list_lost_gpus(struct page page, const struct machine *machine) {
    for (const struct lost_gpu *lost = machine->lost_gpus;
         lost < machine->lost_gpus + machine->lost_gpu_count; lost++) {
        char text[sizeof *lost + 32];
        SET_TEXT(text, "the GPU at %s: %s", lost->pci_address, lost->reason);
        list_item(page, "lost", text);
    }
}

static struct phrase brief_text(const struct gpu *gpu) {
    struct phrase brief = model_text(gpu);
    JOIN(brief.text, *gpu->host_link != '\0' ? ", " : "", "%s", gpu->host_link);
    JOIN(brief.text, *gpu->remarks != '\0' ? "; " : "", "%s", gpu->remarks);
    return brief;
}

void list_briefly(struct page page, const struct machine *machine) {
    char text[200];
    SET_TEXT(text, machine->cores < machine->all_cores ? "%s, %d of " : "%s, ", machine->cpu_name,
             machine->cores);
    APPEND(text, "%s", count_text(MAX(machine->cores, machine->all_cores), "core").text);
    uint64_t bytes = 0;
    for (int i = 0; i < machine->node_count; i++) {
        bytes += has_host_memory(&machine->nodes[i]) ? machine->nodes[i].total_bytes : 0;
    }
    APPEND(text, ", %s of memory", byte_text(bytes).text);
    list_item(page, "cpu", text);
    list_item(page, "caches", machine->caches);
    list_dimms(page, machine, "");
    const struct gpu *gpus = machine->gpus;
    for (int gpu = 0, end = 1; gpu < machine->gpu_count; gpu = end++) {
        const struct phrase brief = brief_text(&gpus[gpu]);
        while (end < machine->gpu_count && strcmp(brief_text(&gpus[end]).text, brief.text) == 0) {
            end++;
        }
        list_item(page, run_text((struct place){PLACE_GPU, gpu}, end - 1).text, brief.text);
    }
    list_lost_gpus(page, machine);
}

void list_machine(const struct machine *machine) {
    write_wrapped(stdout, "host", INDENT, machine->host);
    list_cpu(machine);
    for (int index = 0; index < machine->gpu_count; index++) {
        list_gpu(machine, index);
    }
    list_lost_gpus((struct page){stdout, false}, machine);
    if (machine->gpu_count == 0) {
        write_wrapped(stdout, "gpu", INDENT, machine->no_gpu.text);
    } else if (machine->driver[0] != '\0') {
        write_wrapped(stdout, "driver", INDENT, machine->driver);
    }
}

void list_case(const struct run_facts *facts, const struct bench_case *bench, int number) {
    const struct job *job = bench->jobs;
    static struct row row;
    describe_job(&row, facts, bench, job);
    static const char line[] = "%-6s %-7s %-7s %-9s %-7s %-7s %10s %10s";
    if (number == 1) {
        printf(line, "case", "kernel", "backend", "on", "from", "to", "per array", "all arrays");
        puts("  notes");
    }
    char label[16];
    SET_TEXT(label, "%d", number);
    printf(line, label, job->kernel->name, asked_text(&row, AXIS_BACKEND).text,
           places_text(&bench->runners).text,
           has_side(job->kernel, SIDE_FROM)
               ? row_places_text(&row.context.case_side[SIDE_FROM]).text
               : "-",
           has_side(job->kernel, SIDE_TO) ? row_places_text(&row.context.case_side[SIDE_TO]).text
                                          : "-",
           job->elements > 0 ? byte_text(array_bytes(job)).text : "-",
           can_run(bench) ? byte_text(bench->needed_bytes).text : "-");
    struct phrase remarks = varied_text(facts, bench);
    if (bench->both_ways) {
        JOIN(remarks.text, ", ", "both ways");
    }
    const struct phrase cores = cores_text(job);
    JOIN(remarks.text, cores.text[0] != '\0' ? ", " : "", "%s", cores.text);
    if (job->in_cache ? job->asked[AXIS_SIZE] == AUTO : job->in_memory_cache) {
        JOIN(remarks.text, ", ", "%s",
             findings[job->in_cache ? FINDING_SHRUNK : FINDING_MEMORY_CACHE].meaning);
    }
    printf("%s%s%s%s\n", remarks.text[0] != '\0' ? "  " : "", remarks.text,
           can_run(bench) ? "" : "  skipped: ", can_run(bench) ? "" : bench->skip.text);
}

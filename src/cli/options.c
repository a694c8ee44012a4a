#include "cli/options.h"

#include "cli/presets.h"

#define FIELD(member) .target = offsetof(struct command, member)

static const double most_bytes = 0x1p50;

const struct option options[] = {
    {"backend", "LIST", LIST_OF_NAMES, AXIS_BACKEND, .section = "What runs where",
     .help = "the kind of memory; by default host for the CPU and device for a GPU"},
    {"on", "LIST", LIST_OF_RUNNERS, AXIS_ON,
     .help = "who runs the kernel: cpu, numaN, gpuN, each-numa, each-gpu, all-numa, all-gpus; "
             "gpu0+gpu1 runs both at once"},
    {"from", "LIST", LIST_OF_PLACES, AXIS_FROM,
     .help = "where the inputs live: local (default), own, each-peer, all-peers, or any name that "
             "--on takes; cpu+gpu1 splits each array"},
    {"to", "LIST", LIST_OF_PLACES, AXIS_TO, .help = "where z, the array written, lives"},
    {"memory", "LIST", LIST_OF_PLACES, AXIS_MEMORY, .help = "where all arrays live"},
    {"both-ways", NULL, A_FLAG, FIELD(typed.both_ways),
     .help = "also run the reverse direction, at the same time"},
    {"preset", "NAME", A_NAME, FIELD(preset), .names = preset_names,
     .help = "a named sequence of runs; typed options override each"},

    {"kernel", "LIST", LIST_OF_NAMES, AXIS_KERNEL, .section = "Kernels and arrays",
     .help = "by default read to hexad; all is read to nstream"},
    {"type", "LIST", LIST_OF_NAMES, AXIS_TYPE, .help = "of the elements; by default double"},
    {"size", "LIST", LIST_OF_SIZES, AXIS_SIZE, most_bytes, .may_be_auto = true,
     .help = "bytes per array: 512M, 1.5GiB, 2GB, 1e9, or 10% of the free memory; by default well "
             "beyond the caches"},
    {"elements", "LIST", LIST_OF_ELEMENTS, AXIS_SIZE, most_bytes / 8,
     .help = "elements per array, instead of --size"},
    {"stride", "LIST", LIST_OF_BYTES, AXIS_STRIDE, most_bytes,
     .help = "bytes between touched elements, or between the nodes of latency"},
    {"variant", "LIST", LIST_OF_VARIANTS, AXIS_VARIANT,
     .help = "replay the code variant that a row names, instead of searching"},

    {"threads", "LIST", LIST_OF_COUNTS, AXIS_THREADS, MAX_THREADS, .may_be_auto = true,
     .section = "CPU", .help = "by default OMP_NUM_THREADS, or one per allowed core"},
    {"bind", "LIST", LIST_OF_NAMES, AXIS_BIND,
     .help = "by default spread, over NUMA nodes and then over last-level caches"},
    {"isa", "LIST", LIST_OF_NAMES, AXIS_ISA, .may_be_auto = true,
     .help = "the vector set; by default the widest"},
    {"stores", "LIST", LIST_OF_NAMES, AXIS_STORES, .may_be_auto = true,
     .help = "by default the faster kind"},
    {"pages", "LIST", LIST_OF_NAMES, AXIS_PAGES, .may_be_auto = true,
     .help = "by default huge where they can be had"},
    {"lock-memory", NULL, A_FLAG, FIELD(request.lock_memory),
     .help = "keep host arrays from being swapped out"},

    {"block-size", "LIST", LIST_OF_COUNTS, AXIS_BLOCK_SIZE, 1024, .may_be_auto = true,
     .section = "GPU", .help = "threads per block; by default searched"},
    {"blocks", "LIST", LIST_OF_COUNTS, AXIS_BLOCKS, INT32_MAX, .may_be_auto = true,
     .help = "blocks in the grid; by default searched"},
    {"migrate", "LIST", LIST_OF_NAMES, AXIS_MIGRATE,
     .help = "how managed pages move; by default fault"},
    {"advise", "LIST", LIST_OF_NAMES, AXIS_ADVISE,
     .help = "advice on managed memory; by default none"},
    {"lock-clocks", "MHZ", A_COUNT_IF_GIVEN, FIELD(lock_clocks), 100000,
     .help = "hold the GPUs' core clock, by default at its highest, and restore it afterwards; "
             "needs root"},
    {"no-telemetry", NULL, A_FLAG, FIELD(request.no_telemetry),
     .help = "leave the columns from NVML empty"},

    {"samples", "N", A_COUNT, FIELD(typed.samples), MAX_SAMPLES, .section = "Sampling",
     .help = "a fixed count per case, instead of sampling until steady"},
    {"time", "SECONDS", A_REAL, FIELD(typed.time), 86400, .help = "a fixed time per case"},

    {"format", "NAME", A_NAME, FIELD(output.format), .names = format_names, .section = "Output",
     .help = "by default table, or what the extension of --output says"},
    {"csv", NULL, A_FLAG, FIELD(csv), .help = "short for --format csv"},
    {"output", "FILE", A_FILE, FIELD(output.path),
     .help = "write results to FILE (.csv, .json, .prom or .txt), and show the table"},
    {"append", NULL, A_FLAG, FIELD(output.append),
     .help = "add rows to a CSV file, which other runs may share"},
    {"force", NULL, A_FLAG, FIELD(output.force), .help = "overwrite FILE"},
    {"label", "TEXT", A_TEXT, FIELD(request.label), MAX_LABEL_BYTES,
     .help = "put TEXT in every row"},

    {"min-gbps", "RATE", A_REAL, FIELD(min_gbps), 1e9, .section = "Floors",
     .help = "a floor for every job, in GB/s"},
    {"min-peak", "PERCENT", A_REAL, FIELD(min_peak), 100,
     .help = "a floor for every job whose peak is known"},
    {"expect", "FILE", A_FILE, FIELD(expect),
     .help = "a floor per row: the rates in a good machine's CSV, less the tolerance"},
    {"tolerance", "PERCENT", A_REAL, FIELD(tolerance), 100, .may_be_zero = true,
     .help = "for --expect; by default 10"},

    {"list", NULL, A_FLAG, FIELD(list), .section = "Without measuring",
     .help = "show the machine as polystream sees it"},
    {"dry-run", NULL, A_FLAG, FIELD(dry_run), .help = "list the cases and their memory"},
    {"help", NULL, A_FLAG, FIELD(help), .help = "show this help"},
    {"version", NULL, A_FLAG, FIELD(version), .help = "show the version, commit and CUDA Toolkit"},
    {"man", NULL, A_FLAG, FIELD(man), .help = "print the man page's source"},
    {"completion", NULL, A_FLAG, FIELD(completion), .help = "print the bash completion script"},
};

const int option_count = COUNT_OF(options);

const char *const *option_names(const struct option *option) {
    return option->kind == LIST_OF_NAMES ? value_names[option->target] : option->names;
}

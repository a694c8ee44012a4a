#include "cli/options.h"

enum { WEEK_SECONDS = 7 * 86400 };

#define FIELD(member) .target = offsetof(struct command, member)

/* Those that describe a job are axes: see job/axis_table.h. */
static const struct option others[] = {
    {"both-ways", A_FLAG, WHERE,
     "also run the kernel with --from and --to swapped, at the same time", FIELD(typed.both_ways)},
    {"preset", A_NAME, WHERE,
     "run one of the presets below; an option that you add overrides the preset's value for that "
     "option",
     preset_names, .argument = "NAME", FIELD(preset)},
    {"elements", LIST_OF_ELEMENTS, ARRAYS,
     "the number of elements in each array, instead of --size", .most = MOST_BYTES / 8,
     .target = AXIS_SIZE},
    {"lock-memory", A_FLAG, CPU, "keep host arrays from being swapped out",
     FIELD(request.lock_memory)},
    {"lock-clocks", A_COUNT_IF_GIVEN, GPU,
     "hold each GPU's core clock at this rate, or at its highest, and reset it afterwards; needs "
     "root",
     .most = 100000, .argument = "MHZ", FIELD(lock_clocks)},
    {"no-telemetry", A_FLAG, GPU, "do not read clocks, temperature, power or ECC errors from NVML",
     FIELD(typed.sampling.no_telemetry)},

    {"samples", A_COUNT, SAMPLING, "time each case N times; by default, until its rate is steady",
     .most = MAX_SAMPLES, .argument = "N", FIELD(typed.sampling.samples)},
    {"time", A_REAL, SAMPLING,
     "run each case for this long, such as 90s, 30m or 2h; a plain number is seconds",
     .most = WEEK_SECONDS, .argument = "DURATION", FIELD(typed.sampling.seconds)},
    {"interval", A_REAL, SAMPLING,
     "with --time, also report the rate over each interval of this length, as for a burn-in",
     .most = WEEK_SECONDS, .argument = "DURATION", FIELD(typed.sampling.window_seconds)},

    {"format", A_NAME, OUTPUT,
     "how to write the results; by default a table, or what the name of the --output file says",
     format_names, .argument = "NAME", FIELD(output.format)},
    {"csv", A_FLAG, OUTPUT, "short for --format csv", FIELD(csv)},
    {"verbose", A_FLAG, OUTPUT,
     "give every result a line of its own in the table, with its code variant and its best sample",
     FIELD(output.verbose)},
    {"output", A_FILE, OUTPUT,
     "save the results in FILE (.csv, .json, .prom, .md or .txt), and still show the table; repeat "
     "it "
     "for several files",
     .argument = "FILE", .short_form = "-o", FIELD(output.at)},
    {"append", A_FLAG, OUTPUT,
     "add to the CSV file given as --output; several runs may do so at once", FIELD(output.append)},
    {"resume", A_FLAG, OUTPUT,
     "continue an interrupted run: measure only the cases that the CSV file given as --output "
     "lacks, and add them",
     FIELD(output.resume)},
    {"force", A_FLAG, OUTPUT, "overwrite the --output file if it exists", FIELD(output.force)},
    {"label", A_TEXT, OUTPUT, "put TEXT in the label column of every row, to tell runs apart",
     .most = MAX_LABEL_BYTES, .argument = "TEXT", FIELD(label)},

    {"min-gbps", A_REAL, FLOORS,
     "fail if any job, other than latency, is slower than RATE GB/s; or give floors by kind, any "
     "of "
     "gpu=4000,cpu=400,host-link=48,peer-link=335",
     .most = 1e9, .argument = "RATE", FIELD(floors.min_gbps)},
    {"min-peak", A_REAL, FLOORS,
     "fail if any job is under this percentage of its peak, where the peak is known", .most = 100,
     .argument = "PERCENT", FIELD(floors.min_peak)},
    {"expect", A_FILE, FLOORS,
     "fail if any row is slower than the same row in FILE, a CSV from a good machine, by more than "
     "the tolerance",
     .argument = "FILE", FIELD(floors.expect)},
    {"tolerance", A_REAL, FLOORS,
     "how much slower than the --expect file a row may be; by default 10%", .most = 100,
     .may_be_zero = true, .argument = "PERCENT", FIELD(floors.tolerance)},
    {"peak-gbps", A_REAL, FLOORS,
     "the peak of all the host's memory in GB/s, if it is not detected or is detected wrongly",
     .most = 1e9, .argument = "RATE", FIELD(host_peak_gbps)},

    {"list", A_FLAG, NO_MEASURING, "show the cores, caches, memory and GPUs that polystream finds",
     FIELD(list)},
    {"dry-run", A_FLAG, NO_MEASURING,
     "list the cases that would run, and the memory that each needs", FIELD(request.dry_run)},
    {"help", A_FLAG, NO_MEASURING, "show this help; -h shows a short one", .short_form = "-h",
     FIELD(help)},
    {"version", A_FLAG, NO_MEASURING, "show the version, commit and CUDA Toolkit", FIELD(version)},
    {"man", A_FLAG, NO_MEASURING, "print the man page's source", FIELD(man)},
    {"completion", A_FLAG, NO_MEASURING, "print the bash completion script", FIELD(completion)},
};

const struct option *option_at(int index) {
    if (index < AXIS_COUNT) {
        return &axes[index].option;
    }
    return index < AXIS_COUNT + COUNT_OF(others) ? &others[index - AXIS_COUNT] : NULL;
}

struct phrase usage_of(const struct option *option) {
    struct phrase usage;
    SET_TEXT(usage.text, "--%s", option->name);
    if (option->kind != A_FLAG) {
        APPEND(usage.text, option->kind == A_COUNT_IF_GIVEN ? "[=%s]" : " %s",
               is_list(option) ? "LIST" : option->argument);
    }
    return usage;
}

struct phrase names_of(const struct option *option) {
    struct phrase names = {""};
    for (const char *const *name = option->names; name != NULL && *name != NULL; name++) {
        JOIN(names.text, ", ", "%s", *name);
    }
    if (option->kind == LIST_OF_NAMES && (option->may_be_auto || option->target == AXIS_KERNEL)) {
        JOIN(names.text, ", ", "%s", option->may_be_auto ? "auto" : "all");
    }
    return names;
}

#include "cli/options.h"

enum { WEEK_SECONDS = 7 * 86400 };

#define FIELD(member) .target = offsetof(struct command, member)

/* Those that describe a job are axes: see plan/axis_table.h. */
static const struct option others[] = {
    {"both-ways", A_FLAG, WHERE, "also run the reverse direction, at the same time",
     FIELD(typed.both_ways)},
    {"preset", A_NAME, WHERE, "a named sequence of runs; typed options override each", preset_names,
     .argument = "NAME", FIELD(preset)},
    {"elements", LIST_OF_ELEMENTS, ARRAYS, "elements per array, instead of --size",
     .most = MOST_BYTES / 8, .target = AXIS_SIZE},
    {"lock-memory", A_FLAG, CPU, "keep host arrays from being swapped out",
     FIELD(request.lock_memory)},
    {"lock-clocks", A_COUNT_IF_GIVEN, GPU,
     "hold the GPUs' core clock, by default at its highest, and restore it afterwards; needs root",
     .most = 100000, .argument = "MHZ", FIELD(lock_clocks)},
    {"no-telemetry", A_FLAG, GPU, "leave the columns from NVML empty",
     FIELD(typed.sampling.no_telemetry)},

    {"samples", A_COUNT, SAMPLING, "a fixed count per case, instead of sampling until steady",
     .most = MAX_SAMPLES, .argument = "N", FIELD(typed.sampling.samples)},
    {"time", A_REAL, SAMPLING, "a fixed time per case, in seconds or as 90s, 30m or 2h",
     .most = WEEK_SECONDS, .argument = "DURATION", FIELD(typed.sampling.seconds)},
    {"interval", A_REAL, SAMPLING, "with --time, also a row for each window of this length",
     .most = WEEK_SECONDS, .argument = "DURATION", FIELD(typed.sampling.window_seconds)},

    {"format", A_NAME, OUTPUT, "by default table, or what the extension of --output says",
     format_names, .argument = "NAME", FIELD(output.format)},
    {"csv", A_FLAG, OUTPUT, "short for --format csv", FIELD(csv)},
    {"output", A_FILE, OUTPUT,
     "write results to FILE (.csv, .json, .prom or .txt), and show the table; may be repeated",
     .argument = "FILE", FIELD(output.at)},
    {"append", A_FLAG, OUTPUT, "add rows to a CSV file, which other runs may share",
     FIELD(output.append)},
    {"resume", A_FLAG, OUTPUT, "run only the cases that the CSV file lacks, and add them",
     FIELD(output.resume)},
    {"force", A_FLAG, OUTPUT, "overwrite FILE", FIELD(output.force)},
    {"label", A_TEXT, OUTPUT, "put TEXT in every row", .most = MAX_LABEL_BYTES, .argument = "TEXT",
     FIELD(label)},

    {"min-gbps", A_REAL, FLOORS, "a floor for every job, in GB/s", .most = 1e9, .argument = "RATE",
     FIELD(floors.min_gbps)},
    {"min-peak", A_REAL, FLOORS, "a floor for every job whose peak is known", .most = 100,
     .argument = "PERCENT", FIELD(floors.min_peak)},
    {"expect", A_FILE, FLOORS,
     "a floor per row: the rates in a good machine's CSV, less the tolerance", .argument = "FILE",
     FIELD(floors.expect)},
    {"tolerance", A_REAL, FLOORS, "for --expect; by default 10", .most = 100, .may_be_zero = true,
     .argument = "PERCENT", FIELD(floors.tolerance)},
    {"peak-gbps", A_REAL, FLOORS,
     "the theoretical rate of all the host's memory, instead of the detected one", .most = 1e9,
     .argument = "RATE", FIELD(host_peak_gbps)},

    {"list", A_FLAG, NO_MEASURING, "show the machine as polystream sees it", FIELD(list)},
    {"dry-run", A_FLAG, NO_MEASURING, "list the cases and their memory", FIELD(request.dry_run)},
    {"help", A_FLAG, NO_MEASURING, "show this help", FIELD(help)},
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

/* One object, with a row per line. */
#include "base/build.h"
#include "report/format.h"

#include <math.h>

struct json {
    bool has_rows;
};

static void write_string(FILE *out, const char *text) {
    fputc('"', out);
    while (*text != '\0') {
        const int length = utf8_length(text);
        if (length == 0) {
            fputs("\\ufffd", out);
        } else if (*text == '"' || *text == '\\' || (unsigned char)*text < ' ') {
            fprintf(out, "\\u%04x", *text);
        } else {
            fprintf(out, "%.*s", length, text);
        }
        text += MAX(length, 1);
    }
    fputc('"', out);
}

/* `before` is the punctuation that comes before the member. */
static void text_member(FILE *out, const char *before, const char *name, const char *text) {
    fprintf(out, "%s\"%s\": ", before, name);
    if (text == NULL || *text == '\0') {
        fputs("null", out);
    } else {
        write_string(out, text);
    }
}

static void number_member(FILE *out, const char *before, const char *name, double number) {
    fprintf(out, isfinite(number) ? "%s\"%s\": %.15g" : "%s\"%s\": null", before, name, number);
}

static void write_gpu(FILE *out, const struct machine *machine, int index) {
    const struct gpu *gpu = &machine->gpus[index];
    number_member(out, index > 0 ? ", {" : "{", "index", index);
    text_member(out, ", ", "name", gpu->name);
    text_member(out, ", ", "uuid", gpu->uuid);
    text_member(out, ", ", "pci_address", gpu->pci_address);
    number_member(out, ", ", "memory_bytes", (double)gpu->total_bytes);
    number_member(out, ", ", "cache_bytes", (double)gpu->cache_bytes);
    number_member(out, ", ", "peak_gbps", gpu->peak_gbps);
    number_member(out, ", ", "near_node", gpu->near_node >= 0 ? (double)gpu->near_node : NAN);
    text_member(out, ", ", "host_link", gpu->host_link);
    fputc('}', out);
}

static double known(uint64_t number) {
    return number > 0 ? (double)number : NAN;
}

static void write_system(FILE *out, const struct machine *machine) {
    text_member(out, ", ", "bios", machine->system.bios);
    text_member(out, ", ", "kernel", machine->system.kernel);
    text_member(out, ", ", "governor", machine->system.governor);
    text_member(out, ", ", "huge_pages", machine->system.huge_pages);
    number_member(out, ", ", "peak_gbps", machine->peak_gbps);
    text_member(out, ", ", "memory_remarks", machine->dimms.remarks);
    fputs(", \"dimms\": [", out);
    for (int i = 0; i < machine->dimms.count; i++) {
        const struct dimm *dimm = &machine->dimms.at[i];
        text_member(out, i > 0 ? ", {" : "{", "locator", dimm->locator);
        number_member(out, ", ", "bytes", known(dimm->bytes));
        text_member(out, ", ", "type", dimm->type);
        number_member(out, ", ", "mts", known(dimm->mts));
        number_member(out, ", ", "rated_mts", known(dimm->rated_mts));
        fputc('}', out);
    }
    fputc(']', out);
}

static void write_machine(FILE *out, const struct machine *machine) {
    text_member(out, "\"machine\": {", "host", machine->host);
    text_member(out, ", ", "cpu", machine->cpu_name);
    text_member(out, ", ", "isas", machine->isas);
    number_member(out, ", ", "cores", machine->cores);
    number_member(out, ", ", "hardware_threads", machine->hardware_threads);
    number_member(out, ", ", "cpu_quota", machine->cpu_quota);
    number_member(out, ", ", "available_bytes", (double)machine->available_bytes);
    text_member(out, ", ", "driver", machine->driver);
    write_system(out, machine);
    fputs(", \"numa_nodes\": [", out);
    for (int i = 0; i < machine->node_count; i++) {
        number_member(out, i > 0 ? ", {" : "{", "index", machine->nodes[i].index);
        text_member(out, ", ", "kind", node_kind_names[machine->nodes[i].kind]);
        number_member(out, ", ", "cores", machine->nodes[i].cores);
        number_member(out, ", ", "memory_bytes", (double)machine->nodes[i].total_bytes);
        fputc('}', out);
    }
    fputs("], \"gpus\": [", out);
    for (int i = 0; i < machine->gpu_count; i++) {
        write_gpu(out, machine, i);
    }
    fputs("]},\n", out);
}

static bool begin(const struct writer *writer) {
    FILE *out = writer->out;
    const struct run_facts *facts = writer->facts;
    number_member(out, "{", "format_version", FORMAT_VERSION);
    text_member(out, ",\n\"build\": {", "version", build_version);
    text_member(out, ", ", "commit", build_commit);
    text_member(out, ", ", "compiler", build_compiler);
    text_member(out, ", ", "cuda", gpu_toolkit());
    fputs("},\n\"command\": [", out);
    for (int i = 0; i < facts->argc; i++) {
        fputs(i > 0 ? ", " : "", out);
        write_string(out, facts->argv[i]);
    }
    fputs("],\n", out);
    write_machine(out, facts->machine);
    fputs("\"rows\": [", out);
    return true;
}

static void write_row(FILE *out, const char *before, const struct row *row) {
    FOR_EACH_COLUMN(column) {
        struct cell room;
        const char *text = cell_text(row, column, &room);
        if (column->stored != AS_NUMBER || *text == '\0') {
            text_member(out, before, column->name, text);
        } else {
            fprintf(out, "%s\"%s\": %s", before, column->name, text);
        }
        before = ", ";
    }
    fputs(", \"sample_seconds\": [", out);
    for (int i = 0; i < row->context.kept_samples; i++) {
        fprintf(out, "%s%.9g", i > 0 ? ", " : "", samples_of(row)[i]);
    }
    fputs("]}", out);
}

static bool write_rows(const struct writer *writer, const struct rows *rows) {
    struct json *json = writer->state;
    FOR_EACH_ROW(row, rows) {
        write_row(writer->out, json->has_rows ? ",\n{" : "\n{", row);
        json->has_rows = true;
    }
    return true;
}

static bool end(const struct writer *writer, const struct ending *ending) {
    fprintf(writer->out, "\n],\n\"exit_status\": %d}\n", ending->status);
    return true;
}

const struct format json_format = {sizeof(struct json), begin, write_rows, end, .needs_end = true};

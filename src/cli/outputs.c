/* Which format each --output gets, and which combinations would lose results. */
#include "base/paths.h"
#include "cli/options.h"

#include <string.h>
#include <strings.h>

const char *const format_names[] = {"table", "csv", "json", "prometheus", "markdown", NULL};
static const char *const extensions[] = {".txt", ".csv", ".json", ".prom", ".md"};

static int64_t format_of(const char *path) {
    const char *extension = path != NULL ? strrchr(path, '.') : NULL;
    for (int i = 0; i < COUNT_OF(extensions) && extension != NULL; i++) {
        if (strcasecmp(extension, extensions[i]) == 0) {
            return i;
        }
    }
    return path == NULL ? FORMAT_TABLE : AUTO;
}

bool settle_outputs(struct output_options *options, const char *expect, struct error *error) {
    options->count = MAX(options->count, 1);
    int uses[COUNT_OF(extensions)] = {0};
    int to_screen = 0;
    bool has_csv_file = false;
    for (struct output *output = options->at; output < options->at + options->count; output++) {
        output->path = output->path != NULL && strcmp(output->path, "-") == 0 ? NULL : output->path;
        output->format = format_of(output->path);
        /* Among several outputs, --format is for those whose name gives none. */
        if (options->format != AUTO &&
            (options->count == 1 || output->path == NULL || output->format == AUTO)) {
            output->format = options->format;
        }
        if (output->format == AUTO) {
            return INVALID(
                error,
                "--output '%.200s': expected a name ending in .csv, .json, .prom, .md or "
                ".txt; for any other name, add --format csv",
                output->path);
        }
        if (same_file(output->path, expect)) {
            return INVALID(error,
                           "--output '%.200s' is the --expect file, so slow rows would become the "
                           "reference; give another name",
                           output->path);
        }
        for (const struct output *earlier = options->at; earlier < output; earlier++) {
            if (same_file(output->path, earlier->path)) {
                return INVALID(error, "--output '%.200s' is given twice; name each file once",
                               output->path);
            }
        }
        if ((to_screen += output->path == NULL) > 1) {
            return INVALID(error,
                           "--output - is given twice; send only one format to standard output");
        }
        uses[output->format]++;
        has_csv_file |= output->format == FORMAT_CSV && output->path != NULL;
    }
    options->append |= options->resume;
    const char *adds = options->resume ? "resume" : "append";
    if (options->append && (!has_csv_file || uses[FORMAT_CSV] > 1)) {
        return INVALID(error, "--%s needs exactly one CSV file, as in --%s --output results.csv",
                       adds, adds);
    }
    if (options->append && options->force && options->count == 1) {
        return INVALID(error, "--%s keeps the file and --force overwrites it; give one of them",
                       adds);
    }
    return true;
}

/* The option table. Parsing, --help, the man page and bash completion all come from it. */
#ifndef POLYSTREAM_OPTIONS_H
#define POLYSTREAM_OPTIONS_H

#include "plan/request.h"
#include "report/output.h"

struct command {
    struct option_set typed;
    struct request request;
    struct output_options output;
    int64_t preset; /* AUTO for none */
    double min_gbps, min_peak, tolerance;
    const char *expect;
    int64_t lock_clocks; /* MHz, AUTO for the highest, or 0 */
    bool csv, list, dry_run, help, version, man, completion;
};

enum option_kind {
    /* Lists, which fill an axis: */
    LIST_OF_NAMES,
    LIST_OF_RUNNERS,
    LIST_OF_PLACES,
    LIST_OF_COUNTS,
    LIST_OF_BYTES,
    LIST_OF_SIZES,
    LIST_OF_ELEMENTS,
    LIST_OF_VARIANTS,
    /* Single values, which fill a field of the command: */
    A_FLAG,
    A_NAME,
    A_COUNT,
    A_COUNT_IF_GIVEN,
    A_REAL,
    A_TEXT,
    A_FILE,
};

struct option {
    const char *name, *argument;
    enum option_kind kind;
    size_t target; /* the axis, or the field's offset */
    double most;
    bool may_be_auto, may_be_zero;
    const char *const *names; /* for A_NAME */
    const char *help;
    const char *section; /* starts one */
};

extern const struct option options[];
extern const int option_count;

static inline bool is_list(const struct option *option) {
    return option->kind < A_FLAG;
}

/* The names that an option accepts, ending in NULL; NULL if it takes something else. */
const char *const *option_names(const struct option *option);

/* Reads the command line into command->request, with any preset expanded. */
bool parse_command(int argc, char **argv, const struct platform *platform, struct command *command,
                   struct error *error);
void free_command(struct command *command);

#endif

/* The options. Parsing, --help, the man page and bash completion all come from their tables. */
#ifndef POLYSTREAM_OPTIONS_H
#define POLYSTREAM_OPTIONS_H

#include "report/output.h"

struct command {
    struct option_set typed;
    struct request request;
    struct output_options output;
    struct floor_options floors;
    int64_t preset; /* AUTO for none */
    const char *label, *preset_name;
    bool checks_health;
    int64_t lock_clocks; /* MHz, AUTO for the highest, or 0 */
    bool csv, list, help, version, man, completion;
};

/* The axes' options and then the others; NULL after the last. */
const struct option *option_at(int index);

static inline bool is_list(const struct option *option) {
    return option->kind < A_FLAG;
}

/* Reads the command line into command->request, with any preset expanded. */
bool parse_command(int argc, char **argv, const struct platform *platform, struct command *command,
                   struct error *error);
void free_command(struct command *command);

/* Prints the help, version, man page or completion if the command asks for one, and says whether.
 */
bool print_document(const struct command *command, FILE *out);

#endif

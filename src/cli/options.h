/* The options. Parsing, --help, the man page and bash completion all come from their tables. */
#pragma once

#include "plan/floor_options.h"
#include "plan/output_options.h"
#include "plan/request.h"

struct command {
    struct option_set typed;
    struct request request;
    struct output_options output;
    struct floor_options floors;
    int64_t preset; /* AUTO for none */
    const char *label, *preset_name;
    bool checks_health;
    double host_peak_gbps; /* 0 if not given */
    int64_t lock_clocks;   /* MHz, AUTO for the highest, or 0 */
    bool csv, list, help, short_help, version, man, completion;
};

/* The axes' options and then the others; NULL after the last. */
const struct option *option_at(int index);
/* "--time DURATION". */
struct phrase usage_of(const struct option *option);
/* "huge, normal, auto"; empty unless the option's values are names. */
struct phrase names_of(const struct option *option);

static inline bool is_list(const struct option *option) {
    return option->kind < A_FLAG;
}

/* Reads the command line into command->request, with any preset expanded. */
bool parse_command(int argc, char **argv, const struct platform *platform, struct command *command,
                   struct error *error);
void free_command(struct command *command);

/* From an option's text to its values. Messages name the value and what is accepted.
 * `parse_list` appends the items of a comma-separated list, ranges expanded. */
bool parse_list(const struct option *option, const char *text, struct values *values,
                struct error *error);
void free_values(struct values *values);

bool parse_name(const struct option *option, const char *text, int64_t *index, struct error *error);
/* A number within the option's bounds: whole unless the option is A_REAL or the unit is percent. */
bool parse_amount(const struct option *option, const char *text, double *amount, enum unit *unit,
                  struct error *error);
bool parse_places(const struct option *option, const char *text, struct place_pattern *pattern,
                  struct error *error);

/* Adds to `error` what to type instead of `text`, if it can tell. That was a value of `option`, or
 * stood in an option's place if that is NULL. */
bool add_advice(const struct option *option, const char *text, struct error *error);

/* The words that places are made of, by enum term_kind and ending in NULL. */
extern const char *const term_names[];

struct preset {
    enum view view;
    const char *purpose;
    const char *sets[MAX_SETS + 1]; /* command lines, ending in NULL */
};

/* By the same index; the names end in NULL. */
extern const char *const preset_names[];
extern const struct preset presets[];

/* Gives each output its format, and refuses combinations that would lose results. */
extern const char *const format_names[];
bool settle_outputs(struct output_options *options, const char *expect, struct error *error);

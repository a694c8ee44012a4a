/* From an option's text to its values. Messages name the value and what is accepted. */
#ifndef POLYSTREAM_VALUES_H
#define POLYSTREAM_VALUES_H

#include "cli/options.h"

/* Appends the items of a comma-separated list, ranges expanded. */
bool parse_list(const struct option *option, const char *text, struct values *values,
                struct error *error);
void free_values(struct values *values);

bool parse_name(const struct option *option, const char *text, int64_t *index, struct error *error);
/* A number within the option's bounds: whole unless the option is A_REAL or the unit is percent. */
bool parse_amount(const struct option *option, const char *text, double *amount, enum unit *unit,
                  struct error *error);
bool parse_places(const struct option *option, const char *text, struct place_pattern *pattern,
                  struct error *error);

/* The words that places are made of, by enum term_kind and ending in NULL. */
extern const char *const term_names[];

#endif

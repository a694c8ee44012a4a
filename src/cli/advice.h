/* What to type instead of a word that the command line refused. */
#pragma once

#include "cli/options.h"

/* An option and its value, as typed. */
struct setting {
    const struct option *option; /* NULL before the first */
    const char *text;            /* NULL if it had no value */
};

/* Fills `error` for a word that names no option. `before` is the setting that it follows. */
void refuse_word(const char *word, struct setting before, struct error *error);

/* Adds to the error of a value that its option refused, if there is a likely correction. */
void advise_on_value(struct setting refused, struct error *error);

/* habits.c. `word` was a value of `option`, or stood in an option's place if that is NULL. NULL if
 * it is no known habit. */
const char *advice_for_habit(const struct option *option, const char *word);

#pragma once

#include "cli/options.h"

#include <stdio.h>

/* Prints the help, version, man page or completion if the command asks for one, and says whether.
 */
bool print_document(const struct command *command, FILE *out);

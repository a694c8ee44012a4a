#ifndef POLYSTREAM_SEARCH_H
#define POLYSTREAM_SEARCH_H

#include "core/verify.h"

/* Selects the job's fastest variant, or the one asked for, and estimates the time of its pass.
 * Nothing timed here is reported. */
bool choose_variant(struct job *job, struct evidence *evidence, double *pass_seconds,
                    struct error *error);

#endif

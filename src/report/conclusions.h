/* The end of a survey: a sentence for each memory, on whether it reads at a normal rate. */
#pragma once

#include "report/layout.h"
#include "results/row.h"

/* Adds those of `rows` that the sentences rest on. False if there is no memory. */
bool keep_for_survey(struct rows *kept, const struct rows *rows);
void write_conclusions(struct page page, const struct machine *machine, const struct rows *kept);

/* What a task's arrays hold before its passes, and the proof that the timed ones did their work. */
#pragma once

#include "stream.h"

/* Leaves alone an input that an earlier case has filled, unless that case came to distrust it. */
bool fill_inputs(struct task *task, struct error *error);
void distrust_inputs(struct task *task);
/* Discards the evidence so far: from here on only timed passes can make the outputs right. */
bool poison_outputs(struct task *task, struct error *error);
bool check_results(struct task *task, struct error *error);

/* For the kinds of kernel. `terms` is what one pass of a sum adds up to. */
bool fill_array(struct task *task, int array, enum content content, struct error *error);
bool check_array(struct task *task, int array, uint64_t *terms, struct error *error);
struct chase chase_of(const struct task *task);

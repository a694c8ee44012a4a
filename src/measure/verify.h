/* What a job's arrays hold before its passes, and the proof that the timed passes did their work.
 */
#ifndef POLYSTREAM_VERIFY_H
#define POLYSTREAM_VERIFY_H

#include "stream.h"

struct evidence {
    uint64_t passes;  /* since the outputs were poisoned */
    uint64_t sum;     /* over those passes, modulo 2^64 */
    bool sum_spoiled; /* a run's sum was not a whole number */
    uint64_t chase_position;
};

/* Leaves alone those that the case before has just shown to be right. */
bool fill_inputs(struct job *job, struct error *error);
/* Discards the evidence so far: from here on only timed passes can make the outputs right. */
bool poison_outputs(struct job *job, struct evidence *evidence, struct error *error);
/* Restores what a run starts from: in-place values, the place of managed pages, the chase's node.
 */
bool reset_for_run(struct job *job, const struct evidence *evidence, struct error *error);
/* Checks job->run against what was asked of it, and adds it to the evidence. */
bool check_run(const struct job *job, struct evidence *evidence, struct error *error);
/* Checks every output element, or every input element and the sum. */
bool check_results(struct job *job, const struct evidence *evidence, struct error *error);

#endif

/* The variant `bounce`: a copy between pageable memory and a GPU by several threads, through small
 * pinned buffers. */
#pragma once

#include "job/job.h"

struct bounce;

/* Settles the job's thread count, or says why it cannot bounce. */
bool bounce_describe(struct job *job, struct error *error);

/* `bounce_destroy` follows also a failure. The job's GPU is current. */
bool bounce_create(struct bounce **bounce, const struct job *job, struct error *error);
void bounce_destroy(struct bounce *bounce);

/* Copies one of the job's arrays, and returns once every byte has arrived. */
bool bounce_copy(struct bounce *bounce, void *to, const void *from, struct error *error);
/* Follows a sample's last copy, outside the timing. */
bool bounce_check(struct bounce *bounce, struct error *error);
